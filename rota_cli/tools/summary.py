"""What a build says at its end."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

from pipeline.engine.run import BuildRun
from pipeline.engine.tables import WHOLE
from pipeline.rejection import explain_rejects
from pipeline.release.changes import Totals
from pipeline.versions.profile import profile_of, side_by_side
from rota.release import Release


def summarise(run: BuildRun, *notes: str) -> str:
    """The cache's hits and misses by stage, what came out, and what the maintainer may want to change."""
    references, searches = run.items("references"), run.items("shortest")
    lengths = [len(reference.path) for reference in references.values()]
    sides, rejects = Counter(run.items("splits")[WHOLE.id].values()), references.table.rejects
    icons = {references.origin(task_id) for task_id in references}
    unfinished = sum(not searches[task_id].finished for task_id in references)
    names = [*(stage.label or stage.name for stage in run.graph.stages.values()), "checks"]
    tallies = [(name, run.tallies[name]) for name in names if name in run.tallies]
    lines = [
        f"{'stage':<11}{'hits':>8}{'misses':>8}{'seconds':>9}",
        *(f"{name:<11}{t.hits:>8}{t.misses:>8}{t.seconds:>9.1f}" for name, t in tallies),
        "",
        f"{len(lengths)} tasks ({sides['train']} train, {sides['test']} test) "
        f"from {len(icons) + len(rejects)} icons; {len(rejects)} rejects.",
        *explain_rejects((icon.title, why) for icon, _, why in rejects),
        f"Reference paths: mean {sum(lengths) / len(lengths):.2f} rotations, longest {max(lengths)}; "
        + (f"{unfinished} searches stopped early." if unfinished else "every search finished."),
    ]
    if run.is_on("proofs"):
        proved = sum(reference.proof == "proved" for reference in references.values())
        lines.append(f"{proved} of {len(lengths)} paths proved shortest; {len(lengths) - proved} undecided.")
        if refuted := sum(reference.method == "proof" for reference in references.values()):
            lines.append(f"The prover refuted {refuted} paths of the searches, and its own are stored.")
    lines += _against_other_releases(run)
    if Release(folder := run.settings["folder"]).private:
        lines.append(
            f"This release is private. Back up {folder}: its manifest holds the only copy of the secret seed."
        )
    return "\n".join([*lines, *chain(*run.warnings.values()), *notes, f"Release: {folder}"])


def _against_other_releases(run: BuildRun) -> Iterator[str]:
    parent, original, like = (run.settings[name] for name in ("parent", "original", "like"))
    if not (parent or original or like):
        return
    written = run.items("release")[WHOLE.id]
    if original and not original.other_files(written.manifest):
        yield f"Every file has the same bytes as in {original.folder}."
    if parent and not original and written.manifest == parent.manifest:
        yield f"{parent.folder} has all of this already, so it was left as it is."
    elif parent and not original:
        yield f"{len(parent.kept):,} tasks are inherited from {parent.folder}."
        yield from (f"  {line}" for line in Totals(**written.manifest["changes"]).lines())
    if like and written.manifest["counts"]["test"]:
        rows = [("test split", "this", "--like"), *side_by_side(profile_of(Release(written.folder)), like)]
        yield from (f"{measure:<23}{got:>8}{aim:>8}" for measure, got, aim in rows)

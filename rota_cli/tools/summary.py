"""What a build says at its end."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from statistics import fmean

from tabulate import tabulate

from pipeline.engine.run import BuildRun
from pipeline.engine.tables import WHOLE
from pipeline.rejection import explain_rejects
from pipeline.release.changes import Totals
from pipeline.versions.profile import comparison, profile_of
from rota.release import Release


def summarise(run: BuildRun, *notes: str) -> str:
    """The cache's hits and misses by stage, what came out, and what the maintainer may want to change."""
    release, rejects = Release(folder := run.settings["folder"]), run.items("references").table.rejects
    tasks = release.table(["reference_length", "search_finished", "proof", "reference_method"]).to_pydict()
    lengths, counts = tasks["reference_length"], release.manifest.counts
    unfinished = tasks["search_finished"].count(False)
    names = [*(stage.label or stage.name for stage in run.graph.stages.values()), "checks"]
    tallies = [(name, *vars(run.tallies[name]).values()) for name in names]
    lines = [
        tabulate(
            [row for row in tallies if any(row[1:3])],
            ["stage", "hits", "misses", "seconds"],
            "plain",
            floatfmt=".1f",
        ),
        "",
        f"{len(lengths)} tasks ({counts['train']} train, {counts['test']} test) "
        f"from {counts['solids'] + len(rejects)} icons; {len(rejects)} rejects.",
        *explain_rejects((icon.title, why) for icon, _, why in rejects),
        f"Reference paths: mean {fmean(lengths):.2f} rotations, longest {max(lengths)}; "
        + (f"{unfinished} searches stopped early." if unfinished else "every search finished."),
    ]
    if run.is_on("proofs"):
        proofs = Counter(tasks["proof"])
        lines.append(
            f"{proofs['proved']} of {len(lengths)} paths proved shortest; {proofs['undecided']} undecided."
        )
        if refuted := tasks["reference_method"].count("proof"):
            lines.append(f"The prover refuted {refuted} paths of the searches, and its own are stored.")
    lines += _against_other_releases(run, release)
    if release.private:
        lines.append(
            f"This release is private. Back up {folder}: its manifest holds the only copy of the secret seed."
        )
    return "\n".join([*lines, *chain(*run.warnings.values()), *notes, f"Release: {folder}"])


def _against_other_releases(run: BuildRun, release: Release) -> Iterator[str]:
    parent, original, like = (run.settings[name] for name in ("parent", "original", "like"))
    if original:
        if not original.other_files(release.manifest):
            yield f"Every file has the same bytes as in {original.folder}."
    elif parent and release.manifest == parent.manifest:
        yield f"{parent.folder} has all of this already, so it was left as it is."
    elif parent:
        yield f"{len(run.items('inherited')[WHOLE.id].kept):,} tasks are inherited from {parent.folder}."
        yield from (f"  {line}" for line in Totals(**release.manifest.changes).lines())
    if like and release.task_ids("test"):
        rows = comparison(profile_of(release), like)
        yield tabulate(rows, ["test split", "this", "--like"], "plain", disable_numparse=True)

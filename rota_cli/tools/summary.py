"""What a build says at its end."""

from collections import Counter
from itertools import chain

from pipeline.engine.run import BuildRun
from pipeline.engine.tables import WHOLE
from pipeline.rejection import explain_rejects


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
        *explain_rejects((f"{icon.source}/{icon.name}", why) for icon, _, why in rejects),
        f"Reference paths: mean {sum(lengths) / len(lengths):.2f} rotations, longest {max(lengths)}; "
        + (f"{unfinished} searches stopped early." if unfinished else "every search finished."),
    ]
    if run.is_on("proofs"):
        proved = sum(reference.proof == "proved" for reference in references.values())
        lines.append(f"{proved} of {len(lengths)} paths proved shortest; {len(lengths) - proved} undecided.")
        if refuted := sum(reference.method == "proof" for reference in references.values()):
            lines.append(f"The prover refuted {refuted} paths of the searches, and its own are stored.")
    return "\n".join([*lines, *chain(*run.warnings.values()), *notes, f"Release: {run.settings['folder']}"])

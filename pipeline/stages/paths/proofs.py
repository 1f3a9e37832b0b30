"""The proof that a task's best path is shortest. docs/explanations/search.md gives the argument."""

from collections import Counter

from pipeline.engine.stage import stage
from pipeline.geometry.views import views_of
from pipeline.proof import prove
from pipeline.results import Found, Proved, Scramble, Solid
from pipeline.stages.paths.references import references
from rota.actions import apply_path
from rota.arrays import Floats
from rota.render.silhouette import Silhouettes


@stage(when="proof_enabled", figures=lambda rows: Counter(row.status for row in rows.values()))
def proofs(
    solids: Solid, scrambles: Scramble, shortest: Found, beam: Found, bfs: Found, proof_work_budget: int
) -> Proved:
    """Proves that no path is shorter than the searches' best, or finds one. It runs only with `prove`."""
    length = len(references(solids, scrambles, shortest, beam, bfs, None).path)
    return prove_shortest(views_of(solids), apply_path(scrambles.path), length, proof_work_budget)


def prove_shortest(views: Silhouettes, start: Floats, length: int, budget: int) -> Proved:
    """Prove that no path has under `length` moves. If one has, go on to prove that one."""
    shorter = None
    while (proof := prove(views, start, length, budget)).path:
        length, shorter = len(proof.path), proof.path
    return Proved(proof.status, length, shorter)

"""The reference path: the best of the searches' paths, each replayed under the episode's rules."""

from collections.abc import Iterator
from itertools import chain

from pipeline.engine.run import BuildRun
from pipeline.engine.stage import check, refusal, stage
from pipeline.engine.tables import Items
from pipeline.geometry.views import views_of
from pipeline.rejection import Rejection, explain_rejects
from pipeline.release.inheritance import Inheritance
from pipeline.results import METHODS, Found, Proved, Reference, Scramble, Solid
from rota.actions import apply_path
from rota.episode import replay
from rota.errors import RotaError


def _judge(result: Reference, reference_min_length: int, reference_max_length: int) -> Rejection | None:
    if reference_min_length <= len(result.path) <= reference_max_length:
        return None
    return Rejection("out_of_range", f"Its path has {len(result.path)} moves, outside the recipe's range.")


@stage(find_rejection=_judge)
def references(
    solids: Solid, scrambles: Scramble, shortest: Found, beam: Found, bfs: Found, proofs: Proved | None
) -> Reference:
    """The best path of the searches, replayed under the episode's rules and cut at its first success."""
    views, pose = views_of(solids), apply_path(scrambles.path)
    paths = shortest.path, beam.path, bfs.path, proofs.shorter if proofs else None
    episodes = zip((*METHODS, "proof"), (replay(views, pose, path or ()) for path in paths), strict=True)
    solved = {method: episode for method, episode in episodes if episode.success}
    if not solved:
        raise Rejection(
            "no_path",
            "No path that succeeds under the episode's rules was found; "
            "raise search.pose_budget or search.beam_width.",
        )
    best = min(solved, key=lambda method: (solved[method].rotations, -solved[method].iou))
    lengths = tuple(solved[method].rotations if method in solved else None for method in METHODS)
    return Reference(
        tuple(solved[best].actions), solved[best].iou, best, lengths, proofs.status if proofs else None
    )


@refusal()
def some_task_is_left(references: Items[Reference], inherited: Inheritance, run: BuildRun) -> None:
    """A build that has no task fails, and gives the reasons."""
    if not (references or inherited.kept):
        reasons = explain_rejects((icon.title, why) for icon, _, why in references.table.rejects)
        warnings = chain(*run.warnings.values())
        raise RotaError("\n".join(["No task is left: every icon was rejected.", *warnings, *reasons]))


@check()
def references_replay_to_success(references: Reference, solids: Solid, scrambles: Scramble) -> Iterator[str]:
    """Played afresh, each stored path succeeds on its last rotation and not before, at the stored IoU."""
    episode = replay(views_of(solids), apply_path(scrambles.path), references.path)
    if not episode.success or (episode.rotations, episode.iou) != (len(references.path), references.iou):
        yield "the reference path does not replay to success as it is stored."


@check()
def proofs_are_of_the_stored_paths(references: Reference, proofs: Proved | None) -> Iterator[str]:
    """A path is called proved only if the prover ran, and said so of this very length."""
    if references.proof != (proofs.status if proofs and proofs.length == len(references.path) else None):
        yield f"it is called {references.proof}, which the prover did not say of this length."


@check()
def every_icon_is_accounted_for(
    references: Items[Reference], icons: Items[bytes], published: bool
) -> Iterator[str]:
    """Each icon is a task or a reject, and the published recipe has no rejects."""
    rejects = references.table.rejects
    for lost in sorted(set(icons) - references.table.icon_ids - {reject.origin.id for reject in rejects}):
        yield f"{lost}: the icon is neither a task nor a reject."
    for origin, _, why in rejects if published else ():
        yield f"raw_icons/{origin.name}.svg must make a task. {why}"

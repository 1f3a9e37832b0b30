"""The reference path: the best of the methods' paths, each replayed under the episode's rules."""

from dataclasses import dataclass

from pipeline.rejection import Rejection
from pipeline.views import HasMesh, views_of
from rota.actions import apply_path
from rota.episode import replay

METHODS = ("shortest", "beam", "bfs")


@dataclass(frozen=True, slots=True)
class Reference:
    """`lengths` has each method's rotations to its first success, in the order of METHODS."""

    path: tuple[int, ...]
    iou: float
    method: str
    lengths: tuple[int | None, ...]


def choose_reference(solid: HasMesh, scramble: tuple[int, ...], *paths: tuple[int, ...] | None) -> Reference:
    views, pose = views_of(solid), apply_path(scramble)
    episodes = {method: replay(views, pose, path or ()) for method, path in zip(METHODS, paths, strict=True)}
    solved = {method: episode for method, episode in episodes.items() if episode.success}
    if not solved:
        raise Rejection(
            "no_path",
            "No path that succeeds under the episode's rules was found; "
            "raise search.pose_budget or search.beam_width.",
        )
    best = min(solved, key=lambda method: (solved[method].rotations, -solved[method].iou))
    lengths = tuple(solved[method].rotations if method in solved else None for method in METHODS)
    return Reference(tuple(solved[best].actions), solved[best].iou, best, lengths)


def replays_to_success(solid: HasMesh, scramble: tuple[int, ...], path: tuple[int, ...]) -> bool:
    episode = replay(views_of(solid), apply_path(scramble), path)
    return episode.success and episode.rotations == len(path)

"""The rules of an episode. The env, the search, every player and the web page go through this class."""

from collections.abc import Iterable
from typing import Literal

from numpy.typing import ArrayLike

from rota.actions import ROTATIONS, STOP, compose
from rota.arrays import Bytes, Floats
from rota.mesh import as_pose
from rota.protocol import MAX_DECISIONS, STAGNATION_LIMIT, SUCCESS_IOU
from rota.shading import shaded_view
from rota.silhouette import Silhouettes, unpack

EndReason = Literal["success", "stop", "stagnation", "budget"]


class Episode:
    """One attempt at a task: `Episode(task.solid.views, task.initial_pose)`."""

    def __init__(self, views: Silhouettes, pose: ArrayLike) -> None:
        self._views = views
        self.actions: list[int] = []
        self.rotations = 0
        self.end_reason: EndReason | None = None
        self._move_to(as_pose(pose))
        self._best_iou = self.iou
        self._rotations_since_best = 0

    @property
    def success(self) -> bool:
        return self.end_reason == "success"

    @property
    def decisions_left(self) -> int:
        return MAX_DECISIONS - len(self.actions)

    def step(self, action: int) -> None:
        if self.end_reason is not None:
            raise RuntimeError(f"the episode has ended ({self.end_reason}); reset before the next step")
        if not 0 <= action <= STOP:
            raise ValueError(f"an action is a whole number from 0 to {STOP}, not {action}")
        self.actions.append(action)
        if action == STOP:
            self.end_reason = "stop"
            return
        self.rotations += 1
        self._move_to(compose(ROTATIONS[action], self.pose))
        if self.iou > self._best_iou:
            self._best_iou, self._rotations_since_best = self.iou, 0
        else:
            self._rotations_since_best += 1
        if self.iou >= SUCCESS_IOU:
            self.end_reason = "success"
        elif self._rotations_since_best >= STAGNATION_LIMIT:
            self.end_reason = "stagnation"
        elif not self.decisions_left:
            self.end_reason = "budget"

    def observation(self) -> dict[str, Bytes]:
        """All that a player may see."""
        return {
            "target": unpack(self._views.target),
            "shaded": shaded_view(self._views.mesh, self.pose),
            "current": unpack(self._picture),
        }

    def _move_to(self, pose: Floats) -> None:
        pictures, scores = self._views.render(pose)
        self.pose, self._picture, self.iou = pose, pictures[0], float(scores[0])


def replay(views: Silhouettes, pose: ArrayLike, path: Iterable[int]) -> Episode:
    """Play a path until it, or the episode, ends."""
    episode = Episode(views, pose)
    for action in path:
        if episode.end_reason is not None:
            break
        episode.step(action)
    return episode

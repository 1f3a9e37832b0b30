"""The rules of an episode. The envs, the search, every player and the web page all play by `judge`."""

from collections.abc import Iterable
from typing import Literal

from numpy.typing import ArrayLike

from rota.actions import ROTATIONS, STOP, compose
from rota.arrays import Bytes, Floats, Ints, Words
from rota.kernels.jit import inner, kernel
from rota.poses import as_pose
from rota.protocol import MAX_DECISIONS, STAGNATION_LIMIT, SUCCESS_IOU
from rota.render.shading import shaded_view
from rota.render.silhouette import Silhouettes, unpack

EndReason = Literal["success", "stop", "stagnation", "budget"]

# Compiled code names an end by its place in END_REASONS.
END_REASONS: tuple[EndReason | None, ...] = (None, "success", "stop", "stagnation", "budget")
PLAYING, SUCCESS, STOPPED, STAGNATION, BUDGET = range(len(END_REASONS))


def judge(
    action: int, iou: float, best_iou: float, since_best: int, decisions: int
) -> tuple[int, float, int]:
    """Apply the rules to decision number `decisions`, which left the solid at `iou`.

    The result is how the episode ends, the best IoU so far, and the number of rotations since that best.
    """
    if action == STOP:
        return STOPPED, best_iou, since_best
    since_best = 0 if iou > best_iou else since_best + 1
    end = PLAYING
    if iou >= SUCCESS_IOU:
        end = SUCCESS
    elif since_best >= STAGNATION_LIMIT:
        end = STAGNATION
    elif decisions >= MAX_DECISIONS:
        end = BUDGET
    return end, max(iou, best_iou), since_best


_compiled_judge = inner(judge)


@kernel
def judge_rows(
    rows: Ints, actions: Ints, ious: Floats, best_ious: Floats, since_best: Ints, decisions: Ints, ends: Ints
) -> None:
    """Count and `judge` one decision in each of these rows of a batch, updating the last four arrays."""
    for i in rows:
        decisions[i] += 1
        ends[i], best_ious[i], since_best[i] = _compiled_judge(
            actions[i], ious[i], best_ious[i], since_best[i], decisions[i]
        )


class Episode:
    """One attempt at a task: `Episode(task.solid.views, task.initial_pose)`.

    `pose`, `iou` and the packed `silhouette` describe the solid now. `end_reason` is None until the end.
    """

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
        """Whether the episode has ended with a match."""
        return self.end_reason == "success"

    @property
    def decisions_left(self) -> int:
        """How many more decisions the budget allows."""
        return MAX_DECISIONS - len(self.actions)

    def step(self, action: int) -> None:
        """Play one action. An illegal one, or any after the end, raises an error and changes nothing."""
        if self.end_reason is not None:
            raise RuntimeError(f"the episode has ended ({self.end_reason}); reset before the next step")
        if not 0 <= action <= STOP:
            raise ValueError(f"an action is a whole number from 0 to {STOP}, not {action}")
        if action != STOP:
            self._move_to(compose(ROTATIONS[action], self.pose))
            self.rotations += 1
        self.actions.append(action)
        end, self._best_iou, self._rotations_since_best = judge(
            action, self.iou, self._best_iou, self._rotations_since_best, len(self.actions)
        )
        self.end_reason = END_REASONS[end]

    def observation(self) -> dict[str, Bytes]:
        """Draw the three full-size views, which are all that a player may see."""
        return {
            "target": unpack(self._views.target),
            "shaded": shaded_view(self._views.mesh, self.pose),
            "current": unpack(self.silhouette),
        }

    def _move_to(self, pose: Floats) -> None:
        pictures, scores = self._views.render(pose)
        self.pose, self.iou = pose, float(scores[0])
        self.silhouette: Words = pictures[0]


def replay(views: Silhouettes, pose: ArrayLike, path: Iterable[int]) -> Episode:
    """Play a path from `pose` until the path runs out or the episode ends, and return the episode."""
    episode = Episode(views, pose)
    for action in path:
        if episode.end_reason is not None:
            break
        episode.step(action)
    return episode

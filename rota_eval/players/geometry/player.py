"""The player: rebuild the solid, find its pose, and make the first move of a shortest path."""

from functools import lru_cache

import numpy as np
from scipy.spatial.transform import Rotation

from rota.actions import ROTATIONS, STOP, compose, format_path
from rota.arrays import Floats
from rota.protocol import IMAGE_SIZE, SUCCESS_IOU
from rota.search.exhaustive import search
from rota.search.goal_map import GoalMap, map_goals
from rota_eval.players.geometry.locating import locate
from rota_eval.players.geometry.replica import Replica, rebuild
from rota_eval.records import Decision
from rota_eval.turns import Turn

_LONGEST_PLAN = 9
_POSE_BUDGET = 1000
# The replica's IoUs are a little off, so poses that would only just succeed are not worth a journey.
_GOAL_MARGIN = -0.005


def play(turn: Turn) -> Decision:
    """Choose a move from the turn's pictures and earlier moves. The decision's `cot` gives the plan.

    The move depends on the turn alone, so episodes can be played in any order and on any thread.
    """
    studied = _study(turn.observation["target"].tobytes())
    if studied is None:
        return Decision(STOP, "The target shows no solid.")
    replica, goals = studied
    pose = locate(replica, turn)
    if path := search(replica.views, goals, pose, bound=_LONGEST_PLAN, budget=_POSE_BUDGET).path:
        return Decision(path[0], f"Plan: {format_path(path)}")
    return Decision(_approach(replica, goals, pose), "No short plan yet. Turning toward the nearest match.")


@lru_cache(4)
def _study(target: bytes) -> tuple[Replica, GoalMap] | None:
    """What follows from the target alone. Every turn of an episode needs it, and none changes it."""
    replica = rebuild(np.frombuffer(target, np.uint8).reshape(IMAGE_SIZE, IMAGE_SIZE))
    return None if replica is None else (replica, map_goals(replica.views, margin=_GOAL_MARGIN))


def _approach(replica: Replica, goals: GoalMap, pose: Floats) -> int:
    """The move that ends nearest to a pose that matches the target."""
    centres = Rotation.from_quat(goals.centres, scalar_first=True).as_matrix()
    matches = np.concatenate(
        [np.eye(3)[None], centres[replica.views.iou(centres) >= SUCCESS_IOU - _GOAL_MARGIN]]
    )
    return int(np.einsum("aij,mij->am", compose(ROTATIONS, pose), matches).max(axis=1).argmax())

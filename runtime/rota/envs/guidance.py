"""Help for training that reads the hidden pose: the measures of progress, and the teachers."""

from typing import Literal, get_args

import numpy as np

from rota.actions import ROTATIONS
from rota.arrays import Floats, Ints
from rota.kernels.jit import inner, kernel
from rota.poses import degrees_of
from rota.search.moves_left import Distance

Measure = Literal["moves_left", "iou", "pose_error"]
Teacher = bool | Literal["exact"]

# Moves whose results differ by less than this are equal, so that rounding does not choose between them.
_TIE = 1e-9


def checked_measure(measure: Measure, argument: str) -> Measure:
    """Return `measure` if rewards can be shaped by it. Otherwise raise an error that names `argument`."""
    if measure not in get_args(Measure):
        raise ValueError(f"{argument} is 'moves_left', 'iou' or 'pose_error', not {measure!r}")
    return measure


def checked_teacher(teacher: Teacher) -> Teacher:
    """Return `teacher` if the envs have it. A misspelt name must not pass for the cheap one."""
    if isinstance(teacher, str) and teacher != "exact":
        raise ValueError(f"teacher is True, False or 'exact', not {teacher!r}")
    return teacher


def exact_advice(distance: Distance, cheap_action: int) -> dict[str, int]:
    """Give the exact teacher's entries of an info. Where no path is known, the cheap one stands in."""
    return {
        "teacher_action": distance.path[0] if distance.path else cheap_action,
        "moves_left": -1 if distance.moves is None else distance.moves,
    }


@inner
def _best_trace(turn: Floats, pose: Floats, symmetries: Floats) -> float:
    """1 + 2 cos(angle), for the angle from `turn @ pose` to the nearest symmetry."""
    best = -1.0
    for symmetry in symmetries:
        trace = 0.0
        for i in range(3):
            for j in range(3):
                turned = turn[i, 0] * pose[0, j] + turn[i, 1] * pose[1, j] + turn[i, 2] * pose[2, j]
                trace += turned * symmetry[i, j]
        best = max(best, trace)
    return best


@kernel
def _best_turns(turns: Floats, poses: Floats, symmetries: Floats, counts: Ints) -> tuple[Ints, Floats]:
    choices, traces = np.zeros(len(poses), np.int64), np.full(len(poses), -np.inf)
    for n in range(len(poses)):
        for choice in range(len(turns)):
            trace = _best_trace(turns[choice], poses[n], symmetries[n, : counts[n]])
            if trace > traces[n] + _TIE:
                choices[n], traces[n] = choice, trace
    return choices, traces


_MOVES, _NO_MOVE = ROTATIONS.copy(), np.eye(3)[None]


def teacher_actions(poses: Floats, symmetries: Floats, counts: Ints) -> Ints:
    """For each pose, find the rotation that leaves it nearest to one of `symmetries[n, :counts[n]]`."""
    return _best_turns(_MOVES, poses, symmetries, counts)[0]


def pose_errors(poses: Floats, symmetries: Floats, counts: Ints) -> Floats:
    """Compute `Task.pose_error` for poses of different solids, whose symmetries are given as above."""
    return degrees_of(_best_turns(_NO_MOVE, poses, symmetries, counts)[1])

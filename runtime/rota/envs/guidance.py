"""Help for training that reads the hidden pose: a measure of progress, and a cheap teacher."""

from typing import Literal

import numpy as np

from rota.actions import ROTATIONS
from rota.arrays import Floats, Ints
from rota.kernels.jit import inner, kernel
from rota.poses import degrees_of

Measure = Literal["iou", "pose_error"]

# Moves whose results differ by less than this are equal, so that rounding does not choose between them.
_TIE = 1e-9


def checked_measure(measure: Measure, argument: str) -> Measure:
    """Return `measure` if rewards can be shaped by it. Otherwise raise an error that names `argument`."""
    if measure not in ("iou", "pose_error"):
        raise ValueError(f"{argument} is 'iou' or 'pose_error', not {measure!r}")
    return measure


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

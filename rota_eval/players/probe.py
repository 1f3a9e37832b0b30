"""The `probe` baseline: try a move, and undo it if the two silhouettes then overlap less."""

import numpy as np

from rota.actions import ANGLES, COARSE_ACTIONS, inverse_action
from rota_eval.turns import Turn


class Probe:
    """A player for one episode that knows nothing of 3D. It reads only the target and current silhouettes.

    It repeats a move for as long as their overlap grows, and otherwise undoes it and tries another direction.
    It starts at 30 degrees, and takes the next smaller angle whenever three moves in a row have failed.
    """

    _PATIENCE = 3

    def __init__(self) -> None:
        self._best = -1.0
        self._trial: int | None = None
        self._untried: list[int] = []
        self._failures = 0
        self._angle_index = 0

    def __call__(self, turn: Turn) -> int:
        target, current = turn.observation["target"], turn.observation["current"]
        overlap = np.count_nonzero(target & current) / np.count_nonzero(target | current)
        if self._trial is not None and overlap <= self._best:
            undo, self._trial = inverse_action(self._trial), None
            self._failures += 1
            return undo
        self._best = overlap
        if self._trial is not None:
            self._failures = 0
            axis = (self._trial, inverse_action(self._trial))
            self._untried = [move for move in self._moves() if move not in axis]
            return self._trial
        if self._failures == self._PATIENCE:
            self._failures, self._untried = 0, []
            self._angle_index = min(self._angle_index + 1, len(ANGLES) - 1)
        self._untried = self._untried or self._moves()
        self._trial = self._untried.pop(draw(turn.rng, len(self._untried)))
        return self._trial

    def _moves(self) -> list[int]:
        return [action + self._angle_index for action in COARSE_ACTIONS]


def draw(rng: np.random.Generator, count: int) -> int:
    """Draw a whole number below `count` from the raw stream, which NumPy keeps the same in every version."""
    return int(rng.bit_generator.random_raw()) % count

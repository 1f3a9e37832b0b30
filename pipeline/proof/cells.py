"""Divides all poses into cells, and keeps a flag for each that says whether it may hold a success.

A pose is a tilt of at most 90 degrees, then a roll, then on side 1 a half turn about y, which mirrors the
picture. The tilt's quaternion is a multiple of (1, u, v, 0), with (u, v) in the unit disc. The two solids of
the bound are their own mirror images in z, so (-u, -v) has the same bound, and only v >= 0 is kept.
"""

from functools import cache

import numpy as np

from pipeline.proof.bound import Bound, Detail
from pipeline.proof.outline import outline_of
from pipeline.proof.sequences import BLOCK_ROWS, ROLL_GROUPS, Lookup
from rota.arrays import Flags, Floats, Ints
from rota.protocol import SUCCESS_IOU
from rota.render.silhouette import Silhouettes
from rota.search.quaternions import multiply

# Each level halves the squares of tilts, of which level 0 has ROWS from v = 0 to v = 1.
ROWS = 16
DETAILS = (
    Detail(8.0, 256, 1.0, 12.0),
    Detail(4.0, 256, 1.0, 8.0),
    Detail(3.0, 512, 1.0, 6.0),
    Detail(2.0, 1024, 0.5, 6.0),
    Detail(1.0, 2048, 0.25, 4.0),
)
FINEST = len(DETAILS) - 1

# Added to a ball's radius, for rounding in the quaternions.
_BALL_SLACK = 1e-5
_BATCH = 256
_QUARTERS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)])


def tilts_of(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Give the quaternion (w, x, y) in the middle of each rectangle of (u, v), and how far the rest are.

    Straight lines of (u, v) are great circles of quaternions, so the farthest is at a corner.
    """
    points = low[:, None] + (high - low)[:, None] * np.concatenate([[(0.5, 0.5)], _QUARTERS])
    tilts = np.concatenate([np.ones((len(low), 5, 1)), points], axis=2)
    tilts /= np.sqrt((tilts * tilts).sum(axis=2, keepdims=True))
    return tilts[:, 0], np.sqrt(((tilts[:, 1:] - tilts[:, :1]) ** 2).sum(axis=2).max(axis=1))


class Cells:
    """The squares of tilts that are still alive for one solid, each with a flag for every side and roll.

    `levels` has the level of each square, and `lookup` is what the compiled loops need to place a pose.
    """

    def __init__(self, views: Silhouettes) -> None:
        outline = outline_of(views.mesh)
        self._outline, self._target, self._clearances = outline, views.target, cache(outline.clearances)
        self._bounds: dict[int, Bound] = {}
        self._squares = [np.empty((0, 2), np.int64) for _ in DETAILS]
        self._alive = [np.empty((0, 2, detail.rolls), bool) for detail in DETAILS]
        squares = np.indices((2 * ROWS, ROWS)).reshape(2, -1).T
        self._add(0, squares, np.ones((len(squares), 2, 1), bool))
        self._index()

    def split(self, chosen: Flags) -> None:
        """Replace the chosen squares, none of the finest level, by their quarters. This renumbers all."""
        for level, picked in reversed([(level, chosen[self.levels == level]) for level in range(FINEST)]):
            if picked.any():
                squares, alive = self._squares[level], self._alive[level]
                self._squares[level], self._alive[level] = squares[~picked], alive[~picked]
                quarters = (2 * squares[picked, None] + _QUARTERS).reshape(-1, 2)
                self._add(level + 1, quarters, alive[picked].repeat(4, axis=0))
        self._index()

    def _add(self, level: int, squares: Ints, inherited: Flags) -> None:
        detail, (low, high) = DETAILS[level], _corners(level, squares)
        if level not in self._bounds:
            clearances = self._clearances(detail.map_side)
            self._bounds[level] = Bound(self._outline, clearances, self._target, detail)
        in_disc = (np.clip(0, low, high) ** 2).sum(axis=1) <= 1
        squares, (tilts, spreads) = squares[in_disc], tilts_of(low[in_disc], high[in_disc])
        alive = inherited[in_disc].repeat(detail.rolls // inherited.shape[2], axis=2)
        for first in range(0, len(squares), _BATCH):
            batch = slice(first, first + _BATCH)
            ceilings = self._bounds[level].ceilings(tilts[batch], spreads[batch], alive[batch], SUCCESS_IOU)
            alive[batch] &= ceilings >= SUCCESS_IOU
        kept = alive.any(axis=(1, 2))
        self._squares[level] = np.concatenate([self._squares[level], squares[kept]])
        self._alive[level] = np.concatenate([self._alive[level], alive[kept]])

    def _index(self) -> None:
        self.levels: Ints = np.repeat(np.arange(len(DETAILS)), [len(squares) for squares in self._squares])
        owners, count = np.full((2 * ROWS, ROWS), -1, np.int32), 0
        for level in range(self.levels.max(initial=0) + 1):
            if level:
                owners = owners.repeat(2, axis=0).repeat(2, axis=1)
            columns, rows = self._squares[level].T
            owners[columns, rows] = count + np.arange(len(rows))
            count += len(rows)
        rolls = np.array([detail.rolls for detail in DETAILS])[self.levels]
        flags = np.concatenate([alive.ravel() for alive in self._alive])
        self.lookup: Lookup = (owners, rolls, 2 * (rolls.cumsum() - rolls), flags)
        self._balls: tuple[Floats, Floats, Ints] | None = None

    def balls(self) -> tuple[Floats, Floats, Ints]:
        """Cover all that is alive with balls of quaternions. Returns their centres, radii and block numbers.

        A block has a ball around what is alive in it, and another for the opposite tilts.
        """
        if self._balls is None:
            self._balls = _cover(*self._boxes())
        return self._balls

    def _boxes(self) -> tuple[Ints, Floats, Floats]:
        """The blocks with anything alive, and the least and greatest (u, v, roll in turns) of that."""
        blocks, lows, highs = [], [], []
        for level, (squares, alive) in enumerate(zip(self._squares, self._alive, strict=True)):
            steps = alive.shape[2] // ROLL_GROUPS
            grouped = alive.reshape(-1, steps)
            rows = np.flatnonzero(grouped.any(axis=1))
            square, group = np.divmod(rows, 2 * ROLL_GROUPS)
            blocks.append(
                (squares[square] * BLOCK_ROWS // (ROWS << level)) @ (BLOCK_ROWS, 1) * 2 * ROLL_GROUPS + group
            )
            first, end = grouped[rows].argmax(axis=1), steps - grouped[rows, ::-1].argmax(axis=1)
            low, high = _corners(level, squares[square])
            lows.append(np.column_stack([low, (group % ROLL_GROUPS + first / steps) / ROLL_GROUPS]))
            highs.append(np.column_stack([high, (group % ROLL_GROUPS + end / steps) / ROLL_GROUPS]))
        numbers = np.concatenate(blocks)
        order = np.argsort(numbers)
        starts = np.flatnonzero(np.diff(numbers[order], prepend=-1))
        least = np.minimum.reduceat(np.concatenate(lows)[order], starts)
        return numbers[order[starts]], least, np.maximum.reduceat(np.concatenate(highs)[order], starts)


def _corners(level: int, squares: Ints) -> tuple[Floats, Floats]:
    side = 1 / (ROWS << level)
    low = squares * side - (1, 0)
    return low, low + side


def _cover(blocks: Ints, low: Floats, high: Floats) -> tuple[Floats, Floats, Ints]:
    tilts, spreads = tilts_of(low[:, :2], high[:, :2])
    half_roll, zero = np.pi * (low[:, 2] + high[:, 2]) / 2, np.zeros(len(blocks))
    # Rounding hides the last bit, in which the sines of different CPUs disagree.
    cosine, sine = np.round(np.cos(half_roll), 12), np.round(np.sin(half_roll), 12)
    behind = blocks // ROLL_GROUPS % 2 == 1
    afterwards = np.where(
        behind, np.stack([zero, sine, cosine, zero]), np.stack([cosine, zero, zero, sine])
    ).T
    both = np.column_stack([tilts, zero])[:, None] * [(1, 1, 1, 1), (1, -1, -1, 1)]
    radii = spreads + np.pi * (high[:, 2] - low[:, 2]) / 2 + _BALL_SLACK
    numbers = (2 * blocks[:, None] + (0, 1)).ravel()
    return multiply(afterwards[:, None], both).reshape(-1, 4), radii.repeat(2), numbers

"""The proof itself: rule out cells, list the shorter sequences that end in the others, and render those."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from pipeline.proof.cells import FINEST, Cells
from pipeline.proof.sequences import SequenceList, cells_of, list_sequences, paths_of
from rota.arrays import Flags, Floats
from rota.poses import as_pose
from rota.protocol import STAGNATION_LIMIT, SUCCESS_IOU
from rota.render.silhouette import Silhouettes
from rota.search.poses import Scorer, end_poses
from rota.search.quaternions import SAME, from_matrix, sort_key

# Work is counted in renders. The rest is charged at fixed prices, near to what it costs in time.
WORK_BUDGET = 2_000_000
_FIRST_CELLS_PRICE = 2000
_SPLIT_PRICES = np.array([20, 50, 130, 400, 0])
_STEPS_A_RENDER = 5000
_SEQUENCES_A_RENDER = 8

# Sequences often share a picture, so a split pays when a square holds this many times its price in them.
_CROWDED = 2
# Unless this length is the last, the next will put at least about this many times as many there.
_GROWTH = 10
_MOST_LISTED = 4_000_000
_BATCH = 4096
_START_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Proof:
    """What `prove` found, and the work that it took, counted in renders.

    `path` is given only when the status is "refuted". It succeeds, and no shorter path does.
    """

    status: Literal["proved", "refuted", "undecided"]
    path: tuple[int, ...] | None
    work: int


def prove(views: Silhouettes, start: ArrayLike, length: int, budget: int = WORK_BUDGET) -> Proof:
    """Prove that no sequence of fewer than `length` moves succeeds from the pose `start`, or find one.

    The answer is "undecided" if that would take more work than `budget`. It is the same on every machine.
    Whether any path of `length` moves succeeds is not checked. For example,
    `prove(task.solid.views, task.initial_pose, task.reference_length).status` is "proved".
    """
    pose = as_pose(start)
    if np.abs(pose @ pose.T - np.eye(3)).max() > _START_TOLERANCE or np.linalg.det(pose) < 0:
        raise ValueError(f"a proof needs a start that is a rotation matrix to within {_START_TOLERANCE}")
    if length <= 1:
        return Proof("proved", None, 0)
    if budget < _FIRST_CELLS_PRICE:
        return Proof("undecided", None, 0)
    attempt = _Attempt(views, pose, budget)
    for moves in range(1, length):
        # Past this limit an episode can stagnate, so a sequence's last pose no longer says if it succeeds.
        if moves > STAGNATION_LIMIT:
            return Proof("undecided", None, attempt.work)
        path, rendered_all = attempt.best_success(attempt.sequences(moves, last=moves == length - 1), moves)
        if path or not rendered_all:
            return Proof("refuted" if path else "undecided", path, attempt.work)
    return Proof("proved", None, attempt.work)


class _Attempt:
    """Chooses between splitting cells and rendering what is in them. The choice only changes the cost."""

    def __init__(self, views: Silhouettes, pose: Floats, budget: int) -> None:
        self._views, self._pose, self._budget = views, pose, budget
        self._start, self._cells = from_matrix(pose), Cells(views)
        self.work = _FIRST_CELLS_PRICE

    def sequences(self, moves: int, last: bool) -> SequenceList:
        """List the sequences of this many moves that the bound does not rule out."""
        cells = self._cells
        while True:
            coarsest = (cells.levels == cells.levels.min(initial=FINEST)) & (cells.levels < FINEST)
            left, price = self._left, self._price(coarsest)
            # Listing among coarse cells can cost more than splitting them, so it gets a share of that price.
            last_try = not 0 < 2 * price <= left
            allowance = (left if last_try else price // 3) * _STEPS_A_RENDER
            listing = list_sequences(self._start, moves, cells.balls(), cells.lookup, allowance, _MOST_LISTED)
            self.work += -(-listing.steps // _STEPS_A_RENDER)
            if listing.complete:
                break
            if last_try:
                return listing
            self._split(coarsest)
        codes, ends = listing.codes, listing.ends
        while len(codes):
            owners = cells_of(ends, cells.lookup)
            codes, ends, owners = codes[owners >= 0], ends[owners >= 0], owners[owners >= 0]
            counts = np.bincount(owners, minlength=len(cells.levels))
            counts *= 1 if last else _GROWTH
            crowded = (counts > _CROWDED * _SPLIT_PRICES[cells.levels]) & (cells.levels < FINEST)
            if not 0 < self._price(crowded) <= self._left:
                break
            self._split(crowded)
        return replace(listing, codes=codes, ends=ends)

    def best_success(self, listing: SequenceList, moves: int) -> tuple[tuple[int, ...] | None, bool]:
        """Give the sequence of highest IoU if it succeeds, and say whether every sequence was scored."""
        # Sequences that make the same rotation come together, so that they can share a render.
        keys = sort_key(listing.ends.view(np.float64))
        order = np.argsort(keys, kind="stable")
        codes, rotations = listing.codes[order], int((np.diff(keys[order], prepend=-1) > SAME).sum())
        complete = listing.complete and rotations + len(codes) // _SEQUENCES_A_RENDER <= self._left
        if not complete:
            # No proof can come of it, but a few sequences may still hold a refutation.
            codes = codes[:: len(codes) // _BATCH + 1]
        best, best_iou = None, 0.0
        for first in range(0, len(codes), _BATCH):
            paths, scorer = paths_of(codes[first : first + _BATCH], moves), Scorer(self._views)
            handling = len(paths) // _SEQUENCES_A_RENDER
            if len(paths) + handling > self._left:
                complete = False
                break
            scores = scorer.iou(end_poses(self._pose, paths))
            self.work += scorer.renders + handling
            if scores.max() > best_iou:
                best, best_iou = tuple(paths[scores.argmax()].tolist()), scores.max()
        return (best if best_iou >= SUCCESS_IOU else None), complete

    @property
    def _left(self) -> int:
        return self._budget - self.work

    def _price(self, chosen: Flags) -> int:
        return int(_SPLIT_PRICES[self._cells.levels[chosen]].sum())

    def _split(self, chosen: Flags) -> None:
        self.work += self._price(chosen)
        self._cells.split(chosen)

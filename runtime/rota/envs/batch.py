"""Many episodes held in arrays, which compiled code scores and draws on several threads."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import Any

import numpy as np

from rota.actions import ROTATIONS, STOP, compose
from rota.arrays import Bytes, Floats, Ints, Words
from rota.envs.observations import Layout, ObservationPainter
from rota.episode import PLAYING, judge_rows
from rota.kernels.ragged import Ragged
from rota.render.silhouette import WORDS, render_each
from rota.search.moves_left import MovesLeft
from rota.task import LoadedSolid, Task

# A thread takes at most this many rows at a time, so that their full silhouettes stay in its cache.
_LARGEST_CHUNK, _SMALLEST_CHUNK = 64, 6


class _ThreadCanvas(threading.local):
    """Each thread draws its full silhouettes here, and keeps the memory from step to step."""

    def __init__(self) -> None:
        self.silhouettes = np.zeros((_LARGEST_CHUNK, WORDS), np.uint64)


_canvas = _ThreadCanvas()


@cache
def _helpers(count: int, process: int) -> ThreadPoolExecutor:
    """Batches share their threads. A forked child has none of its parent's, so `process` is in the key."""
    return ThreadPoolExecutor(count, "rota")


def _chunks(rows: Ints, threads: int) -> Iterator[Ints]:
    """Cut rows into chunks that shrink. Threads then seldom meet at the GIL, and still finish together."""
    smallest = min(_SMALLEST_CHUNK, -(-len(rows) // threads))
    while len(rows):
        length = min(max(2 * len(rows) // (3 * threads), smallest), _LARGEST_CHUNK)
        yield rows[:length]
        rows = rows[length:]


def _share_out(rows: Ints, threads: int, work: Callable[[Iterator[Ints]], None]) -> None:
    """Run `work` on up to `threads` threads, this one included. Each takes the next chunk when it is free."""
    chunks = list(_chunks(rows, threads))
    queue = iter(chunks)
    helping = [_helpers(threads - 1, os.getpid()).submit(work, queue) for _ in chunks[1:threads]]
    try:
        work(queue)
    finally:
        wait(helping)
    for helper in helping:
        helper.result()


class Batch:
    """The state of `count` episodes, one in each row of its arrays. It is `Episode` for the vector env.

    If it `counts_moves_left`, `followers` has an entry for each row, in order.
    """

    def __init__(self, count: int, layout: Layout, threads: int, counts_moves_left: bool) -> None:
        self.followers: dict[int, MovesLeft] = {}
        self._counts_moves_left = counts_moves_left
        self.task_ids = np.full(count, None, object)
        self.poses: Floats = np.zeros((count, 3, 3))
        self.ious: Floats = np.zeros(count)
        self.ends: Ints = np.zeros(count, np.int64)
        self.symmetries = Ragged(count, (3, 3), np.float64)
        self._best_ious = np.zeros(count)
        self._since_best, self._decisions = np.zeros(count, np.int64), np.zeros(count, np.int64)
        self._painter, self._threads = ObservationPainter(layout, count), threads
        # A handle holds addresses, so its solid is kept alive beside it.
        self._solids: dict[int, LoadedSolid] = {}
        self._handles: Words | None = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_handles": None}

    def start(self, row: int, task: Task, pose: Floats) -> None:
        """Begin an episode in this row. Its IoU is known after the next `look`."""
        solid = self._solids[row] = task.solid
        self.task_ids[row], self.poses[row], self.symmetries[row] = task.task_id, pose, solid.symmetries
        self.ends[row], self._since_best[row], self._decisions[row] = PLAYING, 0, 0
        self._best_ious[row] = np.nan
        self._painter.place(row, solid.views)
        if self._counts_moves_left:
            self.followers[row] = MovesLeft(task, pose)
        if self._handles is not None:
            self._handles[row] = solid.views.handle

    def step(self, rows: Ints, actions: Ints, out: Bytes) -> None:
        """Play `actions[rows]`, and draw every row of the batch into `out`."""
        turning = rows[actions[rows] != STOP]
        self.poses[turning] = compose(ROTATIONS[actions[turning]], self.poses[turning])
        for row in turning.tolist() if self.followers else ():
            self.followers[row].step(int(actions[row]))
        self.look(np.arange(len(self.poses)), out)
        judge_rows(rows, actions, self.ious, self._best_ious, self._since_best, self._decisions, self.ends)

    def look(self, rows: Ints, out: Bytes) -> None:
        """Score these rows at full size, and draw their observations into `out[rows]`."""
        if self._handles is None:
            self._handles = np.array([self._solids[row].views.handle for row in range(len(self.poses))])
        handles = self._handles

        def work(chunks: Iterator[Ints]) -> None:
            for chunk in chunks:
                silhouettes, scores = _canvas.silhouettes[: len(chunk)], np.empty(len(chunk))
                render_each(handles[chunk], self.poses[chunk], silhouettes, scores)
                self.ious[chunk] = scores
                self._painter.draw(chunk, self.poses, silhouettes, out)

        _share_out(rows, self._threads, work)
        # An episode's initial IoU is its first best.
        np.copyto(self._best_ious, self.ious, where=np.isnan(self._best_ious))

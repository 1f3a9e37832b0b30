"""Where work runs: in local processes here, or on a cluster (see `cluster`)."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from typing import Any, TypeVar

from rota.cores import usable_cores
from rota.errors import RotaError
from rota.limits import MAX_WORKERS

Label = TypeVar("Label")

CRASHED = object()
_TRIES_ALONE = 2
_MOST_ON_WINDOWS = 61  # a limit of ProcessPoolExecutor


class Workers:
    """Local processes. They start with the first piece of work, so a build that is all cached starts none."""

    # What a call raises if its process died.
    crash_errors: tuple[type[BaseException], ...] = (BrokenProcessPool,)

    def __init__(self, count: int | None = None) -> None:
        if count and not 1 <= count <= MAX_WORKERS:
            raise RotaError(f"workers must be at least 1 and at most {MAX_WORKERS:,}; got {count}.")
        self.count = count or usable_cores()
        if sys.platform == "win32":
            self.count = min(self.count, _MOST_ON_WINDOWS)
        self._pool: ProcessPoolExecutor | None = None

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        """Start `function(*arguments)` on some worker."""
        if self._pool is None:
            # Each process has a core to itself, and idle BLAS threads would spin on the others.
            os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
            self._pool = ProcessPoolExecutor(self.count, multiprocessing.get_context("spawn"), _start_worker)
        try:
            return self._pool.submit(function, *arguments)
        except BrokenProcessPool as error:
            failed: Future[Any] = Future()
            failed.set_exception(error)
            return failed

    def on_our_code(self, function: Callable[..., Any], modules: Sequence[str]) -> Callable[..., Any]:
        """Make a function refuse to run where `modules` are not as they are here. Local workers have ours."""
        return function

    def require(self, prerequisite: Callable[[], object]) -> None:
        """Call a function that raises `RotaError` if the workers lack something."""
        prerequisite()

    def wait(self, futures: Iterable[Future[Any]]) -> set[Future[Any]]:
        """Block until at least one is done, and return those that are."""
        return wait(futures, return_when=FIRST_COMPLETED).done

    def recover(self) -> None:
        """Be ready for work again after a crash."""
        self.close()
        if self.submit(os.getpid).exception():
            self.close()
            if self.submit(os.getpid).exception():
                raise RotaError("Worker processes die as soon as they start. Is the machine out of memory?")

    def close(self) -> None:
        """Drop the work that has not begun, and let the workers go."""
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)
            self._pool = None


def _start_worker(errand: Callable[[], None] | None = None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle

    def leave_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    threading.Thread(target=leave_with_parent, daemon=True).start()
    if errand:
        errand()


def run_aside(errand: Callable[[], None]) -> None:
    """Start a function in a process of its own, which nobody waits for."""
    multiprocessing.get_context("spawn").Process(target=_start_worker, args=[errand], daemon=True).start()


def _run_batch(function: Callable[[Any], Any], batch: list[Any]) -> list[Any]:
    return [function(item) for item in batch]


def map_items(
    workers: Workers, function: Callable[[Any], Any], items: Iterable[tuple[Label, Any]], batch_size: int
) -> Iterator[tuple[Label, Any]]:
    """Yield (label, function(item)) in any order, with only a few batches in memory at a time.

    After a crash, the items that were in flight run one by one with nothing beside them. One that
    kills its worker every time yields CRASHED.
    """
    remaining = iter(items)
    running: dict[Future[Any], list[tuple[Label, Any]]] = {}
    suspects: deque[tuple[Label, Any]] = deque()
    while True:
        while (
            not suspects
            and len(running) < 2 * workers.count + 1
            and (batch := list(islice(remaining, batch_size)))
        ):
            running[workers.submit(_run_batch, function, [item for _, item in batch])] = batch
        if running:
            for future in workers.wait(running):
                batch = running.pop(future)
                if isinstance(future.exception(), workers.crash_errors):
                    suspects += batch
                else:
                    yield from zip((label for label, _ in batch), future.result(), strict=True)
        elif suspects:
            workers.recover()
            while suspects:
                label, item = suspects.popleft()
                yield label, _run_alone(workers, function, item)
        else:
            return


def _run_alone(workers: Workers, function: Callable[[Any], Any], item: Any) -> Any:
    for _ in range(_TRIES_ALONE):
        (future,) = workers.wait([workers.submit(function, item)])
        if not isinstance(future.exception(), workers.crash_errors):
            return future.result()
        workers.recover()
    return CRASHED

"""Workers on a Dask cluster. Inputs and results travel over its connections, so no disk is shared."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from functools import partial
from typing import Any

from pipeline.engine.workers import Workers
from rota.code_version import code_version
from rota.errors import RotaError

_CONNECT_SECONDS = 10
_PATIENCE_SECONDS = 60
_CHECK_SECONDS = 2
_ANSWER_SECONDS = 30


def _run_checked(modules: Sequence[str], version: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """Results are cached under this machine's code version, so other code must not produce them."""
    if code_version(*modules) != version:
        raise RotaError(
            "A Dask worker has other code or library versions than this machine. "
            "Install the same checkout, with its lock file, on every worker."
        )
    return function(*arguments)


def _try(prerequisite: Callable[[], object]) -> str | None:
    try:
        prerequisite()
    except RotaError as error:
        return str(error)
    return None


def _within(seconds: float, function: Callable[[], Any]) -> Any:
    """Raise TimeoutError if a call takes longer. An executor's thread would keep the process alive."""
    outcome: Future[Any] = Future()

    def call() -> None:
        try:
            outcome.set_result(function())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return outcome.result(seconds)


class ClusterWorkers(Workers):
    """The workers of a Dask scheduler."""

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise RotaError('--scheduler needs Dask. In a clone, run: pip install -e ".[cluster]"') from None
        # Dask's event loop would log a traceback for each call that a lost scheduler or Ctrl-C leaves open.
        # Dask gives two of the inner loggers levels of their own.
        for name in ("distributed", "distributed.client", "asyncio", "tornado", "tornado.application"):
            logging.getLogger(name).setLevel(logging.CRITICAL + 1)
        self._address = address
        self.crash_errors = (distributed.KilledWorker,)
        connect = partial(distributed.Client, address, timeout=_CONNECT_SECONDS, set_as_default=False)
        try:
            # Dask's timeout does not cover the greeting, for which a frozen scheduler keeps it waiting.
            self._client = _within(_ANSWER_SECONDS, connect)
        except (OSError, ValueError) as error:
            cause = str(error).rstrip(".") or f"it has not answered for {_ANSWER_SECONDS} s"
            raise RotaError(f"Cannot reach a Dask scheduler at {address}: {cause}.") from None
        self._executor = self._client.get_executor(pure=False)
        self._last_seen_workers = time.monotonic()
        self.count = 1

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        try:
            future: Future[Any] = self._executor.submit(function, *arguments)
        except Exception:  # which one depends on how far Dask has got with closing its client
            if self._client.status == "running":
                raise
            raise self._lost() from None
        return future

    def on_our_code(self, function: Callable[..., Any], modules: Sequence[str]) -> Callable[..., Any]:
        return partial(_run_checked, modules, code_version(*modules), function)

    def require(self, prerequisite: Callable[[], object]) -> None:
        prerequisite()
        (future,) = self.wait([self.submit(_try, prerequisite)])
        if cause := future.result():
            raise RotaError(f"On the Dask workers: {cause}")

    def wait(self, futures: Iterable[Future[Any]]) -> set[Future[Any]]:
        while True:
            self._count_workers()
            if done := wait(futures, _CHECK_SECONDS, FIRST_COMPLETED).done:
                if any(future.cancelled() for future in done):
                    raise self._lost()
                return done

    def _count_workers(self) -> None:
        """Dask would wait for ever on a cluster with no workers."""
        if time.monotonic() - self._last_seen_workers < _CHECK_SECONDS and self.count > 1:
            return
        try:
            threads = sum(self._client.nthreads(callback_timeout=_ANSWER_SECONDS).values())
        except TimeoutError:
            raise self._lost(f": it has not answered for {_ANSWER_SECONDS} s") from None
        except (OSError, RuntimeError, AttributeError):
            raise self._lost() from None
        if threads:
            self.count, self._last_seen_workers = threads, time.monotonic()
        elif time.monotonic() - self._last_seen_workers > _PATIENCE_SECONDS:
            raise RotaError(
                f"The Dask scheduler at {self._address} has had no workers for {_PATIENCE_SECONDS} s. "
                "Start some with `dask worker`; the same command then carries on."
            )

    def _lost(self, how: str = "") -> RotaError:
        return RotaError(
            f"Lost the Dask scheduler at {self._address}{how}. The same command carries on from here."
        )

    def recover(self) -> None:
        """Dask's nannies restart workers by themselves."""

    def close(self) -> None:
        with suppress(TimeoutError):  # a scheduler that has stopped answering does not say goodbye
            self._client.close(timeout=_CHECK_SECONDS)

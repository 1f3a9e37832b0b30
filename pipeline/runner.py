"""Run one stage over many items, computing only what the cache does not hold."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from pipeline.cache import Cache, Entry, pack, unpack
from pipeline.code_version import code_version
from pipeline.rejection import Rejection
from pipeline.workers import CRASHED, Workers, map_items
from rota.progress import progress

_LARGEST_BATCH = 12


@dataclass(frozen=True)
class Stage:
    """A pure function of its arguments. Its value's `note()`, or else the whole value, stays in memory."""

    name: str
    function: Callable[..., Any]

    @property
    def code_version(self) -> str:
        return code_version(self.function.__module__)

    def key(self, arguments: Iterable[Any]) -> str:
        parts = [argument.digest if isinstance(argument, Entry) else argument for argument in arguments]
        return hashlib.sha256(repr((self.name, self.code_version, parts)).encode()).hexdigest()


@dataclass
class Tally:
    hits: int = 0
    misses: int = 0
    seconds: float = 0.0


@dataclass(frozen=True)
class _Packed:
    data: bytes


def _compute(function: Callable[..., Any], arguments: tuple[Any, ...]) -> bytes | Rejection:
    """Runs in a worker. An entry's bytes, or a rejection that is not to be cached."""
    try:
        value = function(*(unpack(a.data) if isinstance(a, _Packed) else a for a in arguments))
    except Rejection as rejection:
        return pack(rejection, None)
    except (OSError, ImportError):  # the machine's fault, not the icon's
        raise
    except Exception as error:
        return Rejection("internal_error", f"Processing failed with {type(error).__name__}: {error}")
    return pack(value.note() if hasattr(value, "note") else value, value)


def run_stage(
    stage: Stage, inputs: Mapping[str, tuple[Any, ...]], cache: Cache, workers: Workers, tally: Tally
) -> dict[str, Entry | Rejection]:
    """Each item's result, in the order of `inputs`. An `Entry` among the arguments stands for its value."""
    results: dict[str, Entry | Rejection] = {}
    with progress(None, stage.name, len(inputs)) as bar:
        missing = []
        # Every lookup comes first, so that the counts do not depend on which twin finishes sooner.
        for item, arguments in inputs.items():
            if entry := cache.find(stage.name, stage.key(arguments)):
                results[item] = entry
                bar.update()
            else:
                missing.append(item)
        tally.hits, tally.misses = len(results), len(missing)

        def shipments() -> Iterator[tuple[str, tuple[Any, ...]]]:
            for item in missing:
                yield (
                    item,
                    tuple(_Packed(cache.packed(a)) if isinstance(a, Entry) else a for a in inputs[item]),
                )

        batch_size = max(1, min(_LARGEST_BATCH, len(missing) // (8 * workers.count)))
        for item, outcome in map_items(workers, partial(_compute, stage.function), shipments(), batch_size):
            if outcome is CRASHED:  # not cached: the cause may have been the machine's memory
                outcome = Rejection("crashed", "It crashed the process that was working on it, every time.")
            is_entry = isinstance(outcome, bytes)
            results[item] = cache.store(stage.name, stage.key(inputs[item]), outcome) if is_entry else outcome
            bar.update()
        tally.seconds = bar.format_dict["elapsed"]
    return {item: _rejection_or_entry(results[item]) for item in inputs}


def _rejection_or_entry(result: Entry | Rejection) -> Entry | Rejection:
    return result.note if isinstance(result, Entry) and isinstance(result.note, Rejection) else result

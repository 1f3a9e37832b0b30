"""Calling one step's function: joining its inputs item by item, asking the cache, and using the workers."""

import hashlib
import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Protocol

from pipeline.engine.cache import Cache, digest_of, is_rejection, pack, unpack
from pipeline.engine.graph import Graph
from pipeline.engine.stage import Passed, Step, parameters_of
from pipeline.engine.tables import WHOLE, Handle, Items, Origin, Table
from pipeline.engine.workers import CRASHED, Workers, map_items
from pipeline.rejection import InternalError, Rejection
from rota.progress import progress

Result = tuple[str, Origin, Handle | Rejection]

_LARGEST_BATCH = 12
_MARK_LENGTH = 24


@dataclass
class Tally:
    """How many results came from the cache, how many were computed, and how long it all took."""

    hits: int = 0
    misses: int = 0
    seconds: float = 0.0


class Surroundings(Protocol):
    """What the calls need of a run. A step that is called once can take it as `run`."""

    graph: Graph
    settings: Mapping[str, Any]
    cache: Cache
    workers: Workers


class _Call(NamedTuple):
    origin: Origin
    key: str
    handles: tuple[Handle, ...]
    plan: object


def fingerprint(value: object) -> str:
    """A hash of a setting, or of any other value whose `repr` says all about it."""
    return hashlib.sha256(repr(value).encode()).hexdigest()


def _call(function: Callable[..., Any], offered: Mapping[str, Any]) -> Any:
    """Give a function what its parameters name. Inputs that are `Passed` or switched off are None."""
    return function(**{name: offered.get(name) for name in parameters_of(function)})


def _compute(
    function: Callable[..., Any], settings: dict[str, Any], shipment: tuple[dict[str, bytes], object]
) -> bytes | Rejection:
    """Run in a worker, and return an entry's bytes, or a rejection that is not to be cached."""
    try:
        inputs = {name: unpack(packed) for name, packed in shipment[0].items()}
        value = _call(function, {**settings, **inputs, "plan": shipment[1]})
        return pack(list(value) if inspect.isgenerator(value) else value)
    except Rejection as rejection:
        return pack(rejection)
    except (OSError, ImportError):  # the machine's fault, not the icon's
        raise
    except Exception as error:
        return InternalError.of(error)


class Calls:
    """The calls of one step on given input tables."""

    def __init__(self, run: Surroundings, step: Step, inputs: Mapping[str, Table], tally: Tally) -> None:
        self._run, self._cache, self._step, self._inputs, self._tally = run, run.cache, step, inputs, tally
        self._read = [name for name in inputs if step.type_of(name) is not Passed]
        self._settings = {name: run.settings[name] for name in step.settings}
        self._own = {k: v for k, v in self._settings.items() if k in parameters_of(step.function)}
        self._identity = fingerprint((step.name, step.function.__qualname__, step.code_version, self._own))

    def results(self) -> list[Result]:
        """A stage's results, in the order of the items' ids."""
        found = (
            self._source() if self._step.is_source else self._whole() if self._step.whole else self._each()
        )
        return sorted(found, key=lambda result: result[0])

    def faults(self) -> list[str]:
        """A check's faults. An item that has passed it before is not looked at again."""
        if self._step.whole:
            return list(self._call_once(self._all_items()[0]) or ())
        ledger, faults = (self._step.name, self._identity), []
        passed = self._cache.marks(*ledger)
        calls = {item: call for item, call in self._joined() if call.key[:_MARK_LENGTH] not in passed}
        for item, outcome in progress(self._computed(calls), self._step.name, len(calls)):
            found = unpack(outcome) if isinstance(outcome, bytes) else outcome
            if isinstance(found, InternalError):
                found = [f"{found}\n{found.traceback}"]
            if not found:
                self._cache.add_marks(*ledger, [calls[item].key[:_MARK_LENGTH]])
            faults += [f"{item}: {fault}" for fault in (found if isinstance(found, list) else [found])]
        return sorted(faults)

    def _source(self) -> Iterator[Result]:
        name = self._step.name
        for origin, value in progress(self._call_once(self._all_items()[0]), name):
            key = digest_of(packed := pack(value))
            if not (known := self._cache.read(name, key)):
                self._cache.write(name, key, packed)
            self._count(known)
            yield origin.id, origin, self._judged(origin, key, packed)

    def _call_once(self, inputs: Mapping[str, Any]) -> Any:
        off = {name: self._run.graph.stages[name].otherwise for name in self._step.inputs}
        return _call(self._step.function, {**self._own, **off, **inputs, "run": self._run})

    def _whole(self) -> Iterator[Result]:
        step, (inputs, versions) = self._step, self._all_items()
        key = fingerprint((self._identity, versions))
        packed = self._cache.read(step.name, key)
        if packed and step.is_in_place and not step.is_in_place(unpack(packed)):
            packed = None
        self._count(packed)
        if packed is None:
            packed = self._cache.write(step.name, key, pack(self._call_once(inputs)))
        yield WHOLE.id, WHOLE, self._judged(WHOLE, key, packed)
        if step.rejections:
            yield from ((origin.id, origin, why) for origin, why in step.rejections(unpack(packed)))

    def _all_items(self) -> tuple[dict[str, Any], list[str]]:
        """The arguments of a whole step, and their hashes."""
        gates = [t.icon_ids | {WHOLE.id} for name, t in self._inputs.items() if name not in self._read]
        arguments, versions = {}, []
        for name in self._read:
            table = self._inputs[name]
            for kept in gates:
                table = Table(name, {item: row for item, row in table.rows.items() if row.origin.id in kept})
            items: Items[Any] = Items(table, self._cache)
            arguments[name] = items[WHOLE.id] if WHOLE.id in table.rows else items
            versions.append(table.version)
        return arguments, versions

    def _each(self) -> Iterator[Result]:
        calls, name, missing = dict(self._joined()), self._step.name, {}
        with progress(None, self._step.label or name, len(calls)) as bar:
            # Every lookup comes first, so that the counts do not depend on which twin finishes sooner.
            for item, call in calls.items():
                self._count(packed := self._cache.read(name, call.key))
                if packed is None:
                    missing[item] = call
                else:
                    yield item, call.origin, self._judged(call.origin, call.key, packed)
                    bar.update()
            for item, outcome in self._computed(missing):
                origin, key = missing[item][:2]
                if isinstance(outcome, bytes):
                    yield item, origin, self._judged(origin, key, self._cache.write(name, key, outcome))
                else:
                    yield item, origin, outcome
                bar.update()

    def _joined(self) -> Iterator[tuple[str, _Call]]:
        """A call for each item that every input has a row for, be it the item's own or its icon's."""
        tables, plan = self._inputs, self._step.plan
        finest = max(tables.values(), key=lambda table: table.fineness)
        for item, (origin, *_) in finest.rows.items():
            rows = {name: table.row_for(item, origin.id) for name, table in tables.items()}
            if all(rows.values()):
                handles = tuple(filter(None, map(rows.get, self._read)))
                planned = _call(plan, {**self._settings, "origin": origin}) if plan else {item: None}
                for task_id, detail in planned.items():
                    key = fingerprint((self._identity, [handle.digest for handle in handles], detail))
                    yield task_id, _Call(origin, key, handles, detail)

    def _computed(self, calls: Mapping[str, _Call]) -> Iterator[tuple[str, bytes | Rejection]]:
        shipments = (
            (item, ({handle.stage: handle.packed(self._cache) for handle in call.handles}, call.plan))
            for item, call in calls.items()
        )
        workers = self._run.workers
        compute = workers.on_our_code(partial(_compute, self._step.function, self._own), self._step.modules)
        batch_size = max(1, min(_LARGEST_BATCH, len(calls) // (8 * workers.count)))
        # A crash is not cached: the cause may have been the machine's memory.
        crashed = Rejection("crashed", "It crashed the process that was working on it, every time.")
        for item, outcome in map_items(workers, compute, shipments, batch_size):
            yield item, crashed if outcome is CRASHED else outcome

    def _judged(self, origin: Origin, key: str, packed: bytes) -> Handle | Rejection:
        refusal: Rejection | None = unpack(packed) if is_rejection(packed) else None
        if self._step.find_rejection and not refusal:
            refusal = _call(self._step.find_rejection, {**self._settings, "result": unpack(packed)})
        return refusal or Handle(origin, self._step.name, key, digest_of(packed))

    def _count(self, cached: bytes | None) -> None:
        self._tally.hits += cached is not None
        self._tally.misses += cached is None

"""One run of some stages and checks. It refuses inputs that are missing or stale, and keeps the score."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sized
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Protocol

from pipeline.engine.cache import Cache, pack, unpack
from pipeline.engine.calls import Calls, Tally, fingerprint
from pipeline.engine.description import described_type
from pipeline.engine.graph import Graph
from pipeline.engine.stage import Step
from pipeline.engine.tables import WHOLE, Handle, Items, Reject, Table
from pipeline.engine.workers import Workers
from pipeline.rejection import InternalError, Rejection, explain_bugs
from rota.errors import RotaError

_TABLES, _VERDICTS, _CODE = "latest", "verdicts", "code version"
_FIGURES, _PICTURES = "figures", "pictures"


class Choices(Protocol):
    """What the user asked for, from which the settings were worked out."""

    def as_dict(self) -> Mapping[str, Any]:
        """The choices in a form that can be stored."""

    def changes_since(self, earlier: Mapping[str, Any], settings: Collection[str]) -> str:
        """Say, in the user's own terms, why these settings are not what `earlier` gave."""

    def way_back(self, earlier: Mapping[str, Any], settings: Collection[str]) -> str | None:
        """Say how to ask for `earlier` again, if that would give these settings their earlier values."""


class BuildRun:
    """Runs the steps of `graph` that it is asked to, and never one more."""

    def __init__(
        self, graph: Graph, settings: Mapping[str, Any], cache: Cache, workers: Workers, choices: Choices
    ) -> None:
        graph.require_settings(settings)
        self.graph, self.settings, self.cache, self.workers = graph, settings, cache, workers
        self.tallies: dict[str, Tally] = defaultdict(Tally)
        self.faults: list[str] = []
        self.warnings: dict[str, list[str]] = {}
        # The stages and checks that it was asked for, and those of them that came to a result.
        self.begun, self.finished = set[str](), set[str]()
        self._choices, self._running = choices, ""
        self._fingerprints = {name: fingerprint(value) for name, value in settings.items()}
        self._tables: dict[str, Table] = {}

    def warn(self, sentence: str) -> None:
        """Add a warning to the stage that is running. One that the cache may spare needs `@warning`."""
        self.warnings[self._running].append(sentence)

    def close(self) -> None:
        """Stop the workers."""
        self.workers.close()

    def is_on(self, name: str) -> bool:
        """Whether the settings leave a stage switched on."""
        return not (switch := self.graph.stages[name].when) or bool(self.settings[switch])

    def store(self, table: Table) -> None:
        """Keep a table as its stage's latest, for later runs."""
        self.cache.write(_TABLES, table.stage, pack(table))

    def latest(self, name: str) -> Table | None:
        """The table that this run made or first saw, so that a build beside it cannot change its inputs."""
        if name not in self._tables and (packed := self.cache.read(_TABLES, name)):
            self._tables[name] = unpack(packed)
        return self._tables.get(name)

    def items(self, name: str) -> Items[Any]:
        """The results of a stage that this run has made or read."""
        return Items(self._tables[name], self.cache)

    def materialize(self, name: str, tables: Mapping[str, Table | None]) -> Table:
        """Run one stage on the tables of its inputs, computing only what the cache does not hold."""
        stage = self.graph.stages[name]
        self.begun.add(name)
        inputs = self._current_inputs(stage, tables)
        self._running, self.warnings[name] = name, []
        if stage.is_in_place:
            self._require_passed(self._require_current(inputs))
        table = self._table_of(stage, inputs)
        if stage.is_in_place and self.graph.source.name in self.tallies:  # from the first stage to the last
            self.cache.note_build()
        self._tables[name] = table
        for step in self.graph.warnings.values():
            if step.guards == name and self.is_on(name):
                inputs = {earlier: self._tables[earlier] for earlier in step.inputs if self.is_on(earlier)}
                self.warnings[name] += Calls(self, step, inputs, Tally()).faults()
        self._tables[name] = replace(table, warnings=tuple(self.warnings[name]))
        self.finished.add(name)
        return self._tables[name]

    def _table_of(self, stage: Step, inputs: dict[str, Table]) -> Table:
        refusals = {icon: why for table in reversed(inputs.values()) for icon, why in table.refusals.items()}
        label, rows, bugs = stage.label or stage.name, dict[str, Handle](), dict[str, InternalError]()
        if self.is_on(stage.name):
            with self._timed(label) as tally:
                for item, origin, result in Calls(self, stage, inputs, tally).results():
                    if isinstance(result, Rejection):
                        refusals.setdefault(origin.id, Reject(origin, label, result))
                    else:
                        rows[item] = result
                    if isinstance(result, InternalError):
                        bugs[item] = result
        if bugs:
            self.warn(explain_bugs(stage.name, bugs))
        refusals = dict(sorted(refusals.items()))
        return Table(stage.name, rows, refusals, self._made_with(stage), self._choices.as_dict())

    def figures(self, name: str) -> dict[str, Any]:
        """What a stage and its results say of themselves. It is cached, since it may read every result."""
        stage, items = self.graph.stages[name], self.items(name)
        if not items:
            return {"rows": 0}
        key = fingerprint((name, stage.code_version, items.table.version))
        if not stage.is_in_place and (packed := self.cache.read(_FIGURES, key)):
            return dict(unpack(packed))
        results = items[WHOLE.id] if stage.whole else items
        figures = {"rows": len(results) if isinstance(results, Sized) else 1}
        if result := described_type(stage.type_of("return")):
            figures |= result.figures(items)
        if stage.figures:
            figures |= stage.figures(results)
        if not stage.is_in_place:
            self.cache.write(_FIGURES, key, pack(figures))
        return figures

    def pictures_of(self, icon_ids: Iterable[str]) -> Mapping[str, bytes]:
        """PNG files of these icons, read from the cache on demand. One that cannot be drawn is left out."""
        source = self.graph.source
        icons = self.latest(source.name)
        rows = {icon: icons.rows[icon] for icon in icon_ids if icon in icons.rows} if icons else {}
        if not (rows and source.picture):
            return {}
        step = Step(_PICTURES, source.picture, inputs=(source.name,))
        results = Calls(self, step, {source.name: Table(source.name, rows)}, Tally()).results()
        drawn = {icon: result for icon, _, result in results if isinstance(result, Handle)}
        return Items(Table(_PICTURES, drawn), self.cache)

    def check(self, name: str, tables: Mapping[str, Table | None]) -> list[str]:
        """Run one check, record its verdict on exactly these inputs, and return its faults."""
        check = self.graph.checks[name]
        self.begun.add(name)
        inputs, faults = self._current_inputs(check, tables), []
        outside_the_cache = any(self.graph.stages[name].is_in_place for name in inputs)
        with self._timed("checks") as tally:
            if not self.is_on(str(check.guards)) or (self._verdict(check) == [] and not outside_the_cache):
                tally.hits += 1
            else:
                faults = Calls(self, check, inputs, Tally()).faults()
                self.cache.write(_VERDICTS, fingerprint((name, self._made_with(check))), pack(faults))
                tally.misses += 1
        self.faults += faults
        self.finished.add(name)
        return faults

    def require_checked(self, arguments: Mapping[str, Any]) -> None:
        """Raise unless a whole stage's arguments are current, and their lineage has passed its checks."""
        tables: dict[str, Table | None] = {}
        for name, given in arguments.items():
            if name not in self.graph.stages:
                is_current = given == self.settings[name]
            elif not self.is_on(name):
                is_current = given == self.graph.stages[name].otherwise
            else:
                table = tables[name] = given.table if isinstance(given, Items) else self.latest(name)
                is_current = isinstance(given, Items) or not table or given == self.items(name).get(WHOLE.id)
            if not is_current:
                raise RotaError(f"`{name}` is not what this run has made and checked.")
        self._require_passed(self._require_current(tables))

    def _require_passed(self, lineage: set[str]) -> None:
        for check in (check for check in self.graph.checks.values() if check.guards in lineage):
            faults = self._verdict(check)
            if faults or (faults is None and not check.prerequisite):
                cause = f"failed: {faults[0]}" if faults else "has not passed on what is stored."
                raise RotaError(f"The check {check.name} {cause} Materialize `{check.guards}` with it.")

    def _verdict(self, check: Step) -> list[str] | None:
        packed = self.cache.read(_VERDICTS, fingerprint((check.name, self._made_with(check))))
        return None if packed is None else list(unpack(packed))

    def _made_with(self, step: Step) -> dict[str, str]:
        """The hash of each thing that a step's result would depend on if it ran now."""
        tables = ((name, self.latest(name)) for name in step.inputs if self.is_on(name))
        return {
            **{name: self._fingerprints[name] for name in step.settings},
            _CODE: step.code_version,
            **{name: table.version for name, table in tables if table},
        }

    def _current_inputs(self, step: Step, tables: Mapping[str, Table | None]) -> dict[str, Table]:
        inputs = {name: tables.get(name) for name in step.inputs if self.is_on(name)}
        self._require_current(inputs)
        return {name: table for name, table in inputs.items() if table}

    def _require_current(self, given: Mapping[str, Table | None]) -> set[str]:
        """Name the first asset among these and their ancestors that is out of date. Return them all."""
        lineage = self.graph.lineage(given, [name for name in self.graph.stages if not self.is_on(name)])
        for name, stage in self.graph.stages.items():
            if name in lineage:
                self._require_fresh(stage, given.get(name, self.latest(name)))
        return lineage

    def _require_fresh(self, stage: Step, table: Table | None) -> None:
        def stale(cause: str) -> RotaError:
            return RotaError(f"Materialize `{stage.name}` first, and then the assets after it: {cause}.")

        if table is None or (latest := self.latest(stage.name)) is None:
            raise stale(f"the cache at {self.cache.folder} does not hold it")
        now, then, earlier = self._made_with(stage), table.made_with, table.choices or {}
        changed = [name for name in now | then if now.get(name) != then.get(name)]
        if settings := [name for name in changed if name in stage.settings]:
            cause = self._choices.changes_since(earlier, settings)
            if way_back := self._choices.way_back(earlier, settings):
                raise RotaError(
                    f"The stored `{stage.name}` is of another build: {cause}.\n{way_back}\nTo build with the "
                    f"present options instead, materialize `{stage.name}` and the assets after it."
                )
            raise stale(cause)
        if _CODE in changed:
            raise stale("its code has changed since it was made")
        if changed:
            raise stale(f"it was made from another version of `{changed[0]}`")
        if table.version != latest.version:
            raise stale("this is not its latest result")

    @contextmanager
    def _timed(self, label: str) -> Iterator[Tally]:
        began = time.perf_counter()
        yield self.tallies[label]
        self.tallies[label].seconds += time.perf_counter() - began

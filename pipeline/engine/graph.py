"""The edges that the steps' parameters give, and the refusal of a parameter that would get no value."""

import typing
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from pipeline.engine.stage import SUPPLIED, Passed, Step, parameters_of
from pipeline.engine.tables import Items
from rota.code_version import libraries_of


class Graph:
    """Stages, checks and warnings in order."""

    def __init__(self, steps: Iterable[Step]) -> None:
        self.stages: dict[str, Step] = {}
        self.checks: dict[str, Step] = {}
        self.warnings: dict[str, Step] = {}
        for step in map(self._connected, steps):
            if any(step.name == other.name for other in self) or step.guards not in (None, *step.inputs):
                raise TypeError(f"`{step.name}` is there twice, or comes before the stage that it checks.")
            for name in step.inputs:
                _require_type(step, self.stages[name])
            _require_supplied(step, self.stages)
            if not step.blocking and not set(step.inputs) <= self.lineage([str(step.guards)]):
                raise TypeError(f"`{step.name}` can take only `{step.guards}` and the stages it comes from.")
            its_kind = self.stages if not step.guards else self.checks if step.blocking else self.warnings
            its_kind[step.name] = step

    def __iter__(self) -> Iterator[Step]:
        return iter((self.stages | self.checks | self.warnings).values())

    @property
    def source(self) -> Step:
        """The stage that yields the icons, and can draw them."""
        return next(stage for stage in self.stages.values() if stage.picture)

    @property
    def libraries(self) -> dict[str, str | None]:
        """The version of each library that a stage imports, and so of each that can change a release."""
        return libraries_of(*(module for stage in self.stages.values() for module in stage.modules))

    def lineage(self, names: Iterable[str], skipped: Collection[str] = ()) -> set[str]:
        """These stages and all that they come from, other than by way of a `skipped` one."""
        found = set(names)
        for stage in reversed(self.stages.values()):
            found.update(name for name in stage.inputs if stage.name in found and name not in skipped)
        return found

    def require_settings(self, settings: Collection[str]) -> None:
        """Raise `TypeError` if a step names a setting that is not among these."""
        for step in self:
            for name in set(step.settings) - set(settings):
                raise TypeError(f"`{step.name}` takes `{name}`, which is no setting and no earlier stage.")

    def _connected(self, step: Step) -> Step:
        inputs = tuple(name for name in self.stages if name in parameters_of(step.function))
        takes_all = any(typing.get_origin(step.type_of(name)) is Items for name in inputs)
        whole = not step.is_source and (takes_all or all(self.stages[name].whole for name in inputs))
        return replace(step, inputs=inputs, whole=whole)


def _require_type(step: Step, earlier: Step) -> None:
    given = earlier.type_of("return")
    if earlier.is_source:  # Iterator[tuple[Origin, Value | Rejection]]
        value = typing.get_args(typing.get_args(given)[0])[1]
        given = next(iter(typing.get_args(value)), value)
    if step.whole and not earlier.whole:
        given = Items[given]  # type: ignore[valid-type]
    given = given | None if earlier.when and earlier.otherwise is None else given
    if step.type_of(earlier.name) not in (Passed, given):
        raise TypeError(f"`{step.name}` must take `{earlier.name}` as {given}, or as Passed.")


def _require_supplied(step: Step, stages: Collection[str]) -> None:
    """Each of a step's functions is handed other things, beside the settings."""
    called_once = step.whole or step.is_source
    if called_once and step.plan:
        raise TypeError(f"`{step.name}` is called once, so it can have no `plan`.")
    own = ["run"] if called_once else ["plan"] if step.plan else []
    for function, handed in (
        (step.function, [*step.inputs, *own]),
        (step.plan, ["origin"]),
        (step.find_rejection, ["result"]),
    ):
        for name in parameters_of(function) if function else ():
            if name not in handed and (name in SUPPLIED or name in stages):
                raise TypeError(
                    f"`{step.name}` takes `{name}`, which would not be supplied. "
                    f"There it can take only settings and: {', '.join(handed)}."
                )

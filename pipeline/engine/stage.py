"""Stages and checks: typed functions whose parameters name their inputs and settings."""

import importlib
import inspect
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeVar

from pipeline.engine.tables import Items
from pipeline.rejection import Rejection
from rota.code_version import code_version

Function = TypeVar("Function", bound=Callable[..., Any])

# Parameters that the engine fills in. Every other one names an earlier stage, or a setting.
SUPPLIED = ("origin", "plan", "result", "run")


class Passed:
    """The type of an input that only lets through the icons which its stage kept. Its value is not read."""


@dataclass(frozen=True)
class Step:
    """A stage, or a check of the stage that it `guards`. The fields with comments are its options.

    The graph fills in `inputs`, and `whole`: whether it is called once with all items, not once for each.
    """

    name: str
    function: Callable[..., Any]
    guards: str | None = None
    inputs: tuple[str, ...] = ()
    whole: bool = False
    label: str | None = None  # its name in the summary and among the rejects, if not the function's
    when: str | None = None  # a setting that switches it on; while it is off, later stages get None
    plan: Callable[..., Mapping[str, Any]] | None = None  # gives each task id of an `origin` its `plan`
    find_rejection: Callable[..., Rejection | None] | None = None  # judges each `result`, outside the cache
    figures: Callable[[Any], Mapping[str, Any]] | None = None  # sums up the results for Dagster's page
    still_on_disk: Callable[[Any], bool] | None = (
        None  # whether a result written outside the cache is still there
    )
    prerequisite: Callable[[], object] | None = (
        None  # makes a check optional: skipped if this raises RotaError
    )

    @property
    def code_version(self) -> str:
        """A hash of the code and libraries that it runs."""
        return code_version(*sorted({part.__module__ for part in self._parts}))

    @property
    def settings(self) -> list[str]:
        """The names of the settings that it reads."""
        names = [name for part in self._parts for name in parameters_of(part)]
        return sorted({*names, *filter(None, [self.when])} - {*self.inputs, *SUPPLIED})

    def type_of(self, parameter: str) -> Any:
        """The annotation of one of the function's parameters, or of "return"."""
        annotation = self.function.__annotations__.get(parameter)
        return eval(annotation, self.function.__globals__) if isinstance(annotation, str) else annotation

    @property
    def _parts(self) -> list[Callable[..., Any]]:
        return [part for part in (self.function, self.plan, self.find_rejection) if part]


def stage(**options: Any) -> Callable[[Function], Function]:
    """Mark a function as a stage, with any options of `Step`. docs/architecture.md has an example.

    It is called for each icon or task, and may raise `Rejection`. With an input of type `Items` it is called
    once. With no input it is a source, which yields each icon's `Origin` and value.
    """

    def mark(function: Function) -> Function:
        vars(function)["step"] = Step(function.__name__, function, **options)
        return function

    return mark


def check(**options: Any) -> Callable[[Function], Function]:
    """Mark a function that yields faults as a blocking check of the stage that its first parameter names."""
    return lambda function: stage(guards=parameters_of(function)[0], **options)(function)


@cache
def parameters_of(function: Callable[..., Any]) -> tuple[str, ...]:
    """The names of a function's parameters."""
    return tuple(inspect.signature(function).parameters)


def steps_in(*modules: str) -> Iterator[Step]:
    """Import modules, and yield the stages and checks that they define."""
    for name in modules:
        for member in vars(importlib.import_module(name)).values():
            if inspect.isfunction(member) and member.__module__ == name and "step" in vars(member):
                yield vars(member)["step"]


class Graph:
    """Stages and checks in order, with the edges that their parameters give."""

    def __init__(self, steps: Iterable[Step]) -> None:
        self.stages: dict[str, Step] = {}
        self.checks: dict[str, Step] = {}
        for step in steps:
            inputs = tuple(name for name in self.stages if name in parameters_of(step.function))
            takes_all = any(typing.get_origin(step.type_of(name)) is Items for name in inputs)
            whole = takes_all or {self.stages[name].whole for name in inputs} == {True}
            step = replace(step, inputs=inputs, whole=whole)
            if step.name in self.stages | self.checks or step.guards not in (None, *step.inputs):
                raise TypeError(f"`{step.name}` is there twice, or comes before the stage that it checks.")
            for name in step.inputs:
                self._check_type(step, self.stages[name])
            (self.checks if step.guards else self.stages)[step.name] = step

    def __iter__(self) -> Iterator[Step]:
        return iter((self.stages | self.checks).values())

    def _check_type(self, step: Step, earlier: Step) -> None:
        given = earlier.type_of("return")
        if not earlier.inputs:  # Iterator[tuple[Origin, Value | Rejection]]
            given = typing.get_args(typing.get_args(typing.get_args(given)[0])[1])[0]
        if step.whole and not earlier.whole:
            given = Items[given]  # type: ignore[valid-type]
        given = given | None if earlier.when else given
        if step.type_of(earlier.name) not in (Passed, given):
            raise TypeError(f"`{step.name}` must take `{earlier.name}` as {given}, or as Passed.")

"""Stages, checks and warnings: typed functions whose parameters name their inputs and settings."""

import importlib
import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar, get_origin

from pipeline.rejection import Rejection
from rota.code_version import code_version

Function = TypeVar("Function", bound=Callable[..., Any])

# Parameters that the engine fills in, where it can. Every other one names an earlier stage, or a setting.
SUPPLIED = ("origin", "plan", "result", "run")


class Passed:
    """The type of an input that only lets through the icons which its stage kept. Its value is not read."""


@dataclass(frozen=True)
class Step:
    """A stage, or else a check or a warning on the stage that it `guards`.

    The graph fills in `inputs`, and `whole`: whether it is called once with all items, not once for each.
    The fields from `label` on are the options of `stage` and `check`.
    """

    name: str
    function: Callable[..., Any]
    guards: str | None = None
    blocking: bool = True
    inputs: tuple[str, ...] = ()
    whole: bool = False

    label: str | None = None
    """Its name in the summary and among the rejects, if that is not the function's."""
    when: str | None = None
    """A setting that switches it on. While that is off, later stages get its `otherwise`."""
    otherwise: Any = None
    """What stands for its result while it is off. Only a step that is called once gets more than None."""
    plan: Callable[..., Mapping[str, Any]] | None = None
    """Makes tasks of icons. From an `origin` and settings, it gives each task's id and `plan`."""
    find_rejection: Callable[..., Rejection | None] | None = None
    """Judges each `result` by settings. It runs outside the cache, so a new threshold computes nothing."""
    rejections: Callable[[Any], Iterable[tuple[Any, Rejection]]] | None = None
    """For a stage that is called once: gives the origin of each icon that its result refuses, and why."""
    figures: Callable[[Any], Mapping[str, Any]] | None = None
    """Sums up the results for Dagster's page, beside what a `Described` result says of itself."""
    picture: Callable[..., bytes] | None = None
    """For the source: draws an icon as a PNG file, to show a reject. It takes what a stage would."""
    is_in_place: Callable[[Any], bool] | None = None
    """For a stage that writes outside the cache: tells whether a cached result's files are still there."""
    prerequisite: Callable[[], object] | None = None
    """Makes a check optional. The check is skipped where this raises `RotaError`."""

    @property
    def is_source(self) -> bool:
        """Whether it is a stage that yields icons."""
        return not self.guards and get_origin(self.type_of("return")) is Iterator

    @property
    def modules(self) -> list[str]:
        """The modules that define it."""
        return sorted({part.__module__ for part in self._parts})

    @property
    def code_version(self) -> str:
        """A hash of the code and libraries that it runs."""
        return code_version(*self.modules)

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
    """Mark a function as a stage, with any options of `Step`. docs/guides/contributing.md has an example.

    It is called for each icon or task, and may raise `Rejection`. With an input of type `Items` it is called
    once. One that yields is a source, which gives each icon's `Origin` and value.
    """

    def mark(function: Function) -> Function:
        vars(function)["step"] = Step(function.__name__, function, **options)
        return function

    return mark


def check(**options: Any) -> Callable[[Function], Function]:
    """Mark a function that yields faults as a blocking check of the stage that its first parameter names."""
    return lambda function: stage(guards=parameters_of(function)[0], **options)(function)


def warning() -> Callable[[Function], Function]:
    """Mark a function that yields sentences as a warning on the stage that its first parameter names.

    It runs right after that stage, in every build, and stops nothing. The command prints its sentences, and
    Dagster shows them on that asset.
    """
    return check(blocking=False)


def refusal() -> Callable[[Function], Function]:
    """Mark a function that runs when a warning would, and may stop the build by raising `RotaError`.

    It is for what lies outside the cache, where a check's recorded verdict would go stale.
    """
    return check(blocking=False)


@cache
def parameters_of(function: Callable[..., Any]) -> tuple[str, ...]:
    """The names of a function's parameters."""
    return tuple(inspect.signature(function).parameters)


def steps_in(*modules: str) -> Iterator[Step]:
    """Import modules, and yield the steps that they define."""
    for name in modules:
        for member in vars(importlib.import_module(name)).values():
            if inspect.isfunction(member) and member.__module__ == name and "step" in vars(member):
                yield vars(member)["step"]

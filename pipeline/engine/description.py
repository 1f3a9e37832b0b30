"""How results describe themselves to a page such as Dagster's."""

import dataclasses
import typing
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

PICTURES_SHOWN = 4


class ResultColumn(NamedTuple):
    """A field of a result."""

    name: str
    type: str
    meaning: str | None


class Pictures(dict[str, bytes]):
    """A figure that is a few PNG files, by name."""


class PathLengths(Counter[int]):
    """A figure that is the number of paths of each length."""


# Plain text, or a PNG file.
Cell = str | bytes


class Sheet(NamedTuple):
    """A figure that is a table, with sentences about it and a text to copy."""

    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()
    code: str = ""


class Described:
    """The base of a stage's result that says what a page should show of it."""

    @classmethod
    def columns(cls) -> list[ResultColumn]:
        """What each row holds."""
        return columns_of(cls)

    @classmethod
    def figures(cls, rows: Mapping[str, Self]) -> dict[str, Any]:
        """Sum up all of a stage's results. The figure `rows` takes the place of their count."""
        return {}


def columns_of(result: Any) -> list[ResultColumn]:
    """List a type's fields, each with the text that `Annotated` gives it."""
    fields = {f.name: f.type for f in dataclasses.fields(result)} if dataclasses.is_dataclass(result) else {}
    columns = [ResultColumn("id", "str", "The id of the solid or the task.")]
    for name, kind in (fields or {"value": result}).items():
        kind, text = typing.get_args(kind) if typing.get_origin(kind) is typing.Annotated else (kind, None)
        shown = (
            kind.__forward_arg__ if isinstance(kind, typing.ForwardRef) else getattr(kind, "__name__", kind)
        )
        columns.append(ResultColumn(name, str(shown), text))
    return columns


def described_type(result: Any) -> type[Described] | None:
    """The type of a stage's result, if it describes itself."""
    is_class = isinstance(result, type) and not typing.get_origin(result)
    return result if is_class and issubclass(result, Described) else None


def path_figures(lengths: Iterable[int]) -> dict[str, Any]:
    """How many paths there are, and how long."""
    counts = PathLengths(lengths)
    if not counts:
        return {"paths": 0}
    mean = round(sum(counts.elements()) / counts.total(), 2)
    return {"paths": counts.total(), "mean_length": mean, "length_histogram": counts}

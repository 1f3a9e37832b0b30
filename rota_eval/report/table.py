"""A table of a report, as text for the page and as CSV."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rota_eval.report.statistics import Interval

_FORMULA_STARTS = ("=", "+", "-", "@")


@dataclass(frozen=True)
class Column:
    """`digits` is None for text. With `interval`, the cells are `Interval`s and take three CSV columns."""

    name: str
    heading: str
    digits: int | None = None
    interval: bool = False

    def text(self, cell: Any) -> tuple[str, str]:
        """The value, and its interval."""
        value, low, high = cell if self.interval else (cell, None, None)
        if value is None or self.digits is None:
            return "\N{EN DASH}" if value is None else str(value), ""
        style = f"z,.{self.digits}f"
        return f"{value:{style}}", "" if low is None else f"{low:{style}} to {high:{style}}"


@dataclass(frozen=True)
class Table:
    name: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip((column.name for column in self.columns), row, strict=True)) for row in self.rows]

    def write_csv(self, folder: Path) -> None:
        suffixes = {False: ("",), True: ("", "_low", "_high")}
        with (folder / f"{self.name}.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(column.name + end for column in self.columns for end in suffixes[column.interval])
            for row in self.rows:
                values = (
                    value for cell in row for value in (cell if isinstance(cell, Interval) else (cell,))
                )
                writer.writerow(map(_csv_value, values))


def _csv_value(value: Any) -> Any:
    if isinstance(value, str) and (
        value.lstrip().startswith(_FORMULA_STARTS) or value.startswith(("\t", "\r"))
    ):
        return f"'{value}"  # a spreadsheet would run it
    return round(value, 6) if isinstance(value, float) else value

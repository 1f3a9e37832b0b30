"""A table of a report, as text for the page, and as files."""

import csv
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tabulate import tabulate

from rota.files.markup import markdown_text, tex_text
from rota_eval.report.measures.statistics import Interval

_FORMULA_STARTS = ("=", "+", "-", "@")


@dataclass(frozen=True)
class Column:
    """A column, with its `name` for the CSV file and its `heading` for the page.

    `digits` is None for text. With `interval`, the cells are `Interval`s and take three CSV columns.
    `sentence` says what the column means. `in_words` spells out a text that the CSV file has as a code.
    """

    name: str
    heading: str
    digits: int | None = None
    interval: bool = False
    sentence: str = ""
    in_words: Callable[[Any], str] = str

    def text(self, cell: Any) -> tuple[str, str]:
        """Return a cell's value and its interval as the page shows them."""
        if type(cell) is tuple:  # written already, by another column
            return cell
        value, low, high = cell if self.interval else (cell, None, None)
        if isinstance(value, bool):
            return "yes" if value else "no", ""
        if value is None or isinstance(value, str) or self.digits is None:
            return "\N{EN DASH}" if value is None else self.in_words(value), ""
        style = f"z,.{self.digits}f"
        return f"{value:{style}}", "" if low is None else f"{low:{style}} to {high:{style}}"


PLAYER, EPISODES, TASKS = (
    Column("player", "Player"),
    Column("episodes", "Episodes", 0),
    Column("tasks", "Tasks", 0),
)


@dataclass(frozen=True)
class ReportTable:
    """Rows under columns. On a page, `kinds` styles a row and `marks` flags a cell, by their indices.

    `digits` is for a row whose measurements have other digits than their columns.
    """

    name: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]
    kinds: Mapping[int, str] = field(default_factory=dict)
    marks: Mapping[tuple[int, int], str] = field(default_factory=dict)
    digits: Mapping[int, int] = field(default_factory=dict)

    def records(self) -> list[dict[str, Any]]:
        """Return each row as a dictionary from column name to cell."""
        return [dict(zip((column.name for column in self.columns), row, strict=True)) for row in self.rows]

    def write(self, folder: Path) -> None:
        """Write `NAME.csv` into the folder, and `NAME.md` and `NAME.tex`, rounded as on the page."""
        self._write_csv(folder)
        for suffix, style, escape in (("md", "pipe", markdown_text), ("tex", "latex_raw", tex_text)):
            headings = [escape(column.heading) for column in self.columns]
            rows = [
                [
                    _written(*pair, self.digits.get(index), escape)
                    for pair in zip(self.columns, row, strict=True)
                ]
                for index, row in enumerate(self.rows)
            ]
            sides = (
                ["left" if column.digits is None else "right" for column in self.columns] if rows else None
            )
            text = tabulate(rows, headings, style, colalign=sides, disable_numparse=True)
            (folder / f"{self.name}.{suffix}").write_bytes(f"{text}\n".encode("utf-8", "replace"))

    def _write_csv(self, folder: Path) -> None:
        suffixes = {False: ("",), True: ("", "_low", "_high")}
        with (folder / f"{self.name}.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(column.name + end for column in self.columns for end in suffixes[column.interval])
            for row in self.rows:
                values = (
                    value for cell in row for value in (cell if isinstance(cell, Interval) else (cell,))
                )
                writer.writerow(map(_csv_value, values))


def _written(column: Column, cell: Any, digits: int | None, escape: Callable[[str], str]) -> str:
    if digits is None and column.digits is None:  # a table that is not on the page
        digits = 3
    if digits is not None and isinstance(cell, float | Interval):
        column = replace(column, digits=digits)
    value, interval = column.text(cell)
    if column.digits is None or isinstance(cell, str):
        return escape(value) if value else ""
    return value + f" ({interval})" * bool(interval)


def _csv_value(value: Any) -> Any:
    if isinstance(value, str) and (
        value.lstrip().startswith(_FORMULA_STARTS) or value.startswith(("\t", "\r"))
    ):
        return f"'{value}"  # a spreadsheet would run it
    return round(value, 6) if isinstance(value, float) else value

"""The one reader of a list or a table, as people type it and as spreadsheets save it."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rota.errors import RotaError

_DELIMITERS = "\t;,|"
MOST_TITLE_ROWS = 10


class TableRow(NamedTuple):
    """A row that is not empty, with the number and the text of its line."""

    number: int
    line: str
    cells: list[str]

    @property
    def filled(self) -> list[int]:
        """The columns in which something shows."""
        return [column for column, cell in enumerate(self.cells) if visible(cell)]


def read_table(text: str, where: object, is_header: Callable[[TableRow], object]) -> list[TableRow]:
    """Split by the delimiter that gives a header, or most cells. In a plain list, `Lee, B` is one cell.

    `where` names the file in an error.
    """
    if text.startswith("PK\x03\x04") or "\x11" in text[:4]:  # .xlsx and .ods; .xls
        raise RotaError(f"{where} is a workbook, not text. Save it as CSV.")
    lines = text.replace("\0", "").splitlines()
    if lines and re.fullmatch(r"sep=.", lines[0]):  # Excel's note of the delimiter
        lines[0] = ""

    def signs(rows: list[TableRow]) -> tuple[bool, int]:
        wide = [row for row in rows if len(row.cells) > 1]
        return any(map(is_header, wide[:MOST_TITLE_ROWS])), len(wide)

    splits = [[row for row in _split(lines, delimiter, where) if row.filled] for delimiter in _DELIMITERS]
    headed, wide = signs(likeliest := max(splits, key=signs))
    if headed or (
        2 * wide > len(likeliest) and not (len(likeliest[0].cells) == 1 and is_header(likeliest[0]))
    ):
        return likeliest
    # A quoted cell may span lines. A stray quote or comma, though, leaves each line as it is.
    for rows in splits:
        if all(row.cells == [_unquoted(row.line)] for row in rows):
            return rows
    rows = [TableRow(number, line, [_unquoted(line)]) for number, line in enumerate(lines, 1)]
    return [row for row in rows if row.filled]


def rows_below(header: TableRow, rows: Sequence[TableRow], where: object) -> list[TableRow]:
    """The rows under a header, less its repeats. Refuse one whose quotes or commas have gone astray."""
    body = [row for row in rows if row.number > header.number and row.cells != header.cells]
    for row in body:
        if row.filled[-1] >= len(header.cells):
            raise RotaError(
                f"{where}, line {row.number}: The row has more cells than the header. "
                'Put quotes around a cell such as "Lee, B".'
            )
        if row.line.count('"') % 2 and any("\n" in cell for cell in row.cells):
            raise RotaError(f"{where}, line {row.number}: A quote is opened and never closed.")
    return body


def visible(text: str) -> str:
    """Drop the unseen marks that come along when text is pasted, but not the one that reverses it."""
    kept = (c for c in text if unicodedata.category(c) != "Cf" or c == "\N{RIGHT-TO-LEFT OVERRIDE}")
    return " ".join(unicodedata.normalize("NFKC", "".join(kept)).split())


def heading_key(cell: str) -> str:
    """The form in which headings are compared: their letters and digits, in lower case."""
    return re.sub(r"[\W_]", "", visible(cell).casefold())


def _split(lines: Sequence[str], delimiter: str, where: object) -> Iterator[TableRow]:
    reader, first = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True), 0
    try:
        for cells in reader:
            yield TableRow(first + 1, "\n".join(lines[first : reader.line_num]), cells)
            first = reader.line_num
    except csv.Error as error:
        raise RotaError(f"{where}, line {first + 1}: {error}.") from None


def _unquoted(line: str) -> str:
    quoted = re.fullmatch(r'\s*"((?:[^"]|"")*)"\s*', line)
    return quoted[1].replace('""', '"') if quoted else line

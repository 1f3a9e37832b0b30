"""Participants' codes: how they are spelled, and how the organiser's list of them is read."""

import csv
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import chardet

from rota.errors import RotaError

_MAX_LENGTH = 64
_DELIMITERS = "\t;,"
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_MAX_TITLE_ROWS = 10
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx and .ods; .xls

# This only keeps a heading from being admitted as somebody's code. It never chooses between columns.
_HEADING = re.compile(
    r"((participant|subject|study|access|login|entry|invite|invitation|unique)s?)?"
    r"(code|passcode|pseudonym|token|pin|p?id|name)s?|(participant|subject)s?(no|number)?"
)


class _Row(NamedTuple):
    number: int
    line: str
    cells: list[str]

    @property
    def filled(self) -> list[int]:
        return [column for column, cell in enumerate(self.cells) if _visible(cell)]

    @property
    def has_heading(self) -> bool:
        return any(_HEADING.fullmatch(_word(cell)) for cell in self.cells)

    def columns_headed(self, heading: str) -> list[int]:
        return [column for column in self.filled if _word(self.cells[column]) == _word(heading)]


def clean_code(text: str) -> str:
    """Return a code as it is stored and shown. Raises ValueError if the text cannot be a code."""
    code = _visible(text)
    if not (0 < len(code) <= _MAX_LENGTH and code.isprintable()):
        raise ValueError(f"A code has 1 to {_MAX_LENGTH} printable characters.")
    return code


def _visible(text: str) -> str:
    """Drop the unseen marks that come along when text is pasted, but not the one that reverses it."""
    kept = (c for c in text if unicodedata.category(c) != "Cf" or c == "\N{RIGHT-TO-LEFT OVERRIDE}")
    return " ".join(unicodedata.normalize("NFKC", "".join(kept)).split())


def code_key(code: str) -> str:
    """Return the form in which codes are compared. It ignores case, which phones change as one types."""
    return code.casefold()


def read_codes(path: Path, column: str | None = None) -> dict[str, str]:
    """Read a list of codes, or a spreadsheet's table that has a column of them.

    `column` is that column's heading, or its number from 1. The result maps the `code_key` of what a
    participant may type to their code. They may type the code or its whole line, since an organiser may
    have handed out either. Both are the same participant.
    """
    rows, place = _find_codes(path, _read_rows(path, column), column)
    codes: dict[str, str] = {}
    line_of: dict[str, int] = {}
    for row in (row for row in rows if place in row.filled):
        try:
            code = clean_code(row.cells[place])
        except ValueError as error:
            raise RotaError(f"{path}, line {row.number}: {error}") from None
        if (first := line_of.setdefault(code_key(code), row.number)) != row.number:
            raise RotaError(
                f"{path}, lines {first} and {row.number}: Both have the code {code!r}. "
                "Give each person a code of their own. Letter case does not tell codes apart."
            )
        codes[code_key(code)] = code
        with suppress(ValueError):
            codes.setdefault(code_key(clean_code(row.line)), code)
    if not codes:
        raise RotaError(f"{path} holds no codes. Write one a line.")
    return codes


def _read_rows(path: Path, column: str | None) -> list[_Row]:
    """Return the rows that are not empty. In a plain list, a line such as `Lee, B` is one cell."""
    data = path.read_bytes()
    if data.startswith(_WORKBOOK_STARTS):
        raise RotaError(f"{path} is a workbook, not text. Save it as CSV.")
    encoding = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)["encoding"]
    lines = data.decode(encoding or "utf-8", "replace").splitlines()
    if lines and re.fullmatch(r"sep=.", lines[0]):  # Excel's note of the delimiter
        lines[0] = ""
    splits = [[row for row in _split(path, lines, delimiter) if row.filled] for delimiter in _DELIMITERS]
    likeliest = max(splits, key=lambda rows: _signs_of_a_table(rows, column))
    headed, wide = _signs_of_a_table(likeliest, column)
    if headed or (2 * wide > len(likeliest) and _word(likeliest[0].line) != "code"):
        return likeliest
    # A quoted cell may span lines. A stray quote or comma, though, leaves each line as it is.
    for rows in splits:
        if all(row.cells == [_unquote(row.line)] for row in rows):
            return rows
    rows = [_Row(number, line, [_unquote(line)]) for number, line in enumerate(lines, 1)]
    return [row for row in rows if row.filled]


def _signs_of_a_table(rows: Sequence[_Row], column: str | None) -> tuple[bool, int]:
    """Tell whether a row of several cells looks like a header, and how many rows have several cells."""
    wide = [row for row in rows if len(row.cells) > 1]
    headers = (row.has_heading or row.columns_headed(column or "Code") for row in wide[:_MAX_TITLE_ROWS])
    return any(headers), len(wide)


def _find_codes(path: Path, rows: Sequence[_Row], column: str | None) -> tuple[Sequence[_Row], int]:
    """Return the rows that hold codes, and the column that they are in."""
    top = rows[:_MAX_TITLE_ROWS]
    filled = {place for row in rows for place in row.filled}
    if len(filled) > 1:  # then a lone cell in the first column is a title, even one that says "Code"
        top = sorted(top, key=lambda row: row.filled == [0])
    if column is not None:
        if header := next((row for row in top if row.columns_headed(column)), None):
            return _below(path, rows, header, header.columns_headed(column))
        if not (column.isdecimal() and int(column) - 1 in filled):
            raise RotaError(f"{path} has no column {column!r}. {_describe_columns(top)}")
        place = int(column) - 1
        for row in top:
            if row.has_heading and place in row.filled and _stands_apart(rows, row):
                return _below(path, rows, row, [place])
        return rows, place
    if len(filled) > 1:
        for row in top:
            if row.filled != [0] and (places := row.columns_headed("Code")):
                return _below(path, rows, row, places)
        raise RotaError(f"{path}: More than one column could hold the codes. {_describe_columns(top)}")
    return _below_any_heading(path, rows), min(filled, default=0)


def _below_any_heading(path: Path, rows: Sequence[_Row]) -> Sequence[_Row]:
    """Return the rows of a single column, less its heading and title if it has them."""
    for place, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        if not row.has_heading:
            continue
        if not _stands_apart(rows, row):
            heading = _visible(row.cells[row.filled[0]])
            raise RotaError(
                f"{path}, line {row.number}: {heading!r} could be a heading under a title, or a code. "
                f'If it is the heading, add --codes-column "{heading}". '
                f"If every line is a code, add --codes-column {row.filled[0] + 1}."
            )
        return [below for below in rows[place:] if not below.has_heading]
    return rows


def _stands_apart(rows: Sequence[_Row], header: _Row) -> bool:
    """Tell whether what is above a row is plainly a title: a comment, narrower, or set off by a gap."""
    above = rows[: rows.index(header)]
    if all(row.line.startswith("#") or len(row.filled) < len(header.filled) for row in above):
        return True
    return header.number > above[-1].number + above[-1].line.count("\n") + 1


def _describe_columns(top: Sequence[_Row]) -> str:
    if not top:
        return "The file is empty."
    row = max(top, key=lambda row: (len(row.filled) > 1, row.has_heading, len(row.filled)))
    columns = ", ".join(f"{place + 1} {_visible(row.cells[place])[:_MAX_LENGTH]!r}" for place in row.filled)
    return (
        f"Line {row.number} has the columns {columns}. "
        "Give --codes-column the heading of the codes, or their column's number if there is no header."
    )


def _below(path: Path, rows: Sequence[_Row], header: _Row, places: Sequence[int]) -> tuple[list[_Row], int]:
    if len(places) > 1:
        raise RotaError(f"{path}: Several columns have that heading. {_describe_columns([header])}")
    body = [row for row in rows if row.number > header.number and row.cells != header.cells]
    for row in body:
        if row.filled[-1] >= len(header.cells):
            raise RotaError(
                f"{path}, line {row.number}: The row has more cells than the header. "
                'Put quotes around a cell such as "Lee, B".'
            )
        if row.line.count('"') % 2 and "\n" in row.line:
            raise RotaError(f"{path}, line {row.number}: A quote is opened and never closed.")
    return body, places[0]


def _split(path: Path, lines: Sequence[str], delimiter: str) -> Iterator[_Row]:
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    first = 0
    try:
        for cells in reader:
            yield _Row(first + 1, "\n".join(lines[first : reader.line_num]), cells)
            first = reader.line_num
    except csv.Error as error:
        raise RotaError(f"{path}, line {first + 1}: {error}.") from None


def _unquote(line: str) -> str:
    quoted = re.fullmatch(r'\s*"((?:[^"]|"")*)"\s*', line)
    return quoted[1].replace('""', '"') if quoted else line


def _word(cell: str) -> str:
    """Return the form in which headings are compared: their letters and digits, in lower case."""
    return re.sub(r"[\W_]", "", _visible(cell).casefold())

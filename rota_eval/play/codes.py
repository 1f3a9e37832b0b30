"""Participants' codes: how they are spelled, and how the organiser's list of them is read."""

import csv
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rota.errors import RotaError
from rota.text import decode_leniently
from rota_eval.play.routing import log

_MAX_LENGTH = 64
_DELIMITERS = ",;\t"
_MAX_TITLE_ROWS = 10
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx and .ods; .xls

# What a header may call the column of codes, best first, so that "Name,Code" takes its second column.
_HEADINGS = (
    re.compile(r"(participant|subject|study|access|login|entry|invite|invitation)?s?(code|pseudonym)s?"),
    re.compile(r"(participant|subject)s?(ids?|no|number)?"),
    re.compile(r"p?ids?"),
    re.compile(r"names?"),
)


class _Row(NamedTuple):
    number: int
    line: str
    cells: list[str]

    @property
    def filled(self) -> list[int]:
        return [column for column, cell in enumerate(self.cells) if cell.strip()]


def clean_code(text: str) -> str:
    """Return a code as it is stored and shown. Raises ValueError if the text cannot be a code."""
    code = " ".join(unicodedata.normalize("NFKC", text).split())
    if not (0 < len(code) <= _MAX_LENGTH and code.isprintable()):
        raise ValueError(f"A code has 1 to {_MAX_LENGTH} printable characters.")
    return code


def code_key(code: str) -> str:
    """Return the form in which codes are compared. It ignores case, which phones change as one types."""
    return code.casefold()


def read_codes(path: Path) -> dict[str, str]:
    """Read a list of codes, or a spreadsheet's table that has a column of them.

    The result maps the `code_key` of what a participant may type to their code. They may type the code or
    its whole line, since an organiser may have handed out either. Both are the same participant.
    """
    data = path.read_bytes()
    if data.startswith(_WORKBOOK_STARTS):
        raise RotaError(f"{path} is a workbook, not text. Save it as CSV.")
    lines = decode_leniently(data).splitlines()
    if lines and re.fullmatch(r"sep=.", lines[0]):  # Excel's note of the delimiter
        lines[0] = ""
    rows, column = _find_column(path, lines)
    codes: dict[str, str] = {}
    for row in (row for row in rows if column in row.filled):
        try:
            code = clean_code(row.cells[column])
        except ValueError as error:
            raise RotaError(f"{path}, line {row.number}: {error}") from None
        codes[code_key(code)] = code
        with suppress(ValueError):
            codes.setdefault(code_key(clean_code(row.line)), code)
    if not codes:
        raise RotaError(f"{path} holds no codes. Write one a line.")
    return codes


def _find_column(path: Path, lines: Sequence[str]) -> tuple[list[_Row], int]:
    """Return the rows that hold codes, and the column that they are in."""
    tables = [[row for row in _split(path, lines, delimiter) if row.filled] for delimiter in _DELIMITERS]
    for rows in tables:
        header = _find_header(rows)
        if header and len(header.cells) > 1:
            return _below(path, header, rows)

    rows = [_Row(number, line, [_unquote(line)]) for number, line in enumerate(lines, 1)]
    rows = [row for row in rows if row.filled]
    if header := _find_header(rows):
        # A quoted cell may span lines. A stray quote or comma, though, leaves each line as it is.
        whole = [table for table in tables if all(row.cells == [_unquote(row.line)] for row in table)]
        return _below(path, header, whole[0] if whole else rows)
    for row in rows[:_MAX_TITLE_ROWS]:
        if _headed_columns(row, _HEADINGS[:1]):
            log.warning(
                "rota: %s, line %d: %r is admitted as a code. If it is a header, remove the lines above it.",
                path,
                row.number,
                row.line,
            )
    # With no header, `Lee, B` may be one code or two cells, so a line is only cut from empty cells.
    for table in tables:
        if table and all(len(row.cells) > 1 and "\n" not in row.line for row in table):
            columns = {column for row in table for column in row.filled}
            if len(columns) == 1:
                return table, columns.pop()
            log.warning(
                "rota: %s has no header, so each whole line is a code, such as %r. "
                "If it is a table, head one column Code.",
                path,
                table[0].line,
            )
    return rows, 0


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


def _find_header(rows: Sequence[_Row]) -> _Row | None:
    """A header comes first but for comments, or stands apart from a title by a gap or by its columns."""
    for place, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        only_comments_above = all(above.line.startswith("#") for above in rows[:place])
        apart = only_comments_above or row.number > rows[place - 1].number + 1 or len(row.filled) > 1
        # Further down, a word such as "Name" is more likely somebody's code.
        if apart and _headed_columns(row, _HEADINGS if place == 0 else _HEADINGS[:2]):
            return row
    return None


def _headed_columns(row: _Row, headings: Sequence[re.Pattern[str]] = _HEADINGS) -> list[int]:
    words = [re.sub(r"[\W_]", "", cell.casefold()) for cell in row.cells]
    for heading in headings:
        if columns := [column for column, word in enumerate(words) if heading.fullmatch(word)]:
            return columns
    return []


def _below(path: Path, header: _Row, rows: Sequence[_Row]) -> tuple[list[_Row], int]:
    column, *others = _headed_columns(header)
    if others:
        raise RotaError(f"{path}, line {header.number}: Several columns could hold the codes. Rename one.")
    body = [row for row in rows if row.number > header.number and row.cells != header.cells]
    for row in body:
        if row.filled[-1] >= len(header.cells):
            raise RotaError(
                f"{path}, line {row.number}: The row has more cells than the header. "
                'Put quotes around a cell such as "Lee, B".'
            )
        if row.line.count('"') % 2 and "\n" in row.line:
            raise RotaError(f"{path}, line {row.number}: A quote is opened and never closed.")
    return body, column

"""Participants' codes: how they are spelled, and how the organiser's list of them is read."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from string import digits

from rota.errors import RotaError
from rota.files.tables import MOST_TITLE_ROWS, TableRow, heading_key, read_table, rows_below, visible
from rota.files.text import decode

_MAX_LENGTH = 64

# This only keeps a heading from being admitted as somebody's code. It never chooses between columns.
_HEADING = re.compile(
    r"((participant|subject|study|access|login|entry|invite|invitation|unique)s?)?"
    r"(code|passcode|pseudonym|token|pin|p?id|name)s?|(participant|subject)s?(no|number)?"
)


def clean_code(text: str) -> str:
    """Return a code as it is stored and shown. Raises ValueError if the text cannot be a code."""
    code = visible(text)
    if not (0 < len(code) <= _MAX_LENGTH and code.isprintable()):
        raise ValueError(f"A code has 1 to {_MAX_LENGTH} printable characters.")
    return code


def code_key(code: str) -> str:
    """Return the form in which codes are compared. It ignores case, which phones change as one types."""
    return code.casefold()


def read_codes(path: Path, column: str | None = None) -> dict[str, str]:
    """Read a list of codes, or a spreadsheet's table that has a column of them.

    `column` is that column's heading, or its number from 1. The result maps each `code_key` to its code.
    """
    table = read_table(
        decode(path.read_bytes()).text,
        path,
        lambda row: _has_heading(row) or _columns_headed(row, column or "Code"),
    )
    rows, place = _find_codes(path, table, column)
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
    if not codes:
        raise RotaError(f"{path} holds no codes. Write one a line.")
    return codes


def _has_heading(row: TableRow) -> bool:
    return any(_HEADING.fullmatch(heading_key(cell)) for cell in row.cells)


def _columns_headed(row: TableRow, heading: str) -> list[int]:
    return [column for column in row.filled if heading_key(row.cells[column]) == heading_key(heading)]


def _find_codes(path: Path, rows: Sequence[TableRow], column: str | None) -> tuple[Sequence[TableRow], int]:
    """Return the rows that hold codes, and the column that they are in."""
    top = rows[:MOST_TITLE_ROWS]
    filled = {place for row in rows for place in row.filled}
    if len(filled) > 1:  # then a lone cell in the first column is a title, even one that says "Code"
        top = sorted(top, key=lambda row: row.filled == [0])
    if column is not None:
        if header := next((row for row in top if _columns_headed(row, column)), None):
            return _below(path, rows, header, _columns_headed(header, column))
        if not (column.isdecimal() and int(column) - 1 in filled):
            raise RotaError(f"{path} has no column {column!r}. {_describe_columns(top)}")
        place = int(column) - 1
        for row in top:
            if _has_heading(row) and place in row.filled and _stands_apart(rows, row):
                return _below(path, rows, row, [place])
        return rows, place
    if len(filled) > 1:
        for row in top:
            if row.filled != [0] and (places := _columns_headed(row, "Code")):
                return _below(path, rows, row, places)
        raise RotaError(f"{path}: More than one column could hold the codes. {_describe_columns(top)}")
    return _below_any_heading(path, rows), min(filled, default=0)


def _below_any_heading(path: Path, rows: Sequence[TableRow]) -> Sequence[TableRow]:
    """Return the rows of a single column, less its heading and title if it has them."""
    for place, row in enumerate(rows[:MOST_TITLE_ROWS]):
        if not _has_heading(row):
            continue
        if not _stands_apart(rows, row):
            raise _ambiguous(path, row, "a heading under a title")
        return [below for below in rows[place:] if not _has_heading(below)]
    if len(rows) < 2:
        return rows
    first, *rest = (visible(row.cells[row.filled[0]]) for row in rows)
    is_named = _names_codes(first) and not any(map(_names_codes, rest))
    if is_named and _is_unlike(first, rest):
        return rows[1:]
    if is_named or _is_unlike(first, rest):
        raise _ambiguous(path, rows[0], "a heading")
    return rows


def _names_codes(text: str) -> bool:
    """Whether it ends as a heading would, like `Prolific ID` or `workerId`."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text))
    return len(words) > 1 and bool(_HEADING.fullmatch(words[-1].casefold()))


def _is_unlike(first: str, rest: Sequence[str]) -> bool:
    """Whether the first line could be words, and lacks something that all the other lines have."""
    has_mark, lengths = re.compile(r"[\d@]").search, set(map(len, rest))
    if all(map(has_mark, rest)) and not has_mark(first) and lengths != {len(first)}:
        return True
    words = first.rstrip(digits)
    is_numbered_alike = any(code.rstrip(digits) == words for code in rest)
    if len(rest) < 2 or not words or has_mark(words) or is_numbered_alike:
        return False
    traits: list[Callable[[str], bool]] = [
        *(str.islower, str.isupper, lambda code: " " not in code, lambda code: not code.isalnum()),
        lambda code: lengths == {len(code)} and any(map(has_mark, rest)),
    ]
    return any(all(map(has, rest)) and not has(first) for has in traits)


def _ambiguous(path: Path, row: TableRow, what: str) -> RotaError:
    heading = visible(row.cells[row.filled[0]])
    return RotaError(
        f"{path}, line {row.number}: {heading!r} could be {what}, or a code. "
        f'If it is the heading, add --codes-column "{heading}". '
        f"If every line is a code, add --codes-column {row.filled[0] + 1}."
    )


def _stands_apart(rows: Sequence[TableRow], header: TableRow) -> bool:
    """Tell whether what is above a row is plainly a title: a comment, narrower, or set off by a gap."""
    above = rows[: rows.index(header)]
    if all(row.line.startswith("#") or len(row.filled) < len(header.filled) for row in above):
        return True
    return header.number > above[-1].number + above[-1].line.count("\n") + 1


def _describe_columns(top: Sequence[TableRow]) -> str:
    if not top:
        return "The file is empty."
    row = max(top, key=lambda row: (len(row.filled) > 1, _has_heading(row), len(row.filled)))
    columns = ", ".join(f"{place + 1} {visible(row.cells[place])[:_MAX_LENGTH]!r}" for place in row.filled)
    return (
        f"Line {row.number} has the columns {columns}. "
        "Give --codes-column the heading of the codes, or their column's number if there is no header."
    )


def _below(
    path: Path, rows: Sequence[TableRow], header: TableRow, places: Sequence[int]
) -> tuple[list[TableRow], int]:
    if len(places) > 1:
        raise RotaError(f"{path}: Several columns have that heading. {_describe_columns([header])}")
    return rows_below(header, rows, path), places[0]

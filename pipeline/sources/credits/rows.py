"""The rows of one credits.csv, as people type it and spreadsheets save it."""

import posixpath
import re
from collections.abc import Callable
from typing import NamedTuple

from pipeline.sources.icon import SVG_SUFFIX, Credit, clean, some_of
from rota.errors import RotaError
from rota.files.tables import TableRow, heading_key, read_table, rows_below
from rota.files.text import decode

# What each column may be called, best first, in lower case and with only its letters.
_HEADINGS = {
    "icon": ("icon", "icons?(names?|files?|ids?)?", "(file|glyph)s?(names?)?|paths?"),
    "author": ("author", "authors?(names?)?", "(artist|creator|designer)s?(names?)?"),
    "license": ("licen[cs]e", "licen[cs]es?(names?|types?|ids?)?"),
}
_EVERYTHING = ("*", ".")
_MOST_NAMES_SHOWN = 20
_LICENCE = re.compile(
    r"(MIT|ISC|CC|0?BSD|Apache|[AL]?GPL|MPL|OFL|SIL|Zlib|Unlicense"
    r"|Creative Commons|Public domain|Proprietary)(?![a-z])",
    re.IGNORECASE,
)
_END_OF_A_NAME = re.compile(
    r"(Co\.? ?)?(Ltd|Inc|LLC|LLP|GmbH|Corp|Co|Jr|Sr)\.?|Version [\d.]+", re.IGNORECASE
)


class CreditRow(NamedTuple):
    """A credit for the icon or the folder that `name` is meant to be. An empty name is everything."""

    folder: str  # of its file
    name: str
    credit: Credit
    place: str  # the file, line and cell, for a message

    @property
    def key(self) -> str:
        """The name as a path under the source."""
        return posixpath.join(self.folder, self.name).rstrip("/")


def read_rows(data: bytes, where: str, say: Callable[[str], object]) -> list[CreditRow]:
    """Read a file that `where` names in messages. `say` gets what its owner should check."""
    text, encoding = decode(data)
    table = read_table(text, where, _is_header)
    if not (header := next(filter(_is_header, table), None)):
        raise RotaError(f"{where} has no header row. It needs the columns icon, author and license.")
    columns = _columns(header.cells)
    is_comment = (row.line.startswith("#") and len(row.cells) != len(columns) for row in table)
    body = rows_below(header, [row for row, skip in zip(table, is_comment, strict=True) if not skip], where)
    lines = [row._replace(cells=[" ".join(cell.split()) for cell in row.cells]) for row in body]
    if twice := [column for column in columns if column and columns.count(column) > 1]:
        raise RotaError(f"{where} has two columns named {twice[0]}.")
    unused = [
        title for title, column in zip(header.cells, columns, strict=True) if title.strip() and not column
    ]
    if unused and (missing := _HEADINGS.keys() - columns):
        say(f"{where} has no column {missing.pop()}. If it is one of {', '.join(unused)}, rename that.")
    rows = _credits(header, columns, lines, where)
    if not (data.isascii() or encoding.lower().startswith("utf")):
        names = dict.fromkeys(cell for row in rows for cell in (*row.credit, row.name) if cell)
        shown = some_of([name for name in names if not name.isascii()] or list(names), _MOST_NAMES_SHOWN)
        encoding = encoding.replace("CP932", "Shift-JIS (CP932)")
        say(f"{where} is not Unicode, and was read as {encoding}: {shown}. If wrong, save it as UTF-8.")
    return rows


def _is_header(row: TableRow) -> bool:
    return {"icon"} < set(_columns(row.cells)) - {""}


def _columns(header: list[str]) -> list[str]:
    """The column that each heading stands for, or an empty string."""
    titles = list(map(heading_key, header))
    columns: dict[str, str] = {}
    for column, headings in _HEADINGS.items():
        fits = ([title for title in titles if re.fullmatch(heading, title)] for heading in headings)
        columns |= dict.fromkeys(next(filter(None, fits), []), column)
    return [columns.get(title, "") for title in titles]


def _credits(header: TableRow, columns: list[str], lines: list[TableRow], where: str) -> list[CreditRow]:
    credits: dict[str, CreditRow] = {}
    for line in lines:
        row, place = line.cells, f"{where}, line {line.number}"
        if name := _split_name(line, columns, header):
            raise RotaError(
                f'{place}: "{name}" looks like one name, but its comma makes it two cells. '
                "Put quotes around it, or around each part if they are two."
            )
        cells = dict(zip(columns, map(clean, row), strict=False))
        credit = Credit(cells.get("author") or None, cells.get("license") or None)
        if not any(credit):
            continue
        if not cells.get("icon"):
            raise RotaError(f"{place}: the icon is missing. Write * to credit every icon.")
        parts = SVG_SUFFIX.sub("", cells["icon"]).replace("\\", "/").split("/")
        name = "/".join(part for part in parts if part and part not in _EVERYTHING)
        found = CreditRow("", name, credit, f"{place}: {cells['icon']}")
        if credits.setdefault(name, found).credit != credit:
            raise RotaError(f"{found.place} already has a different credit.")
    # A row for everything comes first, so that any other refines it.
    return sorted(credits.values(), key=lambda row: bool(row.name))


def _split_name(line: TableRow, columns: list[str], header: TableRow) -> str | None:
    """Find an author or a licence with an unquoted comma, whose second part has filled a spare column."""
    cells, text = [*line.cells, *[""] * (len(columns) + 1)], " ".join(line.line.split())
    licence_is_late = False
    if "license" in columns:
        licence, after = cells[columns.index("license") :][:2]
        licence_is_late = bool(_LICENCE.match(after) and not _LICENCE.search(licence))
    # Some people type a space after every comma, and then a space says nothing.
    spaces_tell = ", " not in header.line and bool(re.search(r",[^\s,]", text))
    for index, column in enumerate(columns):
        first, second = cells[index : index + 2]
        if column not in ("author", "license") or not (first and second) or _LICENCE.match(second):
            continue
        for name in (f"{first}, {second}", f"{first},{second}"):
            is_spaced = spaces_tell and name.startswith(f"{first}, ") and "://" not in second
            if name in text and (
                _END_OF_A_NAME.fullmatch(second) or (column == "author" and (is_spaced or licence_is_late))
            ):
                return name
    return None

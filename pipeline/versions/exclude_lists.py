"""From the values of `--exclude`, and the lists that they name, to the patterns that a manifest records."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from pipeline.sources.icon import some_of
from pipeline.sources.kinds import kind_of
from pipeline.versions.known_icons import KnownIcons
from rota.errors import RotaError
from rota.files.tables import MOST_TITLE_ROWS, TableRow, heading_key, read_table, rows_below, visible
from rota.files.text import decode

# The most telling come first.
_HEADINGS = (
    "taskids?",
    "solidids?",
    "(icon|file|full|relative)?paths?|fullname",
    "(icon)?file(s|names?)?",
    "icon(s|names?|ids?)?",
    "names?|ids?",
)
_REMARK_HEADING = re.compile("(reason|why|note|comment|remark|date|source|author|licen[cs]e)s?")
_FOLDER_HEADING = re.compile("(sub)?folder|dir(ectory)?(name)?")
_MAY_BE_FOLDERS = ("source", "style", "category")
_LIST_SUFFIXES = (".txt", ".csv", ".tsv", ".lst", ".list")
_COMMENT = re.compile(r"\s(#|//)")
# One space does not end a name, or `star copy`, once it is gone, would retire `star`.
_END_OF_A_NAME = re.compile(rf"{_COMMENT.pattern}|[\t;,|]|  +|(?<=\.svg) ")


def read_patterns(given: Iterable[str], known: KnownIcons) -> list[str]:
    """Replace each list by its names, and each path by its icon. Refuse a value that matches nothing."""
    patterns = []
    for value in given:
        is_list = value.lower().endswith(_LIST_SUFFIXES) or (not kind_of(value) and Path(value).is_file())
        names = _names_in(value, known.has) if is_list else [value]
        if not names:
            raise RotaError(f"--exclude: the list {value} holds no name.")
        if not any(map(known.has, names)):
            what = f"no name in {value} matches an icon or a task: {some_of(names)}."
            what = what if is_list else f"{value} matches no icon or task."
            raise RotaError(f"--exclude: {what}{known.hint(names[0])}")
        patterns += [pattern for name in names for pattern in known.patterns_of(name)]
    return list(dict.fromkeys(patterns))


def _names_in(path: str, is_known: Callable[[str], bool]) -> list[str]:
    try:
        table = read_table(decode(Path(path).read_bytes()).text, path, _name_columns)
    except OSError as error:
        raise RotaError(f"--exclude: cannot read the list {path}: {error.strerror}.") from None
    rows = [row for row in table if not _first_cell(row).startswith(("#", "//", "```"))]
    if header := _header(rows, path, is_known):
        place = _name_columns(header)[0]
        # A remark after the name may hold commas.
        rows = [row._replace(cells=row.cells[: len(header.cells)]) for row in rows] if place == 0 else rows
        body = rows_below(header, [row for row in rows if row.filled], path)
        return [
            _in_its_folder(name, row, header, is_known)
            for row in body
            if place in row.filled and (name := _without_remark(row.cells[place], is_known))
        ]
    cells = _cells_without_a_header(rows, path, is_known)
    return [name for cell in cells if (name := _without_remark(cell, is_known))]


def _in_its_folder(name: str, row: TableRow, header: TableRow, is_known: Callable[[str], bool]) -> str:
    """A bare name means that icon in every folder, so the row's folders narrow it."""
    headings = {n: heading_key(cell) for n, cell in enumerate(header.cells) if n in row.filled}
    sure = [n for n, key in headings.items() if _FOLDER_HEADING.fullmatch(key)]
    likely = [n for n, key in headings.items() if n in sure or key in _MAY_BE_FOLDERS]
    paths = ["/".join([*(row.cells[n].strip().rstrip("/\\") for n in it), name]) for it in (likely, sure)]
    return next(filter(is_known, paths), name if "/" in name else paths[-1])


def _first_cell(row: TableRow) -> str:
    return row.cells[row.filled[0]].strip()


def _name_columns(row: TableRow) -> list[int]:
    keys = [heading_key(cell) if not set(cell) & set("./*") else "" for cell in row.cells]
    return [place for heading in _HEADINGS for place, key in enumerate(keys) if re.fullmatch(heading, key)]


def _header(rows: list[TableRow], path: str, is_known: Callable[[str], bool]) -> TableRow | None:
    """A row of headings above the first icon. Many sets have an icon that is called `file`."""
    for row in rows[:MOST_TITLE_ROWS]:
        is_icon = is_known(name := _without_remark(_first_cell(row), is_known))
        if columns := _name_columns(row):
            remarks = [n for n, cell in enumerate(row.cells) if _REMARK_HEADING.fullmatch(heading_key(cell))]
            if not is_icon or (row.filled[0] in (headed := columns + remarks) and headed[1:]):
                return row
            if columns == row.filled[:1]:
                raise RotaError(
                    f"{path}, line {row.number}: `{name}` may be a heading, or the icon of that name. "
                    f"Write `Icon name` for the heading, or SOURCE/{name} for the icon."
                )
        if is_icon:
            break
    return None


def _cells_without_a_header(rows: list[TableRow], path: str, is_known: Callable[[str], bool]) -> list[str]:
    """The names are in the first column, unless that only numbers the rows."""
    width = max((len(row.cells) for row in rows), default=0)
    rows = rows_below(TableRow(0, "", [""] * width), rows, path)
    wide = [row for row in rows if row.filled[1:] and not is_known(row.line.strip())]
    firsts = [_first_cell(row) for row in wide]
    skip = int(any(firsts == [str(n + start) for n in range(len(wide))] for start in (0, 1)))
    if wide and not skip and all(is_known(row.cells[row.filled[1]].strip()) for row in wide):
        raise RotaError(
            f"{path}, line {wide[0].number}: More than one cell names an icon. "
            "Write one name a line, or put the heading `icon` above their column."
        )
    names = {row.number: row.cells[row.filled[skip]] for row in wide}
    return [names.get(row.number, row.line if row.filled[1:] else _first_cell(row)) for row in rows]


def _without_remark(cell: str, is_known: Callable[[str], bool]) -> str:
    """The longest start of a cell that names an icon, since a name may itself hold a comma or a `#`."""
    ends = [len(cell), *reversed([mark.start() for mark in _END_OF_A_NAME.finditer(cell)])]
    starts = (form for end in ends for form in (cell[:end].strip(), visible(cell[:end])))
    return next(filter(is_known, starts), visible(_COMMENT.split(cell)[0]))

"""credits.csv: the author and licence of each icon or folder of icons."""

import csv
import io
import posixpath

from pipeline.sources.icon import SVG_SUFFIX, Credit, clean
from rota.errors import RotaError
from rota.text import decode_leniently

CREDITS_FILE = "credits.csv"

_COLUMNS = {"icon": "icon", "author": "author", "license": "license", "licence": "license"}
_EVERYTHING = ("*", ".")


class Credits:
    def __init__(self) -> None:
        self._by_name: dict[str, Credit] = {}

    def add(self, data: bytes, folder: str, where: str) -> None:
        """Add the file that lies in `folder`, outer folders first. `where` names it in errors."""
        for name, credit in _parse(decode_leniently(data).replace("\0", ""), where).items():
            key = posixpath.join(folder, name).rstrip("/")
            self._by_name[key] = credit.otherwise(self._by_name.get(key, Credit()))

    def of(self, name: str) -> Credit:
        """Each field comes from the longest match that fills it in."""
        credit = self._by_name.get(name, Credit())
        while name:
            name = posixpath.dirname(name)
            credit = credit.otherwise(self._by_name.get(name, Credit()))
        return credit


def _parse(text: str, where: str) -> dict[str, Credit]:
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [" ".join(cell.split()) for cell in row]) for row in reader]
        except csv.Error as error:
            raise RotaError(f"{where}, line {reader.line_num}: {error}.") from None
        for index, (_, header) in enumerate(rows):
            if {"icon"} < set(map(_column, header)) - {""}:
                _check_quotes(text, delimiter, where)
                return _credits(header, rows[index + 1 :], where)
    raise RotaError(f"{where} has no header row. It needs the columns icon, author and license.")


def _column(title: str) -> str:
    return _COLUMNS.get(title.lower().strip("\ufeff# "), "")


def _check_quotes(text: str, delimiter: str, where: str) -> None:
    """An open quote would swallow the rows after it, up to the row added here."""
    lines = io.StringIO(text + "\nend", newline=None)
    if [*csv.reader(lines, delimiter=delimiter, skipinitialspace=True)][-1] != ["end"]:
        raise RotaError(f"{where} has a quotation mark that is never closed.")


def _credits(header: list[str], rows: list[tuple[int, list[str]]], where: str) -> dict[str, Credit]:
    columns = [_column(title) for title in header]
    if twice := [column for column in columns if column and columns.count(column) > 1]:
        raise RotaError(f"{where} has two columns named {twice[0]}.")
    credits: dict[str, Credit] = {}
    for line, row in rows:
        if row == header or (row and row[0].startswith("#") and len(row) != len(header)):
            continue
        if any(row[len(header) :]):
            raise RotaError(f"{where}, line {line}: more cells than columns. Put quotes around each name.")
        cells = dict(zip(columns, map(clean, row), strict=False))
        credit = Credit(cells.get("author") or None, cells.get("license") or None)
        if not any(credit):
            continue
        if not cells.get("icon"):
            raise RotaError(f"{where}, line {line}: the icon is missing. Write * to credit every icon.")
        parts = SVG_SUFFIX.sub("", cells["icon"]).replace("\\", "/").split("/")
        name = "/".join(part for part in parts if part and part not in _EVERYTHING)
        if credits.setdefault(name, credit) != credit:
            raise RotaError(f"{where}, line {line}: {cells['icon']} already has a different credit.")
    return credits

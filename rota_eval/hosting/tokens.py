"""tokens.csv: each entrant's name and secret. The organiser may open it in a spreadsheet, and save it."""

import csv
import io
import re
import secrets
from collections.abc import Iterable
from pathlib import Path

from rota.errors import RotaError
from rota.files.tables import TableRow, heading_key, read_table, rows_below, visible
from rota.files.text import decode
from rota.files.writing import write_durably
from rota_eval.play.study.codes import code_key

TOKEN = re.compile(r"rota_[0-9a-f]{40}")
_HEADINGS = ("name", "token")


def read_tokens(path: Path) -> dict[str, str]:
    """Return the token of each name, by its `code_key`. A file that is not there has none."""
    rows = read_table(decode(path.read_bytes()).text, path, _is_header) if path.exists() else []
    if not rows:
        return {}
    if (header := next(filter(_is_header, rows), None)) is None:
        raise RotaError(
            f"{path} has no columns headed name and token. Restore it, or delete it to draw new tokens."
        )
    places = [[*map(heading_key, header.cells)].index(heading) for heading in _HEADINGS]
    tokens: dict[str, str] = {}
    for row in rows_below(header, rows, path):
        name, token = (visible(row.cells[place]) if place in row.filled else "" for place in places)
        if not token:
            continue
        if not TOKEN.fullmatch(token) or token in tokens.values() or code_key(name) in tokens:
            raise RotaError(
                f"{path}, line {row.number}: The token is not one that the server drew, or it or the name "
                "stands twice. Delete the line, and that entrant gets a new token."
            )
        tokens[code_key(name)] = token
    return tokens


def issue_tokens(path: Path, names: Iterable[str], known: dict[str, str]) -> dict[str, str]:
    """Return each name's token, after storing a new one for each that has none in `known`."""
    tokens = {name: known.get(code_key(name)) or f"rota_{secrets.token_hex(20)}" for name in names}
    if {*tokens.values()} - {*known.values()}:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([_HEADINGS, *tokens.items()])
        # Without the mark, a spreadsheet and a short file's reader both misread such names.
        encoding = "ascii" if text.getvalue().isascii() else "utf-8-sig"
        write_durably(path, text.getvalue().encode(encoding), private=True)
    path.chmod(0o600)  # an editor may have saved it for all to read
    return tokens


def _is_header(row: TableRow) -> bool:
    return {*_HEADINGS} <= {*map(heading_key, row.cells)}

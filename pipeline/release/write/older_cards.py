"""A card of release format 1 or 2 differs from today's without anyone having edited it."""

import re

from pipeline.release.write.card import PRIVATE_NOTICE
from rota.release.manifest import is_secret

_SEED = re.compile(r", drawn with seed (-?\d+)")
_TABLE = re.compile(r"^\|.*\n\|[-:| ]+\n(?:\|.*\n)*", re.MULTILINE)
_LATER_KEYS = re.compile(r"^(?:task_categories|tags):\n(?:- .*\n)*", re.MULTILINE)


def without_secret_seed(card: str) -> str:
    """Take out the words in which an older card gave its seed away."""
    return _SEED.sub(lambda words: "" if is_secret(words[1]) else words[0], card)


def made_comparable(today: str, older: str) -> tuple[str, str]:
    """Bring today's card of a release and its older card so near that only the maintainer's edits differ."""
    tables = [table.splitlines(keepends=True) for table in _TABLE.findall(today)]

    def laid_out_anew(table: re.Match[str]) -> str:
        headings, _, *rows = table[0].splitlines(keepends=True)
        if (own := next((it for it in tables if _cells(headings) <= _cells(it[0])), None)) is None:
            return table[0]
        tables.remove(own)
        rows = [next((it for it in own[2:] if _cells(row) <= _cells(it)), row) for row in rows]
        return "".join([*own[:2], *rows])

    return _LATER_KEYS.sub("", today).replace(f"{PRIVATE_NOTICE}\n\n", ""), _TABLE.sub(laid_out_anew, older)


def _cells(row: str) -> set[str]:
    return {cell.strip() for cell in row.split("|")}

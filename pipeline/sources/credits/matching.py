"""Which icons and folders the rows of credits.csv mean, and so each icon's author and licence."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from pipeline.sources.credits.rows import CreditRow, read_rows
from pipeline.sources.icon import Credit, some_of
from pipeline.sources.kinds import stem_of
from pipeline.sources.listing import Entry

CREDITS_FILE = "credits.csv"

_MOST_REMARKS = 10


class Credits:
    """The rows of all credits files of one source. Add the files, call `match`, and then ask `of`."""

    def __init__(self) -> None:
        self._rows: list[CreditRow] = []
        self._by_name: dict[str, Credit] = {}
        self._doubts: list[str] = []

    def add(self, data: bytes, folder: str, where: str) -> None:
        """Add the file that lies in `folder`, outer folders first. `where` names it in messages."""
        self._rows += (row._replace(folder=folder) for row in read_rows(data, where, self._doubts.append))

    def match(self, icons: Iterable[Entry], source: str, neighbours: Iterable[str] = ()) -> list[str]:
        """Find what each row means, and return a sentence for each doubt and each row that is left out.

        The names of the `icons` are only read if a row needs them. A row may start with the name of the
        `source`. Rows for the `neighbours` of a single file are expected, and get no sentence.
        """
        names = {""} | {row.folder for row in self._rows}
        owners = defaultdict(set)  # of other names
        for icon in icons if any(row.name for row in self._rows) else ():
            for name in (icon.name, icon.credited_as):
                while name not in names:
                    names.add(name)
                    name = posixpath.dirname(name)
            for name in icon.other_names:
                owners[name].add(icon.name)
        meant = _meanings(self._rows, names, owners, source)
        claims = defaultdict(list)
        for row, found in zip(self._rows, meant, strict=True):
            if len(found) == 1 and row.name:
                claims[row.folder, found[0]].append(row)
        others, remarks = {_folded(stem_of(name))[0] for name in neighbours}, []
        for row, found in zip(self._rows, meant, strict=True):
            if len(found) > 1:
                remarks.append(f"{row.place} could mean {some_of(found)}, so the row was not used.")
            elif not found:
                if _folded(stem_of(row.name))[0] not in others:
                    remarks.append(f"{row.place} matches no icon, so the row was not used.")
            elif found != [row.key] and any(r.credit != row.credit for r in claims[row.folder, found[0]]):
                remarks.append(f"{row.place} means what another row credits otherwise, so it was not used.")
            else:
                self._by_name[found[0]] = row.credit.otherwise(self._by_name.get(found[0], Credit()))
        if (more := len(remarks) - _MOST_REMARKS) > 1:
            remarks[_MOST_REMARKS:] = [f"{more:,} more rows of {CREDITS_FILE} were not used."]
        return self._doubts + remarks

    def of(self, name: str, credited_as: str) -> Credit:
        """Give an icon's credit. Each field comes from the longest match that fills it in."""
        credit = self._by_name.get(name, Credit()).otherwise(self._by_name.get(credited_as, Credit()))
        while credited_as:
            credited_as = posixpath.dirname(credited_as)
            credit = credit.otherwise(self._by_name.get(credited_as, Credit()))
        return credit


def _folded(name: str) -> list[str]:
    """A path's parts, with no regard to letter case, or to whether spaces, - or _ part the words."""
    return re.sub(r"[\s_-]+", "-", unicodedata.normalize("NFKC", name).casefold()).split("/")


def _meanings(
    rows: list[CreditRow], names: set[str], owners: dict[str, set[str]], source: str
) -> list[list[str]]:
    """What each row may mean. An icon's own name comes before the other names of any icon."""
    own: dict[str, list[str]] = defaultdict(list)
    other: dict[str, list[str]] = defaultdict(list)
    if any(row.key not in names for row in rows):
        for by_ending, found in ((own, names), (other, owners)):
            for name in found:
                by_ending[_folded(name or source)[-1]].append(name)
    return [
        [row.key]
        if row.key in names
        else sorted(owners.get(row.key, ()))
        or _candidates(row, own, source)
        or sorted({icon for name in _candidates(row, other, source) for icon in owners[name]})
        for row in rows
    ]


def _candidates(row: CreditRow, by_ending: dict[str, list[str]], source: str) -> list[str]:
    """The icons and folders that a row fits best, of those under its file's folder."""
    written = "/".join(map(stem_of, row.name.split("/")))
    parts, fits = _folded(written), defaultdict(list)
    for name in by_ending.get(parts[-1], ()):
        if f"{name}/".startswith(f"{row.folder}/".lstrip("/")):
            whole = _folded(f"{source}/{name}".rstrip("/"))
            if name == posixpath.join(row.folder, written):
                fits[0].append(name)
            elif _folded(name.removeprefix(row.folder).lstrip("/")) == parts:
                fits[1].append(name)
            elif whole[-len(parts) :] == parts or parts[-len(whole) :] == whole:
                fits[2].append(name)
    return sorted(fits[min(fits)]) if fits else []

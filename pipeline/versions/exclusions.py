"""`--exclude`: which icons to leave out, and which tasks to retire."""

import fnmatch
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from pipeline.engine.tables import Origin
from pipeline.sources.icon import clean
from pipeline.sources.kinds import kind_of
from rota.errors import RotaError
from rota.files.tables import TableRow, heading_key, read_table, rows_below
from rota.files.text import decode

_HEADINGS = ("icon", "name", "file", "path", "taskid", "solidid")
_LIST_SUFFIXES = (".txt", ".csv", ".lst", ".list")


def read_patterns(given: Iterable[str], icon_paths: Sequence[Path]) -> list[str]:
    """Replace each file of names by its lines, and each path of an icon by the icon's name."""
    lines = (line for value in given for line in _lines_of(value))
    return list(dict.fromkeys(clean(_as_name(line, icon_paths)) for line in lines))


def _lines_of(value: str) -> Iterator[str]:
    if not value.lower().endswith(_LIST_SUFFIXES) and (kind_of(value) or not Path(value).is_file()):
        yield value
        return
    try:
        rows = read_table(decode(Path(value).read_bytes()).text, value, _name_column)
    except OSError as error:
        raise RotaError(f"--exclude: cannot read the list {value}: {error.strerror}.") from None
    if header := next(filter(_name_column, rows), None):
        place = _name_column(header)[0]
        names = [row.cells[place] for row in rows_below(header, rows, value) if place in row.filled]
    else:
        names = [row.cells[0] if len(row.filled) == 1 else row.line for row in rows]
    yield from (name.strip() for name in names if name.strip() and not name.lstrip().startswith("#"))


def _name_column(row: TableRow) -> list[int]:
    """Where a header has the names. A single word could be an icon's name, so it is no header."""
    return [place for place, cell in enumerate(row.cells) if row.cells[1:] and heading_key(cell) in _HEADINGS]


def _as_name(line: str, icon_paths: Sequence[Path]) -> str:
    if Path(line).is_absolute() or ("/" in line and Path(line).exists()):
        path = Path(line).parent.resolve() / Path(line).name
        above = (folder.resolve() for folder in icon_paths)
        folder = next((folder for folder in above if folder in path.parents), path.parent)
        if not (kind_of(line) or path.is_dir()):
            raise RotaError(f"--exclude: {line} is no icon, folder of icons or list of names.")
        return path.relative_to(folder).as_posix() + "/*" * path.is_dir()
    return f"{line}*" if line.endswith("/") else line


class Exclusions:
    """Tells what some patterns match, and remembers which of them have matched."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self.matched: set[str] = set()
        self._exact: dict[str, list[str]] = {}
        self._globs = []
        for pattern in patterns:
            bare = kind.suffix.sub("", pattern) if (kind := kind_of(pattern)) else pattern
            for form in {pattern, bare}:
                self._exact.setdefault(form, []).append(pattern)
            if set(bare) & set("*?["):
                self._globs.append((pattern, re.compile(fnmatch.translate(bare))))

    def covers(self, icon: Origin, task_ids: Iterable[str] = ()) -> list[str]:
        """The patterns that match one of the icon's names, or are its id or one of these tasks'."""
        paths = [icon.name, *icon.other_names]
        short = [path.rpartition("/")[2] for path in paths]
        long = [*paths, *(f"{icon.source}{mark}{path}" for path in paths for mark in "/:")]
        found = [it for name in (*short, *long, icon.id, *task_ids) for it in self._exact.get(name, ())]
        # Or else m* would match all of a source named mdi.
        found += [
            it for it, glob in self._globs if any(map(glob.match, long if set(it) & {*"/:"} else short))
        ]
        self.matched.update(found)
        return found

"""What a kind of source is, and what it is given to find its icons in."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from pipeline.rejection import Rejection
from pipeline.sources.files import File
from pipeline.sources.icon import Credit, clean
from rota.errors import RotaError


class Entry(NamedTuple):
    """An icon that a kind has found. `data` may be a function, which is called once the icon is needed."""

    name: str
    credited_as: str  # its name before any clash with another was settled
    data: bytes | Rejection | Callable[[], bytes]
    stated: Credit = Credit()  # what the file itself says
    other_names: tuple[str, ...] = ()


@dataclass
class Listing:
    """One pass over a source's files. It hands out names, so that no two icons share one."""

    path: Path
    is_single: bool  # whether `path` is one file, not a folder or an archive
    by_path: dict[str, File]  # also has the credits and the info.json beside a single file
    taken: set[str] = field(default_factory=set)
    remarks: list[str] = field(default_factory=list)

    def file_names(self, files: list[File], suffix: re.Pattern[str], usual: str) -> list[str]:
        """Name files that are one icon each, with `usual` as the extension that comes first.

        Of a.svg, a.SVG and a.svgz, the first is "a" and the others keep their extensions.
        """
        order = sorted(enumerate(file.path for file in files), key=lambda p: (not p[1].endswith(usual), p[1]))
        names = {}
        for index, path in order:
            if (stem := suffix.sub("", path)) not in self.taken:
                names[index] = claim(stem, self.taken)
        for index, path in order:
            if index not in names:
                names[index] = claim(path.removesuffix(usual), self.taken)
        return [names[index] for index in range(len(files))]

    def member(
        self,
        under: str,
        key: str,
        data: bytes | Callable[[], bytes],
        stated: Credit,
        other_keys: Iterable[str] = (),
    ) -> Entry:
        """Name one icon of a file that holds many: `under`/`key`, or `key` if the file is the source."""
        folder = "" if self.is_single else under
        names = (posixpath.join(folder, clean(one).strip("/") or "unnamed") for one in (key, *other_keys))
        name, *others = dict.fromkeys(names)
        return Entry(claim(name, self.taken), name, data, stated, tuple(others))

    def unreadable(self, file: File, why: Rejection) -> Entry:
        """Make one reject of a file that should hold many icons. Raise RotaError if it is the source."""
        if self.is_single:
            raise RotaError(f"{self.path}: {why}")
        return Entry(claim(file.path, self.taken), file.path, why.with_traceback(None))


class Kind(NamedTuple):
    """A format that icons come in. To add one, write a module with a `KIND`, and list that in `KINDS`."""

    noun: str  # as in "an SVG file"
    suffix: re.Pattern[str]
    entries: Callable[[list[File], Listing], Iterator[Entry]]  # gets the files that have the suffix
    is_fallback: bool = False  # read from a folder or an archive only if the other kinds find no icon there
    label: Callable[[Path], str | None] = lambda path: None  # the name of one file as a source, if it has one


def claim(name: str, taken: set[str]) -> str:
    """Take `name`, or else the first of name~2, name~3 and so on that is free."""
    free = next(other for other in chain([name], (f"{name}~{n}" for n in count(2))) if other not in taken)
    taken.add(free)
    return free

"""From paths to icons with distinct, stable names and their credits."""

import heapq
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from pipeline.rejection import Rejection
from pipeline.sources.credits.matching import CREDITS_FILE, Credits
from pipeline.sources.files import (
    MAX_TABLE_BYTES,
    File,
    archive_files,
    disk_file,
    folder_files,
    is_litter,
    name_of,
)
from pipeline.sources.icon import Credit, Drawing, Icon, some_of, text_of
from pipeline.sources.kinds import KINDS, kind_of
from pipeline.sources.kinds.iconify import credit_of, read_object
from pipeline.sources.listing import Entry, Listing
from pipeline.sources.source_names import name_sources
from rota.errors import RotaError

_ARCHIVE_SUFFIX = re.compile(r"(?<=.)\.(zip|tar(\.(gz|bz2|xz))?|tgz|tbz2?|txz)$", re.IGNORECASE)
_ABOUT = ("icons.json", "info.json", "package.json")
_FORMATS = ", ".join(kind.noun for kind in KINDS[:-1]) + f", or {KINDS[-1].noun}"
_PATHS = f"a folder, a zip or tar archive, {_FORMATS}"


def read_sources(
    paths: Sequence[Path],
    author: str | None = None,
    license: str | None = None,
    say: Callable[[str], object] = lambda remark: None,
    *,
    pinned: Mapping[Path, str] | None = None,
    is_wanted: Callable[[Icon], bool] = lambda icon: True,
    limit: int | None = None,
) -> Iterator[Icon]:
    """Yield the icons under `paths`. `author` and `license` fill in what the sources leave out.

    No two icons share (source, name), and neither depends on the order of `paths`. An icon that cannot
    be read comes with its rejection; a path that cannot be read raises RotaError. `say` gets a sentence
    for each thing that was passed over.

    `pinned` gives some of the paths the name that they are to have as a source. `is_wanted` sees each icon
    once, with only its names filled in. Of those that it wants, the first `limit` by source and name are
    kept, and no other is read.
    """
    flags = Credit(text_of(author), text_of(license))
    with ExitStack() as stack:
        sources = _open_distinct(paths, stack)
        labels = name_sources({source.path: source.label for source in sources}, pinned or {})
        wanted: Iterable[_Unread] = (
            _Unread(icon, partial(source.read, icon, entry, flags))
            for source in sources
            for entry in source.entries(say)
            if is_wanted(
                icon := Icon(labels[source.path], entry.name, b"", None, None, None, entry.other_names)
            )
        )
        if limit is None:
            yield from (unread.read() for unread in wanted)
            return
        first = heapq.nsmallest(limit, enumerate(wanted), key=lambda pair: _by_name(pair[1].icon))
        # They are read in the order in which they were found, since a tar is slow to read backward.
        yield from sorted((unread.read() for _, unread in sorted(first)), key=_by_name)


def list_sources(
    paths: Sequence[Path], pinned: Mapping[Path, str]
) -> dict[Path, tuple[str, dict[str, tuple[str, ...]]]]:
    """By its resolved path, each source's name, and the names of its icons with their other names."""
    with ExitStack() as stack:
        sources = _open_distinct(paths, stack)
        labels = name_sources({source.path: source.label for source in sources}, pinned)
        return {source.path: (labels[source.path], source.names()) for source in sources}


class _Unread(NamedTuple):
    icon: Icon
    read: Callable[[], Icon]


def _by_name(icon: Icon) -> tuple[str, str]:
    return icon.source, icon.name


class _Source:
    def __init__(self, path: Path, label: str, files: list[File], beside: list[File] | None = None) -> None:
        """`beside` has the files next to a single file, of which only the credits are read."""
        self.path = path
        self._others = [file.path for file in files if not _is_of_use(file.path)]
        self._files = files = [file for file in files if _is_of_use(file.path)]
        self._is_single = beside is not None
        self._by_path = {file.path: file for file in files + (beside or [])}
        self._credits = Credits()
        for name in sorted(self._by_path, key=lambda name: (name.count("/"), name)):
            folder, base = posixpath.split(name)
            if base.lower() == CREDITS_FILE:
                where = str((path.parent if self._is_single else path) / name)
                try:
                    self._credits.add(self._by_path[name].read(MAX_TABLE_BYTES), folder, where)
                except Rejection as rejection:
                    raise RotaError(f"{where}: {rejection}") from None
        package = {} if self._is_single else read_object(self._by_path.get("package.json"))
        package_author, package_license = credit_of(package)
        # npm writes an author as "Name <address> (site)".
        self._package_credit = Credit(
            package_author and re.split(r" [<(]", package_author)[0], package_license
        )
        self.label = (text_of(package.get("name")) or label).lstrip("@").replace("/", "-") or "icons"

    def entries(self, say: Callable[[str], object]) -> Iterator[Entry]:
        """Yield what the source holds, and then `say` what was passed over."""
        own_name = name_of(self.path)
        own_name = (kind.suffix if (kind := kind_of(own_name)) else _ARCHIVE_SUFFIX).sub("", own_name)
        remarks = self._credits.match(self._entries(self._listing()), own_name, self._neighbours())
        listing, entry = self._listing(), None
        for entry in self._entries(listing):
            yield entry
        if unused := self._unused(listing):
            listing.remarks.append(f"passed over the files that are no icons: {_by_extension(unused)}.")
        passed_over = [f"{self.path}: {remark}" for remark in listing.remarks]
        if entry is None:
            raise RotaError("\n".join([f"{self.path} holds no icon. It needs {_FORMATS}.", *passed_over]))
        for remark in (*passed_over, *remarks):
            say(remark)

    def names(self) -> dict[str, tuple[str, ...]]:
        """Each icon's name, and its other names."""
        return {entry.name: entry.other_names for entry in self._entries(self._listing())}

    def _unused(self, listing: Listing) -> list[str]:
        """The files of no kind, and the JSON files that gave neither icons nor a credit."""
        used = listing.taken | {f"{posixpath.dirname(name)}.json" for name in listing.taken}
        tables = (file.path for file in self._files if file.path.endswith(".json") and not self._is_single)
        return self._others + [it for it in tables if it not in used and posixpath.basename(it) not in _ABOUT]

    def read(self, icon: Icon, entry: Entry, flags: Credit) -> Icon:
        """Fill in an icon's data, or its rejection, and its credit."""
        stated = entry.stated
        try:
            data = entry.data() if callable(entry.data) else entry.data
            if isinstance(data, Drawing):
                stated = stated.otherwise(data.credit())
        except Rejection as rejection:
            data = rejection.with_traceback(None)
        credit = self._credits.of(entry.name, entry.credited_as).otherwise(stated)
        author, licence = credit.otherwise(flags).otherwise(self._package_credit)
        found, why = (b"", data) if isinstance(data, Rejection) else (data, None)
        return replace(icon, data=found, author=author, license=licence, rejection=why)

    def needs_fallback(self) -> bool:
        """Whether the kinds that come first find no icon here."""
        return all(isinstance(entry.data, Rejection) for entry in self._found(self._listing(), False))

    def _listing(self) -> Listing:
        return Listing(self.path, self._is_single, self._by_path)

    def _entries(self, listing: Listing) -> Iterator[Entry]:
        has_icons = False
        for entry in self._found(listing, False):
            has_icons |= not isinstance(entry.data, Rejection)
            yield entry
        if not has_icons:
            yield from self._found(listing, True)
        elif others := [f.path for f in self._files if (kind := kind_of(f.path)) and kind.is_fallback]:
            listing.remarks.append(
                f"passed over {some_of(others)}, as there are SVG or Iconify icons "
                f"({_by_extension(others)}). To use such files, "
                "give each as --icons, or put them in a folder of their own."
            )

    def _found(self, listing: Listing, fallback: bool) -> Iterator[Entry]:
        kinds = [kind for kind in KINDS if kind.is_fallback == fallback]
        return chain(
            *[k.entries([f for f in self._files if k.suffix.search(f.path)], listing) for k in kinds]
        )

    def _neighbours(self) -> Iterator[str]:
        with suppress(OSError):
            if self._is_single and len(self._by_path) > 1:
                yield from (name_of(other) for other in self.path.parent.iterdir() if other != self.path)


def _open_distinct(paths: Sequence[Path], stack: ExitStack) -> list[_Source]:
    """Open the paths without repeats, and without what a given folder already covers."""
    resolved = set()
    for path in paths:
        try:
            resolved.add(Path(path).resolve(strict=True))
        except (FileNotFoundError, NotADirectoryError):
            raise RotaError(f"{path} does not exist. Give {_PATHS}.") from None
        except (OSError, RuntimeError, ValueError) as error:
            raise RotaError(f"{path} cannot be read: {error}.") from None
    opened: dict[Path, _Source] = {}

    def covers(folder: Path, path: Path) -> bool:
        if is_litter(path.relative_to(folder).as_posix()):
            return False
        kind = kind_of(path.name)
        return path.is_dir() or (
            kind is not None and (not kind.is_fallback or opened[folder].needs_fallback())
        )

    for path in sorted(resolved, key=bytes):
        if not any(covers(folder, path) for folder in path.parents if folder in opened):
            opened[path] = _open(path, stack)
    return list(opened.values())


def _open(path: Path, stack: ExitStack) -> _Source:
    name = name_of(path)
    try:
        if path.is_dir():
            return _Source(path, name, folder_files(path))
        if kind := kind_of(name):
            label = kind.label(path) or kind.suffix.sub("", name)
            return _Source(path, label, [disk_file(path)], _beside(path))
        if path.is_file() and (files := archive_files(path, stack)) is not None:
            return _Source(path, _ARCHIVE_SUFFIX.sub("", name), files)
    except OSError as error:
        raise RotaError(f"{error.filename or path} cannot be read: {error.strerror}.") from None
    except Rejection as rejection:
        raise RotaError(f"{path}: {rejection}") from None
    if _ARCHIVE_SUFFIX.search(name):
        raise RotaError(f"The archive {path} is damaged or cut off.")
    raise RotaError(f"{path} is not {_PATHS}.")


def _is_of_use(name: str) -> bool:
    return bool(kind_of(name)) or posixpath.basename(name).lower() == CREDITS_FILE


def _by_extension(paths: Iterable[str]) -> str:
    counts = Counter(sorted(posixpath.splitext(path)[1].lower() or "without an extension" for path in paths))
    return ", ".join(f"{count:,} {extension}" for extension, count in counts.most_common())


def _beside(path: Path) -> list[File]:
    names = (CREDITS_FILE, CREDITS_FILE.capitalize(), CREDITS_FILE.upper(), "CREDITS.csv", "info.json")
    return [disk_file(path.with_name(name)) for name in names if path.with_name(name).is_file()]

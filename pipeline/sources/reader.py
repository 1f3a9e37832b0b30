"""From paths to icons with distinct, stable names and their credits."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path

from pipeline.rejection import Rejection
from pipeline.sources.credits import CREDITS_FILE, Credits
from pipeline.sources.files import (
    MAX_TABLE_BYTES,
    File,
    archive_files,
    disk_file,
    folder_files,
    is_litter,
    name_of,
)
from pipeline.sources.icon import Credit, Icon, some_of, text_of
from pipeline.sources.iconify import credit_of, read_object
from pipeline.sources.kinds import KINDS, kind_of
from pipeline.sources.listing import Entry, Listing, claim
from rota.errors import RotaError

_ARCHIVE_SUFFIX = re.compile(r"(?<=.)\.(zip|tar(\.(gz|bz2|xz))?|tgz|tbz2?|txz)$", re.IGNORECASE)
_FORMATS = ", ".join(kind.noun for kind in KINDS[:-1]) + f", or {KINDS[-1].noun}"
_PATHS = f"a folder, a zip or tar archive, {_FORMATS}"


def read_sources(
    paths: Sequence[Path],
    author: str | None = None,
    license: str | None = None,
    say: Callable[[str], object] = lambda remark: None,
) -> Iterator[Icon]:
    """Yield every icon under `paths`. `author` and `license` fill in what the sources leave out.

    No two icons share (source, name), and neither depends on the order of `paths`. An icon that cannot
    be read comes with its rejection; a path that cannot be read raises RotaError. `say` gets a sentence
    for each thing that was passed over.
    """
    flags = Credit(text_of(author), text_of(license))
    with ExitStack() as stack:
        sources = _open_distinct(paths, stack)
        for source, label in zip(sources, _labels(sources), strict=True):
            yield from source.icons(label, flags, say)


class _Source:
    def __init__(self, path: Path, label: str, files: list[File], beside: list[File] | None = None) -> None:
        """`beside` has the files next to a single file, of which only the credits are read."""
        self.path = path
        self._files = files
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

    def icons(self, label: str, flags: Credit, say: Callable[[str], object]) -> Iterator[Icon]:
        names = (name for entry in self._entries(self._listing()) for name in entry[:2])
        own_name = name_of(self.path)
        own_name = (kind.suffix if (kind := kind_of(own_name)) else _ARCHIVE_SUFFIX).sub("", own_name)
        remarks = self._credits.match(names, own_name, self._neighbours())
        listing, entry = self._listing(), None
        for entry in self._entries(listing):
            credit = self._credits.of(entry.name, entry.credited_as).otherwise(entry.stated)
            credit = credit.otherwise(flags).otherwise(self._package_credit)
            try:
                data = entry.data() if callable(entry.data) else entry.data
            except Rejection as rejection:
                data = rejection.with_traceback(None)
            found, why = (b"", data) if isinstance(data, Rejection) else (data, None)
            yield Icon(label, entry.name, found, *credit, why)
        passed_over = [f"{self.path}: {remark}" for remark in listing.remarks]
        if entry is None:
            raise RotaError("\n".join([f"{self.path} holds no icon. It needs {_FORMATS}.", *passed_over]))
        for remark in (*passed_over, *remarks):
            say(remark)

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
                f"passed over {some_of(others)}, as there are SVG or Iconify icons. To use such files, "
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
            return _Source(path, name, folder_files(path, _is_wanted))
        if kind := kind_of(name):
            label = kind.label(path) or kind.suffix.sub("", name)
            return _Source(path, label, [disk_file(path)], _beside(path))
        if path.is_file() and (files := archive_files(path, stack, _is_wanted)) is not None:
            return _Source(path, _ARCHIVE_SUFFIX.sub("", name), files)
    except OSError as error:
        raise RotaError(f"{error.filename or path} cannot be read: {error.strerror}.") from None
    except Rejection as rejection:
        raise RotaError(f"{path}: {rejection}") from None
    if _ARCHIVE_SUFFIX.search(name):
        raise RotaError(f"The archive {path} is damaged or cut off.")
    raise RotaError(f"{path} is not {_PATHS}.")


def _is_wanted(name: str) -> bool:
    return bool(kind_of(name)) or name.lower().endswith(CREDITS_FILE)


def _beside(path: Path) -> list[File]:
    names = (CREDITS_FILE, CREDITS_FILE.capitalize(), CREDITS_FILE.upper(), "CREDITS.csv", "info.json")
    return [disk_file(path.with_name(name)) for name in names if path.with_name(name).is_file()]


def _labels(sources: list[_Source]) -> list[str]:
    """Sources that would share a name take their file's name, then the nearest folder that differs."""
    labels = [source.label for source in sources]
    for depth in range(max((len(source.path.parts) for source in sources), default=0)):
        uses = Counter(labels)
        for index, source in enumerate(sources):
            above = source.path.parents
            if uses[labels[index]] > 1 and depth < len(above):
                name = name_of(source.path)
                labels[index] = f"{name_of(above[depth - 1])}-{name}" if depth else name
    taken: set[str] = set()
    return [claim(label, taken) for label in labels]

"""Paths to icons with distinct, stable names and their credits."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Any

from pipeline.rejection import Rejection
from pipeline.sources.credits import CREDITS_FILE, Credits
from pipeline.sources.files import File, archive_files, disk_file, folder_files, is_litter, name_of
from pipeline.sources.icon import SVG_SUFFIX, Credit, Icon, clean
from pipeline.sources.iconify import Collection, credit_of, parse_collection, parse_json, text_of
from pipeline.svg.limits import MAX_BYTES
from rota.errors import RotaError

MAX_TABLE_BYTES = 250_000_000  # of a collection or a credits file

_ARCHIVE_SUFFIX = re.compile(r"(?<=.)\.(zip|tar(\.(gz|bz2|xz))?|tgz|tbz2?|txz)$", re.IGNORECASE)
_KINDS = "a folder, an SVG file, a zip or tar archive, or an Iconify JSON collection"


def read_sources(
    paths: Sequence[Path], author: str | None = None, license: str | None = None
) -> Iterator[Icon]:
    """Every icon under `paths`, one at a time. `author` and `license` fill in what the sources leave out.

    No two icons share (source, name), and neither depends on the order of `paths`. An icon that cannot
    be read comes with its rejection; a path that cannot be read raises RotaError.
    """
    flags = Credit(text_of(author), text_of(license))
    with ExitStack() as stack:
        sources = [_open(path, stack) for path in _distinct(paths)]
        for source, label in zip(sources, _labels(sources), strict=True):
            icons = source.icons(label, flags)
            if (first := next(icons, None)) is None:
                raise RotaError(f"{source.path} holds no SVG file and no Iconify collection.")
            yield from chain([first], icons)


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
        package = {} if self._is_single else self._json("package.json")
        package_author, package_license = credit_of(package)
        # npm writes an author as "Name <address> (site)".
        self._package_credit = Credit(
            package_author and re.split(r" [<(]", package_author)[0], package_license
        )
        self.label = (text_of(package.get("name")) or label).lstrip("@").replace("/", "-") or "icons"

    def icons(self, label: str, flags: Credit) -> Iterator[Icon]:
        svgs = [file for file in self._files if SVG_SUFFIX.search(file.path)]
        taken: set[str] = set()
        names = _svg_names(svgs, taken)

        def icon(name: str, read: Callable[[], bytes], credited_as: str, stated: Credit) -> Icon:
            credit = self._credits.of(credited_as).otherwise(stated).otherwise(flags)
            credit = credit.otherwise(self._package_credit)
            try:
                return Icon(label, name, read(), *credit)
            except Rejection as rejection:
                return Icon(label, name, b"", *credit, rejection.with_traceback(None))

        for file, name in zip(svgs, names, strict=True):
            yield icon(name, partial(file.read, MAX_BYTES), SVG_SUFFIX.sub("", file.path), Credit())
        for file in self._files:
            if not file.path.lower().endswith(".json"):
                continue
            try:
                collection = parse_collection(file.read(MAX_TABLE_BYTES))
            except Rejection as rejection:
                yield Icon(label, _claim(file.path, taken), b"", None, None, rejection)
                continue
            if collection:
                folder, base = posixpath.split(file.path)
                stated = collection.credit.otherwise(self._info_beside(collection, folder))
                under = folder if self._is_single or base == "icons.json" else file.path[: -len(".json")]
                for key in collection.names():
                    name = posixpath.join(under, clean(key).strip("/") or "unnamed")
                    yield icon(_claim(name, taken), partial(collection.svg, key), name, stated)

    def _info_beside(self, collection: Collection, folder: str) -> Credit:
        info = self._json(posixpath.join(folder, "info.json"))
        return credit_of(info) if info.get("prefix") in (None, collection.prefix) else Credit()

    def _json(self, path: str) -> dict[str, Any]:
        with suppress(KeyError, Rejection):
            if isinstance(content := parse_json(self._by_path[path].read(MAX_BYTES)), dict):
                return content
        return {}


def _distinct(paths: Sequence[Path]) -> list[Path]:
    """Without repeats, and without what a given folder already covers."""
    resolved = set()
    for path in paths:
        try:
            resolved.add(Path(path).resolve(strict=True))
        except (FileNotFoundError, NotADirectoryError):
            raise RotaError(f"{path} does not exist. Give {_KINDS}.") from None
        except (OSError, RuntimeError, ValueError) as error:
            raise RotaError(f"{path} cannot be read: {error}.") from None

    def is_covered(path: Path) -> bool:
        is_listed = path.is_dir() or SVG_SUFFIX.search(path.name) or path.suffix.lower() == ".json"
        folders = resolved.intersection(path.parents) if is_listed else ()
        return any(not is_litter(path.relative_to(folder).as_posix()) for folder in folders)

    return sorted((path for path in resolved if not is_covered(path)), key=bytes)


def _open(path: Path, stack: ExitStack) -> _Source:
    name = name_of(path)
    try:
        if path.is_dir():
            return _Source(path, name, folder_files(path))
        if SVG_SUFFIX.search(name):
            return _Source(path, SVG_SUFFIX.sub("", name), [disk_file(path)], _beside(path))
        if name.lower().endswith(".json"):
            if collection := parse_collection(disk_file(path).read(MAX_TABLE_BYTES)):
                return _Source(
                    path, collection.prefix or name[: -len(".json")], [disk_file(path)], _beside(path)
                )
            raise RotaError(f'{path} is not an Iconify collection: it has no "icons" with a "body".')
        if path.is_file() and (files := archive_files(path, stack)) is not None:
            return _Source(path, _ARCHIVE_SUFFIX.sub("", name), files)
    except OSError as error:
        raise RotaError(f"{error.filename or path} cannot be read: {error.strerror}.") from None
    except Rejection as rejection:
        raise RotaError(f"{path}: {rejection}") from None
    if _ARCHIVE_SUFFIX.search(name):
        raise RotaError(f"The archive {path} is damaged or cut off.")
    raise RotaError(f"{path} is not {_KINDS}.")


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
    return [_claim(label, taken) for label in labels]


def _svg_names(files: list[File], taken: set[str]) -> list[str]:
    """Of a.svg, a.SVG and a.svgz, the first is "a" and the others keep their extensions."""
    order = sorted(
        range(len(files)), key=lambda index: (not files[index].path.endswith(".svg"), files[index].path)
    )
    names = {}
    for index in order:
        if (stem := SVG_SUFFIX.sub("", files[index].path)) not in taken:
            names[index] = _claim(stem, taken)
    for index in order:
        if index not in names:
            names[index] = _claim(files[index].path.removesuffix(".svg"), taken)
    return [names[index] for index in range(len(files))]


def _claim(name: str, taken: set[str]) -> str:
    free = next(other for other in chain([name], (f"{name}~{n}" for n in count(2))) if other not in taken)
    taken.add(free)
    return free

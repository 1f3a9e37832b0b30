"""Where a release may go: never in place of files that are not ours."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from rota.errors import RotaError
from rota.release import schema
from rota.release.manifest import RELEASE_FILE

_ALWAYS_OURS = (schema.MANIFEST, *schema.FOLDERS)
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


def check_replaceable(folder: Path, keeps_other_files: bool = False) -> None:
    """Raise unless a release can go here: in place of nothing, an empty folder, or a release and no more.

    For a writer that `keeps_other_files`, a release may have more, and a git clone will do too.
    """
    advice = "Nothing was changed. Choose another --out, or move it away."
    try:
        with suppress(FileNotFoundError):
            folder.stat()  # unlike exists(), it reports a loop of links and a file on the way
        real = Path(os.path.realpath(folder))
        nearest = next((above for above in real.parents if above.exists()), real)
        with tempfile.NamedTemporaryFile(prefix=f".{real.name}", dir=nearest):
            pass
    except OSError as error:
        raise RotaError(f"Cannot write the release to {folder}: {error.strerror}. {advice}") from None
    if outer := next((above for above in real.parents if _identify(above)[0]), None):
        raise RotaError(f"{folder} is inside the release {outer}. Nothing was changed. Choose another --out.")
    if not folder.exists():
        return
    if not folder.is_dir():
        raise RotaError(f"{folder} is a file, not a release. {advice}")
    if not any(path.name not in _LITTER for path in folder.iterdir()):
        return
    version = _identify(folder)[0]
    is_clone = keeps_other_files and (folder / ".git").exists()
    if version is None and (not is_clone or holds_a_release(folder)):
        raise RotaError(f"{folder} is not a release, so it is not replaced. {advice}")
    if version and version > schema.FORMAT_VERSION:
        raise RotaError(f"{folder} is a release of a newer format ({version}). {advice}")
    if keeps_other_files and (inner := next(_releases_below(folder), None)):
        raise RotaError(f"{folder} holds the release {inner}, which would be handed over with it. {advice}")
    for name in other_files(folder):
        if not keeps_other_files or RELEASE_FILE.fullmatch(name):
            raise RotaError(
                f"{folder} holds {name}, which is no part of the release and would be lost. {advice}"
            )


def other_files(folder: Path) -> Iterator[str]:
    """Name what a folder holds beside its release and its card."""
    version, listed = _identify(folder)
    for path in [*folder.glob("*"), *(it for table in schema.FOLDERS for it in folder.glob(f"{table}/*"))]:
        name = path.relative_to(folder).as_posix()
        ours = name in listed if listed else version and RELEASE_FILE.fullmatch(name)
        if not (ours or name in (*_ALWAYS_OURS, schema.CARD) or path.name in _LITTER):
            yield name


def holds_a_release(folder: Path) -> bool:
    """Whether a folder that has passed `check_replaceable` has a release in it, be it a damaged one."""
    return any((folder / name).exists() for name in _ALWAYS_OURS)


def is_published_copy(folder: Path) -> bool:
    """Whether `rota publish` wrote the release here."""
    return (folder / schema.CROISSANT).exists() or schema.CROISSANT in _identify(folder)[1]


def _releases_below(folder: Path) -> Iterator[Path]:
    return (path.parent for path in folder.glob(f"*/**/{schema.MANIFEST}") if _identify(path.parent)[0])


def _identify(folder: Path) -> tuple[int | None, set[str]]:
    """The format version and files of the release here. One with a broken manifest is known by its tables."""
    try:
        manifest = json.loads((folder / schema.MANIFEST).read_bytes())
        if manifest["format"] == schema.FORMAT_NAME:
            return int(manifest["format_version"]), set(manifest["files"])
    except (OSError, ValueError, KeyError, TypeError):
        pass
    try:
        marked = (pq.read_schema(folder / schema.REJECTS_FILE).metadata or {}).get(b"format")
    except (OSError, pa.ArrowException):
        marked = None
    return (schema.FORMAT_VERSION if marked == schema.FORMAT_NAME.encode() else None), set()

"""Replace a release folder in one step, so that a reader or a crash only ever meets a whole one."""

import ctypes
import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock

from rota import schema
from rota.errors import RotaError
from rota.manifest import RELEASE_FILE

_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}
_AT_FDCWD, _EXCHANGE = -100, 2


def check_replaceable(folder: Path) -> None:
    """Only nothing, an empty folder, or a release with no other file in it may be replaced."""
    if not folder.exists():
        return
    advice = "Nothing was changed. Choose another --out, or move it away."
    if not folder.is_dir():
        raise RotaError(f"{folder} is a file, not a release. {advice}")
    if not any(path.name not in _LITTER for path in folder.iterdir()):
        return
    version, listed = _identify(folder)
    if version is None:
        raise RotaError(f"{folder} is not a release, so it is not replaced. {advice}")
    if version > schema.FORMAT_VERSION:
        raise RotaError(f"{folder} is a release of a newer format ({version}). {advice}")
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        ours = name in listed if listed else RELEASE_FILE.fullmatch(name)
        if not (
            ours
            or name in (schema.MANIFEST, schema.TASKS_FOLDER, schema.MESHES_FOLDER)
            or path.name in _LITTER
        ):
            raise RotaError(
                f"{folder} holds {name}, which is no part of the release and would be lost. {advice}"
            )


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


@contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """An empty draft folder that takes the place of `out` if the block ends well."""
    folder = out.resolve()
    draft, aside, lock = (folder.with_name(f".{folder.name}.{end}") for end in ("draft", "earlier", "lock"))
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(lock):
            if aside.exists() and not folder.exists():  # killed between the two renames of _swap
                aside.rename(folder)
            for leftover in (draft, aside):
                shutil.rmtree(leftover, ignore_errors=True)
            draft.mkdir()
            try:
                yield draft
                for path in [*draft.rglob("*"), draft]:
                    _flush(path)
                check_replaceable(folder)
                _swap(draft, folder, aside)
                _flush(folder.parent)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    except OSError as error:
        raise RotaError(
            f"Cannot write the release to {out}: {error.strerror or error}. Any earlier release there is "
            "unchanged, and the same command carries on from the cache."
        ) from None


def _flush(path: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _swap(draft: Path, folder: Path, aside: Path) -> None:
    if not folder.exists():
        draft.rename(folder)
    elif not _exchange(draft, folder):
        folder.rename(aside)
        try:
            draft.rename(folder)
        except BaseException:
            aside.rename(folder)
            raise
        shutil.rmtree(aside, ignore_errors=True)


def _exchange(one: Path, other: Path) -> bool:
    """Swap two folders atomically, where the system and the file system can."""
    if sys.platform == "win32":
        return False
    libc, names = ctypes.CDLL(None), (os.fsencode(one), os.fsencode(other))
    if hasattr(libc, "renameat2"):
        return bool(libc.renameat2(_AT_FDCWD, names[0], _AT_FDCWD, names[1], _EXCHANGE) == 0)
    return hasattr(libc, "renamex_np") and libc.renamex_np(*names, _EXCHANGE) == 0

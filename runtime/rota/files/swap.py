"""Replace a folder in one step, so that a reader or a crash only ever meets a whole one."""

import ctypes
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rota.files.locks import wait_for_folder

_AT_FDCWD, _EXCHANGE = -100, 2


@contextmanager
def replacing(
    out: Path, check: Callable[[Path], None], put: Callable[[Path, Path], None] | None = None
) -> Iterator[Path]:
    """Give an empty draft folder, which takes the place of `out` if the block ends well.

    Writers take turns. `check` runs just before the swap, and must raise if `out` may not be replaced.
    `put` gets the draft and the folder, in place of `swap_whole`.
    """
    folder = out.resolve()
    draft, aside = folder.with_name(f".{folder.name}.draft"), _aside(folder)
    with wait_for_folder(folder):
        if aside.exists() and not folder.exists():  # killed between the two renames of swap_whole
            aside.rename(folder)
        for leftover in (draft, aside):
            shutil.rmtree(leftover, ignore_errors=True)
        draft.mkdir()
        try:
            yield draft
            for path in [*draft.rglob("*"), draft]:
                _flush(path)
            check(folder)
            (put or swap_whole)(draft, folder)
            _flush(folder.parent)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _flush(path: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _aside(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.earlier")


def swap_whole(draft: Path, folder: Path) -> None:
    """Put the draft in the folder's place."""
    aside = _aside(folder)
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

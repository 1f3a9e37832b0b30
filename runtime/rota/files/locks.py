"""One writer to a folder at a time. Every command that writes a folder gets its lock here.

The locks are the operating system's, so a command that is killed leaves none behind. Their files stay.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from rota.errors import RotaError

_LOCK = ".lock"


class FolderBusy(RotaError):
    """Another command is writing to the folder."""


def is_vacant(folder: Path, leftovers: tuple[str, ...] = ()) -> bool:
    """Return whether `folder` is missing, or holds only our lock and names that start with a leftover."""
    if not folder.exists():
        return True
    return folder.is_dir() and all(p.name == _LOCK or p.name.startswith(leftovers) for p in folder.iterdir())


def is_owned(folder: Path) -> bool:
    """Return whether a command is writing to `folder` now."""
    try:
        if (folder / _LOCK).exists():
            with FileLock(folder / _LOCK).acquire(blocking=False):
                pass
    except OSError as error:  # or the folder is only for reading
        return isinstance(error, Timeout)
    return False


@contextmanager
def own_folder(folder: Path, command: str, check: Callable[[], object]) -> Iterator[None]:
    """Make `folder` if need be, and be its only writer during the block. Raise `FolderBusy` if it has one.

    `command` is for the refusal: a command of `rota` such as "export", or a script such as "train.py".
    `check` must write nothing, and raise if the command may not write to the folder. It runs before the
    lock is taken, so that no lock file lands among a user's own files. It runs again after, because another
    command may have filled the folder in between.
    """
    check()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK).acquire(blocking=False)
    except Timeout:
        writer = command if command.endswith(".py") else f"rota {command}"
        raise FolderBusy(
            f"Another `{writer}` is using {folder}. Wait for it, or give --out another folder."
        ) from None
    with lock:
        check()
        yield


@contextmanager
def wait_for_folder(folder: Path) -> Iterator[None]:
    """Wait until no other command is replacing `folder`, and keep the others waiting during the block.

    This is for a folder that is swapped whole. A lock inside would be swapped with it, so it lies beside.
    """
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.with_name(f".{folder.name}{_LOCK}"))
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        print(f"rota: waiting for another command to finish writing {folder}.", file=sys.stderr)
        held = lock.acquire()
    with held:
        yield

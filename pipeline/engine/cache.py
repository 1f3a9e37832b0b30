"""Results on disk, each under the hash of everything that it was computed from.

An entry is one file, written whole and then renamed, and it carries its own checksum. So a killed build
or a second build at the same time can leave nothing that a later one would trust wrongly.
"""

import hashlib
import io
import os
import pickle
import re
import secrets
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pipeline.rejection import Rejection
from rota.errors import RotaError

DEFAULT_CACHE = "build/cache"

_CHECKSUM_SIZE = 32
_REJECTION, _VALUE = b"R", b"V"
_BUILDS = "latest", "builds"


def pack(value: object) -> bytes:
    """Turn a value into the bytes of an entry: a checksum, a mark that tells a rejection, and a pickle."""
    body = io.BytesIO()
    body.write(_REJECTION if isinstance(value, Rejection) else _VALUE)
    pickler = pickle.Pickler(body, protocol=4)
    pickler.fast = True  # no back-references, so that equal values give equal bytes and equal digests
    pickler.dump(value)
    return hashlib.sha256(body.getbuffer()).digest() + body.getvalue()


def unpack(packed: bytes) -> Any:
    """The value that `pack` was given."""
    return pickle.loads(memoryview(packed)[_CHECKSUM_SIZE + 1 :])


def digest_of(packed: bytes) -> str:
    """The hash of an entry's content."""
    return packed[:_CHECKSUM_SIZE].hex()


def is_rejection(packed: bytes) -> bool:
    """Whether an entry holds a `Rejection`, found without unpacking it."""
    return packed.startswith(_REJECTION, _CHECKSUM_SIZE)


class Cache:
    """A folder of entries, each found by a section, such as a stage's name, and a key.

    A file's modification time is when it was last read or written, which tells what recent builds used.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self._opened = folder, time.time_ns()

    def read(self, section: str, key: str) -> bytes | None:
        """An entry's bytes, or None if it is missing or damaged."""
        packed = self._bytes(section, key)
        sound = hashlib.sha256(memoryview(packed)[_CHECKSUM_SIZE:]).digest() == packed[:_CHECKSUM_SIZE]
        return packed if sound else None

    def write(self, section: str, key: str, packed: bytes) -> bytes:
        """Store an entry, and return its bytes."""
        with self._writing(section, key) as path:
            partial = path.with_name(f".{secrets.token_hex(8)}.partial")
            try:
                partial.write_bytes(packed)
                partial.replace(path)
            except OSError:
                with suppress(OSError):
                    partial.unlink()
                raise
        return packed

    def remove(self, section: str, key: str) -> None:
        """Delete an entry, if it is there."""
        self._path(section, key).unlink(missing_ok=True)

    def marks(self, section: str, key: str) -> set[str]:
        """The hashes that `add_marks` has listed under this key."""
        return set(self._bytes(section, key).decode(errors="replace").split())

    def add_marks(self, section: str, key: str, hashes: Iterable[str]) -> None:
        """Append hashes to a list, which is one file to save the disk. A torn one matches nothing."""
        with self._writing(section, key) as path, path.open("ab", buffering=0) as file:
            file.write("".join(f"\n{mark}" for mark in hashes).encode())

    def note_build(self) -> None:
        """Record that a build, which began when this cache was opened, has finished."""
        self.add_marks(*_BUILDS, [f"{self._opened}."])

    def builds(self) -> list[int]:
        """When each finished build began, in nanoseconds, the oldest first."""
        return sorted(int(mark[:-1]) for mark in self.marks(*_BUILDS) if re.fullmatch(r"[0-9]+\.", mark))

    def _path(self, section: str, key: str) -> Path:
        return self.folder.joinpath(section, key[:2], key)

    def _bytes(self, section: str, key: str) -> bytes:
        try:
            _touch(path := self._path(section, key))
            return path.read_bytes()
        except OSError:
            return b""

    @contextmanager
    def _writing(self, section: str, key: str) -> Iterator[Path]:
        try:
            (path := self._path(section, key)).parent.mkdir(parents=True, exist_ok=True)
            yield path
            _touch(path)
        except OSError as error:
            raise RotaError(
                f"Cannot write to the cache at {self.folder}: {error.strerror}. Fix that or choose another "
                "--cache; the same command then carries on."
            ) from None


def _touch(path: Path) -> None:
    with suppress(OSError):  # the file system's own clock is too coarse to compare with a build's start
        os.utime(path, ns=(time.time_ns(),) * 2)

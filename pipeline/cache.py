"""Results on disk, each under the hash of everything that it was computed from.

An entry is one file, written whole and then renamed, and it carries its own checksum. So a killed build
or a second build at the same time can leave nothing that a later one would trust wrongly.
"""

import contextlib
import hashlib
import io
import pickle
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rota.errors import RotaError

_CHECKSUM_SIZE = 32


@dataclass(frozen=True, slots=True)
class Entry:
    """Stands for a value in the cache. `note` is the little that the build keeps of it in memory."""

    stage: str
    key: str
    digest: str
    note: Any


def serialise(value: Any) -> bytes:
    buffer = io.BytesIO()
    pickler = pickle.Pickler(buffer, protocol=4)
    pickler.fast = True  # no back-references, so that equal values give equal bytes and equal digests
    pickler.dump(value)
    return buffer.getvalue()


def pack(note: Any, value: Any) -> bytes:
    """What an entry's file holds."""
    body = serialise(note) + serialise(value)
    return hashlib.sha256(body).digest() + body


def unpack(packed: bytes) -> Any:
    stream = _body(packed)
    pickle.load(stream)
    return pickle.load(stream)


def _body(packed: bytes) -> io.BytesIO:
    stream = io.BytesIO(packed)
    stream.seek(_CHECKSUM_SIZE)
    return stream


class Cache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def find(self, stage: str, key: str) -> Entry | None:
        """None if the entry is missing or damaged."""
        packed = self._read(stage, key)
        return None if packed is None else _entry(stage, key, packed)

    def store(self, stage: str, key: str, packed: bytes) -> Entry:
        path = self._path(stage, key)
        partial = path.with_name(f".{secrets.token_hex(8)}.partial")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(packed)
            partial.replace(path)
        except OSError as error:
            with contextlib.suppress(OSError):
                partial.unlink()
            raise RotaError(
                f"Cannot write to the cache at {self.folder}: {error.strerror}. Fix that or choose another "
                "--cache; the same command then carries on."
            ) from None
        return _entry(stage, key, packed)

    def keep(self, stage: str, value: Any) -> Entry:
        """Store an input under its own hash."""
        packed = pack(None, value)
        key = packed[:_CHECKSUM_SIZE].hex()
        return self.find(stage, key) or self.store(stage, key, packed)

    def packed(self, entry: Entry) -> bytes:
        packed = self._read(entry.stage, entry.key)
        if packed is None:
            raise RotaError(
                f"{self._path(entry.stage, entry.key)} was removed or damaged while the build was using it. "
                "Run the same command again."
            )
        return packed

    def load(self, entry: Entry) -> Any:
        return unpack(self.packed(entry))

    def _path(self, stage: str, key: str) -> Path:
        return self.folder / stage / key[:2] / key

    def _read(self, stage: str, key: str) -> bytes | None:
        try:
            packed = self._path(stage, key).read_bytes()
        except OSError:
            return None
        sound = hashlib.sha256(memoryview(packed)[_CHECKSUM_SIZE:]).digest() == packed[:_CHECKSUM_SIZE]
        return packed if sound else None


def _entry(stage: str, key: str, packed: bytes) -> Entry:
    return Entry(stage, key, packed[:_CHECKSUM_SIZE].hex(), pickle.load(_body(packed)))

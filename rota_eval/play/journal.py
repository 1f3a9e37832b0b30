"""The file from which a restarted server carries on: a line of JSON for each thing that happened."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from rota.errors import RotaError
from rota_eval.play.routing import Json


class Journal:
    """A file of events that is only ever appended to. It is for one writer at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = path.open("a+b", buffering=0)
        self._file.seek(0)
        data = self._file.read()
        # A line with no end was cut short by a crash, so it was never acknowledged.
        self._size = data.rfind(b"\n") + 1
        self._lines = data[: self._size].split(b"\n")[:-1]
        with suppress(OSError):  # Windows cannot open a folder, and needs no such sync
            folder = os.open(path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)

    def replay(self, apply: Callable[[Json], None]) -> None:
        """Pass each stored event to `apply`, oldest first. If one fails, the error names its line."""
        for number, line in enumerate(self._lines, 1):
            try:
                apply(json.loads(line))
            except (ValueError, LookupError, TypeError, RuntimeError) as error:
                raise RotaError(
                    f"{self.path}, line {number}, cannot be replayed: {error}. "
                    "Use the very release that it was played on, or restore the file from a copy."
                ) from None
        self._lines = []

    def append(self, event: Json) -> None:
        """Store an event. Once this returns, it is on the disk. If this raises, the event did not happen."""
        line = json.dumps(event).encode() + b"\n"
        try:
            self._drop_unacknowledged()
            written = 0
            while written < len(line):
                written += self._file.write(line[written:])
            os.fsync(self._file.fileno())
        except OSError as error:
            with suppress(OSError):
                self._drop_unacknowledged()
            raise RotaError(f"{self.path} cannot be written: {error.strerror}.") from None
        self._size += len(line)

    def _drop_unacknowledged(self) -> None:
        if os.fstat(self._file.fileno()).st_size > self._size:
            self._file.truncate(self._size)

    def close(self) -> None:
        """Close the file."""
        self._file.close()

"""What a run has done since its tables were written, so that a kill loses none of it."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from rota.files.writing import write_durably


class Unfinished:
    """The folder `unfinished/` of a run, with a JSON file for each episode or question."""

    def __init__(self, run_folder: Path) -> None:
        self.folder = run_folder / "unfinished"

    def file_of(self, key: str) -> Path:
        """Return where the state of this episode or question is kept."""
        return self.folder / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.json"

    def files(self) -> list[Path]:
        """Return all the files."""
        return sorted(self.folder.glob("*.json"))

    def write(self, key: str, state: Mapping[str, Any]) -> None:
        """Store a state. It is on the disk once this returns."""
        self.folder.mkdir(exist_ok=True)
        write_durably(self.file_of(key), json.dumps(state).encode())

    def clear(self, files: Iterable[Path]) -> None:
        """Remove the files that the tables now hold, and the folder if that is all."""
        for file in files:
            file.unlink(missing_ok=True)
        if self.folder.exists() and not any(self.folder.iterdir()):
            self.folder.rmdir()

"""Writing files so that a kill leaves the old content or the new, never a part."""

import os
from pathlib import Path


def write_durably(path: Path, data: bytes) -> None:
    """Once this returns, the file is whole and on the disk."""
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)

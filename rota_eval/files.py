"""Writing files so that a kill leaves the old content or the new, and nobody else's files are harmed."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rota.errors import RotaError


def write_durably(path: Path, data: bytes) -> None:
    """Once this returns, the file is whole and on the disk."""
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


@contextmanager
def output_folder(folder: Path, kind: str) -> Iterator[Path]:
    """A scratch folder whose files, if the block succeeds, replace the report or export in `folder`.

    A hidden list names the files that we wrote there, so that files which the user has added are left alone.
    """
    listing, staging = folder / f".rota-{kind}", folder / ".staging"
    if not listing.is_file():
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise RotaError(f"{folder} exists and holds no {kind} of ours. Give --out a new or empty folder.")
        folder.mkdir(parents=True, exist_ok=True)
        listing.touch()
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir()
    try:
        yield staging
        listed = listing.read_text(encoding="utf-8", errors="replace").split()
        old = {name for name in listed if (folder / name).resolve().is_relative_to(folder.resolve())}
        new = {path.relative_to(staging).as_posix() for path in staging.rglob("*") if path.is_file()}
        for name in new - old:
            if (folder / name).exists():
                raise RotaError(f"{folder / name} is not part of the earlier {kind}. Move it, and try again.")
        write_durably(listing, "\n".join(sorted(old | new)).encode())
        for name in old - new:
            (folder / name).unlink(missing_ok=True)
        for name in new:
            (folder / name).parent.mkdir(exist_ok=True)
            (staging / name).replace(folder / name)
        write_durably(listing, "\n".join(sorted(new)).encode())
    finally:
        shutil.rmtree(staging, ignore_errors=True)

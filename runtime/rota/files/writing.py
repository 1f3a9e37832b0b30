"""Writing files so that a kill leaves the old content or the new, and nobody else's files are harmed."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rota.errors import RotaError
from rota.files.locks import is_vacant, own_folder


def write_durably(path: Path, data: bytes, private: bool = False) -> None:
    """Replace the file in one step. Once this returns, it is whole and on the disk.

    A `private` file can never be read by anyone but its owner.
    """
    partial = path.with_name(f".{path.name}.partial")
    if private:
        partial.unlink(missing_ok=True)
        partial.touch(0o600)
    with partial.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


@contextmanager
def output_folder(folder: Path, kind: str) -> Iterator[Path]:
    """Give a scratch folder whose files, if the block succeeds, replace the report or export in `folder`.

    `kind` is the command's name. A second command that is given the same folder meanwhile is refused.
    A hidden list names the files that we wrote there, so that files which the user has added are left alone.
    """
    listing, staging = folder / f".rota-{kind}", folder / ".staging"

    def check() -> None:
        if not (is_vacant(folder) or listing.is_file()):
            raise RotaError(f"{folder} exists and holds no {kind} of ours. Give --out a new or empty folder.")

    with own_folder(folder, kind, check):
        listing.touch()
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        try:
            yield staging
            _publish(staging, folder, listing, kind)
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def _publish(staging: Path, folder: Path, listing: Path, kind: str) -> None:
    listed = listing.read_text(encoding="utf-8", errors="replace").split()
    old = {name for name in listed if (folder / name).resolve().is_relative_to(folder.resolve())}
    new = {path.relative_to(staging).as_posix() for path in staging.rglob("*") if path.is_file()}
    for name in new - old:
        if (folder / name).exists():
            raise RotaError(f"{folder / name} is not part of the earlier {kind}. Move it, and try again.")
    write_durably(listing, "\n".join(sorted(old | new)).encode())
    for name in old - new:
        (folder / name).unlink(missing_ok=True)
        with suppress(OSError):  # its folder goes too, if that is now empty
            (folder / name).parent.rmdir()
    for name in new:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (staging / name).replace(folder / name)
    write_durably(listing, "\n".join(sorted(new)).encode())

"""Putting a copy into a folder that is also the maintainer's, such as a clone from the Hub."""

from pathlib import Path

from pipeline.release.write.folder import other_files
from rota.files.swap import swap_whole
from rota.files.writing import write_durably
from rota.release import schema
from rota.release.manifest import RELEASE_FILE, read_manifest

_ATTRIBUTES = ".gitattributes"
# The Hub keeps tables in LFS, and Git for Windows would change the line ends of the rest.
_RULES = (
    b"*.parquet filter=lfs diff=lfs merge=lfs -text",
    *(f"{name} text eol=lf".encode() for name in (schema.MANIFEST, schema.CROISSANT, schema.CARD)),
)


def add_git_attributes(folder: Path, draft: Path) -> None:
    """Give the draft the folder's own rules, and those of ours that they lack."""
    own = (folder / _ATTRIBUTES).read_bytes().splitlines() if (folder / _ATTRIBUTES).is_file() else []
    write_durably(draft / _ATTRIBUTES, b"\n".join([*own, *(it for it in _RULES if it not in own), b""]))


def move_in(draft: Path, folder: Path) -> None:
    """Swap the folder whole, unless it has files of the maintainer's, or a shell may be standing in it."""
    if not (
        folder.exists() and ({*other_files(folder)} - {_ATTRIBUTES} or Path.cwd().is_relative_to(folder))
    ):
        swap_whole(draft, folder)
        return
    # The manifest comes last, so that a copy which was cut short fails to verify.
    names = [*read_manifest(draft).files, _ATTRIBUTES, schema.MANIFEST]
    for path in [*folder.glob("*.parquet"), *folder.glob("*/*.parquet")]:
        if RELEASE_FILE.fullmatch(name := path.relative_to(folder).as_posix()) and name not in names:
            path.unlink()
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (draft / name).replace(folder / name)

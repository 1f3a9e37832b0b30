"""The files in a folder or an archive, listed first and read one at a time."""

import lzma
import os
import posixpath
import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from pipeline.rejection import Rejection
from pipeline.sources.icon import clean
from rota.errors import RotaError

MAX_ARCHIVE_BYTES = 4_000_000_000
MAX_FILES = 1_000_000
MAX_TABLE_BYTES = 250_000_000  # of a collection or a credits file

_LITTER = re.compile(
    r"(^|/)(\._|(__MACOSX|\.git|\.Trash[^/]*|\$RECYCLE\.BIN|\.ipynb_checkpoints|\.DS_Store)(/|$))"
)
_DAMAGE = (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
_UTF8_NAME, _ENCRYPTED = 0x800, 0x1  # flags of a zip member


class File(NamedTuple):
    """A file on disk or in an archive, which is not opened until it is read."""

    path: str  # under the source, with forward slashes
    open: Callable[[], IO[bytes]]

    def read(self, limit: int) -> bytes:
        """Read it whole. Raise Rejection if that fails, or if it has more than `limit` bytes."""
        try:
            with self.open() as stream:
                # In steps, because a read sets aside as much memory as it is asked for.
                data = bytearray()
                while len(data) <= limit and (block := stream.read(1 << 16)):
                    data += block
        except (*_DAMAGE, NotImplementedError) as error:
            cause = getattr(error, "strerror", None) or "the archive is damaged or packed in an unknown way"
            raise Rejection("unreadable", f"The file cannot be read: {cause}.") from None
        if len(data) > limit:
            raise Rejection("too_large", f"The file is larger than {limit // 1_000_000} MB (unpacked).")
        return bytes(data)


def is_litter(path: str) -> bool:
    """Tell whether a path is one that a system or a tool left behind, such as __MACOSX."""
    return bool(_LITTER.search(path))


def name_of(path: Path) -> str:
    """Give a file's name from the bytes on disk, so that the locale does not matter."""
    return clean(os.fsencode(path.name).decode("utf-8", "surrogateescape"))


def disk_file(path: Path, folder: str = "") -> File:
    """Make the File for a path on disk, which lies in `folder` under its source."""

    def open_regular() -> IO[bytes]:
        if not stat.S_ISREG(path.stat().st_mode):
            raise Rejection("unreadable", "It is a device, a socket or a pipe, not a file.")
        return path.open("rb")

    return File(posixpath.join(folder, name_of(path)), open_regular)


def folder_files(root: Path) -> list[File]:
    """List the files under a folder, in the order of their paths."""
    files: list[File] = []
    seen = {root}
    folders = [(root, "")]
    links: list[tuple[Path, str]] = []
    # Linked folders come last and once each, so that links neither loop nor rename anything.
    while folders or links:
        path, under = folders.pop() if folders else links.pop(0)
        for child in sorted(path.iterdir(), key=os.fsencode):
            if is_litter(child.name):
                continue
            if not os.path.isdir(child):  # noqa: PTH112 (Path.is_dir raises on a link that it may not follow)
                files.append(disk_file(child, under))
                continue
            target = child.resolve()
            is_within = child.is_symlink() and (target.is_relative_to(root) or root.is_relative_to(target))
            if target not in seen and not is_within:
                seen.add(target)
                (links if child.is_symlink() else folders).append(
                    (child, posixpath.join(under, name_of(child)))
                )
    return sorted(files, key=lambda file: file.path)


def archive_files(path: Path, stack: ExitStack) -> list[File] | None:
    """List the members in their own order, in which a tar is quick to read. None for no archive."""
    with path.open("rb") as stream:
        is_zip = stream.read(2) == b"PK"
    try:
        if is_zip:
            members = _zip_members(stack.enter_context(zipfile.ZipFile(path)))
        elif tarfile.is_tarfile(path):
            members = _tar_members(stack.enter_context(tarfile.open(path, encoding="utf-8")), path)  # noqa: SIM115
        else:
            return None
        files = [File(_member_path(name), opener) for name, opener in members]
    except (*_DAMAGE, NotImplementedError):
        raise RotaError(f"The archive {path} is damaged or cut off.") from None
    files = [file for file in files if not is_litter(file.path)]
    # npm packs everything into a folder of this name.
    if any(file.path == "package/package.json" for file in files):
        return [file._replace(path=file.path.removeprefix("package/")) for file in files]
    return files


def _member_path(name: str) -> str:
    parts = re.sub(r"^[A-Za-z]:(?=/)", "", name.replace("\\", "/")).split("/")
    return clean("/".join(part for part in parts if part not in ("", ".", "..")))


def _zip_members(archive: zipfile.ZipFile) -> Iterator[tuple[str, Callable[[], IO[bytes]]]]:
    def open_member(member: zipfile.ZipInfo, links_left: int = 8) -> IO[bytes]:
        if member.flag_bits & _ENCRYPTED:
            raise Rejection("unreadable", "The file is locked with a password.")
        if not stat.S_ISLNK(member.external_attr >> 16):
            return archive.open(member)
        with archive.open(member) as link:
            target = posixpath.join(posixpath.dirname(member.filename), link.read(4096).decode("utf-8"))
        with suppress(KeyError):
            if links_left:
                return open_member(archive.getinfo(posixpath.normpath(target)), links_left - 1)
        raise _broken_link()

    for member in archive.infolist():
        name = member.filename
        if not member.flag_bits & _UTF8_NAME:
            # macOS and Info-ZIP write UTF-8 without saying so.
            with suppress(UnicodeError):
                name = name.encode("cp437").decode("utf-8")
        if not name.endswith("/"):
            yield name, partial(open_member, member)


def _tar_members(archive: tarfile.TarFile, path: Path) -> Iterator[tuple[str, Callable[[], IO[bytes]]]]:
    def open_member(member: tarfile.TarInfo) -> IO[bytes]:
        with suppress(KeyError, RecursionError):
            if stream := archive.extractfile(member):
                return stream
        raise _broken_link()

    for count, member in enumerate(archive):
        if member.offset_data + member.size > MAX_ARCHIVE_BYTES or count >= MAX_FILES:
            limit = f"{MAX_ARCHIVE_BYTES // 10**9} GB or {MAX_FILES:,} files"
            raise RotaError(f"The archive {path} unpacks to more than {limit}. Pack only the icons.")
        if not member.isdir():
            yield member.name, partial(open_member, member)
    # tarfile takes a cut or a damaged header for the end, which is really a block of zeros.
    if archive.fileobj:
        archive.fileobj.seek(archive.offset)
        if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError


def _broken_link() -> Rejection:
    return Rejection("unreadable", "It is a link to something that the archive does not hold.")

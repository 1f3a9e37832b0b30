"""The one place where the bytes of a user's file become text."""

from collections.abc import Sequence
from typing import NamedTuple

import chardet

# Each further alphabet, such as Windows-1250, would have more short Windows-1252 files misread.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1252", "cp1251", "cp932", "gb18030", "cp949", "big5hkscs"),
)


class Decoded(NamedTuple):
    """The text of a file, and the encoding in which it was read."""

    text: str
    encoding: str


def decode(data: bytes, encodings: Sequence[str] = _ENCODINGS) -> Decoded:
    """Read bytes as text, in the one of these encodings that chardet finds."""
    encoding = (
        chardet.detect(data, include_encodings=encodings, max_bytes=len(data) + 1)["encoding"] or "utf-8"
    )
    return Decoded(data.decode(encoding, "replace"), encoding)

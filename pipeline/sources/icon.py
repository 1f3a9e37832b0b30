"""One icon, and who made it."""

import re
import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

from pipeline.rejection import Rejection

SVG_SUFFIX = re.compile(r"(?<=[^/])\.(svgz?|svg\.gz)$", re.IGNORECASE)


@dataclass(frozen=True)
class Icon:
    source: str  # a short name, never a local path
    name: str  # the path under the source, without the extension
    data: bytes
    author: str | None
    license: str | None
    rejection: Rejection | None = None  # why `data` could not be read


class Credit(NamedTuple):
    author: str | None = None
    license: str | None = None

    def otherwise(self, fallback: "Credit") -> "Credit":
        return Credit(self.author or fallback.author, self.license or fallback.license)


def clean(text: str) -> str:
    """Composed Unicode that is valid UTF-8. Stray bytes and control characters become %XX."""

    def escape(match: re.Match[str]) -> str:
        code = ord(match[0])
        return f"%{code & 0xFF if 0xDC80 <= code <= 0xDCFF else code:02X}"

    return unicodedata.normalize("NFC", re.sub("[\0-\x1f\ud800-\udfff]", escape, text))

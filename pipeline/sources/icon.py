"""One icon: its drawing, and who made it."""

import hashlib
import json
import re
import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

import shapely

from pipeline.rejection import Rejection
from rota.arrays import Floats

SVG_SUFFIX = re.compile(r"(?<=[^/])\.(svgz?|svg\.gz)$", re.IGNORECASE)


@dataclass(frozen=True)
class Icon:
    """An icon as it was found, before anything is made of it."""

    source: str  # a short name, never a local path
    name: str  # the path under the source, without the extension
    data: bytes  # an SVG file, or a Drawing
    author: str | None
    license: str | None
    rejection: Rejection | None = None  # why `data` could not be read
    other_names: tuple[str, ...] = ()  # in the form of `name`, such as a glyph's ligatures; never in an id


class Drawing(bytes):
    """The bytes of one icon, which know how to read themselves. Each format is a subclass.

    They hold all that a worker needs. Every method raises Rejection for bad input.
    """

    advice = "Give the icon as an SVG file."  # for one whose solid disagrees with its picture

    def identity(self) -> bytes:
        """Give the bytes whose hash is the release's `icon_sha256`."""
        return self

    def credit(self) -> "Credit":
        """Give the author and the licence that these bytes state."""
        return Credit()

    def outline(self) -> shapely.MultiPolygon:
        """Read the icon as an area on its canvas, with y down and a longer side of 1024."""
        raise NotImplementedError

    def front_iou(self, edges: Floats) -> float:
        """Compare what (N, 2, 2) directed edges enclose with a picture that is made without `outline`."""
        raise NotImplementedError

    def check_edges(self, edges: Floats) -> None:
        """Raise Rejection if the edges show a wrong choice of background. A glyph of a font has none."""

    def png(self, size: int) -> bytes:
        """Draw the icon as a PNG file, `size` pixels on its longer side."""
        raise NotImplementedError


class Credit(NamedTuple):
    """An author and a licence, either of which may be unknown."""

    author: str | None = None
    license: str | None = None

    def otherwise(self, fallback: "Credit") -> "Credit":
        """Fill in the unknown fields from `fallback`."""
        return Credit(self.author or fallback.author, self.license or fallback.license)


def solid_id(source: str, name: str) -> str:
    """Make an id that is readable and safe in a URL. Its hash keeps apart names that give the same slug."""
    plain = unicodedata.normalize("NFKD", name.rsplit("/", 1)[-1]).encode("ascii", "ignore").decode()
    slug = re.sub(r"[^a-z0-9]+", "-", plain.lower())[:40].strip("-") or "icon"
    return f"{slug}-{hashlib.sha256(json.dumps([source, name]).encode()).hexdigest()[:12]}"


def clean(text: str) -> str:
    """Make text composed Unicode that is valid UTF-8. Stray bytes and control characters become %XX."""

    def escape(match: re.Match[str]) -> str:
        code = ord(match[0])
        return f"%{code & 0xFF if 0xDC80 <= code <= 0xDCFF else code:02X}"

    return unicodedata.normalize("NFC", re.sub("[\0-\x1f\ud800-\udfff]", escape, text))


def text_of(value: object) -> str | None:
    """Put a value on one clean line. The result is None if it is blank or is no string."""
    return clean(" ".join(value.split())) or None if isinstance(value, str) else None


def some_of(names: list[str], most: int = 3) -> str:
    """List the first few names for a message, and count the others."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")

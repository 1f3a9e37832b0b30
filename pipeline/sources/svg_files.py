"""SVG files: one icon each, or one for each symbol of a sprite sheet."""

import posixpath
import re
from collections.abc import Iterator

import shapely

from pipeline import svg
from pipeline.rejection import Rejection
from pipeline.sources.files import File
from pipeline.sources.icon import SVG_SUFFIX, Credit, Drawing
from pipeline.sources.listing import Entry, Kind, Listing
from pipeline.svg.limits import MAX_BYTES
from pipeline.svg.reading.sprites import split_sprite_sheet
from pipeline.svg.reading.text import without_text
from rota.arrays import Floats

# Packages ship their icons again as a sheet, which is known by this share of its symbols having a file.
_REPEATED_SHARE = 0.9
_DRAWN = re.compile(rb"[<:](path|rect|circle|ellipse|line|polyline|polygon|use|text|image)\b", re.IGNORECASE)


class Svg(Drawing):
    """An SVG file, which is checked against resvg's picture."""

    def outline(self) -> shapely.MultiPolygon:
        return svg.read_outline(self)

    def front_iou(self, edges: Floats) -> float:
        return svg.front_iou(self, edges)

    def png(self, size: int) -> bytes:
        return svg.picture_png(self, size)


def svg_drawing(data: bytes, leave_out_text: bool) -> Svg:
    """Make an SVG file ready to read, with or without its live text."""
    return Svg(without_text(data) if leave_out_text else data)


def _entries(files: list[File], listing: Listing) -> Iterator[Entry]:
    # Not a generator, so that these files have their names before any collection's icons do.
    return _read(files, listing.file_names(files, SVG_SUFFIX, ".svg"), listing)


def _read(files: list[File], names: list[str], listing: Listing) -> Iterator[Entry]:
    if listing.is_single:
        listing.taken.clear()  # a symbol may be named as its sheet is
    own_files = {posixpath.basename(name) for name in names}
    for file, name in zip(files, names, strict=True):
        stem = SVG_SUFFIX.sub("", file.path)
        try:
            data = file.read(MAX_BYTES)
            if b"<glyph" in data and not _DRAWN.search(data):
                raise Rejection("nothing_visible", "It is an SVG font. Give the font as TTF, OTF or WOFF.")
        except Rejection as rejection:
            yield Entry(name, stem, rejection.with_traceback(None))
            continue
        if not (symbols := split_sprite_sheet(data)):
            yield Entry(name, stem, data)
            continue
        repeated = (symbols.keys() & own_files) - {posixpath.basename(name)}
        if len(repeated) >= _REPEATED_SHARE * len(symbols):
            listing.remarks.append(f"passed over the sprite sheet {file.path}, which repeats the SVG files.")
            continue
        for key, symbol in symbols.items():
            yield listing.member(stem, key, symbol, Credit())


KIND = Kind("an SVG file", SVG_SUFFIX, _entries)

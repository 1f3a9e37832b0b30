"""Fonts: an icon for each glyph. fontTools reads its outline, and FreeType draws the picture to check it.

FreeType needs the whole font, so each glyph is drawn when it is found, and its picture travels with it.
"""

import ctypes
import io
import logging
import math
import re
import struct
from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np
import shapely
from PIL import Image
from zlib_ng import zlib_ng

from pipeline.rejection import Rejection
from pipeline.sources.files import File
from pipeline.sources.icon import Credit, Drawing, text_of
from pipeline.sources.listing import Entry, Kind, Listing
from pipeline.sources.pictures import mask_iou, png_of
from pipeline.svg import CANVAS, read_outline
from rota.arrays import Floats

MAX_FONT_BYTES = 50_000_000

_SUFFIX = re.compile(r"(?<=[^/])\.(ttf|otf|woff2?)$", re.IGNORECASE)
_MARGIN = 16  # pixels of canvas around a glyph
_LARGEST_EM = 30_000  # pixels; FreeType keeps the size in 16 bits
_PLACE = struct.Struct("<4i")  # of FreeType's picture on the canvas: left, top, bytes in a row, and rows
# Entries of the name table.
_COPYRIGHT, _FULL_NAME, _MAKER, _DESIGNER, _LICENCE, _LICENCE_URL = 0, 4, 8, 9, 13, 14
_KNOWN_LICENCES = {
    r"Open Font License,? V(ersion )?1\.1": "OFL-1.1",
    r"Apache License,? V\w* ?2": "Apache-2.0",
}
_LONGEST_LICENCE = 200


class Glyph(Drawing):
    """A glyph as an SVG file, then a zero byte, then FreeType's picture of it at a bit a pixel."""

    def identity(self) -> bytes:
        return self.partition(b"\0")[0]

    def outline(self) -> shapely.MultiPolygon:
        return read_outline(self.identity())

    def front_iou(self, edges: Floats) -> float:
        picture, corner = self._picture()
        return mask_iou(np.asarray(picture), edges - corner)

    def png(self, size: int) -> bytes:
        picture, (left, top) = self._picture()
        alpha = picture.crop((-left, -top, CANVAS - left, CANVAS - top)).convert("L").reduce(4)
        return png_of(Image.merge("LA", [Image.new("L", alpha.size), alpha]), size)

    def _picture(self) -> tuple[Image.Image, tuple[int, int]]:
        packed = self.partition(b"\0")[2]
        left, top, pitch, rows = _PLACE.unpack_from(packed)
        return Image.frombytes("1", (8 * pitch, rows), zlib_ng.decompress(packed[_PLACE.size :])), (left, top)


class _Font:
    def __init__(self, data: bytes) -> None:
        import freetype
        from fontTools.ttLib import TTFont

        logging.getLogger("fontTools").setLevel(logging.ERROR)  # it warns of harmless padding
        try:
            # FreeType may be built without WOFF, so the tables are unwrapped first.
            wrapped, plain = TTFont(io.BytesIO(data), recalcBBoxes=False), io.BytesIO()
            wrapped.flavor = None
            wrapped.save(plain, reorderTables=None)
            self._font = font = TTFont(io.BytesIO(plain.getvalue()))
            if not any(table in font for table in ("glyf", "CFF ", "CFF2")):
                raise Rejection("bitmap", "The font holds pictures, and no outlines.")
            self._glyphs, self._em = font.getGlyphSet(), font["head"].unitsPerEm
            self._face = freetype.Face(io.BytesIO(plain.getvalue()))
            self.characters: dict[int, str] = ("cmap" in font and font.getBestCmap()) or {}
            self._texts = {n: text_of(font["name"].getDebugName(n)) for n in range(15) if "name" in font}
            self._coloured = self._colour_glyphs()
            self.names = [name for name in font.getGlyphOrder()[1:] if self._is_icon(name)]
        except (Rejection, ImportError):
            raise
        except Exception:  # fontTools has no one error for a damaged table
            raise Rejection("unreadable", "It is not a TTF, OTF or WOFF font, or it is damaged.") from None

    @property
    def credit(self) -> Credit:
        text = self._texts.get
        terms = text(_LICENCE) or ""
        known = (name for words, name in _KNOWN_LICENCES.items() if re.search(words, terms, re.IGNORECASE))
        short = terms if len(terms) <= _LONGEST_LICENCE else None
        licence = next(known, None) or short or text(_LICENCE_URL) or terms[:_LONGEST_LICENCE] or None
        return Credit(text(_DESIGNER) or text(_MAKER) or text(_COPYRIGHT), licence)

    def repeats(self, other: "_Font") -> bool:
        """Whether the two have one name and the same characters, each of about the same area."""
        if (self._texts.get(_FULL_NAME), len(self.names)) != (other._texts.get(_FULL_NAME), len(other.names)):
            return False
        same_characters = self.characters.keys() == other.characters.keys()
        return same_characters and np.allclose(self._areas, other._areas, rtol=0.02, atol=1e-3)

    def glyph(self, name: str) -> Glyph:
        if name in self._coloured:
            raise Rejection("unsupported_feature", "It is a colour glyph. Export it as an SVG or a PNG file.")
        try:
            return self._glyph(name)
        except Exception:
            raise Rejection("unreadable", "Its outline in the font is damaged.") from None

    def _glyph(self, name: str) -> Glyph:
        import freetype
        from fontTools.pens.boundsPen import ControlBoundsPen
        from fontTools.pens.svgPathPen import SVGPathPen
        from fontTools.pens.teePen import TeePen

        path, box = SVGPathPen(self._glyphs), ControlBoundsPen(self._glyphs)
        self._glyphs[name].draw(TeePen(path, box))
        x0, y0, x1, y1 = box.bounds
        # At a whole number of pixels to the em, a unit of the canvas is exactly one of FreeType's pixels.
        em = min(_LARGEST_EM, math.floor((CANVAS - 2 * _MARGIN) * self._em / max(x1 - x0, y1 - y0, 1)))
        scale = em / self._em
        left, top = round(((x0 + x1) * scale - CANVAS) / 2), round((-(y0 + y1) * scale - CANVAS) / 2)
        self._face.set_pixel_sizes(em, em)
        flags = freetype.FT_LOAD_NO_HINTING | freetype.FT_LOAD_NO_BITMAP | freetype.FT_LOAD_TARGET_MONO
        self._face.load_glyph(self._font.getGlyphID(name), flags | freetype.FT_LOAD_RENDER)
        slot, bitmap = self._face.glyph, self._face.glyph.bitmap
        # FreeType moves a composite glyph to its side bearing, and fontTools leaves it where it is.
        is_composite = "glyf" in self._font and self._font["glyf"][name].isComposite()
        moved = slot.metrics.horiBearingX / 64 - x0 * scale if is_composite else 0
        svg = (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{left} {top} {CANVAS:g} {CANVAS:g}">'
            f'<path transform="scale({scale} {-scale})" d="{path.getCommands()}"/></svg>'
        )
        # The public `buffer` builds a list, a byte at a time.
        bits = ctypes.string_at(bitmap._FT_Bitmap.buffer, bitmap.pitch * bitmap.rows)
        column = slot.bitmap_left - round(moved) - left
        place = _PLACE.pack(column, -slot.bitmap_top - top, bitmap.pitch, bitmap.rows)
        return Glyph(svg.encode() + b"\0" + place + zlib_ng.compress(bits, 2))

    def _is_icon(self, name: str) -> bool:
        """Whether a glyph is neither blank, as a space is, nor only a part of others, as an accent can be."""
        import freetype

        try:
            self._face.load_glyph(self._font.getGlyphID(name), freetype.FT_LOAD_NO_SCALE)
        except freetype.FT_Exception:
            return True  # and so becomes a reject
        box = self._face.glyph.metrics
        return name in self._coloured or bool(box.width and box.height and name not in self._parts)

    def _colour_glyphs(self) -> set[str]:
        if (table := self._font.get("COLR")) is None:
            return set()
        if table.version == 0:
            return set(table.ColorLayers)
        plain = getattr(table.table.BaseGlyphRecordArray, "BaseGlyphRecord", [])
        painted = getattr(table.table.BaseGlyphList, "BaseGlyphPaintRecord", [])
        return {record.BaseGlyph for record in (*plain, *painted)}

    @cached_property
    def _parts(self) -> set[str]:
        """The glyphs that no character shows, and that others are built from."""
        if self._coloured:
            parts = set(self._font.getGlyphOrder())
        else:
            table = self._font.get("glyf")
            glyphs = table.glyphs.values() if table is not None else ()
            parts = {part for glyph in glyphs for part in glyph.getComponentNames(table)}
        return parts - set(self.characters.values())

    @cached_property
    def _areas(self) -> list[float]:
        from fontTools.pens.areaPen import AreaPen

        def area(name: str) -> float:
            try:
                self._glyphs[name].draw(pen := AreaPen(self._glyphs))
            except Exception:
                return 0
            return float(abs(pen.value) / self._em**2)

        return [area(name) for _, name in sorted(self.characters.items())]


def _entries(files: list[File], listing: Listing) -> Iterator[Entry]:
    read: dict[str, tuple[File, _Font]] = {}
    for file in sorted(files, key=lambda file: (file.path.lower().rpartition(".")[2], file.path)):
        stem = _SUFFIX.sub("", file.path)
        try:
            # Files that differ only in their extension are one font.
            font = read[stem][1] if stem in read else _Font(file.read(MAX_FONT_BYTES))
        except Rejection as rejection:
            yield listing.unreadable(file, rejection)
            continue
        if twins := [first.path for first, other in read.values() if font is other or font.repeats(other)]:
            listing.remarks.append(f"passed over {file.path}, which is the same font as {twins[0]}.")
            continue
        read[stem], credit = (file, font), font.credit
        for name in font.names:
            yield listing.member(stem, name, partial(font.glyph, name), credit)


KIND = Kind("a font", _SUFFIX, _entries, is_fallback=True)

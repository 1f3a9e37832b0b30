"""One glyph. fontTools reads its outline, and FreeType draws the picture to check it.

FreeType needs the whole font, so a glyph is drawn when it is read, and its picture travels with it.
"""

import ctypes
import math
import struct
import zlib
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely
from PIL import Image

from pipeline.picture.canvas import CANVAS
from pipeline.picture.masks import mask_iou, png_of
from pipeline.sources.icon import Drawing
from pipeline.svg import read_outline
from rota.arrays import Floats

if TYPE_CHECKING:
    import freetype
    from fontTools.ttLib import TTFont

_MARGIN = 16  # pixels of canvas around a glyph
_LARGEST_EM = 30_000  # pixels; FreeType keeps the size in 16 bits
_PLACE = struct.Struct("<4i")  # of FreeType's picture on the canvas: left, top, bytes in a row, and rows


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
        return Image.frombytes("1", (8 * pitch, rows), zlib.decompress(packed[_PLACE.size :])), (left, top)


def draw_glyph(font: "TTFont", outlines: Any, face: "freetype.Face", name: str) -> Glyph:
    """Draw a glyph twice: from fontTools' glyph set `outlines`, and with FreeType's `face`."""
    import freetype
    from fontTools.pens.boundsPen import ControlBoundsPen
    from fontTools.pens.svgPathPen import SVGPathPen
    from fontTools.pens.teePen import TeePen

    path, box = SVGPathPen(outlines), ControlBoundsPen(outlines)
    outlines[name].draw(TeePen(path, box))
    (x0, y0, x1, y1), units = box.bounds, font["head"].unitsPerEm
    # At a whole number of pixels to the em, a unit of the canvas is exactly one of FreeType's pixels.
    em = min(_LARGEST_EM, math.floor((CANVAS - 2 * _MARGIN) * units / max(x1 - x0, y1 - y0, 1)))
    scale = em / units
    left, top = round(((x0 + x1) * scale - CANVAS) / 2), round((-(y0 + y1) * scale - CANVAS) / 2)
    face.set_pixel_sizes(em, em)
    flags = freetype.FT_LOAD_NO_HINTING | freetype.FT_LOAD_NO_BITMAP | freetype.FT_LOAD_TARGET_MONO
    face.load_glyph(font.getGlyphID(name), flags | freetype.FT_LOAD_RENDER)
    slot, bitmap = face.glyph, face.glyph.bitmap
    # FreeType moves a composite glyph to its side bearing, and fontTools leaves it where it is.
    is_composite = "glyf" in font and font["glyf"][name].isComposite()
    moved = slot.metrics.horiBearingX / 64 - x0 * scale if is_composite else 0
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{left} {top} {CANVAS:g} {CANVAS:g}">'
        f'<path transform="scale({scale} {-scale})" d="{path.getCommands()}"/></svg>'
    )
    # The public `buffer` builds a list, a byte at a time.
    bits = ctypes.string_at(bitmap._FT_Bitmap.buffer, bitmap.pitch * bitmap.rows)
    column = slot.bitmap_left - round(moved) - left
    place = _PLACE.pack(column, -slot.bitmap_top - top, bitmap.pitch, bitmap.rows)
    return Glyph(svg.encode() + b"\0" + place + zlib.compress(bits, 2))

"""Glyphs whose picture is in one of a font's colour tables. The outline under it may be a placeholder."""

import io
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree as ET

import shapely
from PIL import Image

from pipeline.rejection import Rejection
from pipeline.sources.icon import Drawing
from pipeline.sources.kinds.bitmaps import Bitmap
from pipeline.sources.kinds.svg_files import Svg
from pipeline.svg.limits import MAX_BYTES

if TYPE_CHECKING:
    from fontTools.ttLib import TTFont

_SVG = "{http://www.w3.org/2000/svg}"
_REACH = 3  # ems around the origin, within which an SVG glyph is looked for
_SEARCH_PIXELS = 512
_SAME_SHAPE_IOU = 0.85


def colour_pictures(font: "TTFont") -> dict[str, Callable[[], Drawing]]:
    """Give, for each colour glyph, a function that reads its picture or raises Rejection."""
    pictures: dict[str, Callable[[], Drawing]] = {}
    # Later entries replace earlier ones, so the largest bitmap wins, and a drawing wins over a bitmap.
    if "CBDT" in font:
        sizes = [strike.bitmapSizeTable.ppemY for strike in font["CBLC"].strikes]
        for _, glyphs in sorted(zip(sizes, font["CBDT"].strikeData, strict=True), key=lambda pair: pair[0]):
            pictures |= {name: partial(_bitmap, glyph) for name, glyph in glyphs.items()}
    for _, strike in sorted(font["sbix"].strikes.items()) if "sbix" in font else ():
        for name, glyph in strike.glyphs.items():
            shown = strike.glyphs[glyph.referenceGlyphName] if glyph.graphicType == "dupe" else glyph
            if shown.imageData:
                pictures[name] = partial(_bitmap, shown)
    order, em = font.getGlyphOrder(), font["head"].unitsPerEm
    for document in font["SVG "].docList if "SVG " in font else ():
        for number in range(document.startGlyphID, min(document.endGlyphID + 1, len(order))):
            pictures[order[number]] = partial(_svg, document.data, f"glyph{number}", em)
    return pictures


def layered_glyphs(font: "TTFont") -> set[str]:
    """List the glyphs that the COLR table paints from other glyphs."""
    if (table := font.get("COLR")) is None:
        return set()
    if table.version == 0:
        return set(table.ColorLayers)
    plain = getattr(table.table.BaseGlyphRecordArray, "BaseGlyphRecord", [])
    painted = getattr(table.table.BaseGlyphList, "BaseGlyphPaintRecord", [])
    return {record.BaseGlyph for record in (*plain, *painted)}


def truer_of(picture: Drawing, read_plain: Callable[[], Drawing]) -> Drawing:
    """Take the plain glyph if it has the picture's shape, since it is exact. Otherwise take the picture."""
    with suppress(Rejection):
        plain = read_plain()
        one, other = _fitted(plain.outline()), _fitted(picture.outline())
        # A flag or a tile has the outer shape of a placeholder, but more to show.
        is_bare = one.area > 0.99 * one.convex_hull.area
        if not is_bare and (one & other).area >= _SAME_SHAPE_IOU * (one | other).area:
            return plain
    return picture


def _fitted(area: shapely.MultiPolygon) -> shapely.Geometry:
    left, top, right, bottom = area.bounds
    moved = shapely.transform(area, lambda points: (points - (left, top)) / max(right - left, bottom - top))
    return shapely.make_valid(moved)


def _bitmap(glyph: Any) -> Bitmap:
    return Bitmap(glyph.imageData)


def _svg(document: str, element: str, em: int) -> Svg:
    """Make an SVG file of one glyph in a document that may hold many, on a canvas that fits it."""
    if len(document) > MAX_BYTES:
        raise Rejection("too_large", "It is a colour glyph in too large a drawing. Export it as an SVG file.")
    root = ET.fromstring(document)
    if root.get("id") != element:
        parts = ET.Element(f"{_SVG}defs")
        parts.extend(root)
        root[:] = [parts, ET.Element(f"{_SVG}use", href=f"#{element}")]
    for attribute in ("width", "height"):
        root.attrib.pop(attribute, None)

    def framed(*box: float) -> Svg:
        root.set("viewBox", " ".join(f"{value:g}" for value in box))
        return Svg(ET.tostring(root))

    start, span = -_REACH * em, 2 * _REACH * em
    if not (seen := Image.open(io.BytesIO(framed(start, start, span, span).png(_SEARCH_PIXELS))).getbbox()):
        raise Rejection("nothing_visible", "It is a colour glyph whose drawing is empty.")
    left, top, right, bottom = (start + side * span / _SEARCH_PIXELS for side in seen)
    side = 1.1 * max(right - left, bottom - top)
    return framed((left + right - side) / 2, (top + bottom - side) / 2, side, side)

"""SVG files: one icon each, or one for each symbol of a sprite sheet."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

import shapely

from pipeline import svg
from pipeline.rejection import Rejection
from pipeline.sources.files import File
from pipeline.sources.icon import SVG_SUFFIX, Credit, Drawing
from pipeline.sources.listing import Entry, Kind, Listing
from pipeline.svg.limits import MAX_BYTES
from pipeline.svg.reading.sprites import split_sprite_sheet, symbols_without_their_stroke
from pipeline.svg.reading.text import without_text
from rota.arrays import Floats

# Packages ship their icons again as a sheet, which is known by this share of its symbols having a file.
_REPEATED_SHARE = 0.9
_WORD_END = re.compile(r"(?<=[\W_])|(?=[\W_])")
_MOST_WORDS = 24
_COMPARED = 6  # symbols, with their files
_DRAWN = re.compile(rb"[<:](path|rect|circle|ellipse|line|polyline|polygon|use|text|image)\b", re.IGNORECASE)


class Svg(Drawing):
    """An SVG file, which is checked against resvg's picture."""

    advice = "The file may use a feature that was misread; flatten it to plain filled paths."

    def outline(self) -> shapely.MultiPolygon:
        return svg.read_outline(self)

    def front_iou(self, edges: Floats) -> float:
        return svg.front_iou(self, edges)

    def check_edges(self, edges: Floats) -> None:
        svg.check_svg_edges(self, edges)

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
        if _repeats(
            symbols, {other: each for other, each in zip(names, files, strict=True) if other != name}
        ):
            listing.remarks.append(f"passed over the sprite sheet {file.path}, which repeats the SVG files.")
            continue
        unstroked = symbols_without_their_stroke(symbols)
        for key, symbol in symbols.items():
            yield listing.member(stem, key, _refuse_unstroked if key in unstroked else symbol, Credit())


def _repeats(symbols: dict[str, bytes], files: dict[str, File]) -> bool:
    """Whether a sheet's symbols are these files again, perhaps with one prefix or suffix on their ids."""
    by_name = {posixpath.basename(name): file for name, file in files.items()}
    if len(symbols.keys() & by_name.keys()) >= _REPEATED_SHARE * len(symbols):
        return True
    by_name |= {name.replace("/", "-"): file for name, file in files.items()}
    matches: defaultdict[tuple[str, str], dict[str, File]] = defaultdict(dict)
    for key in symbols:
        cuts = [match.start() for match in _WORD_END.finditer(key)][:_MOST_WORDS]
        for start, end in combinations([0, *cuts, len(key)], 2):
            if file := by_name.get(key[start:end]):
                matches[key[:start], key[end:]][key] = file
    pairs = list(max(matches.values(), key=len, default={}).items())
    if len(pairs) < _REPEATED_SHARE * len(symbols):
        return False
    # Under other ids they may be another style of the same icons, so a few are compared.
    sample = pairs[:: 1 + len(pairs) // _COMPARED]
    return sum(_differ(symbols[key], file) for key, file in sample) <= len(sample) / 3


def _differ(symbol: bytes, file: File) -> bool:
    try:
        if symbols_without_their_stroke({"": symbol}):
            return False
        one, other = (svg.read_outline(data) for data in (symbol, file.read(MAX_BYTES)))
    except Rejection:
        return False
    return bool((one & other).area < 0.9 * (one | other).area)


def _refuse_unstroked() -> bytes:
    raise Rejection(
        "missing_stroke",
        "It is a line icon whose stroke the web page supplies, so the sheet alone gives a filled blob. "
        'Use the set\'s single SVG files, or add fill="none", stroke and stroke-width to each symbol.',
    )


KIND = Kind("an SVG file", SVG_SUFFIX, _entries)

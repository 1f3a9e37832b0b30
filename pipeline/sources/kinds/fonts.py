"""Fonts: which of their glyphs are icons, and what those are called."""

import io
import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np

from pipeline.rejection import Rejection
from pipeline.sources.files import File
from pipeline.sources.icon import Credit, Drawing, clean, some_of, text_of
from pipeline.sources.kinds.colour_glyphs import colour_pictures, layered_glyphs, truer_of
from pipeline.sources.kinds.glyphs import Glyph, draw_glyph
from pipeline.sources.kinds.ligatures import ligatures_of, placeholder_letters
from pipeline.sources.listing import Entry, Kind, Listing

MAX_FONT_BYTES = 50_000_000

_SUFFIX = re.compile(r"(?<=[^/])\.([ot]t[fc]|woff2?)$", re.IGNORECASE)
_COLLECTION = re.compile(rb"(wOF2)?ttcf")
_MEANT_TO_BE_BLANK = {".notdef", ".null", "nonmarkingreturn", "NULL", "CR", "space"}
# Entries of the name table.
_COPYRIGHT, _FULL_NAME, _MAKER, _DESIGNER, _LICENCE, _LICENCE_URL = 0, 4, 8, 9, 13, 14
_KNOWN_LICENCES = {
    r"Open Font License,? V(ersion )?1\.1": "OFL-1.1",
    r"Apache License,? V\w* ?2": "Apache-2.0",
}
_LONGEST_LICENCE = 200


class _Font:
    """An open font. It lists its icons without drawing any."""

    def __init__(self, data: bytes) -> None:
        import freetype
        from fontTools.ttLib import TTFont

        if _COLLECTION.match(data):
            raise Rejection(
                "unsupported_feature",
                "It is a collection of fonts. Take one out with `fonttools ttLib -y 0 -o first.ttf FILE`.",
            )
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
            self._layered, self._pictures = layered_glyphs(font), colour_pictures(font)
            self.remarks: list[str] = []
            self.words, self._placeholders = self._read_ligatures()
            self.names = self._icon_names()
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

    def glyph(self, name: str) -> Drawing:
        if name in self._layered:
            raise Rejection("unsupported_feature", "It is a colour glyph. Export it as an SVG or a PNG file.")
        if name not in self._pictures:
            return self._plain_glyph(name)
        try:
            picture = self._pictures[name]()
        except Rejection:
            raise
        except Exception:
            raise Rejection("unreadable", "Its picture in the font's colour table is damaged.") from None
        return truer_of(picture, partial(self._plain_glyph, name))

    def _plain_glyph(self, name: str) -> Glyph:
        try:
            return draw_glyph(self._font, self._glyphs, self._face, name)
        except Exception:
            raise Rejection("unreadable", "Its outline in the font is damaged.") from None

    def _read_ligatures(self) -> tuple[dict[str, list[str]], set[str]]:
        """The words for each glyph that has a ligature, and the glyphs that stand in for their letters."""
        try:
            words = ligatures_of(self._font, self.characters)
            return words, placeholder_letters(self._glyphs, self.characters, words, self._em)
        except Exception:  # the outlines may still be sound
            self.remarks.append("passed over the ligatures, which are damaged")
            return {}, set()

    def _icon_names(self) -> list[str]:
        """List the glyphs that are icons, and remark on the others."""
        import freetype

        spaces = {name for code, name in self.characters.items() if code < 32 or chr(code).isspace()}
        names, passed_over, parts = [], defaultdict(list), self._parts()
        for number, name in enumerate(self._font.getGlyphOrder()):
            try:
                self._face.load_glyph(number, freetype.FT_LOAD_NO_SCALE)
                box = self._face.glyph.metrics
                is_blank = not (box.width and box.height)
            except freetype.FT_Exception:
                is_blank = False  # and so becomes a reject
            if number and (name in self._layered or name in self._pictures):
                names.append(name)
            elif name in self._placeholders:
                passed_over["placeholder letters"].append(name)
            elif is_blank:
                if name not in spaces and name not in _MEANT_TO_BE_BLANK:
                    passed_over["blank glyphs"].append(name)
            elif not number:
                passed_over["the sign for a missing character"].append(name)
            elif name in parts:
                passed_over["parts of other glyphs"].append(name)
            else:
                names.append(name)
        if kinds := [f"{kind} ({clean(some_of(found))})" for kind, found in passed_over.items()]:
            self.remarks.append(f"passed over {'; '.join(kinds)}")
        return names

    def _parts(self) -> set[str]:
        """The glyphs that cannot be typed, and are only ever one piece among several of a glyph that can."""
        typed = {*self.characters.values(), *self.words}
        if self._layered:
            return set(self._font.getGlyphOrder()) - typed
        table = self._font.get("glyf")
        pieces, wholes = set[str](), set[str]()
        for name, glyph in table.glyphs.items() if table is not None else ():
            used = glyph.getComponentNames(table)
            (pieces if len(used) > 1 and name in typed else wholes).update(used)
        return pieces - wholes - typed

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
        where = "" if listing.is_single else f" in {file.path}"
        listing.remarks += (f"{remark}{where}." for remark in font.remarks)
        for name in font.names:
            yield listing.member(stem, name, partial(font.glyph, name), credit, font.words.get(name, ()))


KIND = Kind("a font", _SUFFIX, _entries, is_fallback=True)

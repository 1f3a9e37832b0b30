"""The words that type a font's glyphs, and the letters that are only there to be typed."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from fontTools.ttLib import TTFont

_NAME = re.compile(r"(?!ff|www)(?=.*[a-z])[\w -]{3,}$", re.ASCII)  # unlike the ligatures of a font for text
_SPECK = 0.05  # of the em; a full stop is about twice as large
_BOX_POINTS = 5  # the first corner may come again at the end


def ligatures_of(font: "TTFont", characters: Mapping[int, str]) -> dict[str, list[str]]:
    """Give the words that turn into each glyph. Words that differ only in letter case count once."""
    texts: dict[str, str] = {}
    # Icon fonts give a capital and its small letter one glyph, and their names are in small letters.
    for code in sorted(characters, key=lambda code: (not chr(code).isascii(), chr(code).isupper(), code)):
        texts.setdefault(characters[code], chr(code))
    words: dict[str, dict[str, str]] = defaultdict(dict)
    for glyph, parts in _rules(font):
        word = "".join(texts.get(part, "\0") for part in parts)
        spellings = words[glyph]
        if word.isprintable():
            spellings[word.lower()] = max(word, spellings.get(word.lower(), ""))
            texts.setdefault(glyph, word)  # a later rule may build on this one
    return {glyph: sorted(spellings.values()) for glyph, spellings in words.items()}


def _rules(font: "TTFont") -> Iterator[tuple[str, list[str]]]:
    lookups = font["GSUB"].table.LookupList if "GSUB" in font else None
    for lookup in lookups.Lookup if lookups else ():
        for table in lookup.SubTable:
            for first, rules in getattr(getattr(table, "ExtSubTable", table), "ligatures", {}).items():
                yield from ((rule.LigGlyph, [first, *rule.Component]) for rule in rules)


def placeholder_letters(
    outlines: Any, characters: Mapping[int, str], words: Mapping[str, list[str]], em: int
) -> set[str]:
    """Find the glyphs that are only there so that `words` can be typed.

    In a font whose other glyphs are mostly typed by name, these are all the letters of those names. In any
    font with ligatures, they are the letters with no drawing of their own, if most typed letters are such.
    """
    typed = {letter for spellings in words.values() for word in spellings for letter in word.lower()}
    letters = {chr(code): name for code, name in characters.items() if code < 128 or chr(code) in typed}
    letters = {letter: name for letter, name in letters.items() if name not in words and not letter.isspace()}
    voters = {letter for letter in letters if letter.lower() in typed and letter.isalnum()}
    undrawn = _undrawn(outlines, letters, em) if voters else set()
    placeholders = {letters[letter] for letter in undrawn if 2 * len(voters & undrawn) > len(voters)}
    named = {glyph for glyph, spellings in words.items() if any(map(_NAME.match, spellings))}
    symbols = {name for code, name in characters.items() if chr(code) not in letters and code > 128}
    if len(named) > len(symbols - named):
        placeholders |= {name for letter, name in letters.items() if letter.lower() in typed} - symbols
    return placeholders


def _undrawn(outlines: Any, letters: Mapping[str, str], em: int) -> set[str]:
    """The letters that are blank, a speck, a plain box, without width, or drawn as another letter is."""
    shapes = {letter: _shape(outlines, name) for letter, name in letters.items()}
    users = defaultdict(set)
    for letter, shape in shapes.items():
        users[shape].add(letter.lower())
    return {
        letter
        for letter, shape in shapes.items()
        if len(shape) <= _BOX_POINTS
        or np.max(shape) < _SPECK * em
        or not outlines[letters[letter]].width
        or len(users[shape]) > 1
    }


def _shape(outlines: Any, name: str) -> tuple[tuple[float, ...], ...]:
    """A glyph's points, measured from the corner of their box."""
    from fontTools.pens.recordingPen import DecomposingRecordingPen

    outlines[name].draw(pen := DecomposingRecordingPen(outlines))
    points = np.array([point for _, points in pen.value for point in points if point])
    return tuple(map(tuple, points - points.min(axis=0))) if len(points) else ()

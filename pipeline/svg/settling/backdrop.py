"""The CSS background of the root element, as a shape under the drawing."""

import re
from xml.etree.ElementTree import Element

import tinycss2

from pipeline.svg.model import Box
from pipeline.svg.reading.colours import parse_colour, plain_paint, prefers_dark
from pipeline.svg.reading.index import Index
from pipeline.svg.reading.vocabulary import UNREAD, not_understood

# The words of the shorthand that only place an image. Editors copy them from a computed style.
_PLACING = re.compile(
    r"none|(no-)?repeat(-[xy])?|space|round|scroll|fixed|local|left|right|top|bottom|center|auto|cover|contain"
    r"|(border|padding|content)-box|/|[-+.\d]+[a-z%]*",
    re.IGNORECASE,
)
# No rule of the file, and nothing that the root passes down, may change the shape.
_PLAIN = dict.fromkeys(("stroke", "clip-path", "mask", "filter"), "none") | {
    "opacity": "1",
    "fill-opacity": "1",
    "display": "inline",
    "visibility": "visible",
    "transform": "scale(1)",
}


def add_backdrop(index: Index, view: Box) -> bool:
    """Put the root's background under all else, if it has one. One that is no plain colour is refused."""
    colour = _colour(index.style_in_place(index.root))
    if colour is None or ((parsed := parse_colour(colour)) and not parsed[3]):
        return False
    # It is wider than the canvas, since the root's transform acts on it.
    margin = max(view[2:])
    sides = view[0] - margin, view[1] - margin, 3 * margin, 3 * margin
    rect = Element("rect", dict(zip(("x", "y", "width", "height"), map(str, sides), strict=True)))
    index.put_first(rect, _PLAIN | {"fill": colour})
    return True


def _colour(style: dict[str, str]) -> str | None:
    """A style lists its properties from the weakest up, so the last one to give a colour wins."""
    colour = None
    for name, value in style.items():
        if name not in ("background", "background-color", "background-image"):
            continue
        tokens = tinycss2.parse_component_value_list(value, skip_comments=True)
        words = [
            word for token in tokens if (word := token.serialize().strip()) and not _PLACING.fullmatch(word)
        ]
        plain = plain_paint(words[0], style.get("color", "black"), prefers_dark(style)) if words else None
        if UNREAD in value or len(words) > 1 or (words and (plain is None or "url(" in plain.lower())):
            raise not_understood(name, value)
        if name == "background" or (name == "background-color" and plain):
            colour = plain
    return colour

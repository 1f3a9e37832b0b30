"""CSS colours."""

import re
from functools import lru_cache

from tinycss2 import color4

from pipeline.rejection import Rejection
from pipeline.svg.model import Colour

BLACK: Colour = (0, 0, 0, 1)

COLOUR_PROPERTIES = ("fill", "stroke", "color", "stop-color")

_KEYWORDS = {word.lower(): word for word in ("none", "currentColor", "context-fill", "context-stroke")}
_KEYWORDS |= {word: word for word in ("", "inherit", "initial", "unset")}
_CLASSIC = re.compile(r"#\w+|[a-zA-Z]+|(rgb|hsl)a?\([\d\s.%]+(,[\d\s.%]+)+\)")


@lru_cache(maxsize=1024)
def parse_colour(text: str) -> Colour | None:
    """Read a CSS colour as red, green, blue and alpha from 0 to 1. Returns None for any other text."""
    colour = color4.parse_color(text) if text else None
    if colour is None or isinstance(colour, str):
        return None
    if colour.space in ("hsl", "hwb"):
        colour = colour.to("srgb")
    # Display P3, which Figma writes, is too close to sRGB to change what is white or differs.
    if colour.space not in ("srgb", "display-p3"):
        raise Rejection("unsupported_feature", f"It uses {colour.space} colours; save it with sRGB colours.")
    red, green, blue, alpha = (round(255 * min(1.0, max(0.0, value or 0.0))) / 255 for value in colour)
    return red, green, blue, alpha


@lru_cache(maxsize=1024)
def for_resvg(text: str) -> str:
    """Spell a colour or paint so that resvg reads it. An invalid one becomes empty, as browsers skip it."""
    if text.lower() in _KEYWORDS:
        return _KEYWORDS[text.lower()]
    if text.lower().startswith("url("):
        return text
    # Inkscape may add the colour in a print profile after the one for the screen.
    colour = parse_colour(text.partition("icc-color(")[0].strip())
    if colour is None:
        return ""
    return text if _CLASSIC.fullmatch(text) else "#" + bytes(round(255 * value) for value in colour).hex()

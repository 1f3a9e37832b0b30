"""CSS colours, in every notation, as sRGB."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import tinycss2
from tinycss2 import color4

from pipeline.svg.model import Colour
from pipeline.svg.reading.values import split_url

if TYPE_CHECKING:
    from coloraide import Color

BLACK: Colour = (0, 0, 0, 1)

COLOUR_PROPERTIES = ("fill", "stroke", "color", "stop-color", "flood-color")

_KEYWORDS = {word.lower(): word for word in ("none", "currentColor", "context-fill", "context-stroke")}
# The system colours that every light theme agrees on.
_SYSTEM = dict.fromkeys(("canvastext", "buttontext", "fieldtext", "windowtext"), "black")
_SYSTEM |= dict.fromkeys(("canvas", "field", "window"), "white")
_CLASSIC = re.compile(r"#\w+|[a-zA-Z]+|(rgb|hsl)a?\([\d\s.%]+(,[\d\s.%]+)+\)")
_SPACES = {"xyz": "xyz-d65"}


@lru_cache(maxsize=1024)
def parse_colour(text: str) -> Colour | None:
    """A colour in one of sRGB's notations, such as those that `plain_paint` gives. None for anything else."""
    try:
        colour = color4.parse_color(text) if text else None
    except ValueError:
        return None
    if colour is None or isinstance(colour, str):
        return None
    if colour.space in ("hsl", "hwb"):
        colour = colour.to("srgb")
    # Display P3, which Figma writes, is too close to sRGB to change what is white or differs.
    return _rounded(*colour) if colour.space in ("srgb", "display-p3") else None


@lru_cache(maxsize=1024)
def plain_paint(text: str, current: str = "black", dark: bool = False) -> str | None:
    """A colour or paint as resvg spells it, or None if it is not understood.

    `current` is the value of currentColor, and `dark` chooses the second colour of light-dark().
    For example, `color-mix(in srgb, red, blue)` gives `#800080ff`.
    """
    if text.lower() in _KEYWORDS:
        return _KEYWORDS[text.lower()]
    address, fallback = split_url(text)
    if address is not None:
        plain = fallback and plain_paint(fallback, current, dark)
        return plain and text.removesuffix(fallback) + plain if fallback else text
    # Inkscape may add the colour in a print profile after the one for the screen.
    screen = re.split(r"(?<=\s)(?:icc-color|device-\w+)\(|icc-color\(", text)[0].strip()
    colour = parse_colour(screen)
    if colour is not None and _CLASSIC.fullmatch(text):
        return text
    if colour is None:
        token = tinycss2.parse_one_component_value(screen, skip_comments=True)
        try:
            if token.type == "function" and token.lower_name == "light-dark":
                return plain_paint(tinycss2.serialize([_by_scheme(token, dark)]), current, dark)
            # Browsers clip a colour that is outside sRGB.
            srgb = _evaluate(token, current, dark).convert("srgb")
            colour = _rounded(*srgb.coords(nans=False), srgb.alpha(nans=False))
        except (ValueError, LookupError, ArithmeticError):
            return None
    return "#" + bytes(round(255 * value) for value in colour).hex()


def prefers_dark(style: dict[str, str]) -> bool:
    """Whether light-dark() gives its second colour under this style."""
    schemes = style.get("color-scheme", "").lower().split()
    return "dark" in schemes and "light" not in schemes


def _rounded(*channels: float | None) -> Colour:
    red, green, blue, alpha = (round(255 * min(1.0, max(0.0, value or 0.0))) / 255 for value in channels)
    return red, green, blue, alpha


def _evaluate(token: Any, current: str, dark: bool) -> "Color":
    """Raises ValueError for what is not a colour."""
    # Few icons get here, so the others do not wait for this import.
    from coloraide import Color

    if token.type == "function" and token.lower_name == "light-dark":
        return _evaluate(_by_scheme(token, dark), current, dark)
    if token.type == "function" and token.lower_name == "color-mix":
        return _mix(_arguments(token), current, dark)
    if token.type not in ("function", "ident", "hash"):
        raise ValueError("not a colour")
    text = token.serialize().lower()
    return Color(current if text == "currentcolor" else _SYSTEM.get(text, text))


def _arguments(function: Any) -> list[list[Any]]:
    arguments: list[list[Any]] = [[]]
    for token in function.arguments:
        if token == ",":
            arguments.append([])
        elif token.type not in ("whitespace", "comment"):
            arguments[-1].append(token)
    return arguments


def _by_scheme(function: Any, dark: bool) -> Any:
    [on_light], [on_dark] = _arguments(function)
    return on_dark if dark else on_light


def _mix(arguments: list[list[Any]], current: str, dark: bool) -> "Color":
    *method, first, second = arguments
    match [getattr(token, "lower_value", "") for words in method for token in words]:
        case []:
            space, hue = "oklab", "shorter"
        case ["in", space]:
            hue = "shorter"
        case ["in", space, hue, "hue"]:
            pass
        case _:
            raise ValueError("not a way to mix")
    colours, shares = [], []
    for tokens in (first, second):
        [colour] = [token for token in tokens if token.type != "percentage"]
        colours.append(_evaluate(colour, current, dark))
        shares.append(next((token.value / 100 for token in tokens if token.type == "percentage"), None))
    one, other = shares
    one = (0.5 if other is None else 1 - other) if one is None else one
    other = 1 - one if other is None else other
    if min(one, other) < 0:
        raise ValueError("not a share")
    mixed = colours[0].mix(colours[1], other / (one + other), space=_SPACES.get(space, space), hue=hue)
    # Shares that add up to less than the whole leave the rest transparent.
    return mixed.set("alpha", mixed.alpha(nans=False) * min(1, one + other))

"""Attribute values: numbers, lengths, references, transforms and viewports."""

import cmath
import math
import re
from collections.abc import Mapping

from pipeline.svg import limits
from pipeline.svg.model import Affine, Box, Size
from pipeline.svg.reading.document import external_reference
from pipeline.svg.reading.pathdata import NUMBER

FONT_SIZE = 16.0

_PIXELS = {"": 1, "px": 1, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "pt": 96 / 72, "pc": 16}
_DEGREES = {"deg": 1, "rad": 180 / math.pi, "grad": 0.9, "turn": 360}
_QUANTITY = re.compile(f"({NUMBER})([a-zA-Z%]*)")
_FUNCTION = re.compile(r"[\s,]*+([a-zA-Z3]++)\s*+\(([^()]*+)\)[\s,]*+")
_URL = re.compile(r"""url\(\s*+["']?([^"')]*+)["']?\s*+\)(.*)""", re.IGNORECASE | re.DOTALL)
_ALIGNMENTS = {"Min": 0.0, "Mid": 0.5, "Max": 1.0}


def number(text: str) -> float:
    """Read a number. One that is too large raises Rejection."""
    value = float(text)
    if abs(value) > limits.MAX_COORDINATE:
        raise limits.huge_coordinate()
    return value


def numbers(text: str) -> list[float] | None:
    """Read a list of numbers. Returns None if the text holds anything else."""
    if re.sub(NUMBER, "", text).strip(", \t\r\n"):
        return None
    return [number(value) for value in re.findall(NUMBER, text)]


def length(text: str | None, whole: float, font_size: float = FONT_SIZE) -> float | None:
    """Read a length in user units, with `whole` as 100%. Returns None if it is missing or invalid."""
    if not text or not (match := _QUANTITY.fullmatch(text.strip())):
        return None
    units = _PIXELS | {"%": whole / 100, "em": font_size, "ex": font_size / 2}
    unit = units.get(match[2].lower())
    return None if unit is None else number(match[1]) * unit


def fraction(text: str | None, default: float = 1.0) -> float:
    """Read an opacity or an offset, and keep it between 0 and 1."""
    value = length(text, 1)
    return default if value is None else min(1.0, max(0.0, value))


def angle(text: str) -> float | None:
    """Read an angle, and give it in radians. Returns None if it is invalid."""
    match = _QUANTITY.fullmatch(text.strip())
    unit = _DEGREES.get(match[2].lower() or "deg") if match else None
    return math.radians(number(match[1]) * unit) if match and unit else None


def split_url(text: str) -> tuple[str | None, str]:
    """Split a value into the address in its leading url(), or None, and the text that follows."""
    match = _URL.match(text)
    return (match[1].strip(), match[2].strip()) if match else (None, text)


def addresses(text: str) -> list[str]:
    """List the address in every url() of a value."""
    return [address.strip() for address in re.findall(r"""url\(\s*+["']?([^"')]*+)""", text, re.IGNORECASE)]


def local_id(address: str, what: str) -> str:
    """Give the id in an address such as "#id". One that leads out of the file raises Rejection."""
    address = address.strip()
    if address and not address.startswith("#"):
        raise external_reference(what)
    return address[1:]


def rotation(radians: float) -> Affine:
    """Make the transform that turns about the origin, clockwise on screen."""
    turn = cmath.rect(1, radians)
    return Affine(turn, 1j * turn)


def transform(text: str, size: Size = (0, 0)) -> Affine | None:
    """Read an SVG or CSS transform list, with percentages of `size`. Returns None if it is invalid."""
    if (functions := transform_functions(text)) is None:
        return None
    result = Affine()
    for name, arguments in functions:
        if (step := transform_step(name, arguments, size)) is None:
            return None
        result = checked(result @ step)
    return result


def transform_functions(text: str) -> list[tuple[str, list[str]]] | None:
    """Split a transform list into names, in lower case, and arguments. Returns None if it is invalid."""
    functions, position, text = [], 0, text.strip()
    while position < len(text) and text != "none":
        if not (match := _FUNCTION.match(text, position)) or _QUANTITY.sub("", match[2]).strip(", \t\r\n"):
            return None
        functions.append((match[1].lower(), ["".join(quantity) for quantity in _QUANTITY.findall(match[2])]))
        position = match.end()
    return functions


def checked(matrix: Affine) -> Affine:
    """Return the transform, or raise Rejection if its numbers are too large to compute with."""
    if not sum(abs(part.real) + abs(part.imag) for part in matrix) <= limits.MAX_COORDINATE**2:
        raise limits.huge_coordinate()
    return matrix


def transform_step(name: str, arguments: list[str], size: Size) -> Affine | None:
    """Read one function of a transform list. Returns None unless it is a valid one of the plane."""

    def plain(index: int, whole: float = 1) -> float:
        value = length(arguments[index], whole)
        return math.nan if value is None else value

    def turn(index: int) -> float:
        value = angle(arguments[index])
        return math.nan if value is None else value

    match name, len(arguments):
        case "matrix", 6:
            step = Affine(*(complex(plain(index), plain(index + 1)) for index in (0, 2, 4)))
        case ("translate" | "translatex", 1):
            step = Affine(origin=plain(0, size[0]))
        case "translatey", 1:
            step = Affine(origin=1j * plain(0, size[1]))
        case ("translate", 2) | ("translate3d", 3):
            step = Affine(origin=complex(plain(0, size[0]), plain(1, size[1])))
        case "scale", 1 | 2:
            step = Affine(plain(0), 1j * plain(-1))
        case "scalex", 1:
            step = Affine(x=plain(0))
        case "scaley", 1:
            step = Affine(y=1j * plain(0))
        case ("rotate" | "rotatez", 1):
            step = rotation(turn(0))
        case "rotate", 3:
            step = about(complex(plain(1), plain(2)), rotation(turn(0)))
        case ("skewx" | "skew", 1):
            step = Affine(y=complex(math.tan(turn(0)), 1))
        case "skew", 2:
            step = Affine(complex(1, math.tan(turn(1))), complex(math.tan(turn(0)), 1))
        case "skewy", 1:
            step = Affine(x=complex(1, math.tan(turn(0))))
        case _:
            return None
    return None if any(map(cmath.isnan, step)) else step


def about(centre: complex, matrix: Affine) -> Affine:
    """Make a transform act about `centre` instead of the origin."""
    return Affine(origin=centre) @ matrix @ Affine(origin=-centre)


def transform_origin(text: str, size: Size) -> complex:
    """Read a CSS transform-origin as a point in a box of this size."""
    words = [*text.lower().split(), "center", "center"][:2]
    if words[0] in ("top", "bottom") or words[1] in ("left", "right"):
        words.reverse()
    keywords = {"left": "0", "top": "0", "center": "50%", "right": "100%", "bottom": "100%"}
    x, y = (length(keywords.get(word, word), whole) or 0 for word, whole in zip(words, size, strict=True))
    return complex(x, y)


def view_box(attributes: Mapping[str, str]) -> Box | None:
    """Read the viewBox attribute. Returns None if it is missing, invalid or has no area."""
    match numbers(attributes.get("viewBox", "")):
        case [x, y, width, height] if min(width, height) > 1e-9:
            return x, y, width, height
    return None


def fit(box: Box, size: Size, aspect: str) -> Affine:
    """Make the transform from a viewBox to a viewport at the origin, as preserveAspectRatio asks."""
    x, y, width, height = box
    across, down = size[0] / width, size[1] / height
    if "none" not in aspect:
        across = down = (max if "slice" in aspect else min)(across, down)
    alignment = re.search("x(Min|Mid|Max)Y(Min|Mid|Max)", aspect)
    left, top = (_ALIGNMENTS[word] for word in (alignment.groups() if alignment else ("Mid", "Mid")))
    shift = complex(
        (size[0] - width * across) * left - x * across, (size[1] - height * down) * top - y * down
    )
    return Affine(across, 1j * down, shift)

"""What fills and strokes are painted with."""

from collections.abc import Callable
from xml.etree.ElementTree import Element

import numpy as np

from pipeline.picture.canvas import FAINTEST, WHITE
from pipeline.rejection import Limit
from pipeline.svg import limits
from pipeline.svg.model import LUMINANCE, Affine, Box, Colour, Paint, Points, is_white
from pipeline.svg.outlining.flatten import bounds
from pipeline.svg.reading import values
from pipeline.svg.reading.colours import BLACK, parse_colour
from pipeline.svg.reading.context import Context
from pipeline.svg.reading.index import Index, Style, unsupported
from pipeline.svg.reading.refusals import bitmap
from pipeline.svg.reading.vocabulary import not_understood, require, settle_attributes
from rota.arrays import Floats

_GRADIENTS = ("linearGradient", "radialGradient")
_OTHER_PAINTS = ("meshgradient", "mesh", "hatch", "solidcolor", "conicgradient")
_RAMP = np.linspace(0, 1, 1025)
_CIRCLE = np.exp(2j * np.pi * (np.arange(129) % 128) / 128)
_STOPS = Limit(100_000, "gradient stops")


class FlatPaint:
    """A paint of one colour."""

    def __init__(self, colour: Colour, opacity: float = 1.0) -> None:
        self._colour: Floats = np.array([*colour[:3], 1.0]) * (colour[3] * opacity)

    def at(self, points: Points) -> Floats:
        """Give the one premultiplied colour, whatever the points."""
        return self._colour

    def cuts(self, around: Points) -> list[Points]:
        """Give no lines, as the colour never changes."""
        return []


class Gradient:
    """A paint that changes from 0 to 1 along x, or from the focal circle out to the unit circle."""

    def __init__(
        self, stops: Floats, matrix: Affine, focus: tuple[complex, float] | None, spread: str
    ) -> None:
        """`stops` has rows of offset, red, green, blue and alpha; `matrix` leads to the canvas."""
        self._stops, self._matrix, self._focus, self._spread = stops, matrix, focus, spread
        colours = self._colours(_RAMP)
        kinds = np.stack([colours[:, 3] > FAINTEST, colours[:, :3] @ LUMINANCE > FAINTEST, is_white(colours)])
        # Where the colour crosses a threshold of the icon rule, as paint or in a mask.
        self._changes = _RAMP[1:][np.diff(kinds).any(axis=0)] - _RAMP[1] / 2

    def at(self, points: Points) -> Floats:
        """Give the (N, 4) premultiplied colours at points of the canvas."""
        local = self._matrix.inverse()(points)
        t = local.real
        if self._focus:
            centre, radius = self._focus
            a = min(abs(centre) ** 2 - (1 - radius) ** 2, -1e-9)
            b = ((local - centre) * -centre.conjugate()).real + radius * (1 - radius)
            t = (b - np.sqrt(np.maximum(b * b - a * (np.abs(local - centre) ** 2 - radius**2), 0))) / a
        if self._spread in ("repeat", "reflect"):
            t = t % 1 if self._spread == "repeat" else 1 - np.abs(t % 2 - 1)
        return self._colours(t)

    def cuts(self, around: Points) -> list[Points]:
        """Give the lines or circles along which the gradient turns faint, dark or white."""
        if self._focus:
            centre, radius = self._focus
            return [self._matrix(centre * (1 - t) + (radius * (1 - t) + t) * _CIRCLE) for t in self._changes]
        _, top, _, height = bounds(self._matrix.inverse()(around))
        return [
            self._matrix(t + 1j * np.array([top - height / 8, top + height * 9 / 8])) for t in self._changes
        ]

    def _colours(self, t: Floats) -> Floats:
        offsets, *channels = self._stops.T
        colours = np.stack([np.interp(t, offsets, channel) for channel in channels], axis=-1)
        colours[:, :3] *= colours[:, 3:]
        return colours


class Painter:
    """Reads fills and strokes as paints. It notes in `ignored` what an outline cannot show exactly."""

    def __init__(self, index: Index, budget: limits.Budget, ignored: set[str]) -> None:
        self._index = index
        self._budget = budget
        self._ignored = ignored

    def paint(self, name: str, context: Context, box: Callable[[], Box]) -> Paint | None:
        """Read the "fill" or "stroke" of a shape with bounds `box()` in user units. None if it has none."""
        opacity = values.fraction(context.style.get(f"{name}-opacity"))
        style = context.style
        if style.get(name, "").startswith("context-"):
            name, style = style[name].removeprefix("context-"), context.host or {"fill": "none"}
        address, text = values.split_url(style.get(name, "black" if name == "fill" else "none"))
        if opacity and context.is_shown and text != "none":
            require(style, name, *["color"] * (text == "currentColor"))
        if address is not None:
            if not (opacity and context.is_shown):
                return FlatPaint(BLACK, 0)
            server = self._index.find(address, f"a {name}")
            if server is not None and server.tag == "pattern":
                raise self._pattern_refusal(server)
            if server is not None and server.tag in _GRADIENTS:
                return self._gradient(server, opacity, context, box)
            if server is not None and server.tag.lower() in _OTHER_PAINTS:
                raise unsupported(f"a {server.tag} as its {name}")
        colour = _colour(text, style)
        return None if colour is None else FlatPaint(colour, opacity)

    def _pattern_refusal(self, pattern: Element) -> Exception:
        """Editors export a placed bitmap as a pattern that shows it."""
        for element in pattern.iter():
            shown = (
                self._index.find(element.get("href", ""), "a pattern") if element.tag == "use" else element
            )
            if shown is not None and shown.tag == "image":
                return bitmap(shown)
        return unsupported("a pattern fill")

    def _gradient(
        self, server: Element, opacity: float, context: Context, box: Callable[[], Box]
    ) -> Paint | None:
        chain = [server]
        while (base := self._index.find(chain[-1].get("href", ""), "a gradient")) is not None:
            if base in chain or base.tag not in _GRADIENTS:
                break
            chain.append(base)
            limits.DEPTH.check(len(chain))
        for element in chain:
            settle_attributes(element)
        given = {name: value for element in reversed(chain) for name, value in element.items()}
        stops = self._stops(next((found for element in chain if (found := element.findall("stop"))), []))
        if not len(stops):
            return None
        stops[:, 4] *= opacity
        if given.get("gradientUnits") != "userSpaceOnUse":
            context = context.under(Affine.onto(box()))._replace(viewport=(1, 1))
            if context.is_flat:
                return None
        if (matrix := values.transform(given.get("gradientTransform", ""))) is None:
            raise not_understood("gradientTransform", given["gradientTransform"])
        context = context.under(matrix)
        shape = Element("", {"x2": "100%", "cx": "50%", "cy": "50%", "r": "50%"} | given)
        focus = None
        if server.tag == "linearGradient":
            origin = context.point(shape, "x1", "y1")
            axis = context.point(shape, "x2", "y2") - origin
        else:
            origin, axis = context.point(shape, "cx", "cy"), max(0, context.length(shape.get("r")) or 0)
            shape.attrib = {"fx": shape.attrib["cx"], "fy": shape.attrib["cy"]} | given
            scale = 1 / max(abs(axis), 1e-30)
            focus = (
                (context.point(shape, "fx", "fy") - origin) * scale,
                (context.length(given.get("fr")) or 0) * scale,
            )
        context = context.under(Affine(axis, 1j * axis, origin))
        if context.is_flat:
            return FlatPaint(tuple(stops[-1, 1:]))
        if np.ptp(stops[:, 4]) or stops[:, 1:4].min(axis=1).max() > WHITE or context.role == "mask":
            self._ignored.add("a gradient that fades out or to white")
        return Gradient(stops, context.matrix, focus, given.get("spreadMethod", "pad"))

    def _stops(self, elements: list[Element]) -> Floats:
        self._budget.spend(_STOPS, len(elements))
        rows, offset = [], -1.0
        for element in elements:
            style = self._index.style_in_place(element)
            settle_attributes(element)
            require(
                style, "stop-color", "stop-opacity", *["color"] * (style.get("stop-color") == "currentColor")
            )
            offset = max(offset + 1e-9, values.fraction(element.get("offset"), 0))
            *colour, alpha = _colour(style.get("stop-color", ""), style) or BLACK
            rows.append([offset, *colour, alpha * values.fraction(style.get("stop-opacity"))])
        return np.array(rows, dtype=np.float64)


def _colour(text: str, style: Style) -> Colour | None:
    if text == "currentColor":
        return parse_colour(style.get("color", "")) or BLACK
    return parse_colour(text)

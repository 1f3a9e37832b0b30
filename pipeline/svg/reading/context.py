"""Where an element is drawn."""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element

from pipeline.svg.model import Affine, Box, Size
from pipeline.svg.reading import values
from pipeline.svg.reading.index import unsupported


class Context(NamedTuple):
    """What an element takes from its place in the drawing: its transform, viewport, style and role."""

    matrix: Affine  # from user units to the canvas
    viewport: Size  # what percentages are of
    style: dict[str, str]
    role: Literal["paint", "mask", "clip", "fill-box", "stroke-box"] = "paint"  # the last two only measure
    visible: bool = True  # false under an opacity of 0
    host: dict[str, str] | None = None  # the style that context-fill and context-stroke refer to
    above: tuple[Element, ...] = ()

    def length(self, text: str | None, axis: Literal["x", "y", "both"] = "both") -> float | None:
        """Read a length in user units, with percentages of the viewport's `axis`. None if invalid."""
        width, height = self.viewport
        whole = {"x": width, "y": height, "both": math.hypot(width, height) / math.sqrt(2)}[axis]
        length = values.length(text, whole, float(self.style.get("font-size", values.FONT_SIZE)))
        if length is not None and math.isnan(length):
            raise unsupported(f"the length {text} with a font-size that is not a plain length")
        return length

    def point(self, element: Element, x: str = "x", y: str = "y") -> complex:
        """Read two of an element's attributes as a point. A missing one is 0."""
        return complex(self.length(element.get(x), "x") or 0, self.length(element.get(y), "y") or 0)

    def box(self, element: Element, defaults: tuple[str, str, str, str]) -> Box:
        """Read an element's x, y, width and height, with a default for each."""
        sides = []
        for name, default in zip(("x", "y", "width", "height"), defaults, strict=True):
            axis: Literal["x", "y"] = "x" if name in ("x", "width") else "y"
            side = self.length(element.get(name), axis)
            sides.append((self.length(default, axis) or 0) if side is None else side)
        return sides[0], sides[1], sides[2], sides[3]

    def region(self, element: Element, units: str, box: Callable[[], Box]) -> tuple["Context", Box]:
        """Find where a mask or filter acts on bounds `box()`, and the context that measures it."""
        frame = self
        if element.get(units) != "userSpaceOnUse":
            frame = self.under(Affine.onto(box()))._replace(viewport=(1, 1))
        return frame, frame.box(element, ("-10%", "-10%", "120%", "120%"))

    def under(self, matrix: Affine) -> "Context":
        """Give the context inside one more transform."""
        return self._replace(matrix=values.checked(self.matrix @ matrix))

    @property
    def is_flat(self) -> bool:
        """Whether the transform leaves no area."""
        return abs(self.matrix.determinant) < 1e-30

    @property
    def is_shown(self) -> bool:
        """Whether anything that is painted here can be seen."""
        return self.visible and self.style.get("visibility") not in ("hidden", "collapse")

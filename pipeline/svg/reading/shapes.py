"""The basic shapes, as the paths that the SVG specification gives for them."""

from xml.etree.ElementTree import Element

import numpy as np

from pipeline.svg import limits
from pipeline.svg.model import Box, Points, Subpath
from pipeline.svg.reading.context import Context
from pipeline.svg.reading.index import unsupported
from pipeline.svg.reading.pathdata import as_cubic, parse_path_data

SHAPES = frozenset(("path", "rect", "circle", "ellipse", "line", "polyline", "polygon"))

CSS_GEOMETRY = {
    "circle": ("cx", "cy", "r"),
    "ellipse": ("cx", "cy", "rx", "ry"),
    "rect": ("x", "y", "width", "height", "rx", "ry"),
}


def subpaths(element: Element, context: Context, budget: limits.Budget) -> list[Subpath]:
    """Give the outline of a path or a basic shape, in user units."""
    if element.tag == "path" and "d" in context.style:
        raise unsupported("CSS to set the d of a path")
    for name in CSS_GEOMETRY.get(element.tag, ()):
        if name in context.style and context.length(context.style[name]) != context.length(
            element.get(name, "0")
        ):
            raise unsupported(f"CSS to set the {name} of a {element.tag}")
    return parse_path_data(_path_data(element, context), budget)


def rectangle(box: Box) -> Points:
    """Give the four sides of a box as cubic curves."""
    x, y, width, height = box
    corners = [complex(x, y), complex(x + width, y), complex(x + width, y + height), complex(x, y + height)]
    return np.array([as_cubic((corners[index - 1], corners[index])) for index in range(4)])


def _path_data(element: Element, context: Context) -> str:
    match element.tag:
        case "path":
            return element.get("d", "")
        case "line":
            start, end = context.point(element, "x1", "y1"), context.point(element, "x2", "y2")
            return f"M{start.real} {start.imag} {end.real} {end.imag}"
        case "polyline" | "polygon":
            points = element.get("points", "").strip()
            return points and "M" + points + ("Z" if element.tag == "polygon" else "")
        case "rect":
            return _rect(context.box(element, ("0", "0", "0", "0")), *_radii(element, context))
        case "circle":
            radius = context.length(element.get("r")) or 0
            return _ellipse(context.point(element, "cx", "cy"), radius, radius)
    return _ellipse(context.point(element, "cx", "cy"), *_radii(element, context))


def _radii(element: Element, context: Context) -> tuple[float, float]:
    """One radius stands for both."""
    radii = context.length(element.get("rx"), "x"), context.length(element.get("ry"), "y")
    given = [radius for radius in radii if radius is not None and radius >= 0] or [0]
    return given[0], given[-1]


def _rect(box: Box, rx: float, ry: float) -> str:
    x, y, width, height = box
    right, bottom, rx, ry = x + width, y + height, min(rx, width / 2), min(ry, height / 2)
    if width <= 0 or height <= 0:
        return ""
    if rx == 0 or ry == 0:
        return f"M{x} {y}H{right}V{bottom}H{x}Z"
    arc = f"A{rx} {ry} 0 0 1"
    return (
        f"M{x + rx} {y}H{right - rx}{arc} {right} {y + ry}V{bottom - ry}{arc} {right - rx} {bottom}"
        f"H{x + rx}{arc} {x} {bottom - ry}V{y + ry}{arc} {x + rx} {y}Z"
    )


def _ellipse(centre: complex, rx: float, ry: float) -> str:
    x, y, arc = centre.real, centre.imag, f"A{rx} {ry} 0 0 1"
    return f"M{x + rx} {y}{arc} {x - rx} {y}{arc} {x + rx} {y}Z" if rx > 0 and ry > 0 else ""

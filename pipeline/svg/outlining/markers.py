"""Where markers go on a path, and which way they point."""

import cmath
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from pipeline.svg.model import Affine, Box, Points, Size, Subpath
from pipeline.svg.reading import values
from pipeline.svg.reading.context import Context


class Vertex(NamedTuple):
    """A point of a path that can carry a marker, and the path's direction there."""

    property: str  # marker-start, marker-mid or marker-end
    point: complex
    heading: float  # radians


class Placement(NamedTuple):
    """Where one copy of a marker is drawn, and what it is cropped to."""

    matrix: Affine  # from the marker's content to the path's user units
    window: Box  # the marker's viewport, in the content's units
    viewport: Size


def vertices(subpaths: list[Subpath]) -> Iterator[Vertex]:
    """Yield the points of a path that can carry a marker, from its start to its end."""
    for number, (cubics, closed, corners) in enumerate(subpaths):
        for corner in [0, *corners]:
            arriving = -_leaving(cubics[corner - 1, ::-1]) if corner or closed else 0
            leaving = _leaving(cubics[corner % len(cubics)]) if corner < len(cubics) or closed else 0
            name = "marker-mid"
            if (number, corner) == (0, 0):
                name, arriving = "marker-start", 0
            elif (number, corner) == (len(subpaths) - 1, len(cubics)):
                name = "marker-end"
            point = cubics[corner - 1, 3] if corner else cubics[0, 0]
            yield Vertex(name, complex(point), cmath.phase(arriving + leaving or 1j * arriving))


def place(marker: Element, vertex: Vertex, stroke_width: float, context: Context) -> Placement | None:
    """Work out where a marker goes at a vertex. Returns None if the marker has no size."""
    sized = Element("", {"markerWidth": "3", "markerHeight": "3"} | marker.attrib)
    corner = context.point(sized, "markerWidth", "markerHeight")
    size = corner.real, corner.imag
    if min(size) <= 1e-9:
        return None
    orient = marker.get("orient", "").strip()
    turn = vertex.heading if orient.startswith("auto") else values.angle(orient) or 0
    if (orient, vertex.property) == ("auto-start-reverse", "marker-start"):
        turn += cmath.pi
    scale = 1 if marker.get("markerUnits") == "userSpaceOnUse" else stroke_width
    box = values.view_box(marker.attrib) or (0, 0, *size)
    fit = values.fit(box, size, marker.get("preserveAspectRatio", ""))
    anchor = fit(context.point(marker, "refX", "refY"))
    matrix = Affine(scale, 1j * scale, vertex.point) @ values.rotation(turn) @ Affine(origin=-anchor) @ fit
    start, end = fit.inverse()(0j), fit.inverse()(corner)
    return Placement(matrix, (start.real, start.imag, (end - start).real, (end - start).imag), box[2:])


def _leaving(cubic: Points) -> complex:
    steps = [complex(point - cubic[0]) for point in cubic[1:]]
    return next((step / abs(step) for step in steps if abs(step) > 1e-12), 0j)

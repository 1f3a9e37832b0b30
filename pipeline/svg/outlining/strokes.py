"""Strokes as contours to fill, from Skia's stroker."""

import math
from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np
import pathops

from pipeline.rejection import Rejection
from pipeline.svg import limits
from pipeline.svg.model import Points, Subpath
from pipeline.svg.outlining.flatten import bounds, sample
from pipeline.svg.reading import values
from pipeline.svg.reading.context import Context
from pipeline.svg.reading.index import Index, unsupported
from pipeline.svg.reading.pathdata import Cubic, as_cubic

_CAPS = {"round": pathops.LineCap.ROUND_CAP, "square": pathops.LineCap.SQUARE_CAP}
_JOINS = {"round": pathops.LineJoin.ROUND_JOIN, "bevel": pathops.LineJoin.BEVEL_JOIN}
# Skia works in 32-bit floats to a fixed quarter of a unit, so paths are scaled to suit it.
_WORKING_WIDTH, _WORKING_ZOOM, _LARGEST_WORKING_SIZE = 250, 8, 200_000


class Stroker:
    """Turns strokes into areas, with their caps, joins and dashes."""

    def __init__(self, index: Index, budget: limits.Budget, pixel: float) -> None:
        """`pixel` is the canvas units in a CSS pixel of the file at its own size."""
        self._index = index
        self._budget = budget
        self._pixel = pixel

    def width(self, element: Element, context: Context) -> float:
        """Give the width of an element's stroke in user units."""
        width = context.length(context.style.get("stroke-width"))
        width = (1.0 if width is None else width) * self._unit(context)
        if self._unit(context) != 1:
            self._index.restate(element, "stroke-width", f"{width:.6g}")
        return width

    def contours(self, element: Element, subpaths: list[Subpath], context: Context) -> list[Points]:
        """Give the outline of an element's stroke in user units, to be filled by the nonzero rule."""
        width, style = self.width(element, context), context.style
        if width <= 1e-30:
            return []
        cubics = np.concatenate([subpath.cubics for subpath in subpaths])
        x, y, across, down = bounds(cubics)
        zoom = max(_WORKING_WIDTH / width, _WORKING_ZOOM * max(abs(context.matrix.x), abs(context.matrix.y)))
        zoom = min(zoom, _LARGEST_WORKING_SIZE / max(across, down, width))
        centre = complex(x + across / 2, y + down / 2)
        path = _to_skia(subpaths, centre, zoom)
        dashes, offset = self._dashes(element, cubics, len(subpaths), context)
        miter_limit = values.length(style.get("stroke-miterlimit"), 1)
        try:
            path.stroke(
                width * zoom,
                _CAPS.get(style.get("stroke-linecap", ""), pathops.LineCap.BUTT_CAP),
                _JOINS.get(style.get("stroke-linejoin", ""), pathops.LineJoin.MITER_JOIN),
                4 if miter_limit is None else max(1, miter_limit),
                [dash * zoom for dash in dashes] or None,
                offset * zoom,
            )
        except pathops.PathOpsError:
            raise Rejection("bad_geometry", "One of its strokes cannot be turned into an outline.") from None
        contours = [np.array(contour) / zoom + centre for contour in _from_skia(path) if contour]
        self._budget.spend(limits.SEGMENTS, sum(map(len, contours)))
        return contours

    def _unit(self, context: Context) -> float:
        """User units in one unit of the stroke's width and dashes."""
        if context.style.get("vector-effect") != "non-scaling-stroke":
            return 1.0
        x, y, _ = context.matrix
        if min(abs(y - 1j * x), abs(y + 1j * x)) > 1e-2 * abs(x):
            raise unsupported("a non-scaling stroke on a stretched shape")
        return self._pixel / abs(x)

    def _dashes(
        self, element: Element, cubics: Points, starts: int, context: Context
    ) -> tuple[list[float], float]:
        words = context.style.get("stroke-dasharray", "").replace(",", " ").split()
        dashes = [dash for word in words if (dash := context.length(word)) is not None and dash >= 0]
        if len(dashes) < len(words) or sum(dashes) <= 1e-30:
            return [], 0.0
        length = float(np.abs(np.diff(sample(cubics))).sum())
        nominal = values.length(element.get("pathLength"), 0) or 0
        unit = length / nominal if nominal > 1e-9 and length > 1e-9 else self._unit(context)
        dashes = [dash * unit for dash in dashes] * (1 + len(dashes) % 2)
        offset = (context.length(context.style.get("stroke-dashoffset")) or 0) * unit
        self._budget.spend(limits.DASHES, length / sum(dashes) * len(dashes) / 2 + starts)
        if unit != 1:
            self._index.restate(element, "stroke-dasharray", " ".join(f"{dash:.7g}" for dash in dashes))
            self._index.restate(element, "stroke-dashoffset", f"{offset:.7g}")
        return dashes, math.fmod(offset, sum(dashes))


def _to_skia(subpaths: list[Subpath], centre: complex, zoom: float) -> pathops.Path:
    path = pathops.Path()
    for subpath in subpaths:
        rows = ((subpath.cubics - centre) * zoom).view(np.float64).tolist()
        path.moveTo(*rows[0][:2])
        for row in rows:
            if row[0:2] == row[2:4] and row[4:6] == row[6:8]:
                path.lineTo(*row[6:])
            else:
                path.cubicTo(*row[2:])
        if subpath.closed:
            path.close()
    return path


def _from_skia(path: pathops.Path) -> Iterator[list[Cubic]]:
    contour: list[Cubic] = []
    at = 0j
    for verb, points in path:
        if verb == pathops.PathVerb.MOVE:
            yield contour
            contour, at = [], complex(*points[0])
        elif verb == pathops.PathVerb.CONIC:
            corner, end, weight = complex(*points[0]), complex(*points[1]), points[2]
            pull = 4 * weight / (3 * (1 + weight))
            contour.append((at, at + (corner - at) * pull, end + (corner - end) * pull, end))
            at = end
        elif points:
            contour.append(as_cubic((at, *(complex(*point) for point in points))))
            at = contour[-1][3]
    yield contour

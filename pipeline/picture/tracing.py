"""From the ink of a bitmap to an area."""

from contextlib import suppress
from typing import Any

import numpy as np
import shapely
from PIL import Image, ImageOps

from pipeline.picture.canvas import CANVAS
from pipeline.rejection import Limit, Rejection

_NOISE = "as noise or a photograph has. Give a clean picture of the icon"
PIECES = Limit(2_000, f"pieces and holes, {_NOISE}")
TRACED_POINTS = Limit(100_000, f"points on its edges, {_NOISE}")

_TRACED_SIDE = 384  # a smaller picture is enlarged first, so that its curves are smooth
_TOLERANCE = 0.08  # pixels
_TRACE_OF_INK = 0.025  # the share of the edge's level that the tip of a corner must still have
_SPECK = 2  # square pixels


def trace(ink: Image.Image, level: float) -> shapely.MultiPolygon:
    """Give the area on the canvas where the ink is above a level. Noise raises Rejection."""
    canvas = np.array(ink.size) * CANVAS / max(ink.size)
    if max(ink.size) < _TRACED_SIDE:
        ink = ImageOps.contain(ink, (_TRACED_SIDE, _TRACED_SIDE))
    if (area := _traced(ink, level)).is_empty:
        return shapely.MultiPolygon()
    with suppress(Rejection, shapely.errors.GEOSException):  # too noisy to have sharp corners
        area = _sharpened(area, _traced(ink, level * _TRACE_OF_INK))
    area = shapely.transform(area, lambda points: points * canvas / ink.size)
    area = shapely.make_valid(area, method="structure", keep_collapsed=False)
    return shapely.MultiPolygon([part for part in shapely.get_parts(area) if part.area > 0])


def _traced(ink: Image.Image, level: float) -> shapely.Geometry:
    """The area where the ink is above a level, in pixels, without specks."""
    from contourpy import contour_generator

    tracer = contour_generator(z=np.pad(np.asarray(ink), 1), fill_type="OuterOffset")
    pieces: Any = tracer.filled(level, np.inf)
    PIECES.check(sum(len(starts) - 1 for starts in pieces[1]))
    TRACED_POINTS.check(sum(map(len, pieces[0])))
    polygons = []
    for points, starts in zip(*pieces, strict=True):
        shell, *holes = map(shapely.Polygon, np.split(points - 0.5, starts[1:-1]))
        if shell.area > _SPECK:
            polygons.append(shapely.Polygon(shell.exterior, [h.exterior for h in holes if h.area > _SPECK]))
    area = shapely.simplify(shapely.MultiPolygon(polygons), _TOLERANCE, preserve_topology=False)
    return shapely.make_valid(area, method="structure", keep_collapsed=False)


def _sharpened(area: shapely.Geometry, inked: shapely.Geometry) -> shapely.Geometry:
    """Restore the corners that pixels round off. The outermost ones decide the solid's centre and size.

    Shrinking by a pixel removes the rounding, and growing back with mitres extends the sides until they meet.
    """
    core = shapely.simplify(area.buffer(-1, join_style="mitre"), _TOLERANCE, preserve_topology=False)
    corners = core.buffer(1, join_style="mitre", mitre_limit=12) & inked
    joined = shapely.MultiPolygon([part for part in shapely.get_parts(area | corners) if part.area > _SPECK])
    return shapely.simplify(joined, _TOLERANCE / 2, preserve_topology=False)

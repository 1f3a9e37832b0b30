"""What counts as the icon, as an area."""

from collections.abc import Callable

import numpy as np
import shapely

from pipeline.picture.canvas import CANVAS, FAINTEST, KNOCK_OUT_SHARE, WHOLE_CANVAS
from pipeline.rejection import Rejection
from pipeline.svg.judging.agreement import front_iou, glyph_on_tile
from pipeline.svg.model import Scene, Shape, is_white, shapes_in
from pipeline.svg.outlining.faces import Faces
from pipeline.svg.outlining.paints import FlatPaint
from pipeline.svg.outlining.scene import nothing_visible, read_scene
from rota.arrays import Flags, Floats

TOLERANCE = 0.15  # canvas units, for a drawing as large as the canvas
_THICKNESS_SHARE = 0.006  # flattening by this share of the mean thickness costs under 1% of IoU
_FINEST = 1e-5
_UNCHANGED_IOU = 0.98


def read_outline(data: bytes) -> shapely.MultiPolygon:
    """Read an SVG file's icon as an area, with y down and a longer side of CANVAS, or raise Rejection."""
    scene = read_scene(data)
    try:
        outline = _outline(scene, _icon)
        # Only the picture tells a tile from a drawing.
        if _has_several_tones(scene) and (glyph := glyph_on_tile(data, boundary_edges(outline))) is not None:
            outline = _outline(scene, lambda faces: faces.among(glyph))
    except shapely.errors.GEOSException:
        raise Rejection("bad_geometry", "Its outlines overlap in a way that cannot be resolved.") from None
    if scene.ignored and (outline.is_empty or front_iou(data, boundary_edges(outline)) < _UNCHANGED_IOU):
        effects = " and ".join(sorted(scene.ignored))
        raise Rejection(
            "unsupported_feature", f"Its shape depends on {effects}; redraw that with plain shapes."
        )
    is_only_backdrop = scene.has_backdrop and outline.area >= WHOLE_CANVAS * scene.size[0] * scene.size[1]
    if outline.is_empty or is_only_backdrop:
        raise nothing_visible()
    return outline


def boundary_edges(area: shapely.MultiPolygon) -> Floats:
    """List an area's boundary as (N, 2, 2) directed edges that wind once around it."""
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(area)))
    corners, ring = shapely.get_coordinates(rings, return_index=True)
    edges: Floats = np.stack([corners[:-1], corners[1:]], axis=1)[ring[:-1] == ring[1:]]
    return edges


def _outline(scene: Scene, choose: Callable[[Faces], Flags]) -> shapely.MultiPolygon:
    """Flatten again, more finely, if the icon turns out to be small or thin."""

    def icon(tolerance: float) -> shapely.Geometry:
        faces = Faces(scene, tolerance)
        return faces.union(choose(faces))

    tolerance = TOLERANCE
    area = icon(tolerance)
    for _ in range(3):
        if area.is_empty:
            needed = tolerance / 100 if tolerance == TOLERANCE else tolerance
        else:
            left, top, right, bottom = area.bounds
            by_size = TOLERANCE * max(right - left, bottom - top) / CANVAS
            needed = max(_FINEST, min(by_size, _THICKNESS_SHARE * _thickness(area)))
        if needed > 0.6 * tolerance:
            break
        tolerance = max(needed, tolerance / 100)
        area = icon(tolerance)
    return _tidy(area, tolerance)


def _has_several_tones(scene: Scene) -> bool:
    """Whether more than one shape is painted, and not all in one opaque colour."""
    shapes = list(shapes_in(scene.drawing))
    if len(shapes) < 2:
        return False
    if not all(
        isinstance(node, Shape) and isinstance(node.paint, FlatPaint) for node in scene.drawing.children
    ):
        return True
    colours = np.array([shape.paint.at(shape.contours[0][0]) for shape in shapes])
    return bool(np.ptp(colours, axis=0).any() or colours[0, 3] < 1)


def _icon(faces: Faces) -> Flags:
    colours = faces.colours()
    icon = colours[:, 3] > FAINTEST
    white = icon & is_white(colours)
    if _covers_canvas(faces, icon):
        background = _background(faces, colours)
        differing: Flags = np.abs(colours - background).max(axis=1) > FAINTEST
        if differing.any():
            # Solid white differs from a translucent white background, and still cuts a hole.
            icon, white = differing, white & differing & is_white(background)
    return icon & ~_knocked_out(faces, white) if white.any() else icon


def _background(faces: Faces, colours: Floats) -> Floats:
    """The colours of the bottom shapes that each cover the canvas, or `colours` if there is none."""
    stack: set[Shape] = set()
    *lower, _ = shapes_in(faces.drawing)
    for shape in lower:
        inside = faces.inside[shape]
        if len(inside) and shape.paint.at(faces.points[inside])[..., 3].max() > FAINTEST:
            painted = faces.colours(keep={shape}.__contains__)[:, 3] > FAINTEST
            if _covers_canvas(faces, painted):
                stack.add(shape)
            elif painted.any():
                break
    return faces.colours(keep=stack.__contains__) if stack else colours


def _knocked_out(faces: Faces, white: Flags) -> Flags:
    """The white areas that lie over darker paint, each with what it overhangs."""

    def is_dark(shape: Shape) -> bool:
        return not is_white(shape.paint.at(faces.points[faces.inside[shape]])).all()

    beneath = faces.colours(keep=is_dark)
    covering = white & (beneath[:, 3] > FAINTEST) & ~is_white(beneath)
    if not covering.any():
        return covering
    parts = shapely.get_parts(faces.union(white))
    points = shapely.points(faces.points.real, faces.points.imag)
    part, face = shapely.STRtree(points).query(parts, predicate="contains")
    # Two shapes that share a curve overlap by slivers, which is not painting over.
    over = np.bincount(part, faces.areas[face] * covering[face], minlength=len(parts))
    knocked_out = np.zeros_like(white)
    knocked_out[face] = (over > KNOCK_OUT_SHARE * shapely.area(parts))[part]
    return knocked_out


def _covers_canvas(faces: Faces, chosen: Flags) -> bool:
    return bool(faces.areas[chosen].sum() >= WHOLE_CANVAS * faces.areas.sum())


def _thickness(area: shapely.Geometry) -> float:
    return float(2 * area.area / area.length)


def _tidy(area: shapely.Geometry, tolerance: float) -> shapely.MultiPolygon:
    """Drop specks, cracks and points on straight lines, which only make the mesh larger."""
    parts = []
    for part in shapely.get_parts(area):
        if part.area > 0 and _thickness(part) > tolerance / 2:
            holes = [ring for ring in part.interiors if _thickness(shapely.Polygon(ring)) > tolerance / 2]
            parts.append(shapely.Polygon(part.exterior, holes))
    tidy = shapely.MultiPolygon(parts)
    for candidate in (shapely.simplify(tidy, tolerance / 8, preserve_topology=False), tidy, area):
        if candidate.is_valid:
            break
    return shapely.MultiPolygon(
        [part for part in shapely.get_parts(shapely.normalize(candidate)) if part.area]
    )

"""From an outline to a solid: its prism, cut by the sphere."""

import atexit
from functools import cache

import manifold3d
import numpy as np
import shapely

from pipeline.picture.canvas import CANVAS
from pipeline.rejection import Rejection
from pipeline.results import Solid
from rota.protocol import OUTLINE_RADIUS, SPHERE_RADIUS

PUBLISHED_CANVAS_SPAN = 59.52
SPHERE_SEGMENTS = 64


@cache
def _sphere() -> manifold3d.Manifold:
    atexit.register(_sphere.cache_clear)  # or manifold3d may report it as a leak
    return manifold3d.Manifold.sphere(SPHERE_RADIUS, SPHERE_SEGMENTS)


def build_solid(outline: shapely.MultiPolygon, shrink_only: bool) -> Solid:
    """Centre the outline on its enclosing circle, scale it, extrude it and cut it."""
    hull = shapely.convex_hull(outline)
    centre = shapely.get_coordinates(shapely.centroid(shapely.minimum_bounding_circle(hull)))[0]
    scale = OUTLINE_RADIUS / float(shapely.minimum_bounding_radius(hull))
    if shrink_only:
        scale = min(scale, PUBLISHED_CANVAS_SPAN / CANVAS)
    # manifold3d fills positive winding only, so holes must run against their shells.
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(outline)))
    section = manifold3d.CrossSection(
        [(shapely.get_coordinates(ring)[:-1] - centre) * scale for ring in rings]
    )
    height = 2.5 * SPHERE_RADIUS
    mesh = (section.extrude(height).translate((0, 0, -height / 2)) ^ _sphere()).to_mesh()
    vertices = np.array(mesh.vert_properties[:, :3], np.float32)
    faces = np.array(mesh.tri_verts, np.int32)
    if not len(faces):
        raise Rejection("bad_solid", "The outline is too thin to make a solid.")
    tails, heads = faces.astype(np.int64).ravel(), faces[:, [1, 2, 0]].astype(np.int64).ravel()
    edges = np.sort(tails << 32 | heads)
    if not (np.diff(edges).all() and np.array_equal(edges, np.sort(heads << 32 | tails))):
        raise Rejection("bad_solid", "The solid is not watertight.")
    return Solid(vertices, faces, (float(centre[0]), float(centre[1])), scale)

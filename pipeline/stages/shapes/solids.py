"""From an outline to a solid: its prism, cut by the sphere."""

import atexit
from collections.abc import Iterator
from functools import cache
from statistics import median

import manifold3d
import numpy as np
import shapely

from pipeline.engine.stage import Passed, check, stage
from pipeline.rejection import Rejection
from pipeline.results import Outline, Solid
from pipeline.svg import CANVAS
from rota.protocol import OUTLINE_RADIUS, SPHERE_RADIUS

PUBLISHED_CANVAS_SPAN = 59.52
SPHERE_SEGMENTS = 64
RADIUS_ALLOWANCE = 1e-4


@cache
def _sphere() -> manifold3d.Manifold:
    atexit.register(_sphere.cache_clear)  # or manifold3d may report it as a leak
    return manifold3d.Manifold.sphere(SPHERE_RADIUS, SPHERE_SEGMENTS)


@stage(figures=lambda rows: {"median_triangles": median(len(solid.faces) for solid in rows.values())})
def solids(outlines: Outline, filtered_outlines: Passed, published: bool) -> Solid:
    """Each outline's prism, intersected with the sphere of radius 28."""
    return build_solid(outlines.area, shrink_only=published)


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


@check()
def solids_are_watertight(solids: Solid) -> Iterator[str]:
    """trimesh finds every stored mesh closed and consistently wound."""
    import trimesh

    if not all(trimesh.graph.is_watertight(trimesh.geometry.faces_to_edges(solids.faces))):
        yield "the solid is not watertight."


@check()
def solids_are_inside_the_sphere(solids: Solid) -> Iterator[str]:
    """No stored vertex is farther than 28 units from the centre."""
    radius = np.linalg.norm(solids.vertices.astype(np.float64), axis=1).max()
    if not radius <= SPHERE_RADIUS + RADIUS_ALLOWANCE:
        yield f"the solid reaches {radius:.3f} units, outside the sphere."

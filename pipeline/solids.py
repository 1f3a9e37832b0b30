"""From an outline to a solid: its prism, cut by the sphere."""

from dataclasses import dataclass
from functools import cache

import manifold3d
import numpy as np
import shapely
import trimesh

from pipeline.outlines import Outline
from pipeline.rejection import Rejection
from pipeline.svg import CANVAS
from rota.arrays import Floats32, Ints32
from rota.protocol import SPHERE_RADIUS

OUTLINE_RADIUS = 27.44
PUBLISHED_CANVAS_SPAN = 59.52
SPHERE_SEGMENTS = 64
RADIUS_ALLOWANCE = 1e-4


@dataclass(frozen=True)
class BuiltSolid:
    """A mesh, and where it came from: canvas point = `centre` + (x, y) / `scale`."""

    vertices: Floats32
    faces: Ints32
    centre: tuple[float, float]
    scale: float
    watertight: bool
    radius: float

    def note(self) -> dict[str, float]:
        return {"triangles": len(self.faces), "watertight": self.watertight, "radius": self.radius}


@cache
def _sphere() -> manifold3d.Manifold:
    return manifold3d.Manifold.sphere(SPHERE_RADIUS, SPHERE_SEGMENTS)


def make_solid(outline: Outline, shrink_only: bool) -> BuiltSolid:
    return build_solid(outline.area, shrink_only)


def build_solid(outline: shapely.MultiPolygon, shrink_only: bool) -> BuiltSolid:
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
    checked = trimesh.Trimesh(vertices, faces, process=False)
    watertight = bool(checked.is_watertight and checked.is_winding_consistent)
    radius = float(np.linalg.norm(checked.vertices, axis=1).max())
    if not watertight:
        raise Rejection("bad_solid", "The solid is not watertight.")
    if radius > SPHERE_RADIUS + RADIUS_ALLOWANCE:
        raise Rejection("bad_solid", f"The solid reaches {radius:.3f} units, outside the sphere.")
    return BuiltSolid(vertices, faces, (float(centre[0]), float(centre[1])), scale, watertight, radius)

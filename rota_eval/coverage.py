"""Surface coverage: the share of a solid's area that some view of an episode showed."""

from functools import lru_cache

import numpy as np

from rota.arrays import Floats, Floats32
from rota.protocol import IMAGE_CENTRE, IMAGE_SIZE, SHADED_SCALE
from rota.render.mesh import Mesh
from rota.render.shading import depth_map

_POINTS = 2048
# The walls are exactly edge-on in a front or back view, and rounding must not make them count as seen.
_LEAST_FACING = 1e-3
_DEPTH_ALLOWANCE = 0.1
# Multiples of these two fill the unit square evenly (the R2 sequence), with no random generator.
_SPREAD = np.array([[0.7548776662466927], [0.5698402909980532]])


@lru_cache(16)
def _surface_points(mesh: Mesh) -> Floats32:
    """(2, 3, N): points that each stand for the same area, and their outward unit normals."""
    a, b, c = mesh.vertices.astype(np.float64)[mesh.faces.T]
    normals = np.cross(b - a, c - a)
    areas = np.linalg.norm(normals, axis=1)
    running = np.cumsum(areas)
    faces = np.searchsorted(running, (np.arange(_POINTS) + 0.5) / _POINTS * running[-1])
    weights = (0.5 + np.arange(_POINTS) * _SPREAD) % 1
    u, v = np.where(weights.sum(axis=0) > 1, 1 - weights, weights)[:, :, None]
    points = a[faces] + u * (b - a)[faces] + v * (c - a)[faces]
    return np.array([points.T, (normals[faces] / areas[faces, None]).T], np.float32)


def surface_coverage(mesh: Mesh, poses: Floats) -> float:
    """Return the share of the area that faces the viewer, with nothing before it, in any of the poses."""
    surface, unseen = _surface_points(mesh), np.ones(_POINTS, np.bool_)
    distinct = {(pose.round(9) + 0.0).tobytes(): pose for pose in poses}
    for pose in distinct.values():
        points, normals = pose.astype(np.float32) @ surface
        facing = np.flatnonzero(unseen & (normals[2] > _LEAST_FACING))
        if not len(facing):
            continue
        points, normals = points.take(facing, axis=1), normals.take(facing, axis=1)
        exact = points[:2] * SHADED_SCALE + IMAGE_CENTRE
        pixels = np.rint(exact)
        # The depth map holds pixel centres, so follow each point's own plane to the nearest one.
        rise = ((exact - pixels) * normals[:2]).sum(axis=0) / (SHADED_SCALE * normals[2])
        nearest = depth_map(mesh, pose).take((pixels[1] * IMAGE_SIZE + pixels[0]).astype(np.intp))
        unseen[facing] = nearest > points[2] + np.maximum(rise, 0) + _DEPTH_ALLOWANCE
    return float(1 - unseen.mean())

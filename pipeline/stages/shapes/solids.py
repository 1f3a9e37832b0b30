"""The solid of each outline, and its checks."""

from collections.abc import Iterator
from statistics import median

import numpy as np

from pipeline.engine.stage import Passed, check, stage
from pipeline.geometry.solid import build_solid
from pipeline.results import Outline, Solid
from rota.protocol import SPHERE_RADIUS

RADIUS_ALLOWANCE = 1e-4


@stage(figures=lambda rows: {"median_triangles": median(len(solid.faces) for solid in rows.values())})
def solids(outlines: Outline, filtered_outlines: Passed, published: bool) -> Solid:
    """Each outline's prism, intersected with the sphere of radius 28."""
    return build_solid(outlines.area, shrink_only=published)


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

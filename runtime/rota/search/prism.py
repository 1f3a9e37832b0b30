"""Measures how near a mesh is to a prism along z that is cut by a ball. Lengths are in pixels."""

from dataclasses import dataclass

import numpy as np

from rota.arrays import Flags, Floats
from rota.protocol import SILHOUETTE_SCALE
from rota.render.mesh import Mesh

# Rounding to 32 bits leans a wall a little. Seen from the front, it is still thinner than this.
WALL_THICKNESS = 0.002
# The facets of the protocol's sphere lie up to 0.46 pixels inside it.
_FACET_DEPTH = 0.5


@dataclass(frozen=True)
class Prism:
    """A mesh's faces, sorted into walls and caps. `points` is its vertices, as (3, V).

    A wall is thinner than WALL_THICKNESS when it is seen along z. A cap's plane is at least `inner_radius`
    from the origin and faces away from it; the radius is negative if one faces toward it. The `upper` caps
    face the viewer. No vertex is farther from the origin than `outer_radius`.
    """

    points: Floats
    walls: Flags
    upper: Flags
    inner_radius: float
    outer_radius: float

    @property
    def mirrored_in_depth(self) -> bool:
        """Whether the solid is surely its own mirror image in z, but for the depth of the sphere's facets."""
        return self.outer_radius - self.inner_radius <= _FACET_DEPTH


def measure_prism(mesh: Mesh) -> Prism:
    """Sort the faces of any closed mesh. One that is no prism gets a small or negative inner radius."""
    points = mesh.vertices.T.astype(np.float64, order="C") * SILHOUETTE_SCALE
    a, b, c = (points.take(corner, axis=1) for corner in mesh.faces.T)
    (ux, uy, uz), (vx, vy, vz) = b - a, c - a
    x, y, z = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
    sizes = np.sqrt(x * x + y * y + z * z)
    offsets = np.divide(x * a[0] + y * a[1] + z * a[2], sizes, out=np.full(len(z), -np.inf), where=sizes > 0)
    # The height of a triangle over any of its sides is a thickness that it does not exceed.
    thick = z * z > WALL_THICKNESS**2 * np.maximum(ux * ux + uy * uy, vx * vx + vy * vy)
    outer_radius = float(np.sqrt((points * points).sum(axis=0).max()))
    inner_radius = float(offsets[thick].min(initial=outer_radius))
    walls = ~thick & (offsets < max(inner_radius, 0))
    return Prism(points, walls, ~walls & (z > 0), inner_radius, outer_radius)

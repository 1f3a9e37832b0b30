"""Finds two simple solids, one inside a mesh and one around it. Lengths are in pixels of the silhouette.

Both are the prism over the mesh's outline, cut by a ball. The outline and the two radii are read from the
mesh, so they hold for any closed mesh. One that is no prism just gets a small inner ball, or none.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rota.arrays import Floats, Floats32
from rota.kernels.jit import kernel
from rota.render.mesh import Mesh
from rota.search.prism import WALL_THICKNESS, measure_prism

# A map of clearances reaches this far from the origin along both axes.
MAP_EXTENT = 160.0

# Clearances are cut off at this many squares of the map.
_FARTHEST = 24


@dataclass(frozen=True)
class MeshOutline:
    """A mesh seen along z. Edges are (N, 4) arrays of x and y at the tail, then at the head.

    The outline is where `border` winds around a point. `walls` has the edges of the walls, and the radii are
    those of the two balls, as `rota.search.prism.Prism` describes them.
    """

    border: Floats
    walls: Floats
    inner_radius: float
    outer_radius: float

    def clearances(self, side: float) -> Floats32:
        """Make a map, by y and then x, of squares with this side.

        A value c > 0 says that everything within c of the square is inside the outline and clear of the
        walls. A value -c says that everything within c of it is outside.
        """
        size = round(2 * MAP_EXTENT / side)
        border, walls = ((edges + MAP_EXTENT) / side for edges in (self.border, self.walls))
        crossings, squared = np.zeros((size, size), np.int32), np.full((size, size), _FARTHEST**2, np.int16)
        _count_crossings(border, crossings)
        _mark_near(np.concatenate([border, walls]), WALL_THICKNESS / side, squared)
        for _ in range(2):
            squared = np.ascontiguousarray(_nearest_in_column(squared, squared.copy()).T)
        distances = np.sqrt(squared, dtype=np.float32) * np.float32(side)
        return np.negative(distances, out=distances, where=crossings.cumsum(axis=1, dtype=np.int32) == 0)


def outline_of(mesh: Mesh) -> MeshOutline:
    """Find the walls of a mesh, and the border of the caps that face the viewer."""
    prism = measure_prism(mesh)
    flat, upper = prism.points[:2].T, mesh.faces[prism.upper].astype(np.int64)
    tails, heads = upper.ravel(), upper[:, [1, 2, 0]].ravel()
    # An edge that runs both ways, between two upper caps, is no part of the border.
    keys, which = np.unique(
        np.minimum(tails, heads) * len(flat) + np.maximum(tails, heads), return_inverse=True
    )
    net = np.bincount(which, np.sign(heads - tails), len(keys)).astype(np.int64)
    ends = np.stack(np.divmod(keys, len(flat)), axis=1)
    border = np.repeat(np.where(net[:, None] > 0, ends, ends[:, ::-1]), np.abs(net), axis=0)
    walls = mesh.faces[prism.walls][:, [0, 1, 1, 2, 2, 0]]
    return MeshOutline(
        flat[border].reshape(-1, 4),
        flat[walls].reshape(-1, 4),
        max(prism.inner_radius, 0),
        prism.outer_radius,
    )


@kernel
def _count_crossings(edges: Floats, crossings: NDArray[np.int32]) -> None:
    """Note where each edge crosses the top line of each row. Sums along a row are then winding numbers."""
    for i in range(len(edges)):
        x0, y0, x1, y1 = edges[i, 0], edges[i, 1], edges[i, 2], edges[i, 3]
        for row in range(int(min(y0, y1)) + 1, int(max(y0, y1)) + 1):
            crossings[row, int(x0 + (row - y0) / (y1 - y0) * (x1 - x0))] += 1 if y0 < y1 else -1


@kernel
def _mark_near(edges: Floats, thickness: float, squared: NDArray[np.int16]) -> None:
    """Set to zero every square that an edge touches, and its eight neighbours.

    The distance between the centres of two squares, one of them such a neighbour, is then the gap between
    the other and the touched square. An edge is taken in short pieces, each with its whole bounding box.
    """
    for i in range(len(edges)):
        x, y = edges[i, 0], edges[i, 1]
        pieces = int(2 * (abs(edges[i, 2] - x) + abs(edges[i, 3] - y))) + 1
        dx, dy = (edges[i, 2] - x) / pieces, (edges[i, 3] - y) / pieces
        for _ in range(pieces):
            for row in range(int(min(y, y + dy) - thickness) - 1, int(max(y, y + dy) + thickness) + 2):
                for column in range(int(min(x, x + dx) - thickness) - 1, int(max(x, x + dx) + thickness) + 2):
                    squared[row, column] = 0
            x, y = x + dx, y + dy


@kernel
def _nearest_in_column(squared: NDArray[np.int16], result: NDArray[np.int16]) -> NDArray[np.int16]:
    """Make one of the two passes of a Euclidean distance transform."""
    for row in range(len(squared)):
        for other in range(max(row - _FARTHEST, 0), min(row + _FARTHEST, len(squared))):
            gap = np.int16((other - row) ** 2)
            for column in range(squared.shape[1]):
                result[row, column] = min(result[row, column], np.int16(squared[other, column] + gap))
    return result

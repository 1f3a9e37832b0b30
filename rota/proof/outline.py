"""Two simple solids, one inside a mesh and one around it. All lengths are in pixels of the silhouette.

Both are the prism over the mesh's outline, cut by a ball. The outline and the two radii are read from the
mesh, so they hold for any closed mesh. One that is no prism just gets a small inner ball, or none.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rota.arrays import Floats, Floats32
from rota.jit import kernel
from rota.mesh import Mesh
from rota.protocol import SILHOUETTE_SCALE

# A map of clearances reaches this far from the origin along both axes.
MAP_EXTENT = 160.0

# Rounding to 32 bits leans a wall a little. Seen from the front, it is still thinner than this.
_WALL_THICKNESS = 0.002
# Clearances are cut off at this many squares of the map.
_FARTHEST = 24


@dataclass(frozen=True)
class Outline:
    """A mesh seen along z. Edges are (N, 4) arrays of x and y at the tail, then at the head.

    The outline is where `border` winds around a point. `walls` are the edges of the faces that are seen
    edge-on. Every other face's plane is at least `inner_radius` from the origin, and faces away from it.
    No vertex is farther from the origin than `outer_radius`.
    """

    border: Floats
    walls: Floats
    inner_radius: float
    outer_radius: float

    def clearances(self, side: float) -> Floats32:
        """A map, by y and then x, of squares with this side.

        A value c > 0 says that everything within c of the square is inside the outline and clear of the
        walls. A value -c says that everything within c of it is outside.
        """
        size = round(2 * MAP_EXTENT / side)
        border, walls = ((edges + MAP_EXTENT) / side for edges in (self.border, self.walls))
        crossings, squared = np.zeros((size, size), np.int32), np.full((size, size), _FARTHEST**2, np.int16)
        _count_crossings(border, crossings)
        _mark_near(np.concatenate([border, walls]), _WALL_THICKNESS / side, squared)
        for _ in range(2):
            squared = np.ascontiguousarray(_nearest_in_column(squared, squared.copy()).T)
        distances = np.sqrt(squared, dtype=np.float32) * np.float32(side)
        return np.negative(distances, out=distances, where=crossings.cumsum(axis=1, dtype=np.int32) == 0)


def outline_of(mesh: Mesh) -> Outline:
    """Sort a mesh's faces into walls and caps, and find the border of the caps that face the viewer."""
    points = mesh.vertices.T.astype(np.float64, order="C") * SILHOUETTE_SCALE
    a, b, c = (points.take(corner, axis=1) for corner in mesh.faces.T)
    normals = np.cross(b - a, c - a, axis=0)
    sizes = np.sqrt((normals * normals).sum(axis=0))
    offsets = np.divide((normals * a).sum(axis=0), sizes, out=np.full(len(sizes), -np.inf), where=sizes > 0)
    longest = np.sqrt(np.max([(edge[:2] ** 2).sum(axis=0) for edge in (b - a, c - b, a - c)], axis=0))
    outer_radius = float(np.sqrt((points * points).sum(axis=0).max()))
    inner_radius = float(offsets[np.abs(normals[2]) > _WALL_THICKNESS * longest].min(initial=outer_radius))
    caps = offsets >= inner_radius

    def edges_of(faces: NDArray[np.bool_]) -> Floats:
        """The edges of these faces, without those that run both ways between them."""
        tails, heads = mesh.faces[faces].ravel(), mesh.faces[faces][:, [1, 2, 0]].ravel()
        keys = np.minimum(tails, heads).astype(np.int64) * points.shape[1] + np.maximum(tails, heads)
        keys, which = np.unique(keys, return_inverse=True)
        net = np.bincount(which, np.sign(heads - tails), len(keys)).astype(np.int64)
        ends = np.stack(np.divmod(keys, points.shape[1]), axis=1)
        ends = np.repeat(np.where(net[:, None] > 0, ends, ends[:, ::-1]), np.abs(net), axis=0)
        return np.reshape(points[:2].T[ends], (-1, 4))

    walls = points[:2].T[mesh.faces[~caps][:, [0, 1, 1, 2, 2, 0]]].reshape(-1, 4)
    return Outline(edges_of(caps & (normals[2] > 0)), walls, max(inner_radius, 0.0), outer_radius)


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
    """One of the two passes of a Euclidean distance transform."""
    for row in range(len(squared)):
        for other in range(max(row - _FARTHEST, 0), min(row + _FARTHEST, len(squared))):
            gap = np.int16((other - row) ** 2)
            for column in range(squared.shape[1]):
                result[row, column] = min(result[row, column], np.int16(squared[other, column] + gap))
    return result

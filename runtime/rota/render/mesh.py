"""A closed triangle mesh, laid out for the renderers."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rota.arrays import Floats32, Ints32
from rota.kernels.jit import kernel
from rota.kernels.lanes import LANES, Lanes, Memory
from rota.poses import as_pose, as_poses
from rota.protocol import SPHERE_RADIUS

__all__ = ["Mesh", "as_pose", "as_poses"]

# The normals of eight creases lie together in three rows of pairs, which a CPU multiplies and adds at once.
OWN_XY, OTHER_XY, BOTH_Z, NORMALS_BLOCK = range(0, 8 * LANES, 2 * LANES)

_NORMAL_LENGTH = 32767
_FARTHEST_SQUARED = (SPHERE_RADIUS + 1e-3) ** 2
_NO_SUCH_VERTEX, _OUTSIDE, _NOT_CLOSED = -1, -2, -3
_FAULTS = {
    _NO_SUCH_VERTEX: "a face names a vertex that does not exist",
    _OUTSIDE: "a vertex lies outside the bounding sphere",
    _NOT_CLOSED: "the mesh is not closed",
}


class Mesh:
    """A closed surface inside the protocol's sphere, from (V, 3) vertices and (F, 3) vertex indices.

    Raises ValueError for any other mesh, because the renderers take these things on trust. `vertices` and
    `faces` are read-only copies. The other attributes are for the renderers, and are padded so that those
    can read several elements at once. A crease is an edge whose two faces are not in one plane.
    """

    def __init__(self, vertices: ArrayLike, faces: ArrayLike) -> None:
        vertices, faces = np.asarray(vertices, np.float32), np.asarray(faces, np.int32)
        if vertices.shape[1:] != (3,) or faces.shape[1:] != (3,) or not len(faces):
            raise ValueError("a mesh needs (V, 3) vertices and (F, 3) faces")
        self.points: Floats32 = _padded(vertices, 1)
        self.corners: Ints32 = _padded(faces, -len(faces) % LANES)
        self.vertices: Floats32 = self.points[:-1]
        self.faces: Ints32 = self.corners[: len(faces)]

        blocks = faces.size // (2 * LANES) + 1
        normals, ends = np.zeros(blocks * NORMALS_BLOCK, np.int16), np.zeros((blocks * LANES, 2), np.uint32)
        face_normals, links = (
            np.empty(faces.shape, np.int16),
            np.full(len(vertices) + faces.size, -1, np.int32),
        )
        count = _find_creases(self.vertices, self.faces, face_normals, links, normals, ends)
        if count < 0:
            raise ValueError(_FAULTS[count])
        self.crease_blocks = count // LANES + 1
        self.crease_normals = normals[: self.crease_blocks * NORMALS_BLOCK].copy()
        self.crease_ends = ends[: self.crease_blocks * LANES].copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return Mesh, (self.vertices, self.faces)


def project(points: Memory, indices: list[Lanes], camera: list[list[Lanes]]) -> list[Lanes]:
    """In a vectorised function, give the coordinates of eight vertices along each axis of a camera.

    An axis is the factors of x, y and z, and an offset.
    """
    rows = [points.load(index.astype(np.int64) * 3, 4) for index in indices]
    a, b, c, d = (rows[i].pick(range(LANES), rows[i + 4]) for i in range(4))
    # This transposes both halves at once, with the shuffles that every CPU is quick at.
    low, high, even, odd = (
        (0, 8, 1, 9, 4, 12, 5, 13),
        (2, 10, 3, 11, 6, 14, 7, 15),
        (0, 1, 8, 9, 4, 5, 12, 13),
        (2, 3, 10, 11, 6, 7, 14, 15),
    )
    ab, cd = a.pick(low, b), c.pick(low, d)
    x, y, z = ab.pick(even, cd), ab.pick(odd, cd), a.pick(high, b).pick(even, c.pick(high, d))
    return [x * p + y * q + z * r + offset for p, q, r, offset in camera]


def _padded(rows: NDArray[Any], extra: int) -> NDArray[Any]:
    padded = np.zeros((len(rows) + extra, 3), rows.dtype)
    padded[: len(rows)] = rows
    padded.flags.writeable = False
    return padded


@kernel
def _find_creases(
    vertices: Floats32,
    faces: Ints32,
    face_normals: NDArray[np.int16],
    links: Ints32,
    normals: NDArray[np.int16],
    ends: NDArray[np.uint32],
) -> int:
    """Fill `normals` and `ends`, and return the number of creases, or a fault.

    Side k of face f is numbered 3f + k. `links` chains the sides that rise from each vertex to one of a
    higher index: it has an entry for each vertex, and then one for each side.
    """
    sides, unpaired, count = len(vertices), 0, 0
    for i in range(len(vertices)):
        if (
            not vertices[i, 0] * vertices[i, 0]
            + vertices[i, 1] * vertices[i, 1]
            + vertices[i, 2] * vertices[i, 2]
            <= _FARTHEST_SQUARED
        ):
            return _OUTSIDE
    for face in range(len(faces)):
        for k in range(3):
            tail = faces[face, k]
            if tail < 0 or tail >= len(vertices):
                return _NO_SUCH_VERTEX
            if tail < faces[face, (k + 1) % 3]:
                links[sides + 3 * face + k], links[tail] = links[tail], 3 * face + k
                unpaired += 1
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        ax, ay, az = np.float64(vertices[a, 0]), np.float64(vertices[a, 1]), np.float64(vertices[a, 2])
        ux, uy, uz = vertices[b, 0] - ax, vertices[b, 1] - ay, vertices[b, 2] - az
        vx, vy, vz = vertices[c, 0] - ax, vertices[c, 1] - ay, vertices[c, 2] - az
        x, y, z = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
        length = math.sqrt(x * x + y * y + z * z) or 1.0
        # Whole-number normals make the side of a face exact, and equal for faces in one plane.
        face_normals[face, 0] = round(x / length * _NORMAL_LENGTH)
        face_normals[face, 1] = round(y / length * _NORMAL_LENGTH)
        face_normals[face, 2] = round(z / length * _NORMAL_LENGTH)
    for other in range(len(faces)):
        for k in range(3):
            head, tail = faces[other, k], faces[other, (k + 1) % 3]
            if tail >= head:
                continue
            link = np.int64(tail)
            while links[link] >= 0 and faces[links[link] // 3, (links[link] + 1) % 3] != head:
                link = sides + links[link]
            if links[link] < 0:
                return _NOT_CLOSED
            own = links[link] // 3
            links[link] = links[sides + links[link]]
            unpaired -= 1
            at, bent = count // LANES * NORMALS_BLOCK + count % LANES * 2, False
            for axis in range(3):
                own_at = at + (OWN_XY + axis if axis < 2 else BOTH_Z)
                other_at = at + (OTHER_XY + axis if axis < 2 else BOTH_Z + 1)
                normals[own_at], normals[other_at] = face_normals[own, axis], face_normals[other, axis]
                bent |= normals[own_at] != normals[other_at]
            ends[count, 0], ends[count, 1] = tail, head
            count += bent
    return _NOT_CLOSED if unpaired else count

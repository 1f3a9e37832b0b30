"""A closed triangle mesh, laid out for the renderers."""

import numpy as np
from numpy.typing import ArrayLike

from rota.arrays import Floats, Floats32, Ints32
from rota.protocol import SPHERE_RADIUS

NORMAL_LENGTH = 32767
_ROUNDING_ALLOWANCE = 1e-3


class Mesh:
    """Checks once what the compiled loops take on trust: indices in range and vertices in the sphere."""

    def __init__(self, vertices: ArrayLike, faces: ArrayLike) -> None:
        self.vertices: Floats32 = np.array(vertices, dtype=np.float32, order="C")
        self.faces: Ints32 = np.array(faces, dtype=np.int32, order="C")
        self._check()
        self.vertices.flags.writeable = self.faces.flags.writeable = False
        self.coordinates: Floats32 = np.ascontiguousarray(self.vertices.T)
        self._find_creases()

    def _check(self) -> None:
        if self.vertices.shape[1:] != (3,) or self.faces.shape[1:] != (3,) or not len(self.faces):
            raise ValueError("a mesh needs (V, 3) vertices and (F, 3) faces")
        if self.faces.min() < 0 or self.faces.max() >= len(self.vertices):
            raise ValueError("a face names a vertex that does not exist")
        squared_radii = np.einsum("ij,ij->i", self.vertices, self.vertices)
        if not squared_radii.max() <= (SPHERE_RADIUS + _ROUNDING_ALLOWANCE) ** 2:
            raise ValueError("a vertex lies outside the bounding sphere")

    def _unit_normals(self) -> Floats:
        """(3, F); zero for a face with no area."""
        coordinates = self.coordinates.astype(np.float64)
        a, b, c = (coordinates.take(corner, axis=1) for corner in self.faces.T)
        (ux, uy, uz), (vx, vy, vz) = b - a, c - a
        x, y, z = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
        normals: Floats = np.stack([x, y, z]) / np.maximum(np.sqrt(x * x + y * y + z * z), 1e-300)
        return normals

    def _find_creases(self) -> None:
        """Pair the two faces of every edge, and keep the edges that can ever be a contour."""
        tails = self.faces.ravel().astype(np.int64)
        heads = self.faces[:, [1, 2, 0]].ravel().astype(np.int64)
        keys = np.minimum(tails, heads) * len(self.vertices) + np.maximum(tails, heads)
        rising, falling = np.flatnonzero(tails < heads), np.flatnonzero(tails > heads)
        rising, falling = rising[np.argsort(keys[rising])], falling[np.argsort(keys[falling])]
        if not np.array_equal(keys[rising], keys[falling]):
            raise ValueError("the mesh is not closed")
        # Whole-number normals make the side of a face exact, and equal for faces in one plane.
        normals = np.rint(self._unit_normals() * NORMAL_LENGTH).astype(np.int16)
        own, other = normals.take(rising // 3, axis=1), normals.take(falling // 3, axis=1)
        creases = np.flatnonzero((own != other).any(axis=0))
        self.crease_normals = np.concatenate([own, other]).take(creases, axis=1)
        self.crease_ends = np.stack([tails, heads], axis=1).take(rising[creases], axis=0).astype(np.uint32)


def as_poses(poses: ArrayLike) -> Floats:
    """One pose or many as a fresh (N, 3, 3) array. The renderers' loops check that they are rotations."""
    stack = np.array(poses, dtype=np.float64, order="C")
    if stack.shape[-2:] != (3, 3) or stack.ndim > 3:
        raise ValueError(f"a pose is a 3x3 rotation matrix, and many are (N, 3, 3); got shape {stack.shape}")
    return stack.reshape(-1, 3, 3)


def as_pose(pose: ArrayLike) -> Floats:
    """Exactly one rotation matrix, as a fresh array."""
    matrix = np.array(pose, dtype=np.float64, order="C")
    if matrix.shape != (3, 3):
        raise ValueError(f"a pose is a 3x3 rotation matrix; got shape {matrix.shape}")
    if not (np.isfinite(matrix).all() and np.abs(matrix @ matrix.T - np.eye(3)).max() < 0.01):
        raise ValueError("the pose is not a rotation matrix")
    return matrix

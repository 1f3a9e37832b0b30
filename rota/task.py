"""One task: a solid, where it starts, and how it looks from any pose."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from rota.arrays import Bytes, Floats, Floats32, Ints32
from rota.mesh import Mesh, as_pose
from rota.shading import shaded_view
from rota.silhouette import Silhouettes, unpack


@dataclass(frozen=True, eq=False)
class Solid:
    """What the tasks of one icon share."""

    views: Silhouettes
    symmetries: Floats

    @property
    def mesh(self) -> Mesh:
        return self.views.mesh


@dataclass(frozen=True, eq=False)
class Task:
    """A row of a release. Get one from `rota.load`; its mesh is read when it is first needed.

    `scramble` and `reference_path` are action indices.
    """

    task_id: str
    split: str = field(repr=False)
    solid_id: str = field(repr=False)
    source: str = field(repr=False)
    icon: str
    author: str | None = field(repr=False)
    license: str | None = field(repr=False)
    family: str = field(repr=False)
    scramble: tuple[int, ...] = field(repr=False)
    initial_pose: Floats = field(repr=False)
    initial_iou: float = field(repr=False)
    reference_path: tuple[int, ...] = field(repr=False)
    reference_length: int
    reference_iou: float = field(repr=False)
    published_length: int | None = field(repr=False)
    _load_solid: Callable[[str], Solid] = field(repr=False)

    @property
    def solid(self) -> Solid:
        """The renderer's own form of the mesh. For this project's packages; not part of the public API."""
        return self._load_solid(self.solid_id)

    @property
    def vertices(self) -> Floats32:
        """(V, 3), in the camera frame at the target pose: x right, y down, z toward the viewer."""
        return self.solid.mesh.vertices

    @property
    def faces(self) -> Ints32:
        """(F, 3) vertex indices."""
        return self.solid.mesh.faces

    @property
    def symmetries(self) -> Floats:
        """(S, 3, 3) poses that look like the target, the identity first."""
        return self.solid.symmetries

    def silhouette(self, pose: ArrayLike) -> Bytes:
        """(320, 320) uint8, 255 on 0."""
        return unpack(self.solid.views.render(as_pose(pose))[0][0])

    def shaded(self, pose: ArrayLike) -> Bytes:
        """(320, 320) uint8."""
        return shaded_view(self.solid.mesh, as_pose(pose))

    def iou(self, poses: ArrayLike) -> Floats:
        """IoU with the target silhouette: (N, 3, 3) to (N,), or one pose to one number."""
        scores = self.solid.views.iou(poses)
        return scores if np.ndim(poses) == 3 else scores[0]

    def pose_error(self, poses: ArrayLike) -> Floats:
        """Degrees to the nearest symmetry: (N, 3, 3) to (N,), or one pose to one number."""
        traces = np.einsum("...ij,sij->...s", np.asarray(poses, np.float64), self.symmetries).max(axis=-1)
        errors: Floats = np.degrees(np.arccos(np.clip((traces - 1) / 2, -1, 1)))
        return errors

"""One task: a solid, where it starts, and how it looks from any pose."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from rota.arrays import Bytes, Floats, Floats32, Ints32
from rota.poses import as_pose, nearest_rotations, pose_error
from rota.render.mesh import Mesh
from rota.render.shading import shaded_view
from rota.render.silhouette import Silhouettes, unpack


@dataclass(frozen=True, eq=False)
class LoadedSolid:
    """The 3D object that the tasks of one icon share: its renderer, and the poses that match its target."""

    views: Silhouettes
    symmetries: Floats

    @property
    def mesh(self) -> Mesh:
        """The object's surface."""
        return self.views.mesh

    def pose_error(self, poses: ArrayLike) -> Floats:
        """Give the degrees from each of (..., 3, 3) poses to the nearest symmetry."""
        return pose_error(nearest_rotations(poses), self.symmetries)


@dataclass(frozen=True, eq=False)
class Task:
    """One puzzle of a release: a solid, the pose it starts in, and a path that solves it.

    `scramble` and `reference_path` are action indices. The mesh is read when it is first needed. A pose is
    a 3x3 rotation matrix, and the methods raise ValueError for any other matrix.

        task = rota.load("build/release")["single_00000"]
        task.iou(task.initial_pose)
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
    _load_solid: Callable[[str], LoadedSolid] = field(repr=False)
    other_names: tuple[str, ...] = field(default=(), repr=False)
    search_finished: bool = field(default=False, repr=False)

    @property
    def solid(self) -> LoadedSolid:
        """The renderer's own form of the mesh. For this project's packages; not part of the public API."""
        return self._load_solid(self.solid_id)

    @property
    def vertices(self) -> Floats32:
        """The mesh's (V, 3) vertices at the target pose, with x right, y down and z toward the viewer."""
        return self.solid.mesh.vertices

    @property
    def faces(self) -> Ints32:
        """The mesh's (F, 3) triangles, as indices into `vertices`."""
        return self.solid.mesh.faces

    @property
    def symmetries(self) -> Floats:
        """The (S, 3, 3) poses that look like the target, the identity first."""
        return self.solid.symmetries

    def silhouette(self, pose: ArrayLike) -> Bytes:
        """Draw the solid's silhouette in this pose, as a (320, 320) uint8 image, 255 on 0."""
        return unpack(self.solid.views.render(as_pose(pose))[0][0])

    def shaded(self, pose: ArrayLike) -> Bytes:
        """Draw the solid in this pose, as a (320, 320) uint8 image in which nearer is brighter."""
        return shaded_view(self.solid.mesh, pose)

    def iou(self, poses: ArrayLike) -> Floats:
        """Give the silhouette's IoU with the target: one number for one pose, or (N,) for (N, 3, 3)."""
        scores = self.solid.views.iou(poses)
        return scores if np.ndim(poses) == 3 else scores[0]

    def pose_error(self, poses: ArrayLike) -> Floats:
        """Give the degrees to the nearest symmetry: one number for one pose, or (N,) for (N, 3, 3)."""
        return self.solid.pose_error(poses)

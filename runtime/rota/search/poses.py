"""Finds and scores the poses at the ends of many paths at once."""

import numpy as np

from rota.actions import ROTATIONS
from rota.arrays import Bytes, Floats, Floats32
from rota.kernels.jit import kernel
from rota.kernels.lanes import LANES
from rota.render.contour import aim
from rota.render.silhouette import Silhouettes


def end_poses(pose: Floats, paths: Bytes) -> Floats:
    """Give the pose to which each of (N, length) paths takes `pose`, to the last bit as in an episode."""
    poses = np.empty((len(paths), 3, 3))
    poses[:] = pose
    _turn_all(poses, np.ascontiguousarray(paths, np.uint8), ROTATIONS)
    return poses


@kernel
def _turn_all(poses: Floats, paths: Bytes, rotations: Floats) -> None:
    """The sums are in the order of `rota.actions.compose`."""
    for n in range(len(poses)):
        for column in range(3):
            x, y, z = poses[n, 0, column], poses[n, 1, column], poses[n, 2, column]
            for step in range(paths.shape[1]):
                m = paths[n, step]
                x, y, z = (
                    rotations[m, 0, 0] * x + rotations[m, 0, 1] * y + rotations[m, 0, 2] * z,
                    rotations[m, 1, 0] * x + rotations[m, 1, 1] * y + rotations[m, 1, 2] * z,
                    rotations[m, 2, 0] * x + rotations[m, 2, 1] * y + rotations[m, 2, 2] * z,
                )
            poses[n, 0, column], poses[n, 1, column], poses[n, 2, column] = x, y, z


class Scorer:
    """Scores poses as `Silhouettes.iou` does, but renders no picture twice.

    The renderer rounds a pose before it draws. Poses count as the same only if they round to the same bits.
    """

    def __init__(self, views: Silhouettes) -> None:
        self._views = views
        self._scores: dict[bytes, float] = {}

    @property
    def renders(self) -> int:
        """The number of pictures that were rendered so far."""
        return len(self._scores)

    def iou(self, poses: Floats) -> Floats:
        """Score (N, 3, 3) poses against the target."""
        cameras = np.zeros((len(poses), LANES), np.float32)
        _aim_all(np.ascontiguousarray(poses, np.float64), cameras)
        keys = cameras.view(f"V{cameras.strides[0]}").ravel().tolist()
        if new := {key: row for row, key in enumerate(keys) if key not in self._scores}:
            self._scores.update(zip(new, self._views.iou(poses[list(new.values())]).tolist(), strict=True))
        return np.array([self._scores[key] for key in keys])


@kernel
def _aim_all(poses: Floats, cameras: Floats32) -> None:
    for n in range(len(poses)):
        aim(poses, n, cameras[n])

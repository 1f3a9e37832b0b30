"""Poses: checks that what is given is a rotation, and the pose error."""

import numpy as np
from numpy.typing import ArrayLike

from rota.arrays import Floats
from rota.kernels.jit import kernel

# Wide enough for a rotation that was rounded, and narrow enough to keep the solid inside the picture.
_TOLERANCE = 0.01
_EXACT = 1e-9


def as_poses(poses: ArrayLike) -> Floats:
    """Copy one pose or many into an (N, 3, 3) array. Raises ValueError unless each is a rotation matrix."""
    stack = _numbers(poses)
    if stack.shape[-2:] != (3, 3) or stack.ndim > 3:
        raise ValueError(f"a pose is a 3x3 rotation matrix, and many are (N, 3, 3); got shape {stack.shape}")
    stack = stack.reshape(-1, 3, 3)
    check_rotations(stack)
    return stack


def as_pose(pose: ArrayLike) -> Floats:
    """Copy exactly one pose into a (3, 3) array. Raises ValueError unless it is a rotation matrix."""
    matrix = _numbers(pose)
    if matrix.shape != (3, 3):
        raise ValueError(f"a pose is a 3x3 rotation matrix; got shape {matrix.shape}")
    check_rotations(matrix[None])
    return matrix


def nearest_rotations(poses: ArrayLike) -> Floats:
    """Check (..., 3, 3) poses, and replace each that was rounded by the rotation nearest to it.

    An angle that is read from a matrix needs this: the identity times 0.998 would be off by four degrees.
    """
    stack = _numbers(poses)
    flat = as_poses(stack.reshape(-1, 3, 3) if stack.shape[-2:] == (3, 3) else stack)
    if _first_fault(flat, _EXACT) >= 0:
        rounded = np.abs(flat @ flat.transpose(0, 2, 1) - np.eye(3)).max(axis=(1, 2)) >= _EXACT
        left, _, right = np.linalg.svd(flat[rounded])
        flat[rounded] = left @ right
    return flat.reshape(stack.shape)


def pose_error(poses: Floats, goals: Floats) -> Floats:
    """Give the degrees from each of (..., 3, 3) poses to the nearest of (G, 3, 3) goals."""
    return degrees_of(np.einsum("...ij,sij->...s", poses, goals).max(axis=-1))


def degrees_of(traces: Floats) -> Floats:
    """Give the angles of the rotations that have these traces."""
    degrees: Floats = np.degrees(np.arccos(np.clip((traces - 1) / 2, -1, 1)))
    return degrees


def check_rotations(poses: Floats) -> None:
    """Raise a ValueError that names the first of (N, 3, 3) poses that is no rotation, and the cause."""
    index = _first_fault(poses, _TOLERANCE)
    if index < 0:
        return
    pose = poses[index]
    if not np.isfinite(pose).all():
        cause = "it holds a number that is not finite"
    elif _first_fault(-pose[None], _TOLERANCE) < 0:
        cause = "its determinant is -1, so it would mirror the solid"
    else:
        cause = "its rows are not orthonormal, so it would scale or shear the solid"
    raise ValueError(f"{f'pose {index}' if len(poses) > 1 else 'the pose'} is not a rotation matrix: {cause}")


def _numbers(poses: ArrayLike) -> Floats:
    try:
        return np.array(poses, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"a pose is a 3x3 rotation matrix of numbers: {error}") from None


@kernel
def _first_fault(poses: Floats, tolerance: float) -> int:
    for n in range(len(poses)):
        determinant = 0.0
        for i in range(3):
            j, k = (i + 1) % 3, (i + 2) % 3
            determinant += poses[n, 0, i] * (
                poses[n, 1, j] * poses[n, 2, k] - poses[n, 1, k] * poses[n, 2, j]
            )
            length = overlap = 0.0
            for axis in range(3):
                length += poses[n, i, axis] * poses[n, i, axis]
                overlap += poses[n, i, axis] * poses[n, j, axis]
            if not (abs(length - 1) < tolerance and abs(overlap) < tolerance):
                return n
        if determinant < 0:
            return n
    return -1

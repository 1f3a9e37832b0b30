"""The poses that put the clues where they belong: a sweep of all rotations, then Gauss-Newton steps.

The rows of `pose.T` are the solid's own axes as the camera sees them. A point's place in the outline's
plane is its product with the first two, and the outline's signed distance there says how well it fits.
"""

import math
from functools import cache

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from rota.arrays import Bytes, Floats, Floats32, Ints, Ints32
from rota.kernels.jit import kernel
from rota.protocol import IMAGE_CENTRE, SILHOUETTE_SCALE, SPHERE_RADIUS
from rota_eval.players.geometry.clues import Clues

# The signed distances that each kind of clue allows: on a wall, inside and outside.
_ALLOWED = np.array([[0, 0], [-np.inf, 0], [0, np.inf]])

_AXES, _ROLLS, _RINGS = 1200, 96, 64
_SWEEP_CLUES = 120
# In units. A clue that is further out than this counts no worse, as it may be misread.
_SWEEP_TOLERANCE = 2.0
# Each round: how many poses go in, how many clues they get, and the tolerance of each step.
_ROUNDS = ((200, 160, (1.5, 1.0, 0.7, 0.5)), (24, 1200, (0.7, 0.5, 0.3, 0.3, 0.2, 0.2)))
_DAMPING = 10.0


def fit_poses(distance: Floats32, clues: Clues) -> Floats:
    """Find poses, (N, 3, 3), that fit the clues, best first. The clues must be in random order."""
    poses = _sweep(distance, clues)
    for kept, used, tolerances in _ROUNDS:
        poses, points, allowed = poses[:kept], clues.points[:used], _ALLOWED[clues.kinds[:used]]
        for tolerance in tolerances:
            costs, normal, pull = (
                np.zeros(len(poses)),
                np.zeros((len(poses), 3, 3)),
                np.zeros((len(poses), 3)),
            )
            _linearise(distance, SILHOUETTE_SCALE, poses, points, allowed, tolerance, costs, normal, pull)
            turns = np.linalg.solve(normal + _DAMPING * np.eye(3), pull[..., None])[..., 0]
            poses = poses @ Rotation.from_rotvec(turns).as_matrix()
        poses = poses[np.argsort(costs, kind="stable")]
    return poses


@cache
def _axis_poses() -> Floats:
    """Poses whose prisms point in evenly spread directions, along a Fibonacci spiral."""
    index = np.arange(_AXES) + 0.5
    angles = np.column_stack([np.pi * (1 + math.sqrt(5)) * index, np.arccos(1 - 2 * index / _AXES)])
    return np.ascontiguousarray(Rotation.from_euler("ZY", angles).as_matrix())


def _sweep(distance: Floats32, clues: Clues) -> Floats:
    """The best roll about each of the axes, best first."""
    radii = (np.arange(_RINGS)[:, None] + 0.5) * SPHERE_RADIUS * SILHOUETTE_SCALE / _RINGS
    angles = 2 * np.pi * (np.arange(_ROLLS) + 0.5) / _ROLLS
    places = IMAGE_CENTRE + np.array([radii * np.sin(angles), radii * np.cos(angles)])
    polar = ndimage.map_coordinates(distance, places, order=1)
    misses = polar - np.clip(polar, *_ALLOWED.T[..., None, None])
    penalties = np.rint(255 * np.minimum(np.abs(misses) / _SWEEP_TOLERANCE, 1)).astype(np.uint8)
    totals = np.zeros((_AXES, _ROLLS), np.int32)
    points = clues.points[:_SWEEP_CLUES] * (_RINGS / SPHERE_RADIUS)
    _add_penalties(np.tile(penalties, 2), _axis_poses(), points, clues.kinds, totals)
    order = np.argsort(totals.min(axis=1), kind="stable")
    rolls = -2 * np.pi * totals.argmin(axis=1)[order, None] / _ROLLS
    poses: Floats = _axis_poses()[order] @ Rotation.from_euler("z", rolls).as_matrix()
    return poses


@kernel
def _add_penalties(penalties: Bytes, poses: Floats, points: Floats, kinds: Ints, totals: Ints32) -> None:
    """Score every roll about each pose's axis. `penalties[kind, ring]` goes twice around the ring.

    A roll moves a point along its ring, so its penalties for all rolls lie side by side in memory.
    """
    rolls = totals.shape[1]
    for n in range(len(poses)):
        for i in range(len(points)):
            x, y, z = points[i, 0], points[i, 1], points[i, 2]
            u = x * poses[n, 0, 0] + y * poses[n, 1, 0] + z * poses[n, 2, 0]
            v = x * poses[n, 0, 1] + y * poses[n, 1, 1] + z * poses[n, 2, 1]
            ring = min(int(math.sqrt(u * u + v * v)), penalties.shape[1] - 1)
            start = int((math.atan2(-v, -u) / (2 * math.pi) + 0.5) * rolls)
            row, total = penalties[kinds[i], ring, start:], totals[n]
            for roll in range(rolls):
                total[roll] += row[roll]


@kernel
def _linearise(
    distance: Floats32,
    scale: float,
    poses: Floats,
    points: Floats,
    allowed: Floats,
    tolerance: float,
    costs: Floats,
    normal: Floats,
    pull: Floats,
) -> None:
    """Add up each pose's Geman-McClure loss, and the normal equations for a turn about the solid's axes."""
    centre, last = len(distance) // 2, len(distance) - 2
    for n in range(len(poses)):
        for i in range(len(points)):
            x, y, z = points[i, 0], points[i, 1], points[i, 2]
            u = x * poses[n, 0, 0] + y * poses[n, 1, 0] + z * poses[n, 2, 0]
            v = x * poses[n, 0, 1] + y * poses[n, 1, 1] + z * poses[n, 2, 1]
            w = x * poses[n, 0, 2] + y * poses[n, 1, 2] + z * poses[n, 2, 2]
            across, down = min(max(centre + scale * u, 0), last), min(max(centre + scale * v, 0), last)
            column, row = int(across), int(down)
            across, down = across - column, down - row
            upper_slope = distance[row, column + 1] - distance[row, column]
            lower_slope = distance[row + 1, column + 1] - distance[row + 1, column]
            upper = distance[row, column] + across * upper_slope
            lower = distance[row + 1, column] + across * lower_slope
            value = upper + down * (lower - upper)
            miss = value - min(max(value, allowed[i, 0]), allowed[i, 1])
            if miss == 0:
                continue
            trust = tolerance**2 / (tolerance**2 + miss**2)
            costs[n] += 1 - trust
            by_u, by_v = scale * (upper_slope + down * (lower_slope - upper_slope)), scale * (lower - upper)
            slopes = (by_v * w, -by_u * w, by_u * v - by_v * u)
            for j in range(3):
                pull[n, j] -= trust**2 * slopes[j] * miss
                for k in range(3):
                    normal[n, j, k] += trust**2 * slopes[j] * slopes[k]

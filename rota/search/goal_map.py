"""Where among all poses a solid might match its target.

A pose is a tilt away from the front or back view, then a roll. Only the tilt changes the silhouette's
shape, so one render gives an estimate for every roll of both sides. And a solid is its own mirror image
in z, so opposite tilts look the same. That leaves a few hundred renders for the whole space.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from rota.arrays import Flags, Floats, Floats32, Ints
from rota.protocol import SUCCESS_IOU
from rota.search.polar import ROLLS, iou_by_roll, signatures, with_peak_allowance
from rota.silhouette import Silhouettes

# Close together near the front view, where the walls of a thin icon swell the silhouette fastest.
TILTS: Floats = np.radians(
    [0, 0.6, 1.3, 2.1, 3.1, 4.4, 6, 8, 10.5, 13.5, 17, 21, 26, 32, 39, 46, 54, 63, 72, 81, 90]
)
AZIMUTHS = 16
RENDERS = len(TILTS) * AZIMUTHS

# Added to the best estimate at a cell's corners, for what the samples miss between them.
MARGIN = 0.01
_BALL_SPACING = 0.16


@dataclass(frozen=True)
class GoalMap:
    """`ceilings[side, tilt, azimuth, roll]` is the most IoU expected in that cell.

    The balls, as quaternions and angles, cover every cell whose ceiling reaches success.
    """

    ceilings: Floats32
    centres: Floats
    radii: Floats


@cache
def _tilted_poses() -> Floats:
    tilt = np.repeat(TILTS, AZIMUTHS)[:, None, None]
    azimuth = np.tile(np.pi * np.arange(AZIMUTHS) / AZIMUTHS, len(TILTS))
    axis = np.stack([np.cos(azimuth), np.sin(azimuth), np.zeros(RENDERS)], axis=1)
    cross = np.cross(np.eye(3), axis[:, None])
    poses: Floats = np.round(np.eye(3) + np.sin(tilt) * cross + (1 - np.cos(tilt)) * (cross @ cross), 12)
    return poses


def map_goals(views: Silhouettes, margin: float = MARGIN) -> GoalMap:
    pictures, _ = views.render(_tilted_poses())
    areas = np.bitwise_count(pictures).sum(axis=1)
    # No roll can make up for a difference in area, which rules out most tilts at once.
    area_ratios = np.minimum(areas, areas[0]) / np.maximum(areas, areas[0])
    hopeful = np.flatnonzero(area_ratios >= SUCCESS_IOU - 2 * margin)
    sampled = signatures(pictures[hopeful])
    estimates = np.zeros((RENDERS, 2, ROLLS), np.float32)
    estimates[hopeful] = with_peak_allowance(iou_by_roll(sampled, sampled.take([0])))
    corners = estimates.reshape(len(TILTS), AZIMUTHS, 2, ROLLS).transpose(2, 0, 1, 3)
    ceilings = np.maximum(corners[:, :-1], corners[:, 1:])
    for axis in (2, 3):
        ceilings = np.maximum(ceilings, np.roll(ceilings, -1, axis))
    ceilings = np.ascontiguousarray(ceilings + np.float32(margin))
    return GoalMap(ceilings, *_cover(ceilings >= SUCCESS_IOU))


def _cover(live: Flags) -> tuple[Floats, Floats]:
    """Group the live cells by a coarse grid, and put a ball around each group."""
    points, reaches = _cell_balls(*np.nonzero(live))
    voxels = np.rint(points / _BALL_SPACING).astype(np.int64) @ (32 ** np.arange(4))
    order = np.argsort(voxels, kind="stable")
    points, reaches = points[order], reaches[order]
    _, starts, sizes = np.unique(voxels[order], return_index=True, return_counts=True)
    centres = np.minimum.reduceat(points, starts) + np.maximum.reduceat(points, starts)
    centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    cosines = np.einsum("ij,ij->i", points, np.repeat(centres, sizes, axis=0))
    return centres, np.maximum.reduceat(2 * np.arccos(np.minimum(cosines, 1)) + reaches, starts)


def _cell_balls(side: Ints, tilt: Ints, azimuth: Ints, roll: Ints) -> tuple[Floats, Floats]:
    """The middle of each cell and of its opposite tilt, and the angle from there to the farthest corner."""
    half_tilt = (TILTS[tilt] + TILTS[tilt + 1]) / 4
    # From minus to plus a quarter turn, so that the cells around the identity share a sign.
    half_roll = np.pi * (((roll + ROLLS // 2) % ROLLS + 0.5) / ROLLS - 0.5)
    heading = np.pi * (azimuth + 0.5) / AZIMUTHS + half_roll
    w, z = np.cos(half_tilt) * np.cos(half_roll), np.cos(half_tilt) * np.sin(half_roll)
    x, y = np.sin(half_tilt) * np.cos(heading), np.sin(half_tilt) * np.sin(heading)
    points = [
        np.where(side == 0, [w, sign * x, sign * y, z], [-sign * y, z, w, -sign * x]).T
        for sign in (1.0, -1.0)
    ]
    swing = np.hypot(np.diff(TILTS) / 2, np.sin(TILTS[1:] / 2) * np.pi / AZIMUTHS)
    return np.concatenate(points), np.tile(swing[tilt] + np.pi / ROLLS, 2)

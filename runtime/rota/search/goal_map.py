"""Estimates where, among all poses, a solid might match its target.

A pose is a tilt away from the front or back view, then a roll. Only the tilt changes the silhouette's
shape, so one render gives an estimate for every roll of both sides. That leaves a few hundred renders for
the whole space. If the mesh is its own mirror image in z, opposite tilts look the same and half will do.
"""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from rota.arrays import Flags, Floats, Floats32, Ints
from rota.protocol import SUCCESS_IOU
from rota.render.silhouette import Silhouettes
from rota.search.polar import ROLLS, Signatures, areas_of, iou_by_roll, signatures, with_peak_allowance
from rota.search.prism import measure_prism

# Close together near the front view, where the walls of a thin icon swell the silhouette fastest.
TILTS: Floats = np.radians(
    [0, 0.6, 1.3, 2.1, 3.1, 4.4, 6, 8, 10.5, 13.5, 17, 21, 26, 32, 39, 46, 54, 63, 72, 81, 90]
)
# In a half turn.
AZIMUTHS = 16

# Added to the best estimate at a cell's corners, for what the samples miss between them.
MARGIN = 0.01
_BALL_SPACING = 0.16


@dataclass(frozen=True)
class GoalMap:
    """`ceilings[side, tilt, azimuth, roll]` is the most IoU expected in that cell.

    The azimuths span half a turn if opposite tilts look the same, and else a whole turn. Balls with these
    `centres`, as quaternions, and `radii`, in radians, cover every cell whose ceiling reaches success.
    """

    ceilings: Floats32
    centres: Floats
    radii: Floats


@cache
def _tilted_poses(azimuths: int) -> Floats:
    tilt = np.repeat(TILTS, azimuths)[:, None, None]
    azimuth = np.tile(np.pi * np.arange(azimuths) / AZIMUTHS, len(TILTS))
    axis = np.stack([np.cos(azimuth), np.sin(azimuth), np.zeros(len(azimuth))], axis=1)
    cross = np.cross(np.eye(3), axis[:, None])
    poses: Floats = np.round(np.eye(3) + np.sin(tilt) * cross + (1 - np.cos(tilt)) * (cross @ cross), 12)
    return poses


def map_goals(views: Silhouettes, margin: float = MARGIN) -> GoalMap:
    """Estimate where a solid matches its target. The map serves every search on that solid."""
    azimuths = AZIMUTHS if measure_prism(views.mesh).mirrored_in_depth else 2 * AZIMUTHS
    rows, sampled = _hopeful_tilts(views, azimuths, SUCCESS_IOU - 2 * margin)
    # Past the last tilt with any hope there are only zeros, which need no arithmetic.
    tilts = min(rows[-1] // azimuths + 2, len(TILTS))
    estimates = np.zeros((tilts * azimuths, 2, ROLLS), np.float32)
    estimates[rows] = with_peak_allowance(iou_by_roll(sampled, sampled.take([0])))
    estimates[: rows[0]] = estimates[rows[0]]  # the untilted view, at every azimuth
    corners = estimates.reshape(tilts, azimuths, 2, ROLLS).transpose(2, 0, 1, 3)
    best = np.maximum(corners[:, :-1], corners[:, 1:])
    for axis in (2, 3):
        best = np.maximum(best, np.roll(best, -1, axis))
    ceilings = np.full((2, len(TILTS) - 1, azimuths, ROLLS), margin, np.float32)
    ceilings[:, : tilts - 1] += best
    return GoalMap(ceilings, *_cover(ceilings >= SUCCESS_IOU))


@lru_cache(128)
def recent_goal_map(views: Silhouettes) -> GoalMap:
    """The same, kept for the next search. An episode asks at every step, and a map costs many searches."""
    return map_goals(views)


def _hopeful_tilts(views: Silhouettes, azimuths: int, least_ratio: float) -> tuple[Ints, Signatures]:
    """Render all tilts, and keep those near the target in area. No roll can make up for a difference."""
    untilted = azimuths - 1  # the rows before it are the same picture
    pictures, _ = views.render(_tilted_poses(azimuths)[untilted:])
    areas = areas_of(pictures)
    rows = np.flatnonzero(np.minimum(areas, areas[0]) / np.maximum(areas, areas[0]) >= least_ratio)
    return rows + untilted, signatures(pictures[rows])


def _cover(live: Flags) -> tuple[Floats, Floats]:
    """Group the live cells by a coarse grid, and put a ball around each group."""
    side, tilt, azimuth, roll = np.unravel_index(np.flatnonzero(live), live.shape)
    points, reaches = _cell_balls(side, tilt, azimuth, roll, live.shape[2])
    voxels = np.rint(points / _BALL_SPACING).astype(np.int64) @ (32 ** np.arange(4))
    order = np.argsort(voxels, kind="stable")
    points, reaches = points[order], reaches[order]
    _, starts, sizes = np.unique(voxels[order], return_index=True, return_counts=True)
    centres = np.minimum.reduceat(points, starts) + np.maximum.reduceat(points, starts)
    centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    cosines = np.einsum("ij,ij->i", points, np.repeat(centres, sizes, axis=0))
    return centres, np.maximum.reduceat(2 * np.arccos(np.minimum(cosines, 1)) + reaches, starts)


def _cell_balls(side: Ints, tilt: Ints, azimuth: Ints, roll: Ints, azimuths: int) -> tuple[Floats, Floats]:
    """Give the middle of each cell, and the angle from there to its farthest corner.

    In a map of half a turn of azimuths, a cell also stands for the opposite tilt.
    """
    signs = (1.0, -1.0) if azimuths == AZIMUTHS else (1.0,)
    half_tilt = (TILTS[tilt] + TILTS[tilt + 1]) / 4
    # From minus to plus a quarter turn, so that the cells around the identity share a sign.
    half_roll = np.pi * (((roll + ROLLS // 2) % ROLLS + 0.5) / ROLLS - 0.5)
    heading = np.pi * (azimuth + 0.5) / AZIMUTHS + half_roll
    w, z = np.cos(half_tilt) * np.cos(half_roll), np.cos(half_tilt) * np.sin(half_roll)
    x, y = np.sin(half_tilt) * np.cos(heading), np.sin(half_tilt) * np.sin(heading)
    points = [
        np.where(side == 0, [w, sign * x, sign * y, z], [-sign * y, z, w, -sign * x]).T for sign in signs
    ]
    swing = np.hypot(np.diff(TILTS) / 2, np.sin(TILTS[1:] / 2) * np.pi / AZIMUTHS)
    return np.concatenate(points), np.tile(swing[tilt] + np.pi / ROLLS, len(signs))

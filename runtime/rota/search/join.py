"""Joins prefixes with the table of suffixes, keeping the paths that end where the goal map has hope."""

import math
from typing import NamedTuple

import numpy as np

from rota.arrays import Bytes, Floats, Floats32, Ints
from rota.kernels.jit import inner, kernel
from rota.protocol import SUCCESS_IOU
from rota.search import tables
from rota.search.goal_map import AZIMUTHS, TILTS, GoalMap
from rota.search.quaternions import first_of_each, multiply

Quaternion = tuple[float, float, float, float]

_LONGEST_SUFFIX = 5
_LONGEST_MIDDLE = 4
_LARGEST_MOVE = math.radians(30)
_TILT_LIMITS: Floats = np.sin(TILTS[1:-1] / 2) ** 2


class Candidates(NamedTuple):
    """Paths of one length that end in distinct poses, sorted by the goal map's ceiling, highest first.

    They are not `complete` if there were more than the limit.
    """

    paths: Bytes
    ceilings: Floats
    complete: bool


@inner
def _times(p: Quaternion, q: Quaternion) -> Quaternion:
    return (
        p[0] * q[0] - p[1] * q[1] - p[2] * q[2] - p[3] * q[3],
        p[0] * q[1] + p[1] * q[0] + p[2] * q[3] - p[3] * q[2],
        p[0] * q[2] - p[1] * q[3] + p[2] * q[0] + p[3] * q[1],
        p[0] * q[3] + p[1] * q[2] - p[2] * q[1] + p[3] * q[0],
    )


@inner
def _ceiling_at(q: Quaternion, ceilings: Floats32, tilt_limits: Floats) -> float:
    side = q[1] * q[1] + q[2] * q[2] > 0.5
    w, x, y, z = (q[2], -q[3], -q[0], q[1]) if side else q
    tilt = 0
    while tilt < len(tilt_limits) and x * x + y * y > tilt_limits[tilt]:
        tilt += 1
    half_roll = math.atan2(z, w) / math.pi
    azimuth = math.atan2(y, x) / math.pi - half_roll
    azimuths, rolls = ceilings.shape[2], ceilings.shape[3]
    return float(
        ceilings[
            int(side), tilt, int((azimuth + 4) * AZIMUTHS) % azimuths, int((half_roll + 2) * rolls) % rolls
        ]
    )


@kernel
def _join(
    start: Floats,
    prefixes: Floats,
    suffixes: tuple[Floats, Floats, Ints, int],
    images: tuple[Ints, Floats],
    balls: Floats,
    goal: tuple[Floats32, Floats, float],
    found: Floats,
) -> int:
    """Fill `found` with (prefix, class, image, ceiling, end rotation); return how many rows that took.

    A ball is its centre, the cosine of half its radius, its radius as a chord, and the least w of a
    rotation that a suffix can still bring into it.
    """
    rotations, folded, starts, cells = suffixes
    axes, signs = images
    ceilings, tilt_limits, threshold = goal
    count = 0
    for prefix in range(len(prefixes)):
        turn = (prefixes[prefix, 0], prefixes[prefix, 1], prefixes[prefix, 2], prefixes[prefix, 3])
        here = _times(turn, (start[0], start[1], start[2], start[3]))
        for ball in range(len(balls)):
            centre = (balls[ball, 0], balls[ball, 1], balls[ball, 2], balls[ball, 3])
            w, x, y, z = _times(centre, (here[0], -here[1], -here[2], -here[3]))
            if abs(w) < balls[ball, 6]:
                continue
            if w < 0:
                w, x, y, z = -w, -x, -y, -z
            nearness, chord = balls[ball, 4], balls[ball, 5]
            small, large = min(abs(x), abs(y), abs(z)), max(abs(x), abs(y), abs(z))
            middle = abs(x) + abs(y) + abs(z) - small - large
            low, high = max(int((large - chord) * cells), 0), min(int((large + chord) * cells) + 1, cells)
            for i in range(max(int((small - chord) * cells), 0), int((small + chord) * cells) + 1):
                for j in range(max(int((middle - chord) * cells), i), int((middle + chord) * cells) + 1):
                    line = (i * cells + j) * cells
                    for row in range(starts[line + low], starts[line + high]):
                        # Folded vectors are as near as any two images, so this clears all 48.
                        along = w * folded[row, 0]
                        if (
                            along + small * folded[row, 1] + middle * folded[row, 2] + large * folded[row, 3]
                            < nearness
                        ):
                            continue
                        for image in range(len(axes)):
                            a = signs[image, 0] * rotations[row, 1 + axes[image, 0]]
                            b = signs[image, 1] * rotations[row, 1 + axes[image, 1]]
                            c = signs[image, 2] * rotations[row, 1 + axes[image, 2]]
                            if along + x * a + y * b + z * c < nearness:
                                continue
                            end = _times((rotations[row, 0], a, b, c), here)
                            ceiling = _ceiling_at(end, ceilings, tilt_limits)
                            if ceiling < threshold:
                                continue
                            if count == len(found):
                                return count
                            found[count, 0], found[count, 1], found[count, 2] = prefix, row, image
                            found[count, 3], found[count, 4], found[count, 5] = ceiling, end[0], end[1]
                            found[count, 6], found[count, 7] = end[2], end[3]
                            count += 1
    return count


def find_candidates(goals: GoalMap, start: Floats, length: int, limit: int) -> Candidates:
    """List up to `limit` paths of `length` moves from the quaternion `start` that the map leaves open."""
    suffix_length = min(length, _LONGEST_SUFFIX)
    middle_length = min(length - suffix_length, _LONGEST_MIDDLE)
    heads = tables.every_rotation(length - suffix_length - middle_length)
    middles, index = tables.every_rotation(middle_length), tables.class_index(suffix_length)
    suffixes = (index.table.rotations, index.folded, index.starts, tables.GRID_CELLS)
    reach = np.minimum(suffix_length * _LARGEST_MOVE + goals.radii, np.pi)
    balls = np.column_stack(
        [goals.centres, np.cos(goals.radii / 2), 2 * np.sin(goals.radii / 4), np.cos(reach / 2)]
    )
    goal, images = (goals.ceilings, _TILT_LIMITS, SUCCESS_IOU), (tables.IMAGE_AXES, tables.IMAGE_SIGNS)

    found, counts, used = np.empty((limit, 8)), [], 0
    for after_head in multiply(heads.rotations, start):
        counts.append(_join(after_head, middles.rotations, suffixes, images, balls, goal, found[used:]))
        if (used := used + counts[-1]) == limit:
            break
    if not used:
        return Candidates(np.empty((0, length), np.uint8), np.empty(0), complete=True)
    rows = first_of_each(found[:used, 4:])
    rows = rows[np.argsort(-found[rows, 3], kind="stable")]
    middle, suffix, image = found[rows, :3].astype(np.int64).T
    parts = [
        np.repeat(heads.paths[: len(counts)], counts, axis=0)[rows],
        middles.paths[middle],
        tables.image_paths(index.table.paths[suffix], image),
    ]
    return Candidates(np.hstack(parts), found[rows, 3], complete=used < limit)

"""An upper bound on the IoU of every pose in a cell: a square of tilts, a side, and a step of roll.

The line of sight through a point of the picture crosses the ball in a chord. The point is in a solid's
shadow if that chord, seen along the solid's own z axis, meets the outline. A chord that does so with
clearance to spare, or misses with clearance to spare, settles a whole arc of pixels for the whole cell.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy import float32, uint64

from pipeline.proof.outline import MAP_EXTENT, MeshOutline
from pipeline.proof.rings import SPOT, rings_of
from rota.arrays import Flags, Floats, Floats32, Ints, Ints32, Words
from rota.kernels.jit import inner, kernel

# In pixels. It covers this file's own rounding, and that of the poses and of their places in the cells.
ROUNDING = 0.01

Probes = tuple[Ints, Floats32]

_COVERED, _BLANK = 0, 1
_MOST_INNER_PROBES = 31


@dataclass(frozen=True)
class Detail:
    """How finely the bound looks. Any choice gives a true bound, and a finer one gives a tighter bound."""

    ring_width: float
    rolls: int
    map_side: float


class Bound:
    """The bound for one solid and its target, at one level of detail."""

    def __init__(self, outline: MeshOutline, clearances: Floats32, target: Words, detail: Detail) -> None:
        rings = rings_of(detail.ring_width, detail.rolls)
        self._directions, self._counts = rings.directions, rings.running_counts(target)
        self._area = int(np.bitwise_count(target).sum())
        self._clearances, self._detail = clearances.ravel(), detail
        low, high, sets_within, blank_beyond = rings.shapes.T
        # Half of the chord that all of a ring has in the inner ball, and that any of it has in the outer.
        inside = outline.inner_radius**2 - (high + SPOT + ROUNDING) ** 2
        around = (outline.outer_radius + ROUNDING) ** 2 - np.maximum(low - blank_beyond, 0) ** 2
        chords = [np.where(inside >= 0, np.sqrt(np.abs(inside)), -1), np.sqrt(np.maximum(around, 0))]
        self._shapes = np.column_stack([low, high, sets_within, blank_beyond, *chords])
        # A tilt mostly covers pixels, so the rings with most pixels outside the target rule it out soonest.
        self._order = np.argsort(-self._counts[_COVERED, :, 0, -1], kind="stable")

    def ceilings(self, tilts: Floats, spreads: Floats, wanted: Flags, enough: float) -> Floats:
        """Give the most IoU that any pose can have, by tilt, side and step of roll.

        A tilt is a quaternion (w, x, y) with no z. It stands for all tilts within its spread of it, measured
        as the distance between quaternions. Work on a tilt stops once its `wanted` ceilings are below
        `enough`.
        """
        wrong = np.zeros((len(tilts), 2, 2, self._detail.rolls), np.int32)
        most_probes = int(2 * MAP_EXTENT / self._detail.ring_width) + 1
        _count_wrong(
            np.column_stack([tilts, spreads]),
            (self._shapes, self._order, self._directions, self._counts),
            self._clearances,
            (self._detail.map_side, self._detail.ring_width),
            (wanted.reshape(len(tilts), -1), enough, self._area),
            (np.empty(_MOST_INNER_PROBES, np.int64), np.empty(_MOST_INNER_PROBES, float32)),
            (np.empty(most_probes, np.int64), np.empty(most_probes, float32)),
            wrong,
        )
        return (self._area - wrong[:, _BLANK]) / np.maximum(self._area + wrong[:, _COVERED], 1)


@inner
def _place_probes(
    tilt: Floats, radius: float, chord: float, count: int, gap: float, side: float, probes: Probes
) -> None:
    """Spread probes evenly over a chord: their offsets in the map, and the clearance that each one loses.

    A probe stands for the depths within `gap` of its own. It loses the distance that those can move within
    the cell, and the distance by which its offset was rounded to whole squares of the map.
    """
    offsets, losses = probes
    w, x, y, turn = tilt[0], tilt[1], tilt[2], 2 * tilt[3]
    half_sine = math.sqrt(x * x + y * y)
    for i in range(count):
        z = (chord - gap) * (2 * i + 1 - count) / max(count - 1, 1)
        depth = abs(z) + gap
        lever = min(math.sqrt(radius * radius + depth * depth), depth + radius * (2 * half_sine + turn / 2))
        across, down = -2 * w * y * z / side, 2 * w * x * z / side
        columns, rows = np.rint(across), np.rint(down)
        rounded_by = side * math.sqrt((across - columns) ** 2 + (down - rows) ** 2)
        offsets[i] = rows * (2 * MAP_EXTENT / side) + columns
        losses[i] = turn * lever + 2 * w * half_sine * gap + rounded_by + ROUNDING


@inner
def _add_arc(counts: Ints32, kind: int, ring: int, first: int, end: int, wrong: Ints32) -> None:
    """Add the pixels under an arc of sectors, at every roll of both sides."""
    for side in range(2 if end > first else 0):
        for roll in range(wrong.shape[2]):
            after, before = uint64(end + roll), uint64(first + roll)
            wrong[kind, side, roll] += counts[kind, ring, side, after] - counts[kind, ring, side, before]


@kernel
def _count_wrong(
    tilts: Floats,
    rings: tuple[Floats, Ints, Floats, Ints32],
    clearances: Floats32,
    sizes: tuple[float, float],
    goal: tuple[Flags, float, int],
    within: Probes,
    around: Probes,
    wrong: Ints32,
) -> None:
    """Count the pixels that are surely covered outside the target, and those surely blank inside it."""
    shapes, order, directions, counts = rings
    side, width = sizes
    wanted, enough, area = goal
    sectors = len(directions)
    squares_a_pixel, map_size = 1 / side, int(2 * MAP_EXTENT / side)
    for n in range(len(tilts)):
        tilt, sums, unsettled = tilts[n], wrong[n], 0
        w, x, y = tilt[0], tilt[1], tilt[2]
        sine = 2 * w * math.sqrt(x * x + y * y)
        for ring in order:
            while unsettled < 2 * sectors:
                behind, roll = divmod(unsettled, sectors)
                most = area - sums[_BLANK, behind, roll]
                if wanted[n, unsettled] and most >= enough * (area + sums[_COVERED, behind, roll]):
                    break
                unsettled += 1
            if unsettled == 2 * sectors:
                break
            low, high, sets_within = shapes[ring, 0], shapes[ring, 1], shapes[ring, 2]
            blank_beyond, inner_chord, outer_chord = shapes[ring, 3], shapes[ring, 4], shapes[ring, 5]
            radius, half_width = (low + high) / 2, (high - low) / 2
            inner_count = min(int(inner_chord * sine / width) * 2 + 3, _MOST_INNER_PROBES)
            inner_count *= inner_chord >= 0
            outer_count = int(2 * outer_chord * sine / width) + 1
            _place_probes(tilt, radius, inner_chord, inner_count, 0.0, side, within)
            _place_probes(tilt, radius, outer_chord, outer_count, outer_chord / outer_count, side, around)
            sectors_a_pixel = sectors / (2 * math.pi * high)
            stride = max(int(width * sectors_a_pixel), 1)
            arc_kind = first = end = sector = 0
            while sector < sectors:
                across, down = radius * directions[sector, 0], radius * directions[sector, 1]
                shortening = 2 * (y * across - x * down)
                column = int((MAP_EXTENT + across - y * shortening) * squares_a_pixel)
                middle = int((MAP_EXTENT + down + x * shortening) * squares_a_pixel) * map_size + column
                kind, best = _COVERED, float32(0)
                for i in range(inner_count):
                    best = max(best, clearances[uint64(middle + within[0][i])] - within[1][i])
                # Every pixel that is anchored within `room` of this point is of this kind.
                room = best - SPOT + sets_within
                if best < SPOT:
                    kind, room = _BLANK, MAP_EXTENT
                    for i in range(outer_count):
                        clear = -clearances[uint64(middle + around[0][i])] - around[1][i]
                        room = min(room, clear - blank_beyond)
                        if room <= half_width:
                            break
                # A pixel's own sector and the step of roll take up one sector on either hand.
                reach = int(math.sqrt(max(max(room, 0.0) ** 2 - half_width**2, 0.0)) * sectors_a_pixel) - 1
                if reach < 0:
                    sector += stride
                    continue
                if kind != arc_kind or sector - reach > end:
                    _add_arc(counts, arc_kind, ring, first, end, sums)
                    arc_kind, first = kind, max(sector - reach, end)
                end = min(sector + reach + 1, sectors)
                sector = max(min(end + reach // 2, sectors - 1), end)
            _add_arc(counts, arc_kind, ring, first, end, sums)

"""An upper bound on the IoU of every pose in a cell: a square of tilts, a side, and a step of roll.

The line of sight through a point of the picture crosses the ball in a chord. The point is in a solid's
shadow if that chord, seen along the solid's own z axis, meets the outline. A chord that does so with
clearance to spare, or misses with clearance to spare, settles a whole arc of pixels for the whole cell.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy import uint64

from rota.arrays import Floats, Floats32, Ints32, Words
from rota.jit import inner, kernel
from rota.proof.outline import MAP_EXTENT, Outline
from rota.proof.rings import SPOT, rings_of

# In pixels. It covers this file's own rounding, and that of the poses and of their places in the cells.
ROUNDING = 0.01

_COVERED, _BLANK = 0, 1
_MOST_PROBES = 16


@dataclass(frozen=True)
class Detail:
    """How finely the bound looks. Any choice gives a true bound, and a finer one gives a tighter bound."""

    ring_width: float
    rolls: int
    map_side: float


class Bound:
    """The bound for one solid and its target, at one level of detail."""

    def __init__(self, outline: Outline, clearances: Floats32, target: Words, detail: Detail) -> None:
        self._rings = rings_of(detail.ring_width, detail.rolls)
        self._counts = self._rings.running_counts(target)
        self._area = int(np.bitwise_count(target).sum())
        self._clearances, self._detail = clearances, detail
        low, high, _, blank_beyond = self._rings.shapes.T
        # Half of the chord that all of a ring has in the inner ball, and that any of it has in the outer.
        inside = outline.inner_radius**2 - (high + SPOT + ROUNDING) ** 2
        around = (outline.outer_radius + ROUNDING) ** 2 - np.maximum(low - blank_beyond, 0) ** 2
        chords = [np.where(inside >= 0, np.sqrt(np.abs(inside)), -1), np.sqrt(np.maximum(around, 0))]
        self._shapes = np.column_stack([self._rings.shapes, *chords])

    def ceilings(self, tilts: Floats, spreads: Floats) -> Floats:
        """The most IoU that any pose can have, by tilt, side and step of roll.

        A tilt is a quaternion (w, x, y) with no z. It stands for all tilts within its spread of it, measured
        as the distance between quaternions.
        """
        wrong = np.zeros((len(tilts), 2, 2, self._detail.rolls), np.int32)
        _count_wrong(
            np.column_stack([tilts, spreads]),
            self._shapes,
            self._rings.directions,
            self._counts,
            self._clearances,
            (MAP_EXTENT, self._detail.map_side, self._detail.ring_width, SPOT),
            wrong,
        )
        return (self._area - wrong[:, _BLANK]) / np.maximum(self._area + wrong[:, _COVERED], 1)


@inner
def _place_probes(
    tilt: Floats, radius: float, chord: float, count: int, gap: float, side: float, probes: Floats
) -> None:
    """Spread probes evenly over a chord: their offsets in the map, and the clearance that each one loses.

    A probe loses the distance that it can move within the cell. It also stands for the depths within `gap`.
    """
    w, x, y, turn = tilt[0], tilt[1], tilt[2], 2 * tilt[3]
    half_sine = math.sqrt(x * x + y * y)
    for i in range(count):
        z = (chord - gap) * (2 * i + 1 - count) / max(count - 1, 1)
        depth = abs(z) + gap
        lever = min(math.sqrt(radius * radius + depth * depth), depth + radius * (2 * half_sine + turn / 2))
        probes[i, 0], probes[i, 1] = -2 * w * y * z / side, 2 * w * x * z / side
        probes[i, 2] = turn * lever + 2 * w * half_sine * gap + ROUNDING


@inner
def _add_arc(counts: Ints32, kind: int, ring: int, first: int, end: int, wrong: Ints32) -> None:
    """Add the pixels under an arc of sectors, at every roll of both sides."""
    for side in range(2):
        totals, sums = counts[kind, ring, side], wrong[kind, side]
        for roll in range(len(sums)):
            sums[roll] += totals[uint64(end + roll)] - totals[uint64(first + roll)]


@kernel
def _count_wrong(
    tilts: Floats,
    shapes: Floats,
    directions: Floats,
    counts: Ints32,
    clearances: Floats32,
    sizes: tuple[float, float, float, float],
    wrong: Ints32,
) -> None:
    """Count the pixels that are surely covered outside the target, and those surely blank inside it."""
    extent, side, width, spot = sizes
    sectors = len(directions)
    within, around = np.empty((_MOST_PROBES, 3)), np.empty((int(2 * extent / width) + 1, 3))
    for n in range(len(tilts)):
        w, x, y = tilts[n, 0], tilts[n, 1], tilts[n, 2]
        sine = 2 * w * math.sqrt(x * x + y * y)
        for ring in range(len(shapes)):
            low, high, sets_within = shapes[ring, 0], shapes[ring, 1], shapes[ring, 2]
            blank_beyond, inner_chord, outer_chord = shapes[ring, 3], shapes[ring, 4], shapes[ring, 5]
            radius, half_width = (low + high) / 2, (high - low) / 2
            inner_count = min(int(inner_chord * sine / width) * 2 + 3, _MOST_PROBES - 1) * (inner_chord >= 0)
            outer_count = int(2 * outer_chord * sine / width) + 1
            _place_probes(tilts[n], radius, inner_chord, inner_count, 0.0, side, within)
            _place_probes(tilts[n], radius, outer_chord, outer_count, outer_chord / outer_count, side, around)
            sectors_a_pixel = sectors / (2 * math.pi * high)
            stride = max(int(width * sectors_a_pixel), 1)
            xx, xy, yy = (
                radius / side * (1 - 2 * y * y),
                radius / side * 2 * x * y,
                radius / side * (1 - 2 * x * x),
            )
            arc_kind = first = end = sector = 0
            while sector < sectors:
                cosine_here, sine_here = directions[sector, 0], directions[sector, 1]
                column = extent / side + xx * cosine_here + xy * sine_here
                row = extent / side + xy * cosine_here + yy * sine_here
                # Every anchor within `room` of this point is of this kind.
                kind, best = _COVERED, -extent
                for i in range(inner_count):
                    clear = clearances[uint64(int(row + within[i, 1])), uint64(int(column + within[i, 0]))]
                    best = max(best, clear - within[i, 2])
                room = best - spot + sets_within
                if best < spot:
                    kind, room = _BLANK, extent
                    for i in range(outer_count):
                        clear = clearances[
                            uint64(int(row + around[i, 1])), uint64(int(column + around[i, 0]))
                        ]
                        room = min(room, -clear - around[i, 2] - blank_beyond)
                        if room <= half_width:
                            break
                # A pixel's own sector and the step of roll take up one sector on either hand.
                reach = int(math.sqrt(max(max(room, 0.0) ** 2 - half_width**2, 0.0)) * sectors_a_pixel) - 1
                if reach < 0:
                    sector += stride
                    continue
                if kind != arc_kind or sector - reach > end:
                    if end > first:
                        _add_arc(counts, arc_kind, ring, first, end, wrong[n])
                    arc_kind, first = kind, max(sector - reach, end)
                end = min(sector + reach + 1, sectors)
                sector = max(min(end + reach // 2, sectors - 1), end)
            if end > first:
                _add_arc(counts, arc_kind, ring, first, end, wrong[n])

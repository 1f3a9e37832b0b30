"""An upper bound on the IoU of every pose in a cell: a square of tilts, a side, and a step of roll.

The line of sight through a point of the picture crosses the ball in a chord. The point is in a solid's
shadow if that chord, seen along the solid's own z axis, meets the outline. A chord that does so with
clearance to spare, or misses with clearance to spare, settles a whole arc of pixels for the whole cell.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy import float32, int32, uint64

from pipeline.proof.outline import MAP_EXTENT, MeshOutline
from pipeline.proof.rings import SPOT, rings_of
from rota.arrays import Flags, Floats, Floats32, Ints, Ints32, Words
from rota.kernels.jit import inner, kernel
from rota.kernels.lanes import LANES, Lanes, Memory, as_lanes, vectorised

# In pixels. It covers this file's own rounding, and that of the poses and of their places in the cells.
ROUNDING = 0.01

Probes = tuple[Ints, Floats32]

_COVERED, _BLANK = 0, 1
_MOST_INNER_PROBES = 31
# Steps of roll are counted in runs of this many, and a run is dropped once all of it is settled.
_RUN = 32


@dataclass(frozen=True)
class Detail:
    """How finely the bound looks. Any choice gives a true bound, and a finer one gives a tighter bound.

    A ring is sampled at steps of its own width. `probe_spacing` is the step along a chord, seen along z.
    """

    ring_width: float
    rolls: int
    map_side: float
    probe_spacing: float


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
        detail = self._detail
        most_probes = max(int(2 * MAP_EXTENT / detail.ring_width) + 1, _MOST_INNER_PROBES)
        samples = detail.rolls + LANES
        _count_wrong(
            np.column_stack([tilts, spreads]),
            (self._shapes, self._order, self._directions, self._counts),
            self._clearances,
            (detail.map_side, detail.ring_width, detail.probe_spacing),
            (wanted.reshape(len(tilts), -1), enough, self._area),
            (np.empty(most_probes, np.int64), np.empty(most_probes, float32)),
            (
                np.empty(2 * detail.rolls // _RUN, np.int64),
                np.empty(samples, int32),
                np.zeros(samples, float32),
            ),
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


@vectorised
def _add_run(counts: Memory, after: Lanes, before: Lanes, wrong: Memory, at: Lanes) -> None:
    wrong.store(at, wrong.load(at, _RUN) + counts.load(after, _RUN) - counts.load(before, _RUN))


@inner
def _add_arc(counts: Ints32, kind: int, ring: int, first: int, end: int, runs: Ints, wrong: Ints32) -> None:
    """Add the pixels under an arc of sectors, at the rolls of these runs."""
    rolls = wrong.shape[2]
    for run in range(len(runs) if end > first else 0):
        start = runs[run] & -_RUN
        side = int(start >= rolls)
        row = ((kind * counts.shape[1] + ring) * 2 + side) * counts.shape[3] + start - side * rolls
        _add_run(counts, row + end, row + first, wrong, 2 * kind * rolls + start)


@inner
def _drop_settled(runs: Ints, wanted: Flags, enough: float, area: int, wrong: Ints32) -> int:
    """Move each run on to its first roll that is not settled, gather those that have one, and count them."""
    rolls, kept = wrong.shape[2], 0
    for run in range(len(runs)):
        for at in range(runs[run], (runs[run] & -_RUN) + _RUN):
            side = int(at >= rolls)
            covered, blank = wrong[_COVERED, side, at - side * rolls], wrong[_BLANK, side, at - side * rolls]
            if wanted[at] and area - blank >= enough * (area + covered):
                runs[kept], kept = at, kept + 1
                break
    return kept


@inner
def _locate(
    tilt: Floats, radius: float, directions: Floats, stride: int, side: float, places: Ints32
) -> None:
    """Find the square of the map under every `stride`th sector of a ring, at depth 0."""
    x, y, squares_a_pixel, map_size = tilt[1], tilt[2], 1 / side, int32(2 * MAP_EXTENT / side)
    for n in range(len(places)):
        across, down = radius * directions[uint64(n * stride), 0], radius * directions[uint64(n * stride), 1]
        shortening = 2 * (y * across - x * down)
        column = int32((MAP_EXTENT + across - y * shortening) * squares_a_pixel)
        places[n] = int32((MAP_EXTENT + down + x * shortening) * squares_a_pixel) * map_size + column


@vectorised
def _try_probe(
    clearances: Memory, places: Memory, at: Lanes, offset: Lanes, loss: Lanes, best: Memory
) -> None:
    """Raise the best clearance of eight places to what one probe finds there."""
    probed = clearances + offset
    found = as_lanes([probed[places[at + lane]] for lane in range(LANES)])
    best.raise_to(at, found - loss)


@inner
def _blank_room(clearances: Floats32, place: int, probes: Probes, count: int, least: float) -> float:
    """The least clearance outside the outline along a chord, or 0 once it is down to `least`."""
    offsets, losses = probes
    room = float32(MAP_EXTENT)
    # Every eighth probe comes first, since one that fails is seldom alone.
    for start in range(8):
        for i in range(start * 3 % 8, count, 8):
            clear = -clearances[uint64(place + offsets[uint64(i)])] - losses[uint64(i)]
            room = clear if clear < room else room
        if room <= least:
            return 0.0
    return float(room)


@kernel
def _count_wrong(
    tilts: Floats,
    rings: tuple[Floats, Ints, Floats, Ints32],
    clearances: Floats32,
    sizes: tuple[float, float, float],
    goal: tuple[Flags, float, int],
    probes: Probes,
    spare: tuple[Ints, Ints32, Floats32],
    wrong: Ints32,
) -> None:
    """Count the pixels that are surely covered outside the target, and those surely blank inside it."""
    shapes, order, directions, counts = rings
    side, width, spacing = sizes
    wanted, enough, area = goal
    all_runs, places, best = spare
    sectors = len(directions)
    for n in range(len(tilts)):
        tilt, sums, runs = tilts[n], wrong[n], all_runs
        for run in range(len(runs)):
            runs[run] = run * _RUN
        sine = 2 * tilt[0] * math.sqrt(tilt[1] * tilt[1] + tilt[2] * tilt[2])
        for ring in order:
            runs = runs[: _drop_settled(runs, wanted[n], enough, area, sums)]
            if not len(runs):
                break
            low, high, sets_within = shapes[ring, 0], shapes[ring, 1], shapes[ring, 2]
            blank_beyond, inner_chord, outer_chord = shapes[ring, 3], shapes[ring, 4], shapes[ring, 5]
            radius, half_width = (low + high) / 2, (high - low) / 2
            sectors_a_pixel = sectors / (2 * math.pi * high)
            stride = max(int(width * sectors_a_pixel), 1)
            samples = (sectors + stride - 1) // stride
            _locate(tilt, radius, directions, stride, side, places[:samples])
            for sample in range(samples, samples + LANES):
                places[sample] = places[0]
            for sample in range(samples):
                best[sample] = 0
            inner_count = min(int(inner_chord * sine / spacing) * 2 + 3, _MOST_INNER_PROBES)
            inner_count *= inner_chord >= 0
            _place_probes(tilt, radius, inner_chord, inner_count, 0.0, side, probes)
            for i in range(inner_count):
                for at in range(0, samples, LANES):
                    _try_probe(clearances, places, at, probes[0][i], probes[1][i], best)
            outer_count, least = int(2 * outer_chord * sine / width) + 1, blank_beyond + half_width
            arc_kind, first, end, are_placed = _COVERED, 0, 0, False
            for sample in range(samples):
                # Every pixel that is anchored within `room` of this point is of this kind.
                sector, kind, room = sample * stride, _COVERED, best[sample] - SPOT + sets_within
                if sector + stride < end:
                    continue
                if best[sample] < SPOT:
                    if -clearances[uint64(places[sample])] <= least:
                        continue
                    if not are_placed:  # most rings of a steep tilt never need them
                        gap, are_placed = outer_chord / outer_count, True
                        _place_probes(tilt, radius, outer_chord, outer_count, gap, side, probes)
                    kind = _BLANK
                    room = _blank_room(clearances, places[sample], probes, outer_count, least) - blank_beyond
                # A pixel's own sector and the step of roll take up one sector on either hand.
                reach = int(math.sqrt(max(max(room, 0.0) ** 2 - half_width**2, 0.0)) * sectors_a_pixel) - 1
                if reach < 0 or sector + reach < end:
                    continue
                if kind != arc_kind or sector - reach > end:
                    _add_arc(counts, arc_kind, ring, first, end, runs, sums)
                    arc_kind, first = kind, max(sector - reach, end)
                end = min(sector + reach + 1, sectors)
            _add_arc(counts, arc_kind, ring, first, end, runs, sums)

"""Lists every sequence of some number of moves that ends in a cell which the bound has not ruled out.

A sequence is a prefix and then a suffix of up to four moves. All suffixes are in a grid, by their rotation.
The prefixes are walked depth first, and one is dropped when no moves that are left can reach the cells.
Sequences that make the same rotation are all listed, since their poses may round differently.

In the compiled loops, the quaternion (w, x, y, z) is the pair of complex numbers (w + zi, x + yi).
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from rota.actions import ANGLES, ROTATION_COUNT
from rota.arrays import Bytes, Flags, Floats, Ints, Ints32
from rota.kernels.jit import inner, kernel
from rota.search.quaternions import IDENTITY, MOVES, multiply

Pair = tuple[complex, complex]
Pairs = NDArray[np.complex128]
# The cell at each finest square of tilts, each cell's steps of roll, its first flag, and all the flags.
Lookup = tuple[Ints32, Ints, Ints, Flags]

# A block is a square of tilts, a side and a range of roll. These many span v from 0 to 1, and a full turn.
BLOCK_ROWS, ROLL_GROUPS = 8, 32

_LONGEST_SUFFIX = 4
_GRID = 64
# Angles between quaternions are half of those between rotations.
_LARGEST_MOVE = math.radians(max(ANGLES)) / 2
# Many poses have a roll exactly between two steps. The last bit of an arctangent must not decide those.
_TIE_BREAK = 1e-9
_STEPS_A_PREFIX, _STEPS_A_LOOKUP = 4, 20


@dataclass(frozen=True)
class SequenceList:
    """Sequences as numbers in base 24, the quaternions at their ends, and the steps taken to list them.

    The listing is not `complete` if it ran out of steps or of room.
    """

    codes: Ints
    ends: Pairs
    steps: int
    complete: bool


def as_pairs(quaternions: Floats) -> Pairs:
    """Write quaternions (..., 4) as pairs of complex numbers (..., 2)."""
    return np.ascontiguousarray(quaternions[..., [0, 3, 1, 2]]).view(np.complex128)


def paths_of(codes: Ints, length: int) -> Bytes:
    """Give the moves of each numbered sequence, as (N, length)."""
    return (codes[:, None] // ROTATION_COUNT ** np.arange(length)[::-1] % ROTATION_COUNT).astype(np.uint8)


@cache
def _suffixes(length: int) -> tuple[Pairs, Ints, Ints32, float]:
    """The rotations and numbers of all sequences in grid order, each grid cell's first row, and their slant.

    A quaternion's slant is asin((|x| + |y| + |z|) / sqrt(3)). Like its angle from the identity, it changes by
    no more than the angle that the quaternion moves. Moves about single axes gain slant slowly.
    """
    rotations = IDENTITY[None]
    for _ in range(length):
        rotations = multiply(MOVES, rotations[:, None]).reshape(-1, 4)
    x, y, z = ((rotations[:, 1:] + 1) * (_GRID / 2)).astype(np.int32).T
    cells = (x * _GRID + y) * _GRID + z
    codes = np.argsort(cells, kind="stable")
    starts = np.concatenate([[0], np.bincount(cells, minlength=_GRID**3).cumsum()]).astype(np.int32)
    slant = math.asin(np.abs(rotations[:, 1:]).sum(axis=1).max() / math.sqrt(3))
    return as_pairs(rotations[codes]), codes, starts, slant


@inner
def _product(after: Pair, before: Pair) -> Pair:
    return (
        after[0] * before[0] - after[1] * before[1].conjugate(),
        after[0] * before[1] + after[1] * before[0].conjugate(),
    )


@inner
def _place(pose: Pair, lookup: Lookup) -> tuple[int, int]:
    """The cell of a pose, or -1 if the pose is ruled out, and its block as `Cells.balls` numbers them."""
    owners, rolls, firsts, alive = lookup
    a, b = pose
    side = int(b.real**2 + b.imag**2 > a.real**2 + a.imag**2)
    if side:
        a, b = complex(b.imag, b.real), complex(-a.imag, -a.real)
    tilt = b * a.conjugate() * (1 / (a.real**2 + a.imag**2))
    opposite = int(tilt.imag < 0)
    size = owners.shape[1]
    column = min(int(((-tilt.real if opposite else tilt.real) + 1) * size), 2 * size - 1)
    row = min(int(abs(tilt.imag) * size), size - 1)
    cell = owners[column, row]
    if cell < 0:
        return -1, -1
    turns = math.atan2(a.imag, a.real) / math.pi + 2 + _TIE_BREAK
    if not alive[firsts[cell] + side * rolls[cell] + int(turns * rolls[cell]) % rolls[cell]]:
        return -1, -1
    square = column * BLOCK_ROWS // size * BLOCK_ROWS + row * BLOCK_ROWS // size
    group = int(turns * ROLL_GROUPS) % ROLL_GROUPS
    return cell, ((square * 2 + side) * ROLL_GROUPS + group) * 2 + opposite


@kernel
def _list(
    poses: Pairs,
    moves: Pairs,
    suffixes: tuple[Pairs, Ints, Ints32],
    balls: tuple[Pairs, Floats, Ints],
    limits: Floats,
    lookup: Lookup,
    allowance: int,
    found: tuple[Ints, Pairs],
) -> tuple[int, int, bool]:
    """Fill `found`, and return its rows, the steps taken and whether that is all.

    `poses` holds the start, and has room for the pose after each move of a prefix. `limits[ball, depth]` is
    the least |w| and the greatest |x| + |y| + |z| of a rotation that the remaining moves can come near.
    """
    rotations, suffix_codes, starts = suffixes
    centres, radii, owners = balls
    codes, ends = found
    count = steps = 0
    for ball in range(len(centres)):
        depth = prefix = 0
        while True:
            steps += _STEPS_A_PREFIX
            here = (poses[depth, 0], poses[depth, 1])
            a, b = _product((centres[ball, 0], centres[ball, 1]), (here[0].conjugate(), -here[1]))
            hopeful = abs(a.real) >= limits[ball, depth, 0]
            hopeful &= abs(b.real) + abs(b.imag) + abs(a.imag) <= limits[ball, depth, 1]
            if hopeful and depth == len(poses) - 1:
                # A suffix has w >= 0.5, so only the one of the two signs with w >= 0 can be near it.
                if a.real < 0:
                    a, b = -a, -b
                radius = radii[ball]
                low, high = _grid_range(a.imag, radius)
                x_range, y_range = _grid_range(b.real, radius), _grid_range(b.imag, radius)
                for x in range(x_range[0], x_range[1]):
                    for y in range(y_range[0], y_range[1]):
                        line = (x * _GRID + y) * _GRID
                        steps += 1 + starts[line + high] - starts[line + low]
                        for row in range(starts[line + low], starts[line + high]):
                            c, d = rotations[row, 0], rotations[row, 1]
                            if (a * c.conjugate() + b * d.conjugate()).real < 1 - radius * radius / 2:
                                continue
                            steps += _STEPS_A_LOOKUP
                            end = _product((c, d), here)
                            # Balls overlap, so each one lists only the poses of its own block.
                            if _place(end, lookup)[1] != owners[ball]:
                                continue
                            if count == len(codes):
                                return count, steps, False
                            codes[count] = prefix * len(rotations) + suffix_codes[row]
                            ends[count, 0], ends[count, 1] = end
                            count += 1
            if steps > allowance:
                return count, steps, False
            if hopeful and depth < len(poses) - 1:
                depth, prefix = depth + 1, prefix * ROTATION_COUNT
            else:
                while depth > 0 and prefix % ROTATION_COUNT == ROTATION_COUNT - 1:
                    depth, prefix = depth - 1, prefix // ROTATION_COUNT
                if depth == 0:
                    break
                prefix += 1
            move = prefix % ROTATION_COUNT
            before = (poses[depth - 1, 0], poses[depth - 1, 1])
            poses[depth, 0], poses[depth, 1] = _product((moves[move, 0], moves[move, 1]), before)
    return count, steps, True


@inner
def _grid_range(middle: float, radius: float) -> tuple[int, int]:
    low, high = (middle - radius + 1) * (_GRID / 2), (middle + radius + 1) * (_GRID / 2)
    return max(int(low), 0), min(int(high) + 1, _GRID)


@kernel
def _place_all(ends: Pairs, lookup: Lookup, cells: Ints) -> None:
    for i in range(len(ends)):
        cells[i] = _place((ends[i, 0], ends[i, 1]), lookup)[0]


def cells_of(ends: Pairs, lookup: Lookup) -> Ints:
    """Give the cell that each pose lies in, or -1 for a pose that is ruled out."""
    cells = np.empty(len(ends), np.int64)
    _place_all(ends, lookup, cells)
    return cells


def list_sequences(
    start: Floats,
    length: int,
    balls: tuple[Floats, Floats, Ints],
    lookup: Lookup,
    allowance: int,
    room: int,
) -> SequenceList:
    """List the sequences of `length` moves that take the quaternion `start` into a cell that is alive.

    It stops soon after `allowance` steps, or at `room` sequences.
    """
    centres, radii, owners = balls
    suffix_length = min(length, _LONGEST_SUFFIX)
    rotations, codes, starts, slant = _suffixes(suffix_length)
    leeway = 2 * np.arcsin(radii / 2)[:, None] + _LARGEST_MOVE * np.arange(length - suffix_length, -1, -1)
    angles, slants = leeway + _LARGEST_MOVE * suffix_length, leeway + slant
    limits = np.stack(
        [
            np.where(angles < np.pi / 2, np.cos(angles), 0),
            np.where(slants < np.pi / 2, math.sqrt(3) * np.sin(slants), 2),
        ],
        axis=-1,
    )
    room = min(room, allowance // _STEPS_A_LOOKUP + 1)
    found = np.empty(room, np.int64), np.empty((room, 2), np.complex128)
    poses = np.tile(as_pairs(start), (length - suffix_length + 1, 1))
    count, steps, complete = _list(
        poses,
        as_pairs(MOVES),
        (rotations, codes, starts),
        (as_pairs(centres), radii, owners),
        limits,
        lookup,
        allowance,
        found,
    )
    return SequenceList(found[0][:count], found[1][:count], min(steps, allowance), complete)

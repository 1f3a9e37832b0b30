"""Resamples silhouettes about the centre, to estimate the IoU at every roll at once.

A signature is a word for each of 256 directions, with a bit for each of 64 rings of equal area. Rolling
the picture rotates the words, and area is still a popcount.
"""

from dataclasses import dataclass

import numpy as np
from numpy import float32, uint32, uint64
from numpy.typing import ArrayLike, NDArray

from rota.arrays import Floats, Floats32, Ints, Words
from rota.kernels.jit import kernel, popcount
from rota.protocol import IMAGE_CENTRE, IMAGE_SIZE

ROLLS = 256
RINGS = 64
_OUTER_RADIUS = 143.0
_PIXELS_A_SAMPLE = np.pi * _OUTER_RADIUS**2 / (ROLLS * RINGS)


def _sample_cells() -> NDArray[uint32]:
    radii = _OUTER_RADIUS * np.sqrt((np.arange(RINGS) + 0.5) / RINGS)
    angles = 2 * np.pi * np.arange(ROLLS)[:, None] / ROLLS
    x, y = (np.rint(IMAGE_CENTRE + radii * wave(angles)) for wave in (np.cos, np.sin))
    return np.asarray(y * IMAGE_SIZE + x, uint32)


_SAMPLE_CELLS = _sample_cells()


@kernel
def _sample(pictures: Words, cells: NDArray[uint32], result: Words) -> None:
    for n in range(len(pictures)):
        for direction in range(ROLLS):
            word = uint64(0)
            for ring in range(RINGS):
                cell = uint64(cells[direction, ring])
                word |= (pictures[n, cell >> uint64(6)] >> (cell & uint64(63)) & uint64(1)) << uint64(ring)
            result[n, direction] = word


@kernel
def _count_shared(turned: Words, targets: Words, shared: Floats32) -> None:
    """`targets` are signatures written out twice, so that no index wraps."""
    for n in range(len(turned)):
        for side in range(2):
            for roll in range(ROLLS):
                count = 0
                for direction in range(turned.shape[1]):
                    count += popcount(turned[n, direction] & targets[side, uint64(direction + roll)])
                shared[n, side, roll] = count


@kernel
def _count_pixels(pictures: Words, areas: Ints) -> None:
    for n in range(len(pictures)):
        area = 0
        for word in range(pictures.shape[1]):
            area += popcount(pictures[n, word])
        areas[n] = area


def areas_of(pictures: Words) -> Ints:
    """Count the pixels of each of (N, 1600) packed pictures."""
    areas = np.empty(len(pictures), np.int64)
    _count_pixels(np.ascontiguousarray(pictures), areas)
    return areas


@dataclass(frozen=True)
class Signatures:
    """N resampled pictures. `words` is (N, 256), and `areas` has each one's exact area, in samples."""

    words: Words
    areas: Floats32

    def take(self, rows: ArrayLike) -> "Signatures":
        """Return the signatures in these rows."""
        return Signatures(self.words[np.asarray(rows)], self.areas[np.asarray(rows)])


def signatures(pictures: Words) -> Signatures:
    """Resample (N, 1600) packed pictures into rings and directions."""
    words = np.empty((len(pictures), ROLLS), uint64)
    _sample(np.ascontiguousarray(pictures), _SAMPLE_CELLS, words)
    return Signatures(words, (areas_of(pictures) / _PIXELS_A_SAMPLE).astype(float32))


def iou_by_roll(turned: Signatures, target: Signatures) -> Floats32:
    """Estimate the IoU of N pictures with one target, as (N, 2, 256).

    Entry [n, side, k] is for picture n rolled by k / 256 of a turn and then, on side 1, mirrored.
    """
    words = target.words[0]
    shared = np.empty((len(turned.words), 2, ROLLS), float32)
    _count_shared(turned.words, np.tile([words, words[(ROLLS // 2 - np.arange(ROLLS)) % ROLLS]], 2), shared)
    # Rings misjudge a round edge by up to 1.5%. Starting from the smaller shape's exact area, and taking
    # off only what sticks out of the larger, leaves no error where one lies inside the other.
    sampled = np.where(
        turned.areas < target.areas, np.bitwise_count(turned.words).sum(axis=1), np.bitwise_count(words).sum()
    )
    shared += (np.minimum(turned.areas, target.areas) - sampled.astype(float32))[:, None, None]
    return np.asarray(shared / np.maximum((turned.areas + target.areas)[:, None, None] - shared, 1), float32)


def with_peak_allowance(by_roll: Floats32) -> Floats32:
    """Raise each estimate by half of the change to its neighbours, as a shape can peak between rolls."""
    change = np.abs(by_roll - np.roll(by_roll, 1, axis=-1))
    raised: Floats32 = by_roll + np.maximum(change, np.roll(change, -1, axis=-1)) / 2
    return raised


def rolled_poses(sides: NDArray[np.integer], turns: Floats) -> Floats:
    """Give the poses that roll by these fractions of a turn and then, on side 1, turn to the back."""
    # Rounding hides the last bit, in which the sines of different CPUs disagree.
    cosine, sine = (np.round(wave(2 * np.pi * turns), 12) for wave in (np.cos, np.sin))
    flip, zero = 1.0 - 2.0 * sides, np.zeros(len(turns))
    rows: list[ArrayLike] = [flip * cosine, -flip * sine, zero, sine, cosine, zero, zero, zero, flip]
    return np.asarray(np.stack(rows, axis=1).reshape(-1, 3, 3) + 0.0, np.float64)

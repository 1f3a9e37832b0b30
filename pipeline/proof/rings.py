"""Sorts the picture's pixels into rings and sectors, so that a roll only shifts the sectors.

Nothing is resampled. Each pixel is counted once, in the ring and sector of its anchor. The anchor is the
pixel's centre, but near the rim it is the innermost point at which the solid still sets the pixel.
"""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from rota.arrays import Floats, Ints, Ints32, Words
from rota.protocol import IMAGE_CENTRE, IMAGE_SIZE
from rota.render.silhouette import unpack

# The renderer's margin, in pixels. A pixel is set if the solid's shadow holds a disc of radius SPOT whose
# centre is within SETS_WITHIN of it. It is blank if all of the shadow is farther than BLANK_BEYOND.
SPOT = 0.2
SETS_WITHIN = 1.5
BLANK_BEYOND = 3.5

# That disc's centre may also be on an outer corner of the 13 pixels that the margin spreads to this one.
CORNERS = np.array([(2.5, 0.5), (1.5, 1.5), (0.5, 2.5)])
_CORNER_DISTANCE = 2.55
# Pixels from this radius on are anchored at a corner. Their rings are thin, since a nearly round solid
# differs from its target in little else.
_RIM = 137.0
_RIM_EDGES = (_RIM - _CORNER_DISTANCE, 136.5, 138.0, 138.8, 139.3, 141.5)


@dataclass(frozen=True)
class Rings:
    """A division of the picture.

    `shapes` has a row for each ring: its least and greatest radius, and what SETS_WITHIN and BLANK_BEYOND
    come to when measured from its anchors. `directions` has the cosine and sine of the angle at which each
    sector starts. Pixel i lies in `bins[i]`, which is ring * sectors + sector, and `sizes` counts the pixels
    of each bin. The picture's corners lie in one more ring, which is not used.
    """

    shapes: Floats
    directions: Floats
    bins: Ints
    sizes: Ints

    def running_counts(self, target: Words) -> Ints32:
        """Give running totals of pixels, twice around each ring, by kind, ring, side and sector.

        Kind 0 counts the pixels outside the target, and kind 1 those inside. Side 1 is the mirror image.
        """
        rings, sectors = len(self.shapes), len(self.directions)
        inside = np.bincount(self.bins[unpack(target).ravel() != 0], minlength=len(self.sizes))
        counts = np.stack([self.sizes - inside, inside]).reshape(2, -1, sectors)[:, :rings]
        totals = np.zeros((2, rings, 2, 2 * sectors + 1), np.int32)
        for side, around in enumerate([counts, np.roll(counts[..., ::-1], sectors // 2, axis=-1)]):
            once = around.cumsum(axis=-1, out=totals[:, :, side, 1 : sectors + 1])
            totals[:, :, side, sectors + 1 :] = once + once[..., -1:]
        return totals


@cache
def rings_of(width: float, sectors: int) -> Rings:
    """Divide the picture into rings at most `width` pixels wide, each with an even number of sectors."""
    y, x = np.indices((IMAGE_SIZE, IMAGE_SIZE)).reshape(2, -1) - float(IMAGE_CENTRE)
    centres = np.stack([x, y], axis=1)
    corners = centres[:, None] - np.where(centres < 0, -1, 1)[:, None] * CORNERS
    innermost = corners[np.arange(len(corners)), (corners * corners).sum(axis=2).argmin(axis=1)]
    on_rim = x * x + y * y >= _RIM**2
    x, y = np.where(on_rim[:, None], innermost, centres).T
    radii = np.sqrt(x * x + y * y)

    count = int(np.ceil(_RIM / width))
    edges = _RIM * np.arange(count + 1) / count
    shapes = [(edges[i], edges[i + 1], SETS_WITHIN, BLANK_BEYOND) for i in range(count)]
    shapes += [(low, high, 0.0, BLANK_BEYOND + _CORNER_DISTANCE) for low, high in pairwise(_RIM_EDGES)]
    rim_rings = count + np.searchsorted(_RIM_EDGES, radii, "right") - 1
    ring = np.where(on_rim, rim_rings, np.searchsorted(edges, radii, "right") - 1)
    # Rounding hides the last bit, in which the trigonometry of different CPUs disagrees.
    sector = np.floor(np.round(np.arctan2(y, x) / (2 * np.pi) * sectors, 9)).astype(np.int64) % sectors
    angles = 2 * np.pi * np.arange(sectors) / sectors
    directions = np.round(np.stack([np.cos(angles), np.sin(angles)], axis=1), 12)
    bins = ring * sectors + sector
    return Rings(np.array(shapes), directions, bins, np.bincount(bins, minlength=(len(shapes) + 1) * sectors))

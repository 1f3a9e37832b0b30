"""Which pixels an outline encloses."""

import numpy as np

from rota.arrays import Bytes, Flags, Floats, Ints

SAMPLES = 4  # along each side of a pixel, as many as resvg takes to smooth an edge


def spread(counts: Ints) -> tuple[Ints, Ints]:
    """List every pair (i, j) with j < counts[i], as an array of the i and an array of the j."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]


def wound_pixels(edges: Floats, shape: tuple[int, ...]) -> Flags:
    """The pixels whose centres have a winding number other than zero."""
    height, width = shape
    (x0, y0), (x1, y1) = edges.transpose(1, 2, 0) - 0.5
    first, last = np.clip(np.ceil([y0, y1]), 0, height).astype(np.intp)
    edge, step = spread(np.abs(last - first))
    row = np.minimum(first, last)[edge] + step
    x = x0[edge] + (row - y0[edge]) * (x1 - x0)[edge] / (y1 - y0)[edge]
    position = row * width + np.clip(np.ceil(x), 0, width).astype(np.intp)
    order = np.argsort(position)
    # Each row's crossings sum to zero, so the rows can be run together.
    inside = np.append(False, np.cumsum(np.sign(last - first)[edge][order]) != 0)
    return np.repeat(inside, np.diff(position[order], prepend=0, append=height * width)).reshape(shape)


def wound_samples(edges: Floats, shape: tuple[int, ...]) -> Bytes:
    """Count how many of each pixel's SAMPLES by SAMPLES points the edges wind around."""
    height, width = shape
    wound = wound_pixels(edges * SAMPLES, (height * SAMPLES, width * SAMPLES))
    # Four flags side by side are one word.
    counts: Bytes = np.bitwise_count(wound.view(np.uint32)).reshape(height, SAMPLES, width).sum(1, np.uint8)
    return counts

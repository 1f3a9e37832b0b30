"""Points in space that the shaded view shows to be on, inside or outside the outline's prism."""

from dataclasses import dataclass

import numpy as np

from rota.arrays import Bytes, Flags, Floats, Ints
from rota.protocol import (
    BACKGROUND,
    BRIGHTEST,
    DARKEST,
    GREY_PER_X,
    GREY_PER_Z,
    IMAGE_CENTRE,
    IMAGE_SIZE,
    MIDDLE_GREY,
    SHADED_SCALE,
    SPHERE_RADIUS,
)

WALL, INSIDE, OUTSIDE = range(3)

# In pixels: how far apart the samples are, and how far the blur carries an edge.
_STRIDE, _BLUR = 3, 2
_MOST_BEND = 3
# In units: a point this near the ball may lie on it, and a point this far before a surface is clear of it.
_BALL_ALLOWANCE, _CLEARANCE = 0.5, 1.5


@dataclass(frozen=True, eq=False)
class Clues:
    """Points, (N, 3), each with its kind: `WALL`, `INSIDE` or `OUTSIDE`."""

    points: Floats
    kinds: Ints


def read_clues(shaded: Bytes, count: int, rng: np.random.Generator) -> Clues:
    """Sample up to `count` clues from a shaded view, in its camera's frame. Half are wall points."""
    centres = np.arange(_BLUR, IMAGE_SIZE - _BLUR, _STRIDE)
    x, y = np.meshgrid(*[(centres - IMAGE_CENTRE) / SHADED_SCALE] * 2)
    grey, smooth = _unspread(shaded)
    z = (grey - MIDDLE_GREY - GREY_PER_X * x) / GREY_PER_Z
    half_chord = np.sqrt(np.maximum(SPHERE_RADIUS**2 - x * x - y * y, 0))

    surface = smooth & (grey > DARKEST + _MOST_BEND) & (grey < BRIGHTEST - _MOST_BEND)
    # A point on the ball says only that the prism is there. Any other point lies on one of its walls.
    wall = surface & (x * x + y * y + z * z < (SPHERE_RADIUS - _BALL_ALLOWANCE) ** 2)
    # The ball is empty before a surface, and all the way through where the background shows.
    background = smooth & (grey < BACKGROUND + 1)
    back = np.where(background, -half_chord, z + _CLEARANCE)
    empty = (background | wall) & (back < half_chord)
    empty_z = back + rng.random(z.shape) * (half_chord - back)

    points, kinds = [], []
    for kind, where, depth, share in (
        (WALL, wall, z, 2),
        (INSIDE, surface & ~wall, z, 4),
        (OUTSIDE, empty, empty_z, 4),
    ):
        chosen = rng.permutation(np.flatnonzero(where))[: count // share]
        points.append(np.column_stack([values.ravel()[chosen] for values in (x, y, depth)]))
        kinds.append(np.full(len(chosen), kind))
    return Clues(np.concatenate(points), np.concatenate(kinds))


def _unspread(shaded: Bytes) -> tuple[Floats, Flags]:
    """The surface's own brightness at each sample, and whether the sample is clear of edges."""

    def shifted(down: int, right: int) -> Floats:
        rows, columns = (slice(_BLUR + by, IMAGE_SIZE - _BLUR + by, _STRIDE) for by in (down, right))
        return shaded[rows, columns].astype(np.float64)

    grey = shifted(0, 0)
    pairs = [(shifted(0, _BLUR), shifted(0, -_BLUR)), (shifted(_BLUR, 0), shifted(-_BLUR, 0))]
    bend = np.maximum(*(np.abs(after + before - 2 * grey) for after, before in pairs))
    across, down = (np.abs(after - before) / (2 * _BLUR) for after, before in pairs)
    # On a steep slope the view shows a brighter neighbour: less 4 from two pixels off, less 3 from a corner.
    gain = np.maximum(np.maximum(2 * np.maximum(across, down) - 4, across + down - 3), 0)
    # The renderer rounds brightness down.
    return grey - gain + 0.5, bend <= _MOST_BEND

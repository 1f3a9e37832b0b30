"""Compiled loops that draw the views at less than full size, for many solids in one call.

A small silhouette is the full one averaged over blocks of pixels. The full one is there anyway, for the IoU.

A small shaded view draws no triangles, because a mesh has more of them than the picture has pixels. It uses
the fact that every solid is a prism cut by a ball. The ray of a pixel enters the ball at a known point. If
that point lies within the outline, it is the surface. Otherwise the surface is the first wall that the ray
meets, if it meets one before it leaves the ball. Seen along the prism, all rays are parallel lines, so one
table of "the next wall from here" serves them all.

The outline is read from the target silhouette. Its margin stands in for the full shaded view's spread.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, int16, int32, uint8, uint32, uint64
from numpy.typing import NDArray

from rota.arrays import Bytes, Floats, Floats32, Ints, Words
from rota.kernels.jit import inner, kernel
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
    SILHOUETTE_SCALE,
    SPHERE_RADIUS,
)

Shorts = NDArray[int16]

_ROW_BYTES = IMAGE_SIZE // 8
# For each byte, a word whose eight bytes are that byte's bits.
_BITS_AS_BYTES = np.unpackbits(np.arange(256, dtype=uint8), bitorder="little").view(uint64)

# The full shaded view spreads each point by 2 pixels, and dims it by 4 greys on the way.
_SPREAD, _DIMMING = 2 / SHADED_SCALE, 4

# The table of walls has a lane for each 1.5 pixels across the rays, so a diagonal edge cannot skip one,
# and a row for each 2.5 pixels along them. Its entries are distances in 1/64 of a pixel, and 0 for none.
_LANES, _LANE_WIDTH = 208, 1.5
_ROWS, _ROW_HEIGHT = 124, 2.5
_FINE = 64
_ORIGIN = 153


class Grid(NamedTuple):
    """Where the pixels of a small picture lie. It is the same for every solid.

    `centres` and `starts` give, for each row or column, the full picture's pixel at its centre and the first
    pixel of its block. `ball` has the x, y and z at which rays enter the ball, and `pixels` says whose rays.
    """

    centres: Ints
    starts: Ints
    block: int
    ball: Floats32
    pixels: NDArray[uint32]


def make_grid(size: int) -> Grid:
    """Lay out a picture of `size` by `size` pixels over the full one."""
    middles = (np.arange(size) + 0.5) * IMAGE_SIZE / size
    block = round(IMAGE_SIZE / size)
    starts = np.clip(np.floor(middles - block / 2 + 0.5), 0, IMAGE_SIZE - block).astype(np.int64)
    centres = middles.astype(np.int64)
    x, y = np.meshgrid(*[(centres - IMAGE_CENTRE) / SHADED_SCALE] * 2)
    squared_depth = (SPHERE_RADIUS + _SPREAD) ** 2 - x**2 - y**2
    inside = squared_depth > 0
    ball = np.array([x[inside], y[inside], np.sqrt(squared_depth[inside])], float32)
    return Grid(centres, starts, block, ball, np.flatnonzero(inside).astype(uint32))


@kernel
def find_walls(target: Bytes) -> Shorts:
    """List the edge pixels of a full-size silhouette: x and y from the centre, and the outward direction."""
    walls = np.empty((target.size, 4), int16)
    count = 0
    for y in range(2, IMAGE_SIZE - 2):
        for x in range(2, IMAGE_SIZE - 2):
            around = target[y - 1, x] & target[y + 1, x] & target[y, x - 1] & target[y, x + 1]
            if target[y, x] and not around:
                out_x = out_y = 0
                for dy in range(-2, 3):
                    for dx in range(-2, 3):
                        if not target[y + dy, x + dx]:
                            out_x, out_y = out_x + dx, out_y + dy
                walls[count, 0], walls[count, 1] = x - IMAGE_CENTRE, y - IMAGE_CENTRE
                walls[count, 2], walls[count, 3] = out_x, out_y
                count += 1
    return walls[:count].copy()


@kernel
def average_blocks(pictures: Bytes, starts: Ints, block: int, out: Bytes, rows: Ints, channel: int) -> None:
    """Shrink packed silhouettes, given as bytes. Picture `n` goes to `out[rows[n], channel]`."""
    greys = np.empty(block * block + 1, uint8)
    for count in range(len(greys)):
        greys[count] = (255 * count + block * block // 2) // (block * block)
    # Sums are kept eight to a word, so that one addition serves eight columns.
    down_words = np.zeros(_ROW_BYTES + 2, uint64)
    down, across = down_words.view(uint8), np.empty(IMAGE_SIZE, uint8)
    for n in range(len(rows)):
        bits, small = pictures[n], out[rows[n], channel]
        for row in range(len(starts)):
            for i in range(_ROW_BYTES):
                down_words[i] = 0
            for y in range(starts[row], starts[row] + block):
                for i in range(_ROW_BYTES):
                    down_words[i] += _BITS_AS_BYTES[bits[uint64(y * _ROW_BYTES + i)]]
            for x in range(IMAGE_SIZE):
                across[x] = 0
            for shift in range(block):
                for x in range(IMAGE_SIZE):
                    across[x] += down[uint64(x + shift)]
            for column in range(len(starts)):
                small[row, column] = greys[across[uint64(starts[column])]]


@inner
def _cell(along: float32, across: float32) -> int32:
    row = int32((along + float32(_ORIGIN)) * float32(1 / _ROW_HEIGHT))
    return int32(row * _LANES + int32((across + float32(_ORIGIN)) * float32(1 / _LANE_WIDTH)))


@inner
def _tabulate_walls(
    walls: Shorts, count: int, dx: float32, dy: float32, cells: NDArray[uint32], marks: Shorts, table: Shorts
) -> None:
    """Give each cell the position of the next wall that faces a ray which travels against (dx, dy)."""
    for i in range(count):
        x, y = float32(walls[i, 0]), float32(walls[i, 1])
        along = x * dx + y * dy
        faces = float32(walls[i, 2]) * dx + float32(walls[i, 3]) * dy > 0
        cells[i] = _cell(along, y * dx - x * dy)
        marks[i] = int32((along + float32(_ORIGIN)) * float32(_FINE)) if faces else int32(0)
    for i in range(_ROWS * _LANES):
        table[i] = 0
    for i in range(count):
        table[cells[i]] = max(table[cells[i]], marks[i])
    for i in range((_ROWS - 1) * _LANES):
        table[i + _LANES] = max(table[i + _LANES], table[i])


@inner
def _shade(
    outlines: Words,
    walls: Shorts,
    wall_counts: Ints,
    poses: Floats,
    ball: Floats32,
    pixels: NDArray[uint32],
    out: Bytes,
    rows: Ints,
    channel: int,
) -> None:
    """Draw into `out[row, channel]` the shaded view of each of `rows`, which index the first four arrays."""
    rays = len(pixels)
    table = np.empty(_ROWS * _LANES, int16)
    cells, marks = np.empty(max(rays, walls.shape[1]), uint32), np.empty(max(rays, walls.shape[1]), int16)
    spots, entries, greys = np.empty(rays, uint32), np.empty(rays, float32), np.empty(rays, uint8)
    for row in rows:
        pose, outline = poses[row], outlines[row]
        tilt = max(np.hypot(pose[2, 0], pose[2, 1]), 1e-6)
        dx, dy = float32(1), float32(0)
        if tilt > 1e-6:
            dx, dy = float32(pose[2, 0] / tilt), float32(pose[2, 1] / tilt)
        _tabulate_walls(walls[row], wall_counts[row], dx, dy, cells, marks, table)

        scale = SILHOUETTE_SCALE
        xx, xy, xz = float32(scale * pose[0, 0]), float32(scale * pose[1, 0]), float32(scale * pose[2, 0])
        yx, yy, yz = float32(scale * pose[0, 1]), float32(scale * pose[1, 1]), float32(scale * pose[2, 1])
        for i in range(rays):
            # This is where the ray enters the ball, in the target picture's pixels.
            x = xx * ball[0, i] + xy * ball[1, i] + xz * ball[2, i]
            y = yx * ball[0, i] + yy * ball[1, i] + yz * ball[2, i]
            centre = float32(IMAGE_CENTRE + 0.5)
            spots[i] = int32(y + centre) * IMAGE_SIZE + int32(x + centre)
            entries[i] = x * dx + y * dy
            # Looking up from a pixel farther back keeps a ray from starting just behind its wall.
            cells[i] = _cell(entries[i] + float32(1), y * dx - x * dy)
        for i in range(rays):
            within = (outline[spots[i] >> 6] >> uint64(spots[i] & 63)) & uint64(1)
            marks[i] = table[cells[i]] | (0x7FFF * int32(within))

        depth_per_pixel = float32(1 / (scale * tilt))
        for i in range(rays):
            gap = entries[i] + float32(_ORIGIN) - float32(marks[i]) * float32(1 / _FINE)
            z = ball[2, i] - max(gap, float32(0)) * depth_per_pixel
            light = (
                float32(MIDDLE_GREY - _DIMMING) + float32(GREY_PER_Z) * z + float32(GREY_PER_X) * ball[0, i]
            )
            grey = int32(min(max(light, float32(DARKEST)), float32(BRIGHTEST)))
            greys[i] = grey if (marks[i] > 0) & (z >= -ball[2, i]) else int32(BACKGROUND)
        small = out[row, channel].reshape(-1)
        for i in range(len(small)):
            small[i] = BACKGROUND
        for i in range(rays):
            small[pixels[i]] = greys[i]


@kernel
def draw_small(
    rows: Ints,
    poses: Floats,
    silhouettes: Bytes,
    targets: Bytes,
    outlines: Words,
    walls: Shorts,
    wall_counts: Ints,
    starts: Ints,
    block: int,
    ball: Floats32,
    pixels: NDArray[uint32],
    out: Bytes,
    target_channel: int,
    shaded_channel: int,
    current_channel: int,
) -> None:
    """Draw the views of these rows into `out`, leaving out a view whose channel is -1.

    `silhouettes` has the packed pictures of `rows` alone. The small `targets`, the packed `outlines` and
    their walls have an entry for every row. The next four arguments come from a `Grid`.
    """
    if current_channel >= 0:
        average_blocks(silhouettes, starts, block, out, rows, current_channel)
    if shaded_channel >= 0:
        _shade(outlines, walls, wall_counts, poses, ball, pixels, out, rows, shaded_channel)
    if target_channel >= 0:
        for row in rows:
            target, small = targets[row].reshape(-1), out[row, target_channel].reshape(-1)
            for i in range(len(small)):
                small[i] = target[i]

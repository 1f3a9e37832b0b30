"""The depth map, and the shaded view that is made from it."""

import threading

import numpy as np
from numpy import float32, int16, int32, uint8, uint16
from numpy.typing import ArrayLike, NDArray

from rota.arrays import Bytes, Floats32, Ints32, aligned_zeros
from rota.kernels.jit import kernel
from rota.kernels.lanes import Lanes, Memory, constant, maximum, minimum, vectorised
from rota.poses import as_pose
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
from rota.render.depth import STRIDE, draw_depth
from rota.render.mesh import Mesh

SIZE = IMAGE_SIZE

_WIDTH, _HALF = 32, 16
_SIDE_LIGHT = (np.arange(SIZE, dtype=float32) - float32(IMAGE_CENTRE)) * float32(GREY_PER_X / SHADED_SCALE)


def _runs_over_disc(radius: float) -> Ints32:
    """The row and first column of runs of `_WIDTH` pixels that cover a disc in the middle of the picture."""
    rows, columns = np.indices((SIZE, SIZE)) - IMAGE_CENTRE
    needed = (rows**2 + columns**2 <= radius**2).reshape(SIZE, -1, _WIDTH).any(axis=2)
    return np.ascontiguousarray(np.argwhere(needed) * (1, _WIDTH), int32)


# A pose that was rounded may enlarge the sphere by 1%. The spread adds 2 pixels, and the blur under 3.
_RUNS = _runs_over_disc(1.01 * SPHERE_RADIUS * SHADED_SCALE + 5)


def depth_map(mesh: Mesh, pose: ArrayLike, scale: float = SHADED_SCALE) -> Floats32:
    """Give the z of the nearest surface at each of (320, 320) pixel centres, and -inf where there is none.

    `scale` is in pixels a unit. It may be at most the silhouette's, 5, at which the solid fills the picture.
    """
    if not 0 < scale <= SILHOUETTE_SCALE:
        raise ValueError(f"the scale must be above 0 and at most {SILHOUETTE_SCALE:g}, not {scale}")
    depth = np.full((SIZE, STRIDE), -np.inf, float32)
    draw_depth(mesh, as_pose(pose), float(scale), depth)
    return depth[:, :SIZE].copy()


def shaded_view(mesh: Mesh, pose: ArrayLike) -> Bytes:
    """Draw the protocol's shaded view, a (320, 320) grey image in which nearer surfaces are brighter."""
    depth, lit, across = _scratch.arrays
    # Clearing now, not after use, also brings the depths back into the cache in order.
    _clear(depth, _RUNS)
    draw_depth(mesh, as_pose(pose), SHADED_SCALE, depth)
    image = np.empty((SIZE, SIZE), uint8)
    image.fill(BACKGROUND)
    _shade(depth, _RUNS, _SIDE_LIGHT, lit, across, image)
    return image


class _Scratch(threading.local):
    """Each thread's working memory."""

    def __init__(self) -> None:
        depth = aligned_zeros(SIZE * STRIDE, float32).reshape(SIZE, STRIDE)
        lit, across = aligned_zeros(SIZE * SIZE, uint8), aligned_zeros(SIZE * SIZE, uint16)
        # Outside the disc this stays as it is: the background, times the sum of the blur's weights.
        across += 16 * BACKGROUND
        self.arrays = depth, lit, across


_scratch = _Scratch()


@vectorised
def _clear_run(depth: Memory, cell: Lanes) -> None:
    depth.store(cell, constant([-np.inf] * _WIDTH, float32))


@kernel
def _clear(depth: Floats32, runs: Ints32) -> None:
    for run in range(len(runs)):
        _clear_run(depth, runs[run, 0] * STRIDE + runs[run, 1])


@vectorised
def _light(depth: Memory, side_light: Memory, row: Lanes, column: Lanes, lit: Memory) -> None:
    z = depth.load(row * STRIDE + column, _WIDTH)
    light = z * GREY_PER_Z + MIDDLE_GREY + side_light.load(column, _WIDTH)
    # No surface is as dark as -256, so that stands for an empty pixel, which comes out as 0.
    brightness = maximum(light, -256).astype(int32).narrow(int16)
    grey = minimum(maximum(brightness, DARKEST), brightness + 256).narrow(uint8)
    lit.store(row * SIZE + column, minimum(grey, BRIGHTEST))


@vectorised
def _spread(lit: Memory, at: Lanes, image: Memory) -> None:
    def brightest(*offsets: int) -> Lanes:
        return maximum(*(lit.load(at + offset, _WIDTH) for offset in offsets))

    # The disc's three rings lose 2, 3 and 4, which is floor(2.2 * distance). The losses add up inward.
    outer = maximum(brightest(-2, 2, -2 * SIZE, 2 * SIZE), BACKGROUND + 4)
    corner = maximum(brightest(-SIZE - 1, -SIZE + 1, SIZE - 1, SIZE + 1), outer - 1)
    side = maximum(brightest(-1, 1, -SIZE, SIZE), corner - 1)
    image.store(at, maximum(brightest(0), side - 2))


def _blurred(a: Lanes, b: Lanes, c: Lanes, d: Lanes, e: Lanes) -> Lanes:
    """Blurring twice with (1 2 1) is blurring once with (1 4 6 4 1)."""
    return a + e + (b + d) * 4 + c * 6


@vectorised
def _blur_across(image: Memory, at: Lanes, across: Memory) -> None:
    """A run's even pixels are stored before its odd ones, which saves moving bytes between lanes."""
    pairs = [image.load(at + offset, _WIDTH).view(uint16) for offset in (-2, 0, 2)]
    pixels = [pixel for pair in pairs for pixel in (pair & 255, pair >> 8)]
    across.store(at, _blurred(*pixels[:5]))
    across.store(at + _HALF, _blurred(*pixels[1:]))


@vectorised
def _blur_down(across: Memory, at: Lanes, image: Memory) -> None:
    even, odd = (
        _blurred(*(across.load(at + (half + row * SIZE), _HALF) for row in range(-2, 3))) + 128
        for half in (0, _HALF)
    )
    image.store(at, even >> 8 | odd & 0xFF00)


@kernel
def _shade(
    depth: Floats32, runs: Ints32, side_light: Floats32, lit: Bytes, across: NDArray[uint16], image: Bytes
) -> None:
    for run in range(len(runs)):
        _light(depth, side_light, runs[run, 0], runs[run, 1], lit)
    for run in range(len(runs)):
        _spread(lit, runs[run, 0] * SIZE + runs[run, 1], image)
    for run in range(len(runs)):
        _blur_across(image, runs[run, 0] * SIZE + runs[run, 1], across)
    for run in range(len(runs)):
        _blur_down(across, runs[run, 0] * SIZE + runs[run, 1], image)

"""The depth map, and the shaded view that is made from it."""

import threading

import numpy as np
from numpy import float32, int32, uint8, uint16
from numpy.typing import ArrayLike, NDArray

from rota.arrays import Bytes, Floats32, aligned_zeros
from rota.depth import STRIDE, draw_depth
from rota.jit import kernel
from rota.lanes import Lanes, Memory, maximum, minimum, vectorised, where
from rota.mesh import Mesh
from rota.poses import as_pose
from rota.protocol import IMAGE_CENTRE, IMAGE_SIZE, SHADED_SCALE, SILHOUETTE_SCALE

SIZE = IMAGE_SIZE
BACKGROUND = 18

# At the shaded view's scale, the sphere stays within these rows and columns. Its spread and blur add 4.
_NEAR_EDGE, _FAR_EDGE = 32, 288
_WIDTH = 32
_SIDE_LIGHT = (np.arange(SIZE, dtype=float32) - float32(IMAGE_CENTRE)) * float32(1.8 / SHADED_SCALE)


def depth_map(mesh: Mesh, pose: ArrayLike, scale: float = SHADED_SCALE) -> Floats32:
    """Give the z of the nearest surface at each of (320, 320) pixel centres, and -inf where there is none.

    `scale` is in pixels a unit. It may be at most the silhouette's, 5, at which the solid fills the picture.
    """
    if not 0 < scale <= SILHOUETTE_SCALE:
        raise ValueError(f"the scale must be above 0 and at most {SILHOUETTE_SCALE:g}, not {scale}")
    return draw_depth(mesh, as_pose(pose), float(scale)).reshape(SIZE, STRIDE)[:, :SIZE].copy()


def shaded_view(mesh: Mesh, pose: ArrayLike) -> Bytes:
    """Draw the protocol's shaded view, a (320, 320) grey image in which nearer surfaces are brighter."""
    image = np.empty((SIZE, SIZE), uint8)
    image.fill(BACKGROUND)
    _shade(draw_depth(mesh, as_pose(pose), SHADED_SCALE), _SIDE_LIGHT, _scratch.lit, _scratch.across, image)
    return image


class _Scratch(threading.local):
    """Each thread's working memory. The kernel never writes near the border, which stays background."""

    def __init__(self) -> None:
        self.lit, self.across = aligned_zeros(SIZE * SIZE, uint8), aligned_zeros(SIZE * SIZE, uint16)
        self.across += 16 * BACKGROUND


_scratch = _Scratch()


@vectorised
def _light(depth: Memory, side_light: Memory, row: Lanes, column: Lanes, lit: Memory) -> None:
    z = depth.load(row * STRIDE + column, _WIDTH)
    brightness = minimum(maximum(z * 6 + 110 + side_light.load(column, _WIDTH), 40), 235)
    grey = where(z > -np.inf, brightness, 0).astype(int32)
    lit.store(row * SIZE + column, minimum(maximum(grey, 0), 255).astype(uint8))


@vectorised
def _spread(lit: Memory, at: Lanes, image: Memory) -> None:
    def ring(loss: int, *offsets: int) -> Lanes:
        return maximum(*(lit.load(at + offset, _WIDTH) for offset in offsets), BACKGROUND) - loss

    # The loss is floor(2.2 * distance).
    side = ring(2, -1, 1, -SIZE, SIZE)
    corner = ring(3, -SIZE - 1, -SIZE + 1, SIZE - 1, SIZE + 1)
    outer = ring(4, -2, 2, -2 * SIZE, 2 * SIZE)
    image.store(at, maximum(ring(0, 0), side, corner, outer))


def _blurred(source: Memory, at: Lanes, step: int) -> Lanes:
    """Blurring twice with (1 2 1) is blurring once with (1 4 6 4 1)."""
    a, b, c, d, e = (source.load(at + i * step, _WIDTH).astype(uint16) for i in range(-2, 3))
    return a + e + (b + d) * 4 + c * 6


@vectorised
def _blur_across(image: Memory, at: Lanes, across: Memory) -> None:
    across.store(at, _blurred(image, at, 1))


@vectorised
def _blur_down(across: Memory, at: Lanes, image: Memory) -> None:
    image.store(at, (_blurred(across, at, SIZE) + 128 >> 8).astype(uint8))


@kernel
def _shade(depth: Floats32, side_light: Floats32, lit: Bytes, across: NDArray[uint16], image: Bytes) -> None:
    for row in range(_NEAR_EDGE, _FAR_EDGE):
        for column in range(_NEAR_EDGE, _FAR_EDGE, _WIDTH):
            _light(depth, side_light, row, column, lit)
    for at in range((_NEAR_EDGE - 2) * SIZE, (_FAR_EDGE + 2) * SIZE, _WIDTH):
        _spread(lit, at, image)
    for at in range((_NEAR_EDGE - 2) * SIZE, (_FAR_EDGE + 2) * SIZE, _WIDTH):
        _blur_across(image, at, across)
    for at in range((_NEAR_EDGE - 4) * SIZE, (_FAR_EDGE + 4) * SIZE, _WIDTH):
        _blur_down(across, at, image)

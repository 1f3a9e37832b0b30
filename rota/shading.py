"""The depth buffer and the shaded view made from it."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numpy import float32, int32, uint8, uint16, uint64

from rota.arrays import Bytes, Floats, Floats32, Ints32
from rota.jit import element_pointer, inner, instruction, kernel
from rota.mesh import Mesh
from rota.protocol import SHADED_SCALE

# Repeated from rota.protocol for the sake of numba's cache (see rota.jit); a test holds them equal.
SIZE = 320
CENTRE = float32(160)

BACKGROUND = 18
_LANES = 8
_NOTHING = float32(-np.inf)
# At the shaded view's scale, the sphere with its spread and blur stays between these rows.
_FIRST_CELL, _LAST_CELL = 26 * SIZE, 294 * SIZE


@instruction
def _keep_nearest(
    typing_context: Any, depth: Any, cell: Any, count: Any, z: Any, slope: Any, limit: Any
) -> Any:
    """Raise the first `count` of 8 cells to `z + slope * lane`, capped at `limit`, without a branch."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = ir.VectorType(ir.FloatType(), _LANES)
        first_lane = ir.Constant(ir.VectorType(ir.IntType(32), _LANES), None)

        def broadcast(value: Any) -> Any:
            single = builder.insert_element(ir.Constant(lanes, None), value, ir.IntType(32)(0))
            return builder.shuffle_vector(single, single, first_lane)

        counts, start, step, cap = (broadcast(value) for value in arguments[2:])
        lane = ir.Constant(lanes, [float(i) for i in range(_LANES)])
        new = builder.fadd(start, builder.fmul(step, lane))
        new = builder.select(builder.fcmp_ordered("<", new, cap), new, cap)
        address = element_pointer(context, builder, depth, arguments[0], arguments[1], lanes)
        old = builder.load(address, align=4, typ=lanes)
        wins = builder.and_(builder.fcmp_ordered("<", lane, counts), builder.fcmp_ordered(">", new, old))
        builder.store(builder.select(wins, new, old), address, align=4)
        return context.get_dummy_value()

    return numba.void(depth, numba.int64, *[numba.float32] * 4), generate


@inner
def _trace_side(x0: float32, y0: float32, x1: float32, y1: float32, columns: Floats32) -> None:
    """The first column at or right of this edge, in each row that it crosses.

    Both faces of an edge compute the same numbers, so there are no cracks between them.
    """
    slope = (x1 - x0) / max(y1 - y0, float32(1e-9))
    first = np.ceil(y0)
    for i in range(int32(np.ceil(y1) - first)):
        columns[uint64(int32(first) + i)] = np.ceil(x0 + (first + float32(int32(i)) - y0) * slope)


@kernel
def _draw_depth(coordinates: Floats32, faces: Ints32, pose: Floats, scale: float, depth: Floats32) -> None:
    points = np.empty((3, coordinates.shape[1]), float32)
    for axis in range(3):
        factor, offset = (scale, CENTRE) if axis < 2 else (1.0, float32(0))
        p, q, r = (
            float32(factor * pose[axis, 0]),
            float32(factor * pose[axis, 1]),
            float32(factor * pose[axis, 2]),
        )
        for i in range(coordinates.shape[1]):
            points[axis, i] = p * coordinates[0, i] + q * coordinates[1, i] + r * coordinates[2, i] + offset
    for cell in range(len(depth)):
        depth[cell] = _NOTHING
    left, right = np.empty(SIZE, float32), np.empty(SIZE, float32)
    for face in range(len(faces)):
        a, b, c = uint64(faces[face, 0]), uint64(faces[face, 1]), uint64(faces[face, 2])
        ax, ay, bx, by, cx, cy = (
            points[0, a],
            points[1, a],
            points[0, b],
            points[1, b],
            points[0, c],
            points[1, c],
        )
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if area <= 0:
            continue
        az, bz, cz = points[2, a], points[2, b], points[2, c]
        z_per_x = ((bz - az) * (cy - ay) - (cz - az) * (by - ay)) / area
        z_per_y = ((cz - az) * (bx - ax) - (bz - az) * (cx - ax)) / area
        # A nearly edge-on face has wild slopes, which must not lift it above its own corners.
        farthest, nearest = min(az, bz, cz), max(az, bz, cz)
        for x0, y0, x1, y1 in ((ax, ay, bx, by), (bx, by, cx, cy), (cx, cy, ax, ay)):
            if y0 < y1:
                _trace_side(x0, y0, x1, y1, right)
            else:
                _trace_side(x1, y1, x0, y0, left)
        for row in range(int32(np.ceil(min(ay, by, cy))), int32(np.ceil(max(ay, by, cy)))):
            start = left[uint64(row)]
            count = right[uint64(row)] - start
            z = max(az + (start - ax) * z_per_x + (float32(row) - ay) * z_per_y, farthest)
            cell = row * SIZE + int(start)
            while True:
                _keep_nearest(depth, cell, count, z, z_per_x, nearest)
                if count <= _LANES:
                    break
                cell, count, z = cell + _LANES, count - float32(_LANES), z + float32(_LANES) * z_per_x


@kernel
def _shade(depth: Floats32, scale: float, image: Bytes) -> None:
    lit = np.zeros(SIZE * SIZE, uint8)
    for row in range(_FIRST_CELL // SIZE, _LAST_CELL // SIZE):
        for column in range(SIZE):
            cell = uint64(row * SIZE + column)
            z, x_term = depth[cell], (float32(int32(column)) - CENTRE) * float32(1.8 / scale)
            brightness = min(max(float32(110) + float32(6) * z + x_term, float32(40)), float32(235))
            lit[cell] = uint8(int32(brightness)) if z > _NOTHING else uint8(0)
    for i in range(_FIRST_CELL, _LAST_CELL):
        # floor(2.2 * distance) is 2, 3 and 4 for the disc's three rings.
        side = max(lit[i - 1], lit[i + 1], lit[i - SIZE], lit[i + SIZE], uint8(BACKGROUND))
        corner = max(
            lit[i - SIZE - 1], lit[i - SIZE + 1], lit[i + SIZE - 1], lit[i + SIZE + 1], uint8(BACKGROUND)
        )
        outer = max(lit[i - 2], lit[i + 2], lit[i - 2 * SIZE], lit[i + 2 * SIZE], uint8(BACKGROUND))
        image[i] = max(lit[i], uint8(side - 2), uint8(corner - 3), uint8(outer - 4), uint8(BACKGROUND))
    # Blurring twice with (1 2 1) is blurring once with (1 4 6 4 1).
    across = np.empty(SIZE * SIZE, uint16)
    for i in range(_FIRST_CELL - 2 * SIZE, _LAST_CELL + 2 * SIZE):
        across[i] = (
            image[i - 2] + image[i + 2] + uint16(4) * (image[i - 1] + image[i + 1]) + uint16(6) * image[i]
        )
    for i in range(_FIRST_CELL, _LAST_CELL):
        near, far = across[i - SIZE] + across[i + SIZE], across[i - 2 * SIZE] + across[i + 2 * SIZE]
        image[i] = uint16(far + uint16(4) * near + uint16(6) * across[i] + uint16(128)) >> uint16(8)


def depth_map(mesh: Mesh, pose: Floats, scale: float = SHADED_SCALE) -> Floats32:
    """The z of the nearest surface at each pixel centre; -inf where there is none.

    `pose` must have passed `as_pose`, and `scale`, in pixels a unit, be at most the silhouette's.
    """
    depth = np.empty(SIZE * SIZE, float32)
    _draw_depth(mesh.coordinates, mesh.faces, pose, scale, depth)
    return depth.reshape(SIZE, SIZE)


def shaded_view(mesh: Mesh, pose: Floats) -> Bytes:
    image = np.full(SIZE * SIZE, BACKGROUND, uint8)
    _shade(depth_map(mesh, pose).ravel(), SHADED_SCALE, image)
    return image.reshape(SIZE, SIZE)

"""The depth buffer: the z of the nearest surface at each pixel centre.

Most of a solid's triangles are slivers of its walls, a pixel or two wide and dozens high. So the work
runs down the rows, eight to a vector, and lists the spans that hold a pixel. Nearly every span is then drawn
by one vector. The lists lie one after the other in one array.
"""

import threading
from typing import NamedTuple

import numpy as np
from numpy import float32, int32

from rota.arrays import Floats, Floats32, Ints32, aligned_zeros
from rota.kernels.jit import kernel
from rota.kernels.lanes import (
    LANES,
    Lanes,
    Memory,
    append,
    constant,
    lane_numbers,
    maximum,
    minimum,
    vectorised,
    where,
)
from rota.protocol import IMAGE_CENTRE, IMAGE_SIZE
from rota.render.mesh import Mesh, project

# A row is a cache line longer than the picture. Otherwise a column would crowd into a quarter of the cache.
STRIDE = IMAGE_SIZE + 16

# A span's length is counted in this unit, so that it is also an index into the table of limits. The eight
# limits there are +inf for the span's pixels, and -inf for the lanes beyond its end.
_PIXEL = LANES
_FACES_AT_ONCE = 128
_ROWS_AT_ONCE = 2 * LANES
_ROOM = _FACES_AT_ONCE * IMAGE_SIZE + 2 * LANES


class _Face(NamedTuple):
    """A triangle on screen. One long side runs from top to bottom, and two short ones meet between."""

    first_row: Lanes
    middle_row: Lanes
    end_row: Lanes
    top_x: Lanes
    top_y: Lanes
    middle_x: Lanes
    middle_y: Lanes
    long_slope: Lanes
    upper_slope: Lanes
    lower_slope: Lanes
    toward_short: Lanes  # one pixel from the long side toward the short ones
    x: Lanes
    y: Lanes
    z: Lanes
    z_per_x: Lanes
    z_per_y: Lanes
    farthest: Lanes
    nearest: Lanes


_FIELDS = len(_Face._fields)
_FIRST_ROW, _END_ROW, _Z_PER_X, _NEAREST = (
    _Face._fields.index(name) * _FACES_AT_ONCE for name in ("first_row", "end_row", "z_per_x", "nearest")
)
# Where each list starts. A span is a face's pixels in one row: its first cell, its length, and the depth at
# its first pixel. Each visible face has a slot in `faces`, and a place where its spans end.
_CELL, _LENGTH, _Z, _SLOT = range(0, 4 * _ROOM, _ROOM)
_SPANS_END = _SLOT + _FACES_AT_ONCE + LANES
_LISTS_SIZE = _SPANS_END + _FACES_AT_ONCE


def draw_depth(mesh: Mesh, pose: Floats, scale: float, depth: Floats32) -> None:
    """Raise each cell of `depth`, (320, STRIDE), to the z of the mesh's nearest surface there.

    `pose` must have passed `as_pose`, and `scale`, in pixels a unit, be at most the silhouette's.
    """
    _draw(mesh.points, mesh.corners, pose, scale, *_scratch.arrays, depth)


class _Scratch(threading.local):
    def __init__(self) -> None:
        camera, faces = np.zeros(12, float32), aligned_zeros(_FIELDS * _FACES_AT_ONCE, float32)
        masks = np.where(np.arange(LANES) < np.arange(IMAGE_SIZE)[:, None], np.inf, -np.inf)
        limits = aligned_zeros(masks.size, float32)
        limits[:] = masks.ravel()
        lists = aligned_zeros(_LISTS_SIZE, int32)
        self.arrays = camera, faces, lists, limits


_scratch = _Scratch()


@vectorised
def _aim(pose: Memory, scale: Lanes, camera: Memory) -> None:
    camera.store(0, (pose.load(0, 6) * scale).astype(float32))
    camera.store(6, pose.load(6, 3).astype(float32))


@vectorised
def _prepare_faces(
    points: Memory, corners: Memory, camera: Memory, face: Lanes, faces: Memory, lists: Memory, visible: Lanes
) -> Lanes:
    """Describe eight faces in `faces`, and list those that look at the camera and cross a row."""
    offsets = IMAGE_CENTRE, IMAGE_CENTRE, 0
    axes = [[*(camera[3 * i + j] for j in range(3)), constant([offsets[i]], float32)] for i in range(3)]
    (ax, ay, az), (bx, by, bz), (cx, cy, cz) = (
        project(points, [corners[face * 3 + (3 * lane + k)] for lane in range(LANES)], axes) for k in range(3)
    )
    area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)

    # Going round from the top corner, the next is on the right and the last on the left.
    a_is_top, b_is_top = (ay <= by) & (ay <= cy), by <= cy
    top_x, top_y, right_x, right_y, left_x, left_y = (
        where(a_is_top, from_a, where(b_is_top, from_b, from_c))
        for from_a, from_b, from_c in zip(
            (ax, ay, bx, by, cx, cy), (bx, by, cx, cy, ax, ay), (cx, cy, ax, ay, bx, by), strict=True
        )
    )
    long_is_right = right_y >= left_y
    middle_x, middle_y = where(long_is_right, left_x, right_x), minimum(left_y, right_y)
    bottom_x, bottom_y = where(long_is_right, right_x, left_x), maximum(left_y, right_y)
    # Both faces of an edge compute the same numbers for it, so there are no cracks between them.
    described = _Face(
        top_y.call("ceil"),
        middle_y.call("ceil"),
        bottom_y.call("ceil"),
        top_x,
        top_y,
        middle_x,
        middle_y,
        long_slope=(bottom_x - top_x) / maximum(bottom_y - top_y, 1e-9),
        upper_slope=(middle_x - top_x) / maximum(middle_y - top_y, 1e-9),
        lower_slope=(bottom_x - middle_x) / maximum(bottom_y - middle_y, 1e-9),
        toward_short=where(long_is_right, constant([-_PIXEL], float32), _PIXEL),
        x=ax,
        y=ay,
        z=az,
        z_per_x=((bz - az) * (cy - ay) - (cz - az) * (by - ay)) / area,
        z_per_y=((cz - az) * (bx - ax) - (bz - az) * (cx - ax)) / area,
        # A nearly edge-on face has wild slopes, which must not take it beyond its own corners.
        farthest=minimum(az, bz, cz),
        nearest=maximum(az, bz, cz),
    )
    slot = face & _FACES_AT_ONCE - 1
    for field, values in enumerate(described):
        faces.store(slot + field * _FACES_AT_ONCE, values)
    seen = (area > 0) & (described.first_row < described.end_row)
    return append(seen, visible, (lists + _SLOT, lane_numbers() + slot.astype(int32)))


@vectorised
def _list_spans(faces: Memory, slot: Lanes, row: Lanes, lists: Memory, spans: Lanes) -> Lanes:
    """Append the spans of one face in the next `_ROWS_AT_ONCE` rows, and return the length of the list."""
    face = _Face(*((faces + slot)[field * _FACES_AT_ONCE] for field in range(_FIELDS)))
    for offset in range(0, _ROWS_AT_ONCE, LANES):
        rows = constant(range(offset, offset + LANES), float32) + row.astype(float32)
        long = (face.top_x + (rows - face.top_y) * face.long_slope).call("ceil")
        upper = face.top_x + (rows - face.top_y) * face.upper_slope
        lower = face.middle_x + (rows - face.middle_y) * face.lower_slope
        short = where(rows < face.middle_row, upper, lower).call("ceil")
        start, length = minimum(long, short), (short - long) * face.toward_short
        z = face.z + (start - face.x) * face.z_per_x + (rows - face.y) * face.z_per_y
        spans = append(
            (length > 0) & (rows < face.end_row),
            spans,
            (lists + _CELL, (rows * STRIDE + start).astype(int32)),
            (lists + _LENGTH, length.astype(int32)),
            (lists + _Z, maximum(z, face.farthest)),
        )
    return spans


def _draw_eight(depth: Memory, cell: Lanes, z: Lanes, z_per_x: Lanes, nearest: Lanes, limits: Memory) -> None:
    depth.raise_to(cell, minimum(z + z_per_x * lane_numbers(float32), nearest, limits.load(0)))


@vectorised
def _start_span(
    lists: Memory, span: Lanes, z_per_x: Lanes, nearest: Lanes, limits: Memory, depth: Memory
) -> Lanes:
    """Draw the first eight pixels of a span, and return whether it has more."""
    cell, length, z = lists[span + _CELL], lists[span + _LENGTH], lists.view(float32)[span + _Z]
    _draw_eight(depth, cell, z, z_per_x, nearest, limits + length)
    return length > LANES * _PIXEL


@vectorised
def _continue_span(
    lists: Memory, span: Lanes, z_per_x: Lanes, nearest: Lanes, limits: Memory, depth: Memory
) -> Lanes:
    """Move a span on by sixteen pixels and draw them, and return whether it has more."""
    cell, length, z = lists[span + _CELL], lists[span + _LENGTH], lists.view(float32)[span + _Z]
    for _ in range(2):
        cell, length, z = cell + LANES, length - LANES * _PIXEL, z + z_per_x * LANES
        _draw_eight(depth, cell, z, z_per_x, nearest, limits + maximum(length, 0))
    for start, value in ((_CELL, cell), (_LENGTH, length), (_Z, z)):
        lists.store(span + start, value)
    return length > LANES * _PIXEL


@kernel
def _draw(
    points: Floats32,
    corners: Ints32,
    pose: Floats,
    scale: float,
    camera: Floats32,
    faces: Floats32,
    lists: Ints32,
    limits: Floats32,
    depth: Floats32,
) -> None:
    _aim(pose, scale, camera)
    for first in range(0, len(corners), _FACES_AT_ONCE):
        visible = 0
        for face in range(first, min(first + _FACES_AT_ONCE, len(corners)), LANES):
            visible = _prepare_faces(points, corners, camera, face, faces, lists, visible)
        # Listing all spans before drawing any lets the CPU see early where each loop ends.
        spans = 0
        for listed in range(visible):
            slot = lists[_SLOT + listed]
            for row in range(int32(faces[_FIRST_ROW + slot]), int32(faces[_END_ROW + slot]), _ROWS_AT_ONCE):
                spans = _list_spans(faces, slot, row, lists, spans)
            lists[_SPANS_END + listed] = spans
        span = 0
        for listed in range(visible):
            slot, end = lists[_SLOT + listed], lists[_SPANS_END + listed]
            z_per_x, nearest = faces[_Z_PER_X + slot], faces[_NEAREST + slot]
            while span < end:
                if _start_span(lists, span, z_per_x, nearest, limits, depth):
                    while _continue_span(lists, span, z_per_x, nearest, limits, depth):
                        pass
                span += 1

"""The depth buffer: the z of the nearest surface at each pixel centre.

Most of a solid's triangles are slivers of its walls, a pixel or two wide and dozens high. So the work
runs down the rows, eight at a time, and lists the spans that hold a pixel. Those are then drawn without a
branch. The lists are the rows of one array.
"""

import threading
from typing import NamedTuple

import numpy as np
from numpy import float32, int32

from rota.arrays import Floats, Floats32, Ints32, aligned_zeros
from rota.jit import kernel
from rota.lanes import (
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
from rota.mesh import Mesh, project
from rota.protocol import IMAGE_CENTRE, IMAGE_SIZE

# A row is a cache line longer than the picture. Otherwise a column would crowd into a quarter of the cache.
STRIDE = IMAGE_SIZE + 16

_FACES_AT_ONCE = 64
_MOST_SPANS = 512
_ROOM = _MOST_SPANS + IMAGE_SIZE + 2 * LANES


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
    long_is_right: Lanes
    x: Lanes
    y: Lanes
    z: Lanes
    z_per_x: Lanes
    z_per_y: Lanes
    farthest: Lanes
    nearest: Lanes


_FIELDS = len(_Face._fields)
_FIRST_ROW, _END_ROW = (_Face._fields.index(name) * _FACES_AT_ONCE for name in ("first_row", "end_row"))
# Where each list starts. A span is a face's pixels in one row: its first cell, how many there are, the depth
# at the first, the change to the next, and the most that the depth may be.
_CELL, _COUNT, _Z, _Z_PER_X, _NEAREST, _VISIBLE, _LISTS_SIZE = range(0, 7 * _ROOM, _ROOM)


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
        self.arrays = camera, faces, aligned_zeros(_LISTS_SIZE, int32), limits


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
        long_is_right=where(long_is_right, constant([-1], float32), 1),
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
    return append(seen, visible, (lists + _VISIBLE, lane_numbers() + slot.astype(int32)))


@vectorised
def _list_spans(faces: Memory, slot: Lanes, row: Lanes, lists: Memory, spans: Lanes) -> Lanes:
    """Append the spans of one face in eight rows."""
    face = _Face(*(faces[slot + field * _FACES_AT_ONCE] for field in range(_FIELDS)))
    rows = lane_numbers(float32) + row.astype(float32)
    long = (face.top_x + (rows - face.top_y) * face.long_slope).call("ceil")
    upper = face.top_x + (rows - face.top_y) * face.upper_slope
    lower = face.middle_x + (rows - face.middle_y) * face.lower_slope
    short = where(rows < face.middle_row, upper, lower).call("ceil")
    count = (short - long) * face.long_is_right
    start = minimum(long, short)
    z = maximum(face.z + (start - face.x) * face.z_per_x + (rows - face.y) * face.z_per_y, face.farthest)
    return append(
        (count > 0) & (rows < face.end_row),
        spans,
        (lists + _CELL, (rows * STRIDE + start).astype(int32)),
        (lists + _COUNT, (count * LANES).astype(int32)),
        (lists + _Z, z),
        (lists + _Z_PER_X, face.z_per_x),
        (lists + _NEAREST, face.nearest),
    )


@vectorised
def _draw_span(lists: Memory, span: Lanes, limits: Memory, depth: Memory) -> None:
    """Draw up to eight pixels of a span. `limits` hides the lanes beyond its end."""
    cell, count, floats = lists[span + _CELL], lists[span + _COUNT], lists.view(float32) + span
    z = minimum(floats[_Z] + floats[_Z_PER_X] * lane_numbers(float32), floats[_NEAREST], limits.load(count))
    depth.raise_to(cell, z)


@vectorised
def _keep_unfinished(lists: Memory, at: Lanes, spans: Lanes, kept: Lanes) -> Lanes:
    """Of eight spans, move what is left after their first eight pixels to the front of the list."""
    cell, count = lists.load(at + _CELL), lists.load(at + _COUNT)
    z, z_per_x, nearest = (lists.view(float32).load(at + start) for start in (_Z, _Z_PER_X, _NEAREST))
    return append(
        (count > LANES * LANES) & (lane_numbers() < (spans - at).astype(int32)),
        kept,
        (lists + _CELL, cell + LANES),
        (lists + _COUNT, count - LANES * LANES),
        (lists + _Z, z + z_per_x * LANES),
        (lists + _Z_PER_X, z_per_x),
        (lists + _NEAREST, nearest),
    )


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
    face = spans = visible = listed = 0
    while spans or listed < visible or face < len(corners):
        while spans < _MOST_SPANS and (listed < visible or face < len(corners)):
            if listed < visible:
                slot = lists[_VISIBLE + listed]
                listed += 1
                for row in range(int32(faces[_FIRST_ROW + slot]), int32(faces[_END_ROW + slot]), LANES):
                    spans = _list_spans(faces, slot, row, lists, spans)
            else:
                visible = listed = 0
                for _ in range(_FACES_AT_ONCE // LANES):
                    if face < len(corners):
                        visible = _prepare_faces(points, corners, camera, face, faces, lists, visible)
                        face += LANES
        for span in range(spans):
            _draw_span(lists, span, limits, depth)
        kept = 0
        for at in range(0, spans, LANES):
            kept = _keep_unfinished(lists, at, spans, kept)
        spans = kept

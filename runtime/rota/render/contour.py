"""The first half of the silhouette renderer: from a mesh and a pose to steps in the winding number.

No triangle is drawn. The number of front faces over a pixel is the winding number of the contour, the
edges between a front face and a back face. So each of those adds 1 to, or takes 1 from, one cell in every
column that it crosses, and a running sum down the rows fills the shape. Moving each crossing outward, to
the farthest pixel whose square the edge touches, gives the protocol's coverage rule exactly.

Each function takes eight items of one list and appends to the next, so there are few branches to
mispredict. The lists lie one after the other in one array of whole numbers.
"""

import numpy as np
from numpy import float32, int16, int32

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
from rota.protocol import IMAGE_CENTRE, IMAGE_SIZE, PIXEL_HALF_SIDE, SILHOUETTE_SCALE
from rota.render.mesh import BOTH_Z, NORMALS_BLOCK, OTHER_XY, OWN_XY, project

BLOCKS_AT_ONCE = 128
_ROOM = (BLOCKS_AT_ONCE + 2) * LANES

# Where each list starts.
#   EDGES: the contour, as places in the mesh's `crease_ends` that hold each edge's tail.
#   LINE_*: the part of an edge between its two end columns. Its y and slope are in fixed point, and its
#       mark is that of its first column in row 0.
#   MARKS: changes to make. Each is a cell's number times 256, plus 1 or 255, which is -1 as a byte.
EDGES, LINE_COLUMNS, LINE_MARK, LINE_Y, LINE_SLOPE, MARKS = range(0, 6 * _ROOM, _ROOM)
MOST_MARKS = 4 * _ROOM
LISTS_SIZE = MARKS + MOST_MARKS + IMAGE_SIZE + LANES

_OPEN, _CLOSE = 1, 255
_VIEW_LENGTH = 16384
_FRACTION_BITS = 22
_REACH = PIXEL_HALF_SIDE


@vectorised
def aim(poses: Memory, index: Lanes, camera: Memory) -> None:
    """Write a pose's first two rows in pixels, and its third, the view's direction, as whole numbers."""
    camera.store(0, (poses.load(index * 9, 6) * SILHOUETTE_SCALE).astype(float32))
    camera.store(6, (poses.load(index * 9 + 6, 3) * _VIEW_LENGTH).astype(int32).astype(int16))


@vectorised
def list_contour(normals: Memory, block: Lanes, camera: Memory, lists: Memory, edges: Lanes) -> Lanes:
    """Append the creases between a front face and a back face. An edge-on face counts as a back face."""
    view = (camera + 6).view(int16).load(0, 4)

    def dot(row: int, first: int, second: int) -> Lanes:
        factors = view.pick([first, second] * LANES, constant([0] * 4, int16)).astype(int32)
        products = normals.load(block * NORMALS_BLOCK + row, 2 * LANES).astype(int32) * factors
        return products.pick(range(0, 2 * LANES, 2)) + products.pick(range(1, 2 * LANES, 2))

    x, y, z, zero = 0, 1, 2, 4
    own = dot(OWN_XY, x, y) + dot(BOTH_Z, z, zero) > 0
    other = dot(OTHER_XY, x, y) + dot(BOTH_Z, zero, z) > 0
    # An edge is directed as its front face has it.
    tails = (lane_numbers() + block.astype(int32) * LANES) * 2 + other.astype(int32)
    return append(own ^ other, edges, (lists + EDGES, tails))


@vectorised
def pad_contour(lists: Memory, edges: Lanes) -> None:
    """Fill up the last eight edges with one that exists."""
    lists.store(edges + EDGES, constant([0] * LANES, int32))


@vectorised
def plan_edges(
    points: Memory, ends: Memory, camera: Memory, lists: Memory, at: Lanes, edges: Lanes, lengths: Memory
) -> None:
    """Append the marks of eight edges' end columns, and a line for the columns between those."""
    axes = [[*(camera[i] for i in row), constant([IMAGE_CENTRE], float32)] for row in (range(3), range(3, 6))]
    places = [lists[at + (EDGES + lane)].view(np.uint32) for lane in range(LANES)]
    tail_x, tail_y = project(points, [ends[place] for place in places], axes)
    head_x, head_y = project(points, [ends[place ^ 1] for place in places], axes)
    real = lane_numbers() < (edges - at).astype(int32)
    opens = tail_x < head_x
    x0, y0 = where(opens, tail_x, head_x), where(opens, tail_y, head_y)
    x1, y1 = where(opens, head_x, tail_x), where(opens, head_y, tail_y)
    slope = (y1 - y0) / maximum(x1 - x0, 1e-9)
    first, last = (x0 - _REACH).call("ceil"), (x1 + _REACH).call("floor")

    # In an end column an edge may touch pixels without crossing their centre line. Then it both opens and
    # closes a run of pixels.
    marks = lengths[0]
    for column, wanted in ((first, real & (first <= last)), (last, real & (first < last))):
        left, right = column - _REACH, column + _REACH
        entering = where(x0 >= left, y0, y0 + (minimum(left, x1) - x0) * slope)
        leaving = where(x1 <= right, y1, y0 + (maximum(right, x0) - x0) * slope)
        crosses = (x0 <= column) & (column < x1)
        top = (minimum(entering, leaving) - _REACH).call("ceil")
        bottom = (maximum(entering, leaving) + _REACH).call("floor") + 1
        for row, step, needed in ((top, _OPEN, opens | ~crosses), (bottom, _CLOSE, ~(opens & crosses))):
            mark = (row * IMAGE_SIZE + column).astype(int32) << 8 | step
            marks = append(wanted & needed, marks, (lists + MARKS, mark))
    lengths.store(0, marks)

    unit, outward = 1 << _FRACTION_BITS, abs(slope) * _REACH + _REACH
    y = y0 + (first + 1 - x0) * slope + where(opens, outward * -1, outward)
    lines = append(
        real & (last - first > 1),
        lengths[1],
        (lists + LINE_COLUMNS, (last - first - 1).astype(int32)),
        (lists + LINE_MARK, (first + 1).astype(int32) << 8 | where(opens, constant([_OPEN], int32), _CLOSE)),
        # Adding just under 1 makes the shift in `trace_line` round up, for an edge that opens a run.
        (lists + LINE_Y, (y * unit).astype(int32) + unit - opens.astype(int32)),
        (lists + LINE_SLOPE, (slope * unit).astype(int32)),
    )
    lengths.store(1, lines)


@vectorised
def trace_line(lists: Memory, line: Lanes, done: Lanes, marks: Lanes) -> None:
    """Write the marks of a line's next eight columns. The caller counts only those that it has."""
    columns = lane_numbers() + done.astype(int32)
    rows = lists[line + LINE_Y] + lists[line + LINE_SLOPE] * columns >> _FRACTION_BITS
    lists.store(marks + done + MARKS, lists[line + LINE_MARK] + (rows * IMAGE_SIZE + columns << 8))


@vectorised
def apply_mark(lists: Memory, mark: Lanes, steps: Memory) -> None:
    """Add one mark to its cell."""
    change = lists[mark + MARKS].view(np.uint32)
    steps.store(change >> 8, steps[change >> 8] + change.astype(np.uint8))

"""The silhouette renderer: the only way from a mesh and a pose to an IoU.

No triangle is drawn. The number of front faces over a pixel is the winding number of the contour
edges, so each of those adds 1 to, or takes 1 from, one cell in every column that it crosses, and a
running sum down the rows fills the shape. Moving each crossing outward, to the farthest pixel whose
square the edge touches, gives the protocol's coverage rule exactly. The picture is then 1600 words of
64 pixels: the margin is shifts and ORs, and IoU is popcounts.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numpy import float32, int32, uint32, uint64
from numpy.typing import ArrayLike, NDArray

from rota.arrays import Bytes, Floats, Floats32, Ints32, Words
from rota.jit import element_pointer, inner, instruction, kernel, popcount
from rota.mesh import Mesh, as_poses

Counts = NDArray[np.int8]

# Repeated from rota.protocol for the sake of numba's cache (see rota.jit); a test holds them equal.
SIZE = 320
CENTRE = float32(160)
SCALE = 5.0
REACH = float32(0.4)

ROW_WORDS = SIZE // 64
WORDS = SIZE * ROW_WORDS
# The sphere and its margin stay between these rows, so the rest of the picture is never touched.
_TOP, _BOTTOM = 12, 308
_VIEW_LENGTH = 16384
_FRACTION_BITS = 22


@instruction
def _add_row(typing_context: Any, sums: Any, column: Any, steps: Any, cell: Any) -> Any:
    """Move 64 steps into the running sums, clear them, and return a bit for each sum that is not zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = ir.VectorType(ir.IntType(8), 64)
        zero = ir.Constant(lanes, None)
        sums_at = element_pointer(context, builder, sums, arguments[0], arguments[1], lanes)
        steps_at = element_pointer(context, builder, steps, arguments[2], arguments[3], lanes)
        total = builder.add(
            builder.load(sums_at, align=1, typ=lanes), builder.load(steps_at, align=1, typ=lanes)
        )
        builder.store(total, sums_at, align=1)
        builder.store(zero, steps_at, align=1)
        return builder.bitcast(builder.icmp_signed("!=", total, zero), ir.IntType(64))

    return numba.uint64(sums, numba.int64, steps, numba.int64), generate


@inner
def _is_rotation(pose: Floats) -> bool:
    """Orthonormal rows keep every vertex inside the picture."""
    sound = True
    for i in range(3):
        for j in range(3):
            product = pose[i, 0] * pose[j, 0] + pose[i, 1] * pose[j, 1] + pose[i, 2] * pose[j, 2]
            sound &= abs(product - (i == j)) < 0.01
    return sound


@inner
def _project(coordinates: Floats32, pose: Floats, screen: Floats32) -> None:
    for axis in range(2):
        a, b, c = (
            float32(SCALE * pose[axis, 0]),
            float32(SCALE * pose[axis, 1]),
            float32(SCALE * pose[axis, 2]),
        )
        for i in range(coordinates.shape[1]):
            screen[axis, i] = a * coordinates[0, i] + b * coordinates[1, i] + c * coordinates[2, i] + CENTRE


@inner
def _find_contour(normals: NDArray[np.int16], pose: Floats, sides: Counts, contour: NDArray[uint32]) -> int:
    """List the creases between a front face and a back face. An edge-on face counts as a back face."""
    x, y, z = (
        int32(pose[2, 0] * _VIEW_LENGTH),
        int32(pose[2, 1] * _VIEW_LENGTH),
        int32(pose[2, 2] * _VIEW_LENGTH),
    )
    for i in range(len(sides)):
        own = int32(x * normals[0, i] + y * normals[1, i] + z * normals[2, i]) > 0
        other = int32(x * normals[3, i] + y * normals[4, i] + z * normals[5, i]) > 0
        sides[i] = int32(own) - int32(other)
    count = 0
    for i in range(len(sides)):
        contour[uint64(count)] = i
        count += sides[i] != 0
    return count


@inner
def _gather_edges(
    ends: NDArray[uint32],
    sides: Counts,
    contour: NDArray[uint32],
    count: int,
    screen: Floats32,
    edges: Floats32,
) -> None:
    """The contour edges on screen, each directed as its front face has it."""
    for i in range(count):
        crease = contour[i]
        flip = uint64(sides[crease] < 0)
        tail, head = ends[crease, flip], ends[crease, uint64(1) - flip]
        edges[0, i], edges[1, i] = screen[0, tail], screen[1, tail]
        edges[2, i], edges[3, i] = screen[0, head], screen[1, head]


@inner
def _plan_edges(edges: Floats32, count: int, plan: Ints32) -> None:
    """Work out, free of branches so that it runs in vector lanes, which cells each edge changes.

    Rows 0 to 3 of the plan are cells for the edge's two end columns, where it may touch pixels without
    crossing their centre line. The columns between are a fixed-point line: first, last, y and slope.
    """
    width = plan.shape[0] // 9
    for i in range(count):
        opens = edges[0, i] < edges[2, i]
        x0, y0 = (edges[0, i], edges[1, i]) if opens else (edges[2, i], edges[3, i])
        x1, y1 = (edges[2, i], edges[3, i]) if opens else (edges[0, i], edges[1, i])
        slope = (y1 - y0) / max(x1 - x0, float32(1e-9))
        first, last = np.ceil(x0 - REACH), np.floor(x1 + REACH)
        line = (x0, y0, x1, y1, slope)
        plan[i], plan[width + i] = _touched_cells(line, first, opens, first <= last)
        plan[2 * width + i], plan[3 * width + i] = _touched_cells(line, last, opens, first < last)
        # Adding just under 1 makes the shift in _draw_edges round up, for an edge that opens a span.
        outward = REACH + REACH * abs(slope)
        y = y0 + (first + float32(1) - x0) * slope + (-outward if opens else outward)
        between = last - first > 1
        unit = float32(1 << _FRACTION_BITS)
        plan[4 * width + i], plan[5 * width + i] = int32(first) + 1, int32(last)
        plan[6 * width + i] = int32((y if between else float32(0)) * unit) + (1 << _FRACTION_BITS) - opens
        plan[7 * width + i] = int32((slope if between else float32(0)) * unit)
        plan[8 * width + i] = 1 if opens else -1


@inner
def _touched_cells(
    line: tuple[float32, ...], column: float32, opens: bool, wanted: bool
) -> tuple[int32, int32]:
    """The cells where the run of touched pixels opens and closes; cell 0, which is never read, for none."""
    x0, y0, x1, y1, slope = line
    entering = y0 if x0 >= column - REACH else y0 + (min(column - REACH, x1) - x0) * slope
    leaving = y1 if x1 <= column + REACH else y0 + (max(column + REACH, x0) - x0) * slope
    crosses = (x0 <= column) & (column < x1)
    top = int32(np.ceil(min(entering, leaving) - REACH) * float32(SIZE) + column)
    bottom = int32((np.floor(max(entering, leaving) + REACH) + float32(1)) * float32(SIZE) + column)
    return (
        top if wanted & (opens | (not crosses)) else int32(0),
        bottom if wanted & (not (opens & crosses)) else int32(0),
    )


@inner
def _draw_edges(plan: Ints32, count: int, steps: Counts) -> None:
    width = uint64(plan.shape[0] // 9)
    for edge in range(count):
        i = uint64(edge)
        steps[uint32(plan[i])] += 1
        steps[uint32(plan[width + i])] -= 1
        steps[uint32(plan[uint64(2) * width + i])] += 1
        steps[uint32(plan[uint64(3) * width + i])] -= 1
        y, slope = np.int64(plan[uint64(6) * width + i]), plan[uint64(7) * width + i]
        step = plan[uint64(8) * width + i]
        for column in range(plan[uint64(4) * width + i], plan[uint64(5) * width + i]):
            steps[uint64((y >> _FRACTION_BITS) * SIZE + column)] += step
            y += slope


@inner
def _fill(steps: Counts, sums: Counts, bits: Words) -> None:
    for row in range(_TOP, _BOTTOM):
        for word in range(ROW_WORDS):
            index = row * ROW_WORDS + word
            bits[index] = _add_row(sums, word * 64, steps, index * 64)


@inner
def _spread(source: Words, result: Words, invert: uint64) -> None:
    """Dilate by the 3x3 cross, or erode if `invert` is all ones. Rows end in blanks, so carries are safe."""
    one, far = uint64(1), uint64(63)
    for i in range(_TOP * ROW_WORDS, _BOTTOM * ROW_WORDS):
        here, before, after = source[i] ^ invert, source[i - 1] ^ invert, source[i + 1] ^ invert
        across = here | here << one | here >> one | before >> far | after << far
        result[i] = (across | (source[i - ROW_WORDS] ^ invert) | (source[i + ROW_WORDS] ^ invert)) ^ invert


@kernel
def _render(
    coordinates: Floats32,
    normals: NDArray[np.int16],
    ends: NDArray[uint32],
    poses: Floats,
    target: Words,
    pictures: Words,
    scores: Floats,
) -> bool:
    """Score each pose against `target`. `pictures` is blank, with a row for each pose or one for all."""
    creases = len(ends)
    screen = np.empty((2, coordinates.shape[1]), float32)
    edges = np.empty((4, creases), float32)
    sides = np.empty(creases, np.int8)
    contour = np.empty(creases + 1, uint32)
    plan = np.empty(9 * creases, int32)
    steps = np.zeros(SIZE * SIZE, np.int8)
    sums = np.zeros(SIZE, np.int8)
    spare = np.zeros(WORDS, uint64)
    for n in range(len(poses)):
        pose, bits = poses[n], pictures[n % len(pictures)]
        if not _is_rotation(pose):
            return False
        _project(coordinates, pose, screen)
        count = _find_contour(normals, pose, sides, contour)
        _gather_edges(ends, sides, contour, count, screen, edges)
        _plan_edges(edges, count, plan)
        _draw_edges(plan, count, steps)
        _fill(steps, sums, bits)
        # The 13-pixel disc is the cross twice, and closing is the cross once more, then its erosion.
        for erode in (uint64(0), ~uint64(0)):
            _spread(bits, spare, uint64(0))
            _spread(spare, bits, erode)
        shared = either = 0
        for i in range(WORDS):
            shared += popcount(bits[i] & target[i])
            either += popcount(bits[i] | target[i])
        scores[n] = shared / max(either, 1)
    return True


def unpack(bits: Words) -> Bytes:
    """A packed silhouette as a (320, 320) image, 255 on 0."""
    pixels = np.unpackbits(bits.view(np.uint8), bitorder="little")
    return np.negative(pixels, out=pixels).reshape(SIZE, SIZE)


class Silhouettes:
    """The silhouettes of one mesh, and their IoU with its front view."""

    def __init__(self, mesh: Mesh) -> None:
        self.mesh = mesh
        self.target: Words = np.zeros(WORDS, uint64)
        self.target = self.render(np.eye(3))[0][0]

    def render(self, poses: ArrayLike) -> tuple[Words, Floats]:
        """The packed pictures, (N, 1600), and their IoUs, (N,)."""
        stack = as_poses(poses)
        pictures = np.zeros((len(stack), WORDS), uint64)
        return pictures, self._run(stack, pictures)

    def iou(self, poses: ArrayLike) -> Floats:
        return self._run(as_poses(poses), np.zeros((1, WORDS), uint64))

    def _run(self, poses: Floats, pictures: Words) -> Floats:
        mesh, scores = self.mesh, np.empty(len(poses))
        if not _render(
            mesh.coordinates, mesh.crease_normals, mesh.crease_ends, poses, self.target, pictures, scores
        ):
            raise ValueError("a pose is not a rotation matrix")
        return scores

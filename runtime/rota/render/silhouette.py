"""The silhouette renderer: the only way from a mesh and a pose to an IoU.

`rota.render.contour` turns the mesh's contour into steps, and a running sum down the rows fills the shape.
The picture is then 1600 words of 64 pixels: the margin is shifts and ORs, and IoU is counting bits.
"""

import threading
from typing import Any

import numpy as np
from numpy import float32, int16, int32, uint8, uint32, uint64
from numpy.typing import ArrayLike

from rota.arrays import Bytes, Floats, Floats32, Ints, Ints32, Words, aligned_zeros
from rota.kernels.jit import kernel, pointer
from rota.kernels.lanes import LANES, Lanes, Memory, constant, vectorised
from rota.poses import as_poses, check_rotations
from rota.protocol import IMAGE_SIZE
from rota.render import contour
from rota.render.contour import BLOCKS_AT_ONCE, LINE_COLUMNS, LISTS_SIZE, MOST_MARKS
from rota.render.mesh import Mesh

SIZE = IMAGE_SIZE
ROW_WORDS = SIZE // 64
WORDS = SIZE * ROW_WORDS

# The sphere and its margin stay between these rows, so the rest of the picture is never touched.
_TOP, _BOTTOM = 12, 308
_FIRST_WORD, _LAST_WORD = _TOP * ROW_WORDS, _BOTTOM * ROW_WORDS
# What a handle holds: four addresses and a length.
_POINTS, _NORMALS, _ENDS, _TARGET, _BLOCKS, _HANDLE_SIZE = range(6)


class Silhouettes:
    """Draws the silhouettes of one mesh, and scores them against `target`, its front view.

    A picture is packed: 320 rows of five 64-bit words, with the leftmost pixel in the lowest bit.

        views = Silhouettes(Mesh(vertices, faces))
        pictures, ious = views.render(poses)
        image = unpack(pictures[0])
    """

    def __init__(self, mesh: Mesh, target: Words | None = None) -> None:
        self.mesh = mesh
        self.target = np.zeros(WORDS, uint64) if target is None else target
        if target is None:
            self.target = self.render(np.eye(3))[0][0]

    def __reduce__(self) -> tuple[Any, ...]:
        return Silhouettes, (self.mesh, self.target)

    @property
    def target(self) -> Words:
        """The packed picture that poses are scored against."""
        return self._target

    @target.setter
    def target(self, picture: Words) -> None:
        self._target = np.ascontiguousarray(picture, uint64).reshape(WORDS)
        arrays = self.mesh.points, self.mesh.crease_normals, self.mesh.crease_ends, self._target
        addresses = [array.__array_interface__["data"][0] for array in arrays]
        self._handles = np.array([[*addresses, self.mesh.crease_blocks]], uint64)

    @property
    def handle(self) -> Words:
        """What `render_each` knows this mesh by. It is valid while this object lives and keeps its target."""
        handle: Words = self._handles[0]
        return handle

    def render(self, poses: ArrayLike) -> tuple[Words, Floats]:
        """Draw one pose or N. Returns the packed pictures, (N, 1600), and their IoUs, (N,)."""
        stack = as_poses(poses)
        pictures, scores = np.zeros((len(stack), WORDS), uint64), np.empty(len(stack))
        _render(self._handles, stack, pictures, scores, *_scratch.arrays)
        return pictures, scores

    def iou(self, poses: ArrayLike) -> Floats:
        """Score one pose or N against the target, without keeping the pictures. Returns (N,) IoUs."""
        stack = as_poses(poses)
        scores = np.empty(len(stack))
        _render(self._handles, stack, _scratch.picture, scores, *_scratch.arrays)
        return scores


def render_each(handles: Words, poses: Floats, pictures: Words, scores: Floats) -> None:
    """Draw pose i of the mesh whose `Silhouettes.handle` is `handles[i]`, into `pictures[i]` and `scores[i]`.

    All four arrays are contiguous, and `pictures` holds zeros or earlier silhouettes. The work is one
    compiled call that releases the GIL, so several threads can each take a slice.
    """
    layouts = (
        (handles, uint64, _HANDLE_SIZE),
        (poses, float, 3, 3),
        (pictures, uint64, WORDS),
        (scores, float),
    )
    for array, dtype, *shape in layouts:
        if array.shape != (len(poses), *shape) or array.dtype != dtype or not array.flags.c_contiguous:
            raise ValueError(f"expected a contiguous {np.dtype(dtype)} array of shape {(len(poses), *shape)}")
    check_rotations(poses)
    _render(handles, poses, pictures, scores, *_scratch.arrays)


def unpack(bits: Words) -> Bytes:
    """Turn a packed silhouette into a (320, 320) image, 255 on 0."""
    image = np.empty((SIZE, SIZE), uint8)
    _unpack(np.ascontiguousarray(bits).view(uint64).reshape(WORDS), image)
    return image


class _Scratch(threading.local):
    """Each thread's working memory. The kernel leaves the steps and sums blank for its next call."""

    def __init__(self) -> None:
        self.picture = aligned_zeros(WORDS, uint64)[None]
        camera, lists, lengths = np.zeros(LANES, float32), np.zeros(LISTS_SIZE, int32), np.zeros(2, np.int64)
        steps, spare = aligned_zeros(SIZE * SIZE, uint8), aligned_zeros(WORDS, uint64)
        self.arrays = camera, lists, lengths, steps, spare


_scratch = _Scratch()


@vectorised
def _fill_row(steps: Memory, row: Lanes, bits: Memory) -> None:
    """Move a row's steps into the running sums, kept in row 0, and set the pixels whose sum is not 0."""
    for word in range(ROW_WORDS):
        cells = steps + (row * SIZE + word * 64)
        sums = steps.load(word * 64, 64) + cells.load(0, 64)
        steps.store(word * 64, sums)
        cells.store(0, constant([0] * 64, uint8))
        bits.store(row * ROW_WORDS + word, (sums != 0).view(uint64))


def _cross(source: Memory, at: Lanes) -> list[Lanes]:
    """Eight words, and their pixels' four neighbours. Rows end in blanks, so bits may carry between them."""
    here, before, after, above, below = (source.load(at + i) for i in (0, -1, 1, -ROW_WORDS, ROW_WORDS))
    return [here, here << 1 | before >> 63, here >> 1 | after << 63, above, below]


@vectorised
def _dilate(source: Memory, at: Lanes, result: Memory) -> None:
    here, left, right, above, below = _cross(source, at)
    result.store(at, here | left | right | above | below)


@vectorised
def _erode(source: Memory, at: Lanes, result: Memory) -> None:
    here, left, right, above, below = _cross(source, at)
    result.store(at, here & left & right & above & below)


@vectorised
def _overlap(picture: Memory, target: Memory, at: Lanes) -> Lanes:
    """Of 32 words, the pixels that both pictures have, plus 2**32 times those that either has."""
    ours, theirs = picture.load(at, 32), target.load(at, 32)
    return ((ours & theirs).call("ctpop") + ((ours | theirs).call("ctpop") << 32)).total()


@vectorised
def _unpack_word(bits: Memory, word: Lanes, image: Memory) -> None:
    image.store(word * 64, bits[word].view(np.bool_).astype(uint8) * 255)


@kernel
def _unpack(bits: Words, image: Bytes) -> None:
    for word in range(WORDS):
        _unpack_word(bits, word, image)


@kernel
def _render(
    handles: Words,
    poses: Floats,
    pictures: Words,
    scores: Floats,
    camera: Floats32,
    lists: Ints32,
    lengths: Ints,
    steps: Bytes,
    spare: Words,
) -> None:
    """`handles` and `pictures` have a row for each pose, or one for all."""
    for n in range(len(poses)):
        handle, bits = handles[n % len(handles)], pictures[n % len(pictures)]
        points, normals = pointer(handle[_POINTS], float32), pointer(handle[_NORMALS], int16)
        ends, target, blocks = (
            pointer(handle[_ENDS], uint32),
            pointer(handle[_TARGET], uint64),
            np.int64(handle[_BLOCKS]),
        )
        contour.aim(poses, n, camera)
        block = 0
        while block < blocks:
            edges = 0
            while block < blocks and edges < BLOCKS_AT_ONCE * LANES:
                edges = contour.list_contour(normals, block, camera, lists, edges)
                block += 1
            contour.pad_contour(lists, edges)
            lengths[0] = lengths[1] = 0
            for at in range(0, edges, LANES):
                contour.plan_edges(points, ends, camera, lists, at, edges, lengths)
            marks, lines, line = lengths[0], lengths[1], 0
            while marks or line < lines:
                while line < lines and marks < MOST_MARKS:
                    columns = lists[LINE_COLUMNS + line]
                    for done in range(0, columns, LANES):
                        contour.trace_line(lists, line, done, marks)
                    marks, line = marks + columns, line + 1
                for mark in range(marks):
                    contour.apply_mark(lists, mark, steps)
                marks = 0
        for row in range(_TOP, _BOTTOM):
            _fill_row(steps, row, bits)
        # The 13-pixel disc is the cross twice, and closing is the cross once more, then its erosion.
        for at in range(_FIRST_WORD, _LAST_WORD, LANES):
            _dilate(bits, at, spare)
        for at in range(_FIRST_WORD, _LAST_WORD, LANES):
            _dilate(spare, at, bits)
        for at in range(_FIRST_WORD, _LAST_WORD, LANES):
            _dilate(bits, at, spare)
        for at in range(_FIRST_WORD, _LAST_WORD, LANES):
            _erode(spare, at, bits)
        counts = 0
        for at in range(0, WORDS, 32):
            counts += _overlap(bits, target, at)
        scores[n] = (counts & 0xFFFFFFFF) / ((counts >> 32) or 1)

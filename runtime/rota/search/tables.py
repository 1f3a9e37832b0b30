"""Lists every rotation that a few moves can make. The tables do not depend on the task.

Relabelling or negating the axes of a path, and reversing it if that mirrors space, gives another path
of the same length, whose rotation axis is relabelled and negated alike. So the 3.2 million rotations of
five moves are kept as about 67,000 classes of up to 48 images each.
"""

from dataclasses import dataclass
from functools import cache
from itertools import permutations, product

import numpy as np

from rota.actions import ANGLES, ROTATION_COUNT
from rota.arrays import Bytes, Floats, Ints
from rota.search.quaternions import IDENTITY, MOVES, first_of_each, first_of_each_new, multiply

GRID_CELLS = 40

# Image g of a vector v has the components IMAGE_SIGNS[g] * v[IMAGE_AXES[g]].
IMAGE_AXES: Ints = np.repeat(np.array(list(permutations(range(3))), np.int64), 8, axis=0)
IMAGE_SIGNS: Floats = np.tile(np.array(list(product((1.0, -1.0), repeat=3))), (6, 1))
_MIRRORS = np.linalg.det(np.eye(3)[IMAGE_AXES]) * IMAGE_SIGNS.prod(axis=1) < 0


def _image_of_action(image: int, action: int) -> int:
    direction, angle = divmod(action, len(ANGLES))
    axis = list(IMAGE_AXES[image]).index(direction // 2)
    negative = (direction % 2 == 1) != (IMAGE_SIGNS[image, axis] < 0)
    return len(ANGLES) * (2 * axis + int(negative)) + angle


_IMAGE_ACTIONS = np.array(
    [[_image_of_action(g, a) for a in range(ROTATION_COUNT)] for g in range(48)], np.uint8
)


@dataclass(frozen=True)
class PathTable:
    """Paths of one length, (N, length), and their rotations, (N, 4) with w >= 0."""

    paths: Bytes
    rotations: Floats

    def take(self, rows: Ints) -> "PathTable":
        """Return the paths and rotations in these rows."""
        return PathTable(self.paths[rows], self.rotations[rows])


@dataclass(frozen=True)
class ClassIndex:
    """The classes of one length, in a grid that finds those near a rotation.

    `folded` is what all images of a class share. The classes in cell c are rows starts[c] to starts[c + 1].
    """

    table: PathTable
    folded: Floats
    starts: Ints


def image_paths(paths: Bytes, images: Ints) -> Bytes:
    """Give for each path the path that makes the chosen one of its rotation's 48 images."""
    return _IMAGE_ACTIONS[images[:, None], np.where(_MIRRORS[images, None], paths[:, ::-1], paths)]


def _fold(rotations: Floats) -> Floats:
    """Give what all images of a rotation share: w, then the sizes of x, y and z from small to large."""
    return np.concatenate([rotations[:, :1], np.sort(np.abs(rotations[:, 1:]), axis=1)], axis=1)


@cache
def classes(length: int) -> PathTable:
    """List one path for each class of rotations that takes exactly `length` moves, for lengths up to 5."""
    if length == 0:
        return PathTable(np.empty((1, 0), np.uint8), IDENTITY[None])
    shorter = classes(length - 1)
    stems = np.repeat(shorter.paths, ROTATION_COUNT, axis=0)
    moves = np.tile(np.arange(ROTATION_COUNT, dtype=np.uint8), len(shorter.paths))[:, None]
    # A class holds its paths' reversals too, so it can grow at either end.
    stem_rotations = shorter.rotations[:, None]
    grown = PathTable(
        np.concatenate([np.hstack([stems, moves]), np.hstack([moves, stems])]),
        np.concatenate([multiply(MOVES, stem_rotations), multiply(stem_rotations, MOVES)]).reshape(-1, 4),
    )
    known = np.concatenate([classes(fewer).rotations for fewer in range(length)])
    return grown.take(first_of_each_new(_fold(grown.rotations), _fold(known)))


@cache
def every_rotation(length: int) -> PathTable:
    """List one path for each rotation that takes exactly `length` moves, for lengths up to 4."""
    members = classes(length).take(np.repeat(np.arange(len(classes(length).paths)), 48))
    images = np.tile(np.arange(48), len(members.paths) // 48)
    vectors = np.take_along_axis(members.rotations[:, 1:], IMAGE_AXES[images], axis=1) * IMAGE_SIGNS[images]
    table = PathTable(image_paths(members.paths, images), np.hstack([members.rotations[:, :1], vectors]))
    return table.take(first_of_each(table.rotations))


@cache
def class_index(length: int) -> ClassIndex:
    """Sort the classes of `length` moves into the grid."""
    folded = _fold(classes(length).rotations)
    x, y, z = (folded[:, 1:] * GRID_CELLS).astype(np.int64).T
    cells = (x * GRID_CELLS + y) * GRID_CELLS + z
    order = np.argsort(cells, kind="stable")
    starts = np.searchsorted(cells[order], np.arange(GRID_CELLS**3 + 1))
    return ClassIndex(classes(length).take(order), folded[order], starts)

"""Checksums of many renders. Running this file prints them; `tests/data/renders.json` has version 0.1.0's.

Stored scores and paths depend on single pixels, so a faster renderer must give these very bits on every CPU.
Meshes and poses are made without sines or library calls that could differ between machines.
"""

import itertools
import json
import random
import zlib
from pathlib import Path

import numpy as np

import rota
from rota.actions import apply_path
from rota.render.mesh import Mesh
from rota.render.shading import depth_map, shaded_view
from rota.render.silhouette import Silhouettes

DATA = Path(__file__).parents[1] / "data"

_CUBE = np.array(list(itertools.product((-1, 1), repeat=3)))
_QUADS = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
_TRIANGLES = np.concatenate([_QUADS[:, [0, 1, 2]], _QUADS[:, [0, 2, 3]]])


def boxes(corners):
    """One mesh of several boxes, each given by its eight corners."""
    return Mesh(np.concatenate(corners), np.concatenate([_TRIANGLES + 8 * i for i in range(len(corners))]))


def meshes():
    for task in rota.load(DATA / "format1/release").values():
        yield task.task_id, task.solid.mesh
    yield "box with edges on pixel centres", boxes([_CUBE * (20, 10, 4)])
    yield "box with edges on pixel borders", boxes([_CUBE * (19.92, 9.92, 3.92)])
    yield "rod across the sphere", boxes([_CUBE * (27.99, 0.3, 0.01)])
    yield "speck", boxes([_CUBE * 0.01 + 0.07])
    # Enough contour, and enough tall faces, to fill the renderers' lists several times.
    yield "comb", boxes([_CUBE * (0.01, 26, 1) + (i / 32, 0, 0) for i in range(-300, 300)])
    yield "grille", boxes([_CUBE * (26, 0.05, 1) + (0, i / 16, i % 3) for i in range(-150, 150)])


def poses(seed):
    """The 24 that keep the axes, some a move or two from those, scrambles, and two made 0.4% too large."""
    draw = random.Random(seed).random

    def moves(count, stride=1):
        return [int(draw() * 24 / stride) * stride for _ in range(count)]

    signed = itertools.product(itertools.permutations(np.eye(3)), _CUBE)
    square = [pose for rows, signs in signed if np.linalg.det(pose := rows * signs[:, None] + 0.0) > 0]
    near = [apply_path(moves(i % 2 + 1), pose) for i, pose in enumerate(square[::2])]
    scrambled = [apply_path(moves(3, 4)) for _ in range(6)] + [apply_path(moves(40)) for _ in range(12)]
    return np.array([*square, *near, *scrambled, square[0] * 1.004, scrambled[-1] * 1.004])


def checksums():
    def checksum(arrays):
        return zlib.crc32(np.array(arrays).tobytes())

    sums = {}
    for name, mesh in meshes():
        views, stack = Silhouettes(mesh), poses(name)
        sums[name] = {
            "silhouettes": checksum(views.render(stack)[0]),
            "ious": checksum(views.iou(stack)),
            "shaded": checksum([shaded_view(mesh, pose) for pose in stack]),
            "depths": checksum(
                [depth_map(mesh, pose, (4.5, 5.0, 0.9)[i % 3]) for i, pose in enumerate(stack)]
            ),
        }
    return sums


if __name__ == "__main__":
    print(json.dumps(checksums(), indent=1))

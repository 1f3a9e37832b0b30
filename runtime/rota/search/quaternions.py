"""Unit quaternions (w, x, y, z), for finding rotations. Scores always come from matrices."""

import numpy as np

from rota.actions import ROTATIONS
from rota.arrays import Flags, Floats, Ints

IDENTITY: Floats = np.array([1.0, 0.0, 0.0, 0.0])

# Far above rounding error, and far below the gap between two rotations that short paths reach.
SAME = 1e-11
# No special direction, so that different rotations seldom project to the same number.
_PROBE = (0.6180339887498949, 0.3183098861837907, 0.5772156649015329, 0.4342944819032518)
# In a product, component i of the left quaternion meets these components of the right one, with these signs.
_FACTORS = np.array([(0, 1, 2, 3), (1, 0, 3, 2), (2, 3, 0, 1), (3, 2, 1, 0)])
_SIGNS = np.array([(1, 1, 1, 1), (-1, 1, -1, 1), (-1, 1, 1, -1), (-1, -1, 1, 1)], np.float64)


def from_matrix(m: Floats) -> Floats:
    """Convert one rotation matrix to a unit quaternion, of either sign."""
    products = np.array(
        [
            [1 + m[0, 0] + m[1, 1] + m[2, 2], m[2, 1] - m[1, 2], m[0, 2] - m[2, 0], m[1, 0] - m[0, 1]],
            [m[2, 1] - m[1, 2], 1 + m[0, 0] - m[1, 1] - m[2, 2], m[0, 1] + m[1, 0], m[0, 2] + m[2, 0]],
            [m[0, 2] - m[2, 0], m[0, 1] + m[1, 0], 1 - m[0, 0] + m[1, 1] - m[2, 2], m[1, 2] + m[2, 1]],
            [m[1, 0] - m[0, 1], m[0, 2] + m[2, 0], m[1, 2] + m[2, 1], 1 - m[0, 0] - m[1, 1] + m[2, 2]],
        ]
    )
    steadiest = products[np.argmax(products.diagonal())]
    quaternion: Floats = steadiest / np.sqrt((steadiest * steadiest).sum())
    return quaternion


def multiply(after: Floats, before: Floats) -> Floats:
    """Compose rotations, `before` first. Stacks of quaternions broadcast against each other."""
    terms = after[..., None] * (before[..., _FACTORS] * _SIGNS)
    return terms[..., 0, :] + terms[..., 1, :] + terms[..., 2, :] + terms[..., 3, :]


def sort_key(q: Floats) -> Floats:
    """Give one number for each rotation, the same for q and -q, so that equal rotations sort together."""
    return np.abs(
        q[..., 0] * _PROBE[0] + q[..., 1] * _PROBE[1] + q[..., 2] * _PROBE[2] + q[..., 3] * _PROBE[3]
    )


def equal(p: Floats, q: Floats) -> Flags:
    """Say for each pair whether it is one rotation, but for rounding."""
    return np.asarray(np.minimum(np.abs(p - q).max(axis=-1), np.abs(p + q).max(axis=-1)) < SAME)


def first_of_each(quaternions: Floats) -> Ints:
    """Give the index at which each distinct rotation first appears, in rising order."""
    keys = sort_key(quaternions)
    order = keys.argsort()
    keys = keys[order]
    close = (keys[1:] - keys[:-1] < SAME).nonzero()[0]
    starts = np.ones(len(order), bool)
    if len(close):
        starts[close + 1] = ~equal(quaternions[order[close]], quaternions[order[close + 1]])
    return np.sort(np.minimum.reduceat(order, starts.nonzero()[0]))


def first_of_each_new(quaternions: Floats, known: Floats) -> Ints:
    """Do as `first_of_each` does, but leave out the rotations that are among `known`."""
    firsts = first_of_each(np.concatenate([known, quaternions]))
    return firsts[firsts >= len(known)] - len(known)


MOVES: Floats = np.array([from_matrix(rotation) for rotation in ROTATIONS])

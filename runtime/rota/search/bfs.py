"""Finds the fewest 30-degree moves back to the exact identity. It meets in the middle and renders nothing."""

from functools import cache

import numpy as np

from rota.actions import COARSE_ACTIONS, apply_path, inverse_path
from rota.arrays import Floats, Ints
from rota.search.quaternions import (
    IDENTITY,
    MOVES,
    SAME,
    equal,
    first_of_each_new,
    from_matrix,
    multiply,
    sort_key,
)

_HALF_DEPTH = 8
_COARSE_MOVES = MOVES[list(COARSE_ACTIONS)]


@cache
def _level(depth: int) -> tuple[Floats, Ints]:
    """The rotations that take exactly `depth` moves, and for each, 6 * its parent's row + its last move."""
    if depth == 0:
        return IDENTITY[None], np.zeros(1, np.int64)
    known = np.concatenate([_level(nearer)[0] for nearer in range(max(depth - 2, 0), depth)])
    children = multiply(_COARSE_MOVES, _level(depth - 1)[0][:, None]).reshape(-1, 4)
    origins = first_of_each_new(children, known)
    return children[origins], origins


@cache
def _sorted_level(depth: int) -> tuple[Floats, Ints]:
    keys = sort_key(_level(depth)[0])
    order = np.argsort(keys, kind="stable")
    return keys[order], order


def _path_to(depth: int, row: int) -> tuple[int, ...]:
    if depth == 0:
        return ()
    parent, move = divmod(int(_level(depth)[1][row]), len(COARSE_ACTIONS))
    return (*_path_to(depth - 1, parent), COARSE_ACTIONS[move])


def bfs_path(scramble: tuple[int, ...]) -> tuple[int, ...]:
    """Find the shortest way back of up to 16 moves. If there is none, return the scramble's own inverse."""
    start = from_matrix(apply_path(scramble))
    for length in range(min(len(scramble), 2 * _HALF_DEPTH + 1)):
        # The half from the identity is shared by all tasks, so it takes the larger part.
        home = min(length, _HALF_DEPTH)
        reached = multiply(_level(length - home)[0], start)
        keys, order = _sorted_level(home)
        wanted = sort_key(reached)
        places = np.minimum(np.searchsorted(keys, wanted - SAME), len(keys) - 1)
        for row in np.flatnonzero(np.abs(keys[places] - wanted) <= SAME):
            near = order[places[row] : np.searchsorted(keys, wanted[row] + SAME, "right")]
            for match in near[equal(_level(home)[0][near], reached[row])]:
                return _path_to(length - home, int(row)) + inverse_path(_path_to(home, int(match)))
    return inverse_path(scramble)

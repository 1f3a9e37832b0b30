"""Fresh starts for a task's solid, nearer or farther than its own."""

import numpy as np

import rota
from rota.actions import apply_path
from rota.episode import replay
from rota.errors import RotaError
from rota.scramble import draw_scramble
from rota.task import Task
from rota_eval.records import with_start

_DRAWS = 4


def below(rng: np.random.Generator, count: int) -> int:
    """Draw a whole number under `count`. NumPy may change its other methods, but not the raw stream."""
    return int(rng.bit_generator.random_raw()) % count


def can_rescramble(task: Task, lengths: tuple[int, int], rng: np.random.Generator) -> bool:
    """Say, without any search, whether `rescramble` would draw a start that is not already solved."""
    return draw_scramble(task.solid.views, lambda count: below(rng, count), lengths) is not None


def rescramble(task: Task, lengths: tuple[int, int], rng: np.random.Generator) -> Task | None:
    """Return the task with a fresh scramble and the search's path from there.

    Returns None if the solid is so round that scrambles leave it solved, or if no path is found.
    """
    for _ in range(_DRAWS):
        scramble = draw_scramble(task.solid.views, lambda count: below(rng, count), lengths)
        if scramble is None:
            return None
        pose = apply_path(scramble)
        try:
            path = rota.shortest_path(task, pose)
        except RotaError:
            continue
        played = replay(task.solid.views, pose, path)
        if played.success and played.actions == path:
            return with_start(task, scramble, path)
    return None

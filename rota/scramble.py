"""The protocol's rule for a starting pose, shared by the build and the env."""

from collections.abc import Callable

from rota.actions import COARSE_ACTIONS, apply_path, inverse_action
from rota.protocol import SUCCESS_IOU
from rota.silhouette import Silhouettes

LENGTHS = (6, 16)
DRAWS = 20


def draw_scramble(
    views: Silhouettes,
    below: Callable[[int], int],
    lengths: tuple[int, int] = LENGTHS,
    draws: int = DRAWS,
    max_iou: float = SUCCESS_IOU,
) -> tuple[int, ...] | None:
    """30-degree rotations that leave the solid unsolved, or None if it is too round for that.

    `below(n)` gives a uniform whole number from 0 to n - 1.
    """
    for _ in range(draws):
        path: list[int] = []
        for _ in range(lengths[0] + below(lengths[1] - lengths[0] + 1)):
            choices = [a for a in COARSE_ACTIONS if not path or a != inverse_action(path[-1])]
            path.append(choices[below(len(choices))])
        if views.iou(apply_path(path))[0] < max_iou:
            return tuple(path)
    return None

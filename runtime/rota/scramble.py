"""The protocol's rule for a starting pose, shared by the build and the env."""

from collections.abc import Callable

from rota.actions import COARSE_ACTIONS, apply_path, inverse_action
from rota.protocol import SUCCESS_IOU
from rota.render.silhouette import Silhouettes

LENGTHS = (6, 16)
DRAWS = 20

_MAY_FOLLOW = {last: [a for a in COARSE_ACTIONS if a != inverse_action(last)] for last in COARSE_ACTIONS}


def draw_scramble(
    views: Silhouettes,
    below: Callable[[int], int],
    lengths: tuple[int, int] = LENGTHS,
    draws: int = DRAWS,
    max_iou: float = SUCCESS_IOU,
) -> tuple[int, ...] | None:
    """Draw 30-degree rotations that leave the solid unsolved. Return None if `draws` tries all fail.

    `below(n)` gives a uniform whole number from 0 to n - 1.
    """
    for _ in range(draws):
        path: list[int] = []
        for _ in range(lengths[0] + below(lengths[1] - lengths[0] + 1)):
            choices = _MAY_FOLLOW[path[-1]] if path else COARSE_ACTIONS
            path.append(choices[below(len(choices))])
        if views.iou(apply_path(path))[0] < max_iou:
            return tuple(path)
    return None

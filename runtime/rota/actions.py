"""The 25 actions, their names, and what they do to a pose."""

import re
from collections.abc import Iterable

import numpy as np

from rota.arrays import Floats

DIRECTIONS = ("PITCH_POS", "PITCH_NEG", "YAW_POS", "YAW_NEG", "ROLL_POS", "ROLL_NEG")
AXES = ("pitch", "yaw", "roll")
ANGLES = (30, 10, 5, 1)
STOP = 24
ROTATION_COUNT = 24
COARSE_ACTIONS = tuple(range(0, ROTATION_COUNT, len(ANGLES)))

# Literals, because sin and cos differ in the last bit between CPUs and some paths succeed by a pixel.
_COSINE_AND_SINE = {
    30: (0.8660254037844386, 0.5),
    10: (0.984807753012208, 0.17364817766693033),
    5: (0.9961946980917455, 0.08715574274765817),
    1: (0.9998476951563913, 0.01745240643728351),
}


def _not_a_move(text: str) -> ValueError:
    return ValueError(
        f"{text!r} is not a move. Write STOP, or DIRECTION:ANGLE with one of {', '.join(DIRECTIONS)} "
        f"and one of {', '.join(map(str, ANGLES))}."
    )


def action_index(direction: str, angle: int | None = None) -> int:
    """Give the index of a move, as in `action_index("YAW_POS", 30)` or `action_index("STOP")`.

    Anything that is not one of the 25 actions raises a ValueError.
    """
    if direction == "STOP":
        return STOP
    if direction not in DIRECTIONS or angle is None or angle not in ANGLES:
        raise _not_a_move(f"{direction}:{angle}")
    return len(ANGLES) * DIRECTIONS.index(direction) + ANGLES.index(angle)


def action_parts(action: int) -> tuple[str, int]:
    """Give the direction and angle of an action. For STOP they are "STOP" and 0."""
    if not 0 <= action <= STOP:
        raise ValueError(f"an action is a whole number from 0 to {STOP}, not {action}")
    if action == STOP:
        return "STOP", 0
    direction, angle = divmod(action, len(ANGLES))
    return DIRECTIONS[direction], ANGLES[angle]


def axis_of(move: str) -> str:
    """Give the axis of a direction or a move, such as "yaw" for "YAW_POS:30"."""
    return move.partition("_")[0].lower()


def inverse_action(action: int) -> int:
    """Give the rotation that undoes this one."""
    return action ^ len(ANGLES)


def inverse_path(path: Iterable[int]) -> tuple[int, ...]:
    """Give the path that undoes this one."""
    return tuple(inverse_action(action) for action in reversed(list(path)))


def format_path(path: Iterable[int]) -> str:
    """Write actions as text, such as "ROLL_NEG:30 YAW_POS:5"."""
    return " ".join("STOP" if a == STOP else "{}:{}".format(*action_parts(a)) for a in path)


def parse_path(text: str) -> list[int]:
    """Read the actions of a text such as "YAW_POS:30 ROLL_NEG:5" or "YAW_POS:30, ROLL_NEG:5".

    Spaces, commas or semicolons separate the moves, and case does not matter. A direction with no angle means
    30 degrees, as in a scramble. A word that is not a move raises a ValueError that quotes it.
    """
    words = re.findall(r"[^\s,;]+", re.sub(r"\s*:\s*", ":", text))
    return [_parse_move(word) for word in words]


def _parse_move(word: str) -> int:
    direction, _, angle = word.upper().partition(":")
    try:
        return action_index(direction, int(angle or ANGLES[0]))
    except ValueError:
        raise _not_a_move(word) from None


def _matrix(action: int) -> list[list[float]]:
    direction, angle = action_parts(action)
    c, s = _COSINE_AND_SINE[angle]
    if direction.endswith("NEG"):
        s = -s
    if direction.startswith("PITCH"):
        return [[1, 0, 0], [0, c, -s], [0, s, c]]
    if direction.startswith("YAW"):
        return [[c, 0, s], [0, 1, 0], [-s, 0, c]]
    return [[c, -s, 0], [s, c, 0], [0, 0, 1]]


ROTATIONS: Floats = np.array([_matrix(action) for action in range(ROTATION_COUNT)])
ROTATIONS.flags.writeable = False


def compose(after: Floats, before: Floats) -> Floats:
    """Compute `after @ before` for poses or stacks of them. Unlike BLAS, it rounds alike on every CPU."""
    terms = after[..., :, :, None] * before[..., None, :, :]
    return terms[..., 0, :] + terms[..., 1, :] + terms[..., 2, :]


def apply_path(path: Iterable[int], pose: Floats | None = None) -> Floats:
    """Give the pose after these rotations, starting from `pose` or from the identity."""
    result = np.eye(3) if pose is None else pose
    for action in path:
        result = compose(ROTATIONS[action], result)
    return result

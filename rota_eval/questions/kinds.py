"""The four kinds of question.

Each is fair by construction. The options and the right one are drawn first, knowing nothing of the solid. A
scene is then drawn in which any option could be the right one, and is kept only if each would be clearly so.
Which one is right thus shows only in what the question is about.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import TypeVar

import numpy as np

from rota.actions import AXES, DIRECTIONS, action_index, apply_path, compose
from rota.arrays import Bytes, Floats
from rota.poses import pose_error
from rota.protocol import SUCCESS_IOU
from rota.task import Task
from rota_eval.prompting.prompts import EFFECTS
from rota_eval.questions.flat import FlatView
from rota_eval.questions.nearness import NEAR_MISS, goal_sets
from rota_eval.questions.pictures import captioned, changed_share, panel_at, panel_of
from rota_eval.runs.starts import below

LETTERS = "ABCDEF"
# Any two of the six views differ in this share of the solid's pixels.
VIEW_MARGIN = 0.2
# In degrees, by every measure of nearness.
DEGREE_MARGIN = 3.0
# Turns that legal moves add up to. 1 and 5 are left out: next to 10, they differ by less than the margin.
TURNS = (10, 30, 60, 90)

_SHOWN_DEGREES, _NUDGE_DEGREES = 30, 10
# The views of a foreseeing question lie within the first angle of one pose, and the second apart.
_OPTIONS_WITHIN, _OPTIONS_APART = 40, 20
# These are tangents of half an angle. A pose is 11 to 45 degrees off across the axis that is asked about, so
# that its distance does not give the answer away. In a direction question it is 15 to 75 off about that axis.
_ACROSS, _ABOUT = (0.1, 0.41), (0.13, 0.77)

_T = TypeVar("_T")


@dataclass(frozen=True)
class OptionMove:
    """A turn in one of the six directions, by a multiple of 10 degrees."""

    direction: str
    degrees: int

    @property
    def rotation(self) -> Floats:
        """The matrix that the move applies to a pose."""
        thirties, rest = divmod(self.degrees, 30)
        angles = [30] * thirties + [10] * (rest // 10)
        return apply_path(action_index(self.direction, angle) for angle in angles)

    def __str__(self) -> str:
        return f"{self.direction} by {self.degrees} degrees ({EFFECTS[self.direction]})"


@dataclass(frozen=True)
class QuestionChoice:
    """The moves behind a question's options, in their order, and the place of the right one."""

    moves: Sequence[OptionMove]
    right: int

    @cached_property
    def rotations(self) -> Floats:
        """The moves' matrices, (N, 3, 3)."""
        return np.array([move.rotation for move in self.moves])


@dataclass(frozen=True)
class QuestionScene:
    """What a question shows and says. `outcomes` has each option's pose, and `flat` its pictures."""

    pose: Floats
    picture: Bytes
    question: str
    options: Sequence[str]
    outcomes: Floats
    flat: Sequence[FlatView]


class Subject:
    """A task whose solid is being asked about."""

    def __init__(self, task: Task) -> None:
        self.task = task

    @cached_property
    def goals(self) -> list[Floats]:
        """The sets of poses that can count as the target."""
        return goal_sets(self.task.solid.views, self.task.symmetries)

    def is_clear(self, pose: Floats, choice: QuestionChoice, right: int) -> bool:
        """Whether the pose is unsolved, and this option helps and wins by the margin, by every measure."""
        poses = np.concatenate([compose(choice.rotations, pose), pose[None]])
        for goals in self.goals:
            *options, now = pose_error(poses, goals).tolist()
            best = options.pop(right)
            if best >= now or min(options) - best < DEGREE_MARGIN:
                return False
        return bool(self.goals and self.task.iou(pose) < SUCCESS_IOU - NEAR_MISS)


@dataclass(frozen=True)
class QuestionKind:
    """A kind of question. `try_pose` draws one pose, and returns None if the answer is not clear there."""

    name: str
    option_count: int
    draw_moves: Callable[[np.random.Generator], list[OptionMove]]
    try_pose: Callable[[Subject, QuestionChoice, np.random.Generator], QuestionScene | None]


def shuffled(items: Iterable[_T], rng: np.random.Generator) -> list[_T]:
    """Return the items in a random order, which is the same in every version of NumPy."""
    return sorted(items, key=lambda _: below(rng, 2**64))


def _signed_unit(rng: np.random.Generator) -> float:
    return below(rng, 2**53) / 2**52 - 1


def _rotation(w: float, x: float, y: float, z: float) -> Floats:
    """The matrix of a quaternion of any length. It takes no sine, so it is the same on every CPU."""
    rows = [
        [w * w + x * x - y * y - z * z, 2 * (x * y - w * z), 2 * (x * z + w * y)],
        [2 * (x * y + w * z), w * w - x * x + y * y - z * z, 2 * (y * z - w * x)],
        [2 * (x * z - w * y), 2 * (y * z + w * x), w * w - x * x - y * y + z * z],
    ]
    return np.array(rows, np.float64) / (w * w + x * x + y * y + z * z)


def _any_pose(rng: np.random.Generator, within_degrees: float = 180) -> Floats:
    """A pose drawn evenly from all that lie within this angle of the target."""
    least_w = round(math.cos(math.radians(within_degrees / 2)), 12)
    reach = math.sqrt(1 - least_w**2)
    while True:
        w, x, y, z = (scale * _signed_unit(rng) for scale in (1, reach, reach, reach))
        if 0 < (length := math.hypot(w, x, y, z)) <= 1 and abs(w) / length >= least_w:
            return _rotation(w, x, y, z)


def _all_directions(rng: np.random.Generator) -> list[OptionMove]:
    return [OptionMove(direction, _SHOWN_DEGREES) for direction in DIRECTIONS]


def _one_direction(rng: np.random.Generator) -> list[OptionMove]:
    return [OptionMove(DIRECTIONS[below(rng, len(DIRECTIONS))], _SHOWN_DEGREES)] * len(LETTERS)


def _both_ways(rng: np.random.Generator) -> list[OptionMove]:
    """Beside moves about other axes, a roll could be told by ruling out the tilts."""
    first = 2 * below(rng, len(AXES))
    return [OptionMove(direction, _NUDGE_DEGREES) for direction in DIRECTIONS[first : first + 2]]


def _all_turns(rng: np.random.Generator) -> list[OptionMove]:
    direction = DIRECTIONS[below(rng, len(DIRECTIONS))]
    return [OptionMove(direction, degrees) for degrees in TURNS]


def _distinct_views(task: Task, poses: Floats) -> list[Bytes] | None:
    """The shaded views, if every two differ clearly. The test is the same whichever of them is right."""
    views = [task.shaded(pose) for pose in poses]
    return views if all(changed_share(*pair) >= VIEW_MARGIN for pair in combinations(views, 2)) else None


def _seeing(subject: Subject, choice: QuestionChoice, rng: np.random.Generator) -> QuestionScene | None:
    task, pose = subject.task, _any_pose(rng)
    outcomes = compose(choice.rotations, pose)
    if _distinct_views(task, outcomes) is None:
        return None
    after = outcomes[choice.right]
    rows = [captioned(panel_at(task, pose), ["BEFORE"]), captioned(panel_at(task, after), ["AFTER"])]
    old, new = _pictures(task, pose), _pictures(task, after)
    return QuestionScene(
        pose,
        np.vstack(rows),
        "The picture shows the panel BEFORE one move, and under it the panel AFTER it. Which move was it?",
        [str(move) for move in choice.moves],
        outcomes,
        [FlatView(*old, *new, move.direction, move.degrees) for move in choice.moves],
    )


def _foreseeing(subject: Subject, choice: QuestionChoice, rng: np.random.Generator) -> QuestionScene | None:
    task, centre = subject.task, _any_pose(rng)
    outcomes = np.array([compose(_any_pose(rng, _OPTIONS_WITHIN), centre) for _ in LETTERS])
    if any(pose_error(outcomes[at], outcomes[:at]) < _OPTIONS_APART for at in range(1, len(outcomes))):
        return None
    if (views := _distinct_views(task, outcomes)) is None:
        return None
    move = choice.moves[choice.right]
    pose = compose(move.rotation.T, outcomes[choice.right])
    rows = [captioned(panel_of(views[at : at + 3]), LETTERS[at : at + 3]) for at in (0, 3)]
    old = _pictures(task, pose)
    return QuestionScene(
        pose,
        np.vstack([captioned(panel_at(task, pose), ["NOW"]), *rows]),
        "The picture shows the panel NOW, and under it six SHADED views, A to F. "
        f"Which view follows the move {move}?",
        [f"view {letter}" for letter in LETTERS],
        outcomes,
        [FlatView(*old, *_pictures(task, outcome), move.direction, move.degrees) for outcome in outcomes],
    )


def _direction(subject: Subject, choice: QuestionChoice, rng: np.random.Generator) -> QuestionScene | None:
    size = _ABOUT[0] + (_ABOUT[1] - _ABOUT[0]) * abs(_signed_unit(rng))
    signs = [1 if move.direction.endswith("POS") else -1 for move in choice.moves]
    turns = np.array([_rotation(1, *np.eye(3)[_axis(choice)] * sign * size) for sign in signs])
    question = "Which of these moves brings the object nearer to a pose that matches the TARGET?"
    return _toward_target(subject, choice, turns, rng, question, [str(move) for move in choice.moves])


def _angle(subject: Subject, choice: QuestionChoice, rng: np.random.Generator) -> QuestionScene | None:
    direction = choice.moves[0].direction
    question = (
        f"Turning in the direction {direction} ({EFFECTS[direction]}) helps. "
        "Which angle brings the object nearest to a pose that matches the TARGET?"
    )
    options = [f"{move.degrees} degrees" for move in choice.moves]
    return _toward_target(subject, choice, choice.rotations, rng, question, options)


def _toward_target(
    subject: Subject,
    choice: QuestionChoice,
    turns: Floats,
    rng: np.random.Generator,
    question: str,
    options: list[str],
) -> QuestionScene | None:
    """An option is right where the solid lacks its one of `turns`. In a roll, all share one tilt."""
    across = [_ACROSS[1] * _signed_unit(rng) for _ in range(3)]
    across[_axis(choice)] = 0
    if not _ACROSS[0] <= math.hypot(*across) <= _ACROSS[1]:
        return None
    poses = compose(_rotation(1, *across), turns.transpose(0, 2, 1))
    if not all(subject.is_clear(pose, choice, right) for right, pose in enumerate(poses)):
        return None
    task, pose = subject.task, poses[choice.right]
    now, target = _pictures(task, pose), task.silhouette(np.eye(3))
    return QuestionScene(
        pose,
        panel_at(task, pose),
        f"The picture shows the panel. {question}",
        options,
        compose(choice.rotations, pose),
        [FlatView(*now, target, None, move.direction, move.degrees) for move in choice.moves],
    )


def _axis(choice: QuestionChoice) -> int:
    return DIRECTIONS.index(choice.moves[0].direction) // 2


def _pictures(task: Task, pose: Floats) -> tuple[Bytes, Bytes]:
    return task.silhouette(pose), task.shaded(pose)


KINDS = (
    QuestionKind("seeing", 6, _all_directions, _seeing),
    QuestionKind("foreseeing", 6, _one_direction, _foreseeing),
    QuestionKind("direction", 2, _both_ways, _direction),
    QuestionKind("angle", len(TURNS), _all_turns, _angle),
)

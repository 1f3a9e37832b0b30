"""The four kinds of question.

Each is fair by construction. The options and the right one are drawn first, knowing nothing of the solid,
and only then is a pose sought in which that answer is right by a clear margin.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import TypeVar

import numpy as np

from rota.actions import DIRECTIONS, action_index, apply_path, compose
from rota.arrays import Bytes, Floats
from rota.poses import pose_error
from rota.protocol import SUCCESS_IOU
from rota.task import Task
from rota_eval.prompting.prompts import EFFECTS
from rota_eval.questions.nearness import NEAR_MISS, goal_sets
from rota_eval.questions.pictures import captioned, changed_share, flat_overlap, panel_at, panel_of
from rota_eval.runs.starts import below

LETTERS = "ABCDEF"
# Any two of the six views differ in this share of the solid's pixels.
VIEW_MARGIN = 0.2
# In degrees, by every measure of nearness.
DEGREE_MARGIN = 3.0
# Turns that legal moves add up to. 1 and 5 are left out: next to 10, they differ by less than the margin.
TURNS = (10, 30, 60, 90)

_SHOWN_DEGREES, _NUDGE_DEGREES, _FARTHEST_DEGREES = 30, 10, 90
# An angle question is also 11 to 25 degrees off across its axis, or the smallest turn would start solved.
_ASIDE = (0.1, 0.22)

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
    """What a question shows and says. `overlaps` scores each option by flat overlap alone."""

    pose: Floats
    picture: Bytes
    question: str
    options: Sequence[str]
    overlaps: Sequence[float]


class Subject:
    """A task whose solid is being asked about."""

    def __init__(self, task: Task) -> None:
        self.task = task

    @cached_property
    def goals(self) -> list[Floats]:
        """The sets of poses that can count as the target."""
        return goal_sets(self.task.solid.views, self.task.symmetries)

    def is_unsolved(self, pose: Floats) -> bool:
        """Whether the silhouettes clearly do not match yet."""
        return bool(self.task.iou(pose) < SUCCESS_IOU - NEAR_MISS)

    def leads(self, poses: Floats, ahead: Sequence[int], behind: Sequence[int]) -> bool:
        """Whether each pose in `ahead` is clearly nearer than its partner in `behind`, by every measure."""
        distances = (pose_error(poses, goals) for goals in self.goals)
        return all((each[list(behind)] - each[list(ahead)]).min() >= DEGREE_MARGIN for each in distances)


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
    while True:
        w, x, y, z = (_signed_unit(rng) for _ in range(4))
        length = math.hypot(w, x, y, z)
        if 0 < length <= 1 and abs(w) / length >= math.cos(math.radians(within_degrees / 2)):
            return _rotation(w, x, y, z)


def _all_directions(rng: np.random.Generator) -> list[OptionMove]:
    return [OptionMove(direction, _SHOWN_DEGREES) for direction in DIRECTIONS]


def _one_way_an_axis(rng: np.random.Generator) -> list[OptionMove]:
    """No option is the opposite of another, since one of two opposites nearly always helps."""
    return [OptionMove(DIRECTIONS[2 * axis + below(rng, 2)], _NUDGE_DEGREES) for axis in range(3)]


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
    old, new = task.silhouette(pose), task.silhouette(after)
    return QuestionScene(
        pose,
        np.vstack(rows),
        "The picture shows the panel BEFORE one move, and under it the panel AFTER it. Which move was it?",
        [str(move) for move in choice.moves],
        [flat_overlap(old, rotation, new) for rotation in choice.rotations],
    )


def _foreseeing(subject: Subject, choice: QuestionChoice, rng: np.random.Generator) -> QuestionScene | None:
    task, pose = subject.task, _any_pose(rng)
    outcomes = compose(choice.rotations, pose)
    if (views := _distinct_views(task, outcomes)) is None:
        return None
    rows = [captioned(panel_of(views[at : at + 3]), LETTERS[at : at + 3]) for at in (0, 3)]
    old, rotation = task.silhouette(pose), choice.rotations[choice.right]
    return QuestionScene(
        pose,
        np.vstack([captioned(panel_at(task, pose), ["NOW"]), *rows]),
        "The picture shows the panel NOW, and under it six SHADED views, A to F. "
        f"Which view follows the move {choice.moves[choice.right]}?",
        [f"view {letter}" for letter in LETTERS],
        [flat_overlap(old, rotation, task.silhouette(outcome)) for outcome in outcomes],
    )


def _direction(subject: Subject, choice: QuestionChoice, rng: np.random.Generator) -> QuestionScene | None:
    pose = _any_pose(rng, _FARTHEST_DEGREES)
    poses, now = np.concatenate([compose(choice.rotations, pose), pose[None]]), len(choice.moves)
    wrong = [place for place in range(now) if place != choice.right]
    if not subject.leads(poses, [choice.right, now, now], [now, *wrong]):
        return None
    question = "Which of these moves brings the object nearer to a pose that matches the TARGET?"
    return _on_the_panel(subject, choice, pose, question, [str(move) for move in choice.moves])


def _angle(subject: Subject, choice: QuestionChoice, rng: np.random.Generator) -> QuestionScene | None:
    direction = choice.moves[0].direction
    aside = [_ASIDE[1] * _signed_unit(rng) for _ in range(3)]
    aside[DIRECTIONS.index(direction) // 2] = 0
    if not _ASIDE[0] <= math.hypot(*aside) <= _ASIDE[1]:
        return None
    pose = compose(choice.rotations[choice.right].T, _rotation(1, *aside))
    poses = np.concatenate([compose(choice.rotations, pose), pose[None]])
    others = [place for place in range(len(poses)) if place != choice.right]
    # Staying put is only 10 degrees from the smallest turn, so it need not lose by the whole margin.
    helps = all(np.diff(pose_error(poses[[choice.right, -1]], goals)) > 0 for goals in subject.goals)
    if not (helps and subject.leads(poses, [choice.right], others[:-1])):
        return None
    question = (
        f"Turning in the direction {direction} ({EFFECTS[direction]}) helps. "
        "Which angle brings the object nearest to a pose that matches the TARGET?"
    )
    return _on_the_panel(
        subject, choice, pose, question, [f"{move.degrees} degrees" for move in choice.moves]
    )


def _on_the_panel(
    subject: Subject, choice: QuestionChoice, pose: Floats, question: str, options: list[str]
) -> QuestionScene | None:
    if not subject.is_unsolved(pose):
        return None
    current, target = subject.task.silhouette(pose), subject.task.silhouette(np.eye(3))
    overlaps = [flat_overlap(current, rotation, target) for rotation in choice.rotations]
    return QuestionScene(
        pose, panel_at(subject.task, pose), f"The picture shows the panel. {question}", options, overlaps
    )


KINDS = (
    QuestionKind("seeing", 6, _all_directions, _seeing),
    QuestionKind("foreseeing", 6, _all_directions, _foreseeing),
    QuestionKind("direction", 3, _one_way_an_axis, _direction),
    QuestionKind("angle", len(TURNS), _all_turns, _angle),
)

"""Solved episodes to learn from: where they start, the wrong moves on the way, and the right answers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import rota
from rota.actions import ROTATION_COUNT, ROTATIONS, action_parts, compose, inverse_action
from rota.episode import replay
from rota.errors import RotaError
from rota.task import Task
from rota_eval.game import Game
from rota_eval.prompting.prompts import EFFECTS, Message, build_messages, format_reply
from rota_eval.records import Decision
from rota_eval.runs.starts import below

_MOST_MISTAKES = 3
_DRAWS = 4


@dataclass(frozen=True)
class Lessons:
    """What an export teaches.

    `system` is the system message, and `mistakes` the chance of a wrong move before each right one.
    With `scramble_lengths`, (shortest, longest), each episode starts from a fresh scramble.
    """

    system: str
    mistakes: float = 0.0
    templated_cot: bool = False
    scramble_lengths: tuple[int, int] | None = None


@dataclass(frozen=True)
class Example:
    """A request and its right answer. `step` counts from 1, and `recovery` says the last move was wrong."""

    request: list[Message]
    answer: Message
    step: int
    recovery: bool


def examples(game: Game, lessons: Lessons) -> Iterator[Example]:
    """Play the game to success, and yield each right move. A wrong move shows only in later requests."""
    path: Sequence[int] = game.task.reference_path
    mistakes = 0
    while not game.over:
        detour = None
        if mistakes < _MOST_MISTAKES and game.rng.bit_generator.random_raw() < lessons.mistakes * 2**64:
            detour = _detour(game, path)
        recovery = detour is not None
        if detour is not None:
            game.turn()  # the panel before the wrong move belongs to the history
            game.play(Decision(detour[0], _cot(detour[0], lessons, recovery=False)))
            path, mistakes = detour[1:], mistakes + 1
        if not path:
            break
        decision = Decision(path[0], _cot(path[0], lessons, recovery))
        answer = Message("assistant", (format_reply(decision.action, decision.cot or ""),))
        yield Example(build_messages(game.turn(), lessons.system), answer, len(game.decisions) + 1, recovery)
        game.play(decision)
        path = path[1:]
    if not game.episode.success:
        raise RotaError(f"The reference path of {game.task.task_id} does not solve it. Run `rota verify`.")


def _detour(game: Game, path: Sequence[int]) -> list[int] | None:
    """A wrong move and the shortest way on from it, if the episode's rules let that succeed.

    A move is wrong if it turns away from the target and leaves no fewer moves to go.
    """
    task, pose = game.task, game.episode.pose
    successors = compose(ROTATIONS, pose)
    away = task.pose_error(successors) > task.pose_error(pose)
    choices = [action for action in range(ROTATION_COUNT) if away[action] and action != path[0]]
    for _ in range(min(_DRAWS, len(choices))):
        wrong = choices.pop(below(game.rng, len(choices)))
        way_on = [inverse_action(wrong), *path]
        try:
            way_on = min(rota.shortest_path(task, successors[wrong]), way_on, key=len)
        except RotaError:
            continue
        if len(way_on) >= len(path) and _solves(task, [*game.episode.actions, wrong, *way_on]):
            return [wrong, *way_on]
    return None


def _solves(task: Task, path: list[int]) -> bool:
    played = replay(task.solid.views, task.initial_pose, path)
    return played.success and played.actions == path


def _cot(action: int, lessons: Lessons, recovery: bool) -> str:
    if not lessons.templated_cot:
        return ""
    direction, angle = action_parts(action)
    line = f"Rotate by {angle} degree{'s' if angle > 1 else ''} so that {EFFECTS[direction]}."
    return f"The last move was wrong. {line}" if recovery else line

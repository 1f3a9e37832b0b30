"""Episodes that a server holds. State changes only by events, and an event is stored before it counts."""

import secrets
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from rota.actions import format_path, parse_path
from rota.episode import Episode, replay
from rota.release import Release
from rota.task import Task
from rota_eval.play.journal import Journal
from rota_eval.play.routing import Json, Refusal
from rota_eval.play.study.codes import code_key
from rota_eval.records import Decision

# Stagnation has no name of its own: it would tell a player how the IoU has gone.
_OUTCOMES = {None: None, "success": "solved", "stop": "stopped", "stagnation": "ended", "budget": "ended"}


@dataclass(eq=False)
class ServedGame:
    """One player's episode. Its `owner` is a participant's code, a browser in free play, or an entrant."""

    game_id: str
    owner: str
    task: Task
    episode: Episode
    started: float
    last_time: float
    decisions: list[Decision] = field(default_factory=list)

    @property
    def over(self) -> bool:
        """Whether the episode has ended."""
        return self.episode.end_reason is not None

    @property
    def outcome(self) -> str | None:
        """How it ended, as its player may be told: `solved`, `stopped` or `ended`."""
        return _OUTCOMES[self.episode.end_reason]


@dataclass(frozen=True)
class Result:
    """A finished game, with the participant and the repeat that name it in a run, and its `end_detail`."""

    game: ServedGame
    participant: str | None
    repeat: int
    detail: str | None = None


class ServedGames:
    """The games of one journal. Hold `lock` to read or change anything."""

    def __init__(self, release: Release, journal: Journal | None) -> None:
        self.release = release
        self.lock = threading.RLock()
        self.results: list[Result] = []
        self._games: dict[str, ServedGame] = {}
        self._journal = journal
        if journal:
            journal.replay(self._apply)

    def move(self, game: ServedGame, first_step: int, actions: Sequence[int], cot: str | None = None) -> None:
        """Play `actions` as the decisions from number `first_step` on, counted from 0, until the game ends.

        Those that are already played are skipped. If the game has gone another way, none is played, so a
        move only ever lands on the picture that it was chosen for.
        """
        with self.lock:
            for step, action in enumerate(actions, first_step):
                played = game.episode.actions
                if played[step : step + 1] == [action]:
                    continue
                if game.over and first_step < step == len(played):
                    return
                if step != len(played) or game.over:
                    raise Refusal(409, "The episode is not at that step.")
                iou = replay(game.task.solid.views, game.episode.pose, [action]).iou
                said = {"cot": cot} if cot else {}
                self._commit("move", game=game.game_id, move=format_path([action]), iou=iou, **said)

    def _start(self, owner: str, task_id: str) -> ServedGame:
        _ = self.release[task_id].solid  # a damaged release must fail before anything is stored
        game_id = secrets.token_hex(8)
        self._commit("start", game=game_id, owner=owner, task_id=task_id)
        return self._games[game_id]

    def _commit(self, kind: str, **facts: Any) -> None:
        event = {"event": kind, "time": round(time.time(), 3), **facts}
        if self._journal:
            self._journal.append(event)
        self._apply(event)

    def _apply(self, event: Json) -> None:
        if event["event"] == "start":
            self._games[event["game"]] = self._new_game(
                event["game"], event["owner"], event["task_id"], event["time"]
            )
        elif event["event"] == "move":
            self._apply_move(self._games[event["game"]], event)
        else:
            raise ValueError(f"{event['event']!r} is no known event")

    def _new_game(self, game_id: str, owner: str, task_id: str, now: float) -> ServedGame:
        task = self.release[task_id]
        return ServedGame(game_id, owner, task, Episode(task.solid.views, task.initial_pose), now, now)

    def _apply_move(self, game: ServedGame, event: Json) -> None:
        (action,) = parse_path(event["move"])
        game.episode.step(action)
        # A release's digest does not cover its meshes, and another mesh could change how a game ended.
        if game.episode.iou != event["iou"]:
            raise ValueError("the move now gives another IoU")
        seconds = round(max(event["time"] - game.last_time, 0), 3)
        game.decisions.append(Decision(action, event.get("cot"), seconds=seconds))
        game.last_time = event["time"]
        if game.over:
            self._finish(game)

    def _finish(self, game: ServedGame) -> None:
        raise NotImplementedError


class HumanGames(ServedGames):
    """Games that are played in browsers, in free play or in a study."""

    def owner_for(self, browser: str) -> str | None:
        """Return the owner whose games this browser may open, or None if there is none."""
        raise NotImplementedError

    @contextmanager
    def acting_for(self, browser: str, participant: str) -> Iterator[None]:
        """Refuse the request unless `participant` is signed in at this browser, and keep them so."""
        with self.lock:
            if code_key(participant) != code_key(self.signed_in_at(browser)):
                raise Refusal(403, "This page belongs to a participant who is not signed in at this browser.")
            yield

    def signed_in_at(self, browser: str) -> str:
        """Return the code of the participant at this browser. It is empty if there is none."""
        return ""

    def game(self, browser: str, game_id: str) -> ServedGame:
        """Return a game that this browser may open, or refuse the request with status 404."""
        with self.lock:
            game = self._games.get(game_id)
            if game is None or game.owner != self.owner_for(browser):
                raise Refusal(404, f"This browser has no such episode. {self._why_lost()}")
            return game

    def _why_lost(self) -> str:
        if self._journal:
            return "A game opens only in the browser that began it."
        return (
            "The server may have been restarted, which loses the games in progress unless it is given --out. "
            "You can start a new game from the front page."
        )


class FreePlay(HumanGames):
    """The games of free play, where anyone may play any task, any number of times."""

    def __init__(self, release: Release, journal: Journal | None) -> None:
        self._attempts: Counter[str] = Counter()
        super().__init__(release, journal)

    def owner_for(self, browser: str) -> str:
        """Return the browser itself, since free play has no participants."""
        return browser

    def start(self, browser: str, task_id: str) -> ServedGame:
        """Start a new game of a task for this browser."""
        with self.lock:
            return self._start(browser, task_id)

    def unfinished(self, browser: str) -> list[ServedGame]:
        """Return this browser's games that have not ended, the most recently played first."""
        with self.lock:
            games = [game for game in self._games.values() if game.owner == browser and not game.over]
            return sorted(games, key=lambda game: game.last_time, reverse=True)

    def _finish(self, game: ServedGame) -> None:
        self.results.append(Result(game, None, self._attempts[game.task.task_id]))
        self._attempts[game.task.task_id] += 1

"""An entrant's games, which go by number: those of an entry, and those played for practice."""

import secrets
from collections.abc import Sequence

from rota.actions import STOP
from rota.release import Release
from rota_eval.play.games import Result, ServedGame, ServedGames
from rota_eval.play.journal import Journal
from rota_eval.play.routing import Json, Refusal
from rota_eval.records import Decision

UNFINISHED = "The entry was closed before this episode had ended."
_PRACTICE_GAMES_KEPT = 256


class NumberedGames(ServedGames):
    """Episode N is of the Nth task of `order`. Its game has N as its owner, so no reply needs an id."""

    def __init__(self, release: Release, journal: Journal | None, order: Sequence[str] = ()) -> None:
        self.order = order
        self.begun: dict[int, ServedGame] = {}
        super().__init__(release, journal)

    def unfinished(self) -> list[int]:
        """Return the numbers of the episodes that have not ended, begun or not."""
        return [n for n in range(1, len(self.order) + 1) if n not in self.begun or not self.begun[n].over]

    def start(self, number: int) -> ServedGame:
        """Return an episode's game, and begin it if need be."""
        if not 1 <= number <= len(self.order):
            raise Refusal(404, f"There is no episode {number}. There are {len(self.order)}, counted from 1.")
        return self.begun.get(number) or self._start(str(number), self.order[number - 1])

    def game(self, number: int) -> ServedGame:
        """Return the game of an episode that has begun."""
        if number not in self.begun:
            raise Refusal(404, f"Episode {number} has not begun. Start it first.")
        return self.begun[number]

    def _apply(self, event: Json) -> None:
        super()._apply(event)
        if event["event"] == "start":
            self.begun[int(event["owner"])] = self._games[event["game"]]


class EntryGames(NumberedGames):
    """One try at each test task, in an order that is drawn once. `closed` is a Unix time."""

    def __init__(self, release: Release, journal: Journal) -> None:
        self.closed: float | None = None
        super().__init__(release, journal)
        if not self.order:
            tasks = release.task_ids("test")
            self._commit("order", task_ids=secrets.SystemRandom().sample(tasks, len(tasks)))

    def close(self) -> None:
        """Give up every episode that has not ended."""
        if self.closed is None:
            for number in self.unfinished():  # a damaged release must fail before anything is stored
                _ = self.release[self.order[number - 1]].solid
            self._commit("close")

    def _apply(self, event: Json) -> None:
        match event["event"]:
            case "order":
                self.order = event["task_ids"]
            case "close":
                self.closed = event["time"]
                for number in self.unfinished():
                    self._give_up(number, event["time"])
            case _:
                super()._apply(event)

    def _give_up(self, number: int, now: float) -> None:
        game = self.begun.get(number) or self._new_game("", str(number), self.order[number - 1], now)
        game.episode.step(STOP)
        game.decisions.append(Decision(STOP))
        self.begun[number] = game
        self.results.append(Result(game, None, 0, UNFINISHED))

    def _finish(self, game: ServedGame) -> None:
        self.results.append(Result(game, None, 0))


class Practice(NumberedGames):
    """Train tasks, any number of times. Nothing is stored, and only the latest games are kept."""

    def start(self, number: int) -> ServedGame:
        """Return an episode's game, or a new one if that has ended."""
        if number in self.begun and self.begun[number].over:
            self._forget(number)
        game = super().start(number)
        if len(self.begun) > _PRACTICE_GAMES_KEPT:
            self._forget(next(iter(self.begun)))
        return game

    def _forget(self, number: int) -> None:
        del self._games[self.begun.pop(number).game_id]

    def _finish(self, game: ServedGame) -> None:
        pass

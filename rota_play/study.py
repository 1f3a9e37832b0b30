"""The human study: who takes part, which block they get, and where each of them stands."""

import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from rota.release import Release
from rota_play.blocks import choose_practice, make_blocks
from rota_play.codes import clean_code, code_key
from rota_play.games import Game, Games, Result
from rota_play.journal import Journal
from rota_play.routing import Json, Refusal, fingerprint, new_secret

IDLE_SECONDS = 30 * 60


@dataclass(eq=False)
class Participant:
    """`tasks` and `games` begin with the practice. `block` is None until that is over."""

    code: str
    joined: float
    tasks: list[str]
    block: int | None = None
    games: list[Game] = field(default_factory=list)
    scored: int = 0
    ticket: str | None = None

    @property
    def finished(self) -> bool:
        return self.block is not None and len(self.games) == len(self.tasks) and self.games[-1].over

    @property
    def idle_seconds(self) -> float:
        return max(time.time() - (self.games[-1].last_time if self.games else self.joined), 0)


class Study(Games):
    def __init__(self, release: Release, journal: Journal | None, codes: Sequence[str] | None = None) -> None:
        self.blocks: list[list[str]] = []
        self.practice: list[str] = []
        self._invited = None if codes is None else {code_key(code): code for code in codes}
        self._participants: dict[str, Participant] = {}
        self._browsers: dict[str, Participant] = {}
        super().__init__(release, journal)
        if not self.blocks:
            blocks = make_blocks([release[task_id] for task_id in release.task_ids("test")])
            self._commit("plan", blocks=blocks, practice=choose_practice(release))

    def participant_at(self, browser: str) -> Participant | None:
        return self._browsers.get(browser)

    def owner_for(self, browser: str) -> str | None:
        participant = self.participant_at(browser)
        return participant.code if participant else None

    def join(self, browser: str, text: str) -> None:
        """The first browser to enter a code owns it. The code alone opens nothing afterwards."""
        try:
            code = clean_code(text)
        except ValueError as error:
            raise Refusal(400, str(error)) from None
        key = code_key(code)
        with self.lock:
            if present := self.participant_at(browser):
                if code_key(present.code) == key:
                    return
                raise Refusal(409, "This browser is already taking part under another code. Reload the page.")
            if key in self._participants:
                raise Refusal(
                    403,
                    "This code is taken. If it is yours, carry on in the browser where you began, "
                    "or ask the organiser for a link.",
                )
            if self._invited is not None:
                if key not in self._invited:
                    raise Refusal(403, "This code is not on the organiser's list. Check its spelling.")
                code = self._invited[key]
            self._commit("join", code=code, browser=browser)

    def leave(self, browser: str) -> None:
        with self.lock:
            if self.participant_at(browser):
                self._commit("leave", browser=browser)

    def issue_ticket(self, code: str) -> str:
        """A secret that moves a participant to the first browser that shows it."""
        with self.lock:
            if code_key(code) not in self._participants:
                raise Refusal(404, "Nobody has that code.")
            ticket = new_secret()
            self._commit("ticket", code=code, ticket=fingerprint(ticket))
            return ticket

    def redeem(self, browser: str, ticket: str) -> None:
        with self.lock:
            for participant in self._participants.values():
                if participant.ticket == fingerprint(ticket):
                    return self._commit("join", code=participant.code, browser=browser)
            raise Refusal(403, "This link has been used or replaced. Ask the organiser for a new one.")

    def begin(self, browser: str, index: int) -> None:
        """Start a participant's game number `index`, from 0, if it is their next. Otherwise do nothing."""
        with self.lock:
            participant = self.participant_at(browser)
            if participant is None or participant.finished or index != len(participant.games):
                return
            if participant.games and not participant.games[-1].over:
                return
            if index == len(participant.tasks):
                block = self._least_covered_block()
                order = secrets.SystemRandom().sample(self.blocks[block], len(self.blocks[block]))
                self._commit("block", code=participant.code, block=block, task_ids=order)
            self._start(participant.code, participant.tasks[index])

    def _least_covered_block(self) -> int:
        """Someone who has walked away counts only for the tasks that they played."""

        def coverage(block: int) -> tuple[float, int]:
            players = self._players_of(block)
            size = len(self.blocks[block])
            return sum(p.scored / size if p.idle_seconds > IDLE_SECONDS else 1 for p in players), len(players)

        return min(range(len(self.blocks)), key=coverage)

    def _players_of(self, block: int) -> list[Participant]:
        return [participant for participant in self._participants.values() if participant.block == block]

    def progress(self) -> Json:
        """For the organiser. It holds no task and no score, so it can be open in the room."""
        with self.lock:
            blocks = [
                {
                    "tasks": len(tasks),
                    "participants": len(players := self._players_of(block)),
                    "finished": sum(player.finished for player in players),
                    "episodes": sum(player.scored for player in players),
                }
                for block, tasks in enumerate(self.blocks)
            ]
            participants = [
                {
                    "code": participant.code,
                    "block": participant.block,
                    "episodes": participant.scored,
                    "finished": participant.finished,
                    "idle_minutes": int(participant.idle_seconds / 60),
                }
                for participant in self._participants.values()
            ]
        return {"blocks": blocks, "participants": participants}

    def _apply(self, event: Json) -> None:
        match event["event"]:
            case "plan":
                self.blocks, self.practice = event["blocks"], event["practice"]
            case "join":
                newcomer = Participant(event["code"], event["time"], list(self.practice))
                participant = self._participants.setdefault(code_key(newcomer.code), newcomer)
                participant.ticket = None
                self._browsers = {key: p for key, p in self._browsers.items() if p is not participant}
                self._browsers[event["browser"]] = participant
            case "leave":
                del self._browsers[event["browser"]]
            case "ticket":
                self._named(event["code"]).ticket = event["ticket"]
            case "block":
                self._named(event["code"]).block = event["block"]
                self._named(event["code"]).tasks += event["task_ids"]
            case "start":
                super()._apply(event)
                self._named(event["owner"]).games.append(self._games[event["game"]])
            case _:
                super()._apply(event)

    def _named(self, code: str) -> Participant:
        return self._participants[code_key(code)]

    def _finish(self, game: Game) -> None:
        participant = self._named(game.owner)
        if participant.block is not None:
            participant.scored += 1
            self.results.append(Result(game, participant.code, 0))

"""The human study: who takes part, which block they get, and where each of them stands."""

import csv
import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from rota.errors import RotaError
from rota.release import Release
from rota_eval.play.games import HumanGames, Result, ServedGame
from rota_eval.play.journal import Journal
from rota_eval.play.routing import Json, Refusal, fingerprint, new_secret
from rota_eval.play.study.blocks import choose_practice, make_blocks
from rota_eval.play.study.codes import clean_code, code_key

IDLE_SECONDS = 30 * 60


@dataclass(eq=False)
class Participant:
    """A person in the study, and how far they have come.

    `tasks` and `games` begin with the practice. `block` is None until the practice is over. `ticket` is the
    fingerprint of a link that waits to be opened, and `spent_ticket` that of the link that signed them in.
    """

    code: str
    joined: float
    tasks: list[str]
    block: int | None = None
    games: list[ServedGame] = field(default_factory=list)
    scored: int = 0
    ticket: str | None = None
    spent_ticket: str | None = None

    @property
    def finished(self) -> bool:
        """Whether they have played their whole block."""
        return self.block is not None and len(self.games) == len(self.tasks) and self.games[-1].over

    @property
    def idle_seconds(self) -> float:
        """The time since they last joined, began a task or moved."""
        return max(time.time() - (self.games[-1].last_time if self.games else self.joined), 0)


class Study(HumanGames):
    """The games of a study, where each participant plays the practice and then one block, once.

    `codes` is the list of those who may join, as `read_codes` gives it. Without it, any new code may.
    """

    def __init__(
        self, release: Release, journal: Journal | None, codes: Mapping[str, str] | None = None
    ) -> None:
        self.blocks: list[list[str]] = []
        self.practice: list[str] = []
        self._invited = codes or {}
        self._participants: dict[str, Participant] = {}
        self._browsers: dict[str, Participant] = {}
        self._moved_from: set[str] = set()
        self._passes: dict[str, str] = {}
        self._had_codes = False
        super().__init__(release, journal)
        if self._had_codes and not codes:
            raise RotaError(
                "This study has admitted only the codes of a list. Without it, any text would be admitted, "
                "and a typing slip would give a second try. Give --codes again."
            )
        if codes and not self._had_codes:
            self._commit("codes")
        if not self.blocks:
            blocks = make_blocks([release[task_id] for task_id in release.task_ids("test")])
            self._commit("plan", blocks=blocks, practice=choose_practice(release))

    def participant_at(self, browser: str) -> Participant | None:
        """Return the participant who is signed in at this browser, if anyone is."""
        return self._browsers.get(browser)

    def was_moved_from(self, browser: str) -> bool:
        """Tell whether this browser is signed out because its participant's link was opened elsewhere."""
        return browser in self._moved_from

    def signed_in_at(self, browser: str) -> str:
        participant = self.participant_at(browser)
        return participant.code if participant else ""

    def owner_for(self, browser: str) -> str | None:
        return self.signed_in_at(browser) or None

    def join(self, browser: str, text: str, replacing: str) -> None:
        """Sign a new participant in. A code belongs to the first browser that enters it, and to no other.

        Whoever is signed in at this browser is signed out, but only if `replacing` names them.
        """
        try:
            code = clean_code(text)
        except ValueError as error:
            raise Refusal(400, str(error)) from None
        code = self._invited.get(code_key(code), code)
        with self.lock:
            if present := self.participant_at(browser):
                if code_key(present.code) == code_key(code):
                    return
                if code_key(replacing) != code_key(present.code):
                    raise Refusal(409, "This browser is already taking part under another code.")
            if taken := self._participants.get(code_key(code)) or self._stored_under_a_line(code):
                raise Refusal(403, self._why_taken(taken))
            if self._invited and code_key(code) not in self._invited:
                raise Refusal(403, "This code is not on the organiser's list. Check its spelling.")
            self._commit("join", code=code, browser=browser)

    def _stored_under_a_line(self, code: str) -> Participant | None:
        """A stored study may know someone by their whole line of the codes file."""
        lines = self._participants.keys() - self._invited.keys() if self._invited else ()
        return next(
            (self._participants[it] for it in lines if code_key(code) in next(csv.reader([it]))), None
        )

    def _why_taken(self, participant: Participant) -> str:
        if participant.finished:
            return "This code has finished the study. If it is yours, thank you: there is no more to do."
        if participant not in self._browsers.values():
            return "This code has been signed out. If it is yours, ask the organiser for a link to carry on."
        return (
            "This code is in use in another browser, or this one has lost its cookies. "
            "If it is yours, carry on there, or ask the organiser for a link."
        )

    def leave(self, browser: str) -> None:
        """Sign this browser's participant out. They need a ticket to come back."""
        with self.lock:
            if self.participant_at(browser):
                self._commit("leave", browser=browser)

    def issue_ticket(self, code: str) -> str:
        """Return a new secret that moves a participant to the first browser that redeems it."""
        with self.lock:
            if code_key(code) not in self._participants:
                raise Refusal(404, "Nobody has that code.")
            ticket = new_secret()
            self._commit("ticket", code=code, ticket=fingerprint(ticket))
            return ticket

    def holder_of(self, ticket: str) -> Participant:
        """Return the participant whom a ticket is for, without using it up."""
        with self.lock:
            for participant in self._participants.values():
                if participant.ticket == fingerprint(ticket):
                    return participant
            raise Refusal(403, "This link has been used or replaced. Ask the organiser for a new one.")

    def came_by(self, browser: str, ticket: str) -> Participant | None:
        """Return the participant at this browser, if it was this very ticket that signed them in."""
        present = self.participant_at(browser)
        return present if present and present.spent_ticket == fingerprint(ticket) else None

    def redeem(self, browser: str, ticket: str, replacing: str) -> None:
        """Use up a ticket: sign its holder in at this browser, in place of `replacing`, and nowhere else.

        The same browser may do so again to no effect, since the first reply may have been lost.
        """
        with self.lock:
            if not self.came_by(browser, ticket):
                with self.acting_for(browser, replacing):
                    self._commit("join", code=self.holder_of(ticket).code, browser=browser)

    def issue_pass(self, organiser_key: str) -> str:
        """Return a secret with which an open organiser's page outlasts a restart, which changes the key.

        It holds until a pass is issued for another key, so opening the new link shuts all earlier pages.
        """
        with self.lock:
            secret = new_secret()
            self._commit("pass", key=fingerprint(organiser_key), secret=fingerprint(secret))
            return secret

    def is_pass(self, secret: str) -> bool:
        """Tell whether a secret from `issue_pass` still holds."""
        return fingerprint(secret) in self._passes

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
        """Return the organiser's tables. They hold no task and no score, so they can be open in the room."""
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
            signed_in = set(self._browsers.values())
            participants = [
                {
                    "code": participant.code,
                    "block": participant.block,
                    "episodes": participant.scored,
                    "finished": participant.finished,
                    "signed_in": participant in signed_in,
                    "link_waiting": participant.ticket is not None,
                    "idle_minutes": int(participant.idle_seconds / 60),
                }
                for participant in self._participants.values()
            ]
            joined = {code for key, code in self._invited.items() if key in self._participants}
        not_joined = [code for code in dict.fromkeys(self._invited.values()) if code not in joined]
        return {"blocks": blocks, "participants": participants, "not_joined": not_joined}

    def _apply(self, event: Json) -> None:
        match event["event"]:
            case "plan":
                self.blocks, self.practice = event["blocks"], event["practice"]
            case "codes":
                self._had_codes = True
            case "join":
                self._apply_join(event)
            case "leave":
                del self._browsers[event["browser"]]
            case "ticket":
                self._named(event["code"]).ticket = event["ticket"]
            case "pass":
                self._passes = {secret: key for secret, key in self._passes.items() if key == event["key"]}
                self._passes[event["secret"]] = event["key"]
            case "block":
                self._named(event["code"]).block = event["block"]
                self._named(event["code"]).tasks += event["task_ids"]
            case "start":
                super()._apply(event)
                self._named(event["owner"]).games.append(self._games[event["game"]])
            case _:
                super()._apply(event)

    def _apply_join(self, event: Json) -> None:
        newcomer = Participant(event["code"], event["time"], list(self.practice))
        participant = self._participants.setdefault(code_key(newcomer.code), newcomer)
        participant.spent_ticket, participant.ticket = participant.ticket, None
        for browser in [browser for browser, present in self._browsers.items() if present is participant]:
            del self._browsers[browser]
            self._moved_from.add(browser)
        self._browsers[event["browser"]] = participant
        self._moved_from.discard(event["browser"])

    def _named(self, code: str) -> Participant:
        return self._participants[code_key(code)]

    def _finish(self, game: ServedGame) -> None:
        participant = self._named(game.owner)
        if participant.block is not None:
            participant.scored += 1
            self.results.append(Result(game, participant.code, 0))

"""`rota eval --server`: a player on this machine, and its episodes on a server, which keeps all the state."""

import base64
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, NamedTuple

from rota.actions import STOP, action_parts, parse_path
from rota.arrays import Bytes
from rota.progress import progress
from rota.render.images import from_png, views_of
from rota_eval.game import Seat, Usage
from rota_eval.hosting import messages
from rota_eval.hosting.client import Client, Refused
from rota_eval.hosting.limits import MOST_COT_CHARACTERS
from rota_eval.players.policies import FairPolicy
from rota_eval.records import Decision, storable
from rota_eval.turns import Visibility


class RemoteGame(Seat):
    """An episode on a server. It begins at turn 1, and the `earlier` moves stand whatever is played."""

    def __init__(self, client: Client, start: messages.Start, visibility: Visibility, seed: int) -> None:
        super().__init__(f"episode-{start.episode}", visibility, 0, seed)
        self._client, self._start = client, start
        self.position = client.ask("start", messages.Position, start)
        self.earlier = [Decision(parse_path(it.move)[0], it.cot) for it in self.position.moves or ()]

    @property
    def over(self) -> bool:
        return self.position.over or self.early_end is not None

    def play(self, decision: Decision) -> None:
        if len(self.decisions) < len(self.earlier):
            self.decisions.append(self.earlier[len(self.decisions)])
            return
        try:
            self._send(len(self.decisions), decision)
        except Refused as refusal:
            if not (self._start.practice and refusal.status == 404):
                raise
            # A server forgets practice when it restarts.
            self._client.ask("start", messages.Position, self._start)
            for used, each in enumerate([*self.decisions, decision]):
                self._send(used, each)
        self.decisions.append(decision)

    def _send(self, used: int, decision: Decision) -> None:
        cot = decision.cot and storable(decision.cot)[:MOST_COT_CHARACTERS]
        fields: dict[str, Any] = self._start.model_dump() | {"turn": used + 1, "cot": cot}
        if decision.action == STOP:
            self.position = self._client.ask("stop", messages.Position, messages.Stop(**fields))
        else:
            direction, angle = action_parts(decision.action)
            form = messages.Rotate(**fields, direction=direction, angle=angle)
            self.position = self._client.ask("rotate", messages.Position, form)

    def _observation(self) -> Mapping[str, Bytes]:
        turn = len(self.decisions) + 1
        if turn == self.position.turn and self.position.panel:
            png = base64.b64decode(self.position.panel)
        else:
            png = self._client.panel(messages.AtTurn(**self._start.model_dump(), turn=turn))
        views = views_of(from_png(png))
        return {name: view for name, view in views.items() if self.visibility.shaded or name != "shaded"}


class Played(NamedTuple):
    """What the entrant's side knows of an episode that it has played."""

    outcome: str | None
    early_end: str | None
    end_detail: str | None
    usage: Usage


class RemoteSession:
    """The episodes that an entrant has left, or its practice. `limit` is the last number to play."""

    def __init__(
        self, client: Client, visibility: Visibility, seed: int | None, practice: bool, limit: int | None
    ) -> None:
        self._client, self._visibility, self.seed, self.practice = client, visibility, seed, practice
        self.standing = client.ask("entry", messages.Standing)
        total = self.standing.practice_episodes if practice else self.standing.episodes
        total = min(total, limit or total)
        left = range(1, total + 1) if practice else self.standing.unfinished
        self.pending = [(str(number), 0) for number in left if number <= total]
        self.progress = progress(None, "episodes", total, done=total - len(self.pending))
        self.notes: dict[str, Any] = {}
        self.metadata: dict[str, Any] = {
            "server": client.url,
            "settings": {"seed": seed, **asdict(visibility)},
        }
        self.played: list[Played] = []

    def game(self, number: str, repeat: int, restart_errors: bool, /) -> RemoteGame:
        """Return an episode as far as it has come. An entry has no second try, even after an error."""
        game = self._open(number)
        game.replay([] if game.over else game.earlier)
        return game

    def save(self, game: RemoteGame, /) -> None:
        """The server has every move already."""

    def finish(self, game: RemoteGame, /) -> None:
        """Take note of a game that is over. One with no legal reply is given up, and so is a failure."""
        if game.early_end == "invalid_reply":
            game.play(Decision(STOP, game.end_detail))
        self.played.append(Played(game.position.outcome, game.early_end, game.end_detail, game.usage))
        self.progress.update()

    def play_with(self, policy: FairPolicy) -> None:
        """Let a policy play. It meets a resumed episode's earlier turns again, since it may keep state."""
        for number, _ in self.pending:
            game = self._open(number)
            while not game.over:
                game.play(policy(game))
            self.finish(game)

    def close_if_played(self) -> messages.Score | None:
        """Close the entry if all its episodes have ended, and return its score."""
        now = self._client.ask("entry", messages.Standing)
        if now.entry == self.standing.entry and now.unfinished:
            return None
        return self._client.ask("close", messages.Score, messages.Close(entry=self.standing.entry))

    def _open(self, number: str) -> RemoteGame:
        entry = None if self.practice else self.standing.entry
        start = messages.Start(entry=entry, episode=int(number), practice=self.practice)
        return RemoteGame(self._client, start, self._visibility, self.seed or 0)

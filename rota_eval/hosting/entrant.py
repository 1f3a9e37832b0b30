"""The rules of a hosted benchmark, for one entrant. HTTP and MCP both come here."""

import base64
from collections.abc import Sequence
from datetime import UTC, datetime

from rota.actions import ANGLES, DIRECTIONS, STOP, action_index, format_path
from rota.episode import replay
from rota.release import Release
from rota.render.images import panel
from rota_eval.hosting import messages
from rota_eval.hosting.games import EntryGames, NumberedGames, Practice
from rota_eval.play.games import ServedGame
from rota_eval.play.recording import Recording
from rota_eval.play.routing import Refusal
from rota_eval.prompting import tool_words
from rota_eval.report.measures.statistics import success_interval
from rota_eval.runs.hosted import HostedRun
from rota_eval.runs.metrics import summarise
from rota_eval.turns import picture_file


class Entry:
    """An entry's run and, unless it was closed before the server started, its games."""

    def __init__(self, release: Release, recording: Recording) -> None:
        self.recording = recording
        self.games = None if self.stored.closed_at else EntryGames(release, recording.journal)
        if self.games:
            recording.carry_on(self.games.results)
            if self.games.closed is not None:  # and then killed, before the tables were written
                self.close()

    @property
    def stored(self) -> HostedRun:
        """The entry as it is on the disk."""
        return HostedRun(self.recording.run)

    def close(self) -> None:
        """Give up what is left, and store the whole run. Nothing happens the second time."""
        if self.games:
            self.games.close()
            self.recording.save(self.games.results)
            time = datetime.fromtimestamp(self.games.closed or 0, UTC)
            self.recording.note(closed_at=time.isoformat(timespec="seconds"))
            self.games = None

    def save(self) -> None:
        """Bring the run's tables up to the journal."""
        if self.games:
            self.recording.save_if_possible(self.games.results)

    def score(self) -> messages.Score:
        """Return the result of an entry that is closed."""
        episodes = self.recording.run.episodes
        success, low, high = success_interval(episodes)
        figures = {"success_pct": success, "success_low": low, "success_high": high}
        return messages.Score.model_validate(
            {"entry": self.stored.number, "spl": summarise(episodes)["spl"], **figures}
        )


class Entrant:
    """Plays its entries one after another. Call one method at a time. Each may raise `Refusal`."""

    def __init__(self, name: str, entries: Sequence[Entry], practice: Practice) -> None:
        self.name, self.entries, self._practice = name, entries, practice

    @property
    def _current(self) -> Entry:
        return next((entry for entry in self.entries if entry.games), self.entries[-1])

    def standing(self) -> messages.Standing:
        """Say which episodes are left, and give the scores of the entries that are closed."""
        entry = self._current
        return messages.Standing(
            entrant=self.name,
            track=entry.stored.track,
            entry=entry.stored.number,
            entries=len(self.entries),
            closed=not entry.games,
            episodes=entry.stored.run.notes["planned_episodes"],
            unfinished=entry.games.unfinished() if entry.games else [],
            practice_episodes=len(self._practice.order),
            scores=[entry.score() for entry in self.entries if not entry.games],
        )

    def start(self, form: messages.Start) -> messages.Position:
        """Begin an episode, or show one that has begun as it stands, with its moves."""
        games = self._games(form)
        if (number := form.episode or next(iter(games.unfinished()), None)) is None:
            advice = "Give the number of one to practise." if form.practice else "Close the entry."
            raise Refusal(409, f"Every episode has ended. {advice}")
        game = games.start(number)
        moves = [messages.PlayedMove(move=format_path([it.action]), cot=it.cot) for it in game.decisions]
        return _position(game, form.practice).model_copy(update={"moves": moves})

    def move(self, form: messages.Stop) -> messages.Position:
        """Rotate or stop. A move that was played at that turn already is not played again."""
        games = self._games(form)
        game, ended = games.game(form.episode), len(games.results)
        action = STOP
        if isinstance(form, messages.Rotate):
            if form.direction not in DIRECTIONS or form.angle not in ANGLES:
                raise Refusal(
                    400, f"No move was made. The direction is {tool_words.DIRECTION} {tool_words.ANGLE}"
                )
            action = action_index(form.direction, form.angle)
        try:
            games.move(game, form.turn - 1, [action], form.cot)
        except Refusal as refusal:
            state = "has ended" if game.over else f"is at turn {len(game.decisions) + 1}"
            raise Refusal(refusal.status, f"No move was made: episode {form.episode} {state}.") from None
        # The tables are written whole, so those of a large split are written less often.
        if len(games.results) > ended and ended % (1 + len(games.order) // 200) == 0:
            self._current.save()
        return _position(game, form.practice)

    def panel(self, form: messages.AtTurn) -> bytes:
        """Return the panel on which a turn was, or is to be, decided."""
        game = self._games(form).game(form.episode)
        if form.turn > len(game.decisions) + (not game.over):
            raise Refusal(404, f"Episode {form.episode} has no turn {form.turn}.")
        before = game.episode.actions[: form.turn - 1]
        return picture_file(
            panel(replay(game.task.solid.views, game.task.initial_pose, before).observation())
        )

    def close(self, form: messages.Close) -> messages.Score:
        """Close the entry, and return its score. Doing so again gives the same score."""
        entry = self._current
        number = form.entry or entry.stored.number
        if form.entry is None and number > 1 and entry.games and not entry.games.begun:
            number -= 1  # a repeat of the request that closed the one before
        if number < entry.stored.number:
            return self.entries[number - 1].score()
        self._check_entry(form)
        if entry.games and not form.give_up and (left := len(entry.games.unfinished())):
            raise Refusal(
                409,
                f"The entry is still open, since {left} of its episodes have not ended. Play them, or close "
                "it with give_up, which counts them as failures.",
            )
        entry.close()
        return entry.score()

    def _games(self, form: messages.Start | messages.AtTurn) -> NumberedGames:
        if form.practice:
            return self._practice
        self._check_entry(form)
        if (games := self._current.games) is None:
            raise Refusal(409, "Your entry is closed. The organiser can grant another, and practice is free.")
        return games

    def _check_entry(self, form: messages.ForEntry) -> None:
        if form.entry not in (None, number := self._current.stored.number):
            raise Refusal(409, f"You are at entry {number}, not at entry {form.entry}.")


def _position(game: ServedGame, practice: bool) -> messages.Position:
    """A model is shown no panel after its last move, and is not told how it did."""
    png = None if game.over else picture_file(panel(game.episode.observation()))
    return messages.Position(
        episode=int(game.owner),
        practice=practice,
        turn=len(game.decisions) + 1,
        steps_left=game.episode.decisions_left,
        over=game.over,
        outcome=game.outcome if practice else None,
        panel=base64.b64encode(png).decode() if png else None,
    )

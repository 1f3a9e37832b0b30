"""`rota eval --model`: Inspect runs the episodes that are left, and each lands in the run as it ends."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import inspect_ai
from inspect_ai.model import GenerateConfig, Model
from tqdm import tqdm

from rota.errors import RotaError
from rota_eval.game import Seat
from rota_eval.models.addresses import resolve_address
from rota_eval.models.connection import connect
from rota_eval.models.dialogue import note_change
from rota_eval.models.setup import ModelSetup
from rota_eval.models.task import Games, make_task
from rota_eval.records import Decision
from rota_eval.runs.spending import ERRORS_BEFORE_GIVING_UP, NOT_TRIED

LOG_FOLDER = "logs"
# Inspect writes its whole log again after every few samples, so a long run is given to it in batches. Slots
# stand idle while a batch ends, so each slot gets many episodes.
_LEAST_BATCH, _BATCH_PER_SLOT = 200, 25


class Session(Protocol):
    """Episodes to play, and their store: a run's folder, or an entry on a server."""

    seed: int | None
    notes: dict[str, Any]
    metadata: dict[str, Any]
    pending: list[tuple[str, int]]
    progress: "tqdm[Any]"

    def game(self, task_id: str, repeat: int, restart_errors: bool, /) -> Seat: ...

    def save(self, game: Any, /) -> None: ...

    def finish(self, game: Any, /) -> None: ...


class _SavedGames(Games):
    def __init__(self, evaluation: Session, restart_errors: bool) -> None:
        self.seed, self.notes, self.metadata = evaluation.seed, evaluation.notes, evaluation.metadata
        self._evaluation, self._restart_errors = evaluation, restart_errors
        self._errors_in_a_row = 0
        self.failure: Exception | None = None

    def start(self, task_id: str, repeat: int) -> Seat:
        self._stop_if_failed()
        try:
            game = self._evaluation.game(task_id, repeat, self._restart_errors)
        except (RotaError, OSError) as error:
            self.failure = error
            raise
        if not game.over and self._errors_in_a_row >= ERRORS_BEFORE_GIVING_UP:
            game.end_early("error", NOT_TRIED)
        return game

    def play(self, game: Seat, decision: Decision) -> None:
        self._store(lambda seat: seat.play(decision), game)

    def save(self, game: Seat) -> None:
        if game.early_end != "error":
            self._errors_in_a_row = 0
            self._store(self._evaluation.save, game)
            self._evaluation.progress.set_postfix_str(f"{game.episode_id} step {len(game.decisions)}", False)
            self._evaluation.progress.update(0)
        elif game.decisions:
            self._store(self._evaluation.save, game)

    def finish(self, game: Seat) -> None:
        self._errors_in_a_row += game.early_end == "error"
        self._store(self._evaluation.finish, game)

    def _store(self, write: Callable[[Seat], None], game: Seat) -> None:
        try:
            write(game)
        except (RotaError, OSError) as error:
            self.failure = error
        self._stop_if_failed()

    def _stop_if_failed(self) -> None:
        """Inspect goes on after a sample's error. On a full disk, that would pay for moves and lose them."""
        if self.failure is not None:
            raise self.failure


class Runner:
    """A model that is ready to play. Making one raises `RotaError` if it cannot be set up."""

    def __init__(self, setup: ModelSetup) -> None:
        self._setup, self._address = setup, resolve_address(setup.model, setup.base_url)
        self._model = connect(setup, self._address)
        for sentence in setup.warnings():
            print(f"Warning: {sentence}", file=sys.stderr)

    def play(self, session: Session, folder: Path) -> None:
        """Play the session's pending episodes. Inspect's logs go into `folder`."""
        setup, address, notes = self._setup, self._address, session.notes
        for sentence in setup.departures():
            note_change(notes, sentence)
        if setup.prices is not None:
            notes["usd_per_million_tokens"] = setup.billed_prices()
        if not session.pending:
            return
        addresses = [*notes.get("addresses", []), address.base_url or address.provider]
        notes.update(addresses=list(dict.fromkeys(addresses)), inspect=inspect_ai.__version__)
        games = _SavedGames(session, restart_errors=setup.protocol == "paper")
        size = max(_LEAST_BATCH, _BATCH_PER_SLOT * setup.limits.concurrency)
        for first in range(0, len(session.pending), size):
            # A client belongs to the event loop that first used it, and each batch has its own loop.
            model = connect(setup, address) if first else self._model
            _play(games, session.pending[first : first + size], setup, model, folder / LOG_FOLDER)


def _play(
    games: _SavedGames, episodes: list[tuple[str, int]], setup: ModelSetup, model: Model, log_folder: Path
) -> None:
    logs = inspect_ai.eval(
        make_task(games, episodes, setup, GenerateConfig()),
        model=model,
        log_dir=str(log_folder.absolute()),
        max_samples=setup.limits.concurrency,
        display="none",
        log_level="critical",
        log_realtime=False,
        ctl_server=False,
    )
    if games.failure is not None:
        raise games.failure
    if not logs or logs[0].status == "cancelled":
        raise KeyboardInterrupt
    if logs[0].error is not None:
        raise RotaError(f"Inspect stopped: {logs[0].error.message}. The same command carries on.")

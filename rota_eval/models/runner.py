"""`rota eval --model`: Inspect runs the episodes that are left, and each lands in the run as it ends."""

import sys
from collections.abc import Callable
from pathlib import Path

import inspect_ai
from inspect_ai.model import GenerateConfig, Model

from rota.errors import RotaError
from rota_eval.game import Game
from rota_eval.models.addresses import resolve_address
from rota_eval.models.connection import connect
from rota_eval.models.dialogue import note_change
from rota_eval.models.setup import ModelSetup
from rota_eval.models.task import Games, make_task
from rota_eval.runs.evaluation import Evaluation, Plan, evaluating
from rota_eval.runs.spending import ERRORS_BEFORE_GIVING_UP
from rota_eval.runs.store import Run

LOG_FOLDER = "logs"
# Inspect writes its whole log again after every few samples, so a long run is given to it in batches. Slots
# stand idle while a batch ends, so each slot gets many episodes.
_LEAST_BATCH, _BATCH_PER_SLOT = 200, 25


class _SavedGames(Games):
    def __init__(self, evaluation: Evaluation, restart_errors: bool) -> None:
        super().__init__(evaluation.plan, evaluation.notes)
        self._evaluation, self._restart_errors = evaluation, restart_errors
        self._errors_in_a_row = 0
        self.failure: Exception | None = None

    def start(self, task_id: str, repeat: int) -> Game:
        self._stop_if_failed()
        try:
            game = self._evaluation.game(task_id, repeat, self._restart_errors)
        except (RotaError, OSError) as error:
            self.failure = error
            raise
        if not game.over and self._errors_in_a_row >= ERRORS_BEFORE_GIVING_UP:
            game.end_early("error", f"not tried, after {ERRORS_BEFORE_GIVING_UP} errors in a row")
        return game

    def save(self, game: Game) -> None:
        if game.early_end != "error":
            self._errors_in_a_row = 0
            self._store(self._evaluation.save, game)
            self._evaluation.progress.set_postfix_str(f"{game.episode_id} step {len(game.decisions)}", False)
            self._evaluation.progress.update(0)
        elif game.decisions:
            self._store(self._evaluation.save, game)

    def finish(self, game: Game) -> None:
        self._errors_in_a_row += game.early_end == "error"
        self._store(self._evaluation.finish, game)

    def _store(self, write: Callable[[Game], None], game: Game) -> None:
        try:
            write(game)
        except (RotaError, OSError) as error:
            self.failure = error
        self._stop_if_failed()

    def _stop_if_failed(self) -> None:
        """Inspect goes on after a sample's error. On a full disk, that would pay for moves and lose them."""
        if self.failure is not None:
            raise self.failure


def run_model(setup: ModelSetup, plan: Plan, folder: Path) -> Run:
    """Play the episodes that the run in `folder` still lacks, and return the run."""
    address = resolve_address(setup.model, setup.base_url)
    model = connect(setup, address)
    for sentence in setup.warnings():
        print(f"Warning: {sentence}", file=sys.stderr)
    with evaluating(folder, plan, setup.player, setup.settings(), setup.carry_on) as evaluation:
        for sentence in setup.departures():
            note_change(evaluation.notes, sentence)
        if setup.prices is not None:
            evaluation.notes["usd_per_million_tokens"] = setup.billed_prices()
        if evaluation.pending:
            addresses = [*evaluation.notes.get("addresses", []), address.base_url or address.provider]
            evaluation.notes["addresses"] = list(dict.fromkeys(addresses))
            evaluation.notes["inspect"] = inspect_ai.__version__
            games = _SavedGames(evaluation, restart_errors=setup.protocol == "paper")
            size = max(_LEAST_BATCH, _BATCH_PER_SLOT * setup.limits.concurrency)
            for first in range(0, len(evaluation.pending), size):
                # A client belongs to the event loop that first used it, and each batch has its own loop.
                model = connect(setup, address) if first else model
                _play(games, evaluation.pending[first : first + size], setup, model, folder / LOG_FOLDER)
    return evaluation.run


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

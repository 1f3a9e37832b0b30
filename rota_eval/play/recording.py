"""The folder given by --out: a run of the finished episodes, beside the journal that it comes from."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from rota.errors import RotaError
from rota.release import Release
from rota.release.privacy import keep_out_of_copies
from rota_eval.play.games import Result
from rota_eval.play.journal import Journal
from rota_eval.play.routing import log
from rota_eval.records import episode_id, record_episode, with_moves_left
from rota_eval.runs.store import Run, open_run, own_run, write_run
from rota_eval.runs.turnout import JOURNAL


class Recording:
    """A run that grows as games end, and the journal that holds every move of them."""

    def __init__(self, run: Run, journal: Journal) -> None:
        self.run, self.journal = run, journal
        self._records = {record.episode_id: record for record in run.episodes}
        self._writing = threading.Lock()

    def carry_on(self, results: Sequence[Result]) -> None:
        """Add what a crash kept out of the tables, after making sure that nothing in them would be lost."""
        known = {_name(result): result.game.episode.actions for result in results}
        if any(known.get(record.episode_id) != record.actions for record in self.run.episodes):
            raise RotaError(
                f"{self.run.path} holds episodes that {JOURNAL} does not, so play cannot carry on there. "
                "Restore that file, or give --out a new folder."
            )
        self.save(results)

    def save(self, results: Sequence[Result]) -> None:
        """Write the run's tables. `results` only grows, so callers that waited their turn share one write."""
        wanted = len(results)
        with self._writing:
            if len(self.run.episodes) >= wanted:
                return
            for result in list(results):
                if _name(result) not in self._records:
                    record = record_episode(
                        result.game.task,
                        result.game.decisions,
                        player=self.run.player,
                        participant=result.participant,
                        repeat=result.repeat,
                        end_detail=result.detail,
                        started=result.game.started,
                    )
                    self._records[_name(result)] = with_moves_left(record, {record.task_id: result.game.task})
            self.run = write_run(self.run, self._records.values())

    def save_if_possible(self, results: Sequence[Result]) -> None:
        """Like `save`, for after a move, which has been played whether or not the tables can be written."""
        try:
            self.save(results)
        except (RotaError, OSError) as error:
            log.error("rota: the run's tables are behind its journal, which lost nothing: %s", error)

    def note(self, **notes: Any) -> None:
        """Change these notes of the run."""
        with self._writing:
            if not notes.items() <= self.run.notes.items():
                self.run = write_run(replace(self.run, notes=self.run.notes | notes))


def _name(result: Result) -> str:
    return episode_id(result.game.task.task_id, result.repeat, result.participant)


@contextmanager
def open_recording(
    folder: Path,
    release: Release,
    player: str,
    settings: Mapping[str, Any],
    carry_on: Callable[[Run], Run] = lambda run: run,
) -> Iterator[Recording]:
    """Open a folder to record in, new or used before, and keep other servers out of it meanwhile."""
    if release.private:
        keep_out_of_copies(folder, release.path)
    with own_run(folder, "play"):
        # This may refuse the folder, so it comes before the journal, which makes a file.
        run = open_run(folder, release, player, settings, carry_on)
        with closing(Journal(folder / JOURNAL)) as journal:
            yield Recording(run, journal)

"""A run in progress: which episodes are left, and the saving that lets a killed run carry on."""

import hashlib
import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from rota.errors import RotaError
from rota.progress import progress
from rota.release import Release
from rota_eval.files import write_durably
from rota_eval.game import Game, Usage
from rota_eval.policies import BASELINES, load_policy
from rota_eval.records import Decision, EpisodeRecord, episode_id
from rota_eval.runs import SUMMARY, Run, RunError, open_run, own_run, read_run, write_run
from rota_eval.turns import Sight

_JOURNAL = "unfinished"
_SECONDS_BETWEEN_COMMITS = 2


@dataclass(frozen=True)
class Plan:
    """The episodes of a run or an export. A `split` of "all" takes both."""

    release: Release
    split: str = "test"
    limit: int | None = None
    repeats: int = 1
    seed: int | None = 42
    sight: Sight = field(default_factory=Sight)

    def episodes(self) -> list[tuple[str, int]]:
        """Task ids and repeats, every task once before any twice."""
        task_ids = self.release.task_ids(None if self.split == "all" else self.split)[: self.limit]
        if not task_ids:
            raise RotaError(f"{self.release.path} has no {self.split} tasks. Give another --split.")
        return [(task_id, repeat) for repeat in range(self.repeats) for task_id in task_ids]

    def settings(self) -> dict[str, Any]:
        names = ("split", "limit", "repeats", "seed")
        return {name: getattr(self, name) for name in names} | asdict(self.sight)

    def new_game(self, task_id: str, repeat: int, decisions: list[Decision] | None = None) -> Game:
        return Game(self.release[task_id], self.sight, repeat, self.seed or 0, decisions or ())


class Evaluation:
    """Get one from `evaluating`.

    Each episode that is not yet in the tables has a file in the journal, written before it goes on.
    """

    def __init__(self, run: Run, plan: Plan) -> None:
        self.run, self.plan = run, plan
        self.notes: dict[str, Any] = run.notes | {"planned_episodes": len(plan.episodes())}
        self._records = {episode.episode_id: episode for episode in run.episodes}
        # A kill just after a commit leaves journal files of finished episodes. The next commit clears them.
        self._uncommitted = [e.episode_id for e in run.scored] if (run.path / _JOURNAL).exists() else []
        self._next_commit = time.monotonic() + _SECONDS_BETWEEN_COMMITS
        self.pending = pending_episodes(plan, run)
        total = self.notes["planned_episodes"]
        self.progress = progress(None, "episodes", total, done=total - len(self.pending))

    def game(self, task_id: str, repeat: int) -> Game:
        """The episode as far as it has come. A provider's error is forgotten; what came before it is kept."""
        key = episode_id(task_id, repeat)
        if (path := self._journal_file(key)).exists():
            try:
                saved = json.loads(path.read_bytes())
                game = self.plan.new_game(task_id, repeat, [Decision(**row) for row in saved["decisions"]])
                game.usage = Usage(**saved["usage"])
                if saved["early_end"] == "invalid_reply":
                    game.end_early("invalid_reply", saved["end_detail"])
            except (ValueError, KeyError, TypeError, RuntimeError) as error:
                raise RunError(f"{path} is damaged: {error}. Delete it to play {key} again.") from None
            return game
        if (failed := self._records.get(key)) is None:
            return self.plan.new_game(task_id, repeat)
        decisions = [Decision(s.index, s.cot, s.reply, s.seconds, s.rejected_replies) for s in failed.steps]
        game = self.plan.new_game(task_id, repeat, decisions)
        game.usage = Usage(failed.requests, failed.input_tokens, failed.output_tokens)
        return game

    def save(self, game: Game) -> None:
        state = {
            "episode_id": game.episode_id,
            "decisions": [asdict(decision) for decision in game.decisions],
            "usage": asdict(game.usage),
            "early_end": game.early_end,
            "end_detail": game.end_detail,
        }
        (self.run.path / _JOURNAL).mkdir(exist_ok=True)
        write_durably(self._journal_file(game.episode_id), json.dumps(state).encode())

    def finish(self, game: Game) -> None:
        self._records[game.episode_id] = game.record(self.run.player)
        self._uncommitted.append(game.episode_id)
        self.progress.update()
        # A model's episode is slow beside a commit, and a report of the run so far should hold it.
        if game.usage.requests or time.monotonic() >= self._next_commit:
            self.commit()

    def commit(self) -> None:
        start = time.monotonic()
        episodes = [self._priced(record) for record in self._records.values()]
        self.run = write_run(replace(self.run, notes=self.notes), episodes)
        while self._uncommitted:
            self._journal_file(self._uncommitted.pop()).unlink(missing_ok=True)
        if (journal := self.run.path / _JOURNAL).exists() and not any(journal.iterdir()):
            journal.rmdir()
        # A commit rewrites the tables, so a long run commits less often.
        now = time.monotonic()
        self._next_commit = now + max(_SECONDS_BETWEEN_COMMITS, 30 * (now - start))

    def _priced(self, record: EpisodeRecord) -> EpisodeRecord:
        prices = self.notes.get("usd_per_million_tokens")
        if prices is None or record.input_tokens is None or record.output_tokens is None:
            return record
        return replace(record, cost_usd=cost_usd(record.input_tokens, record.output_tokens, prices))

    def _journal_file(self, key: str) -> Path:
        return self.run.path / _JOURNAL / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.json"


def cost_usd(input_tokens: float, output_tokens: float, prices: Mapping[str, float]) -> float:
    return (input_tokens * prices["input"] + output_tokens * prices["output"]) / 1e6


def pending_episodes(plan: Plan, run: Run | None) -> list[tuple[str, int]]:
    finished = {(episode.task_id, episode.repeat) for episode in run.scored} if run else set()
    return [episode for episode in plan.episodes() if episode not in finished]


@contextmanager
def evaluating(folder: Path, plan: Plan, player: str, settings: Mapping[str, Any]) -> Iterator[Evaluation]:
    """Start or resume the run in this folder, and commit it however the block ends."""
    plan.episodes()
    settings = plan.settings() | dict(settings)
    with own_run(folder, "eval"):
        if (folder / SUMMARY).exists() and _is_false_start(run := read_run(folder), plan, player):
            write_run(replace(run, settings=settings, notes={}), [])
        evaluation = Evaluation(open_run(folder, plan.release, player, settings), plan)
        try:
            evaluation.commit()
            yield evaluation
        finally:
            evaluation.progress.close()
            evaluation.commit()


def _is_false_start(run: Run, plan: Plan, player: str) -> bool:
    """Whether the provider refused every request, as for a temperature: then a setting may be put right."""
    return (
        (run.player, run.release_digest) == (player, plan.release.digest)
        and bool(run.episodes)
        and not any(episode.scored or episode.requests for episode in run.episodes)
        and not (run.path / _JOURNAL).exists()
    )


def evaluate_policy(name: str, plan: Plan, folder: Path) -> Run:
    """An episode that was cut short starts again on resume, because a user's player may keep state."""
    decide = load_policy(name)
    with evaluating(folder, plan, name, {"policy": name}) as evaluation:
        for task_id, repeat in evaluation.pending:
            game = evaluation.game(task_id, repeat)
            while not game.over:
                game.play(decide(game))
            if name not in BASELINES:  # those replay faster than a file is synced
                evaluation.save(game)
            evaluation.finish(game)
    return evaluation.run

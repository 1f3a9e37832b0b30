"""A run in progress: which episodes are left, and the saving that lets a killed run carry on."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC
from pathlib import Path
from typing import Any

import numpy as np

from rota.errors import RotaError
from rota.limits import MAX_TASKS
from rota.progress import progress
from rota.release import Release
from rota.release.privacy import keep_out_of_copies
from rota.task import Task
from rota_eval.game import Game, Usage, seeded
from rota_eval.players.policies import BASELINES, load_and_hash
from rota_eval.records import Decision, EpisodeRecord, episode_id, with_moves_left
from rota_eval.runs.journal import Unfinished
from rota_eval.runs.spending import cost_of
from rota_eval.runs.starts import can_rescramble, rescramble
from rota_eval.runs.store import SUMMARY, Run, RunError, open_run, own_run, read_run, write_run
from rota_eval.turns import Visibility

_PLAYER_HASH = "player_hash"
_SECONDS_BETWEEN_COMMITS = 2
_GROWTH_BETWEEN_COMMITS = 0.25


@dataclass(frozen=True)
class Plan:
    """Which episodes a run or an export has, and what their player sees. A `split` of "all" takes both.

    With `scramble_lengths`, each episode starts from a fresh scramble. That depends on the task, the repeat
    and the lengths alone, so every player meets the same starts, whatever its seed. A plan
    `for_training` has only those train tasks that are among the release's `training_ids`.
    """

    release: Release
    split: str = "test"
    limit: int | None = None
    repeats: int = 1
    seed: int | None = 42
    visibility: Visibility = field(default_factory=Visibility)
    scramble_lengths: tuple[int, int] | None = None
    for_training: bool = False

    def episodes(self) -> list[tuple[str, int]]:
        """Return the task id and repeat of each episode. Every task comes once before any comes twice."""
        task_ids = self.release.task_ids(self.split)
        if self.for_training:
            allowed = {*self.release.training_ids(), *self.release.task_ids("test")}
            task_ids = [task_id for task_id in task_ids if task_id in allowed]
        if not (task_ids := task_ids[: self.limit]):
            raise RotaError(f"{self.release.path} has no {self.split} tasks. Give another --split.")
        if len(task_ids) * self.repeats > MAX_TASKS:
            raise RotaError(
                f"{len(task_ids):,} tasks with {self.repeats:,} repeats are more than the limit of "
                f"{MAX_TASKS:,} episodes. Lower --repeats, or give --limit."
            )
        episodes = [(task_id, repeat) for repeat in range(self.repeats) for task_id in task_ids]
        episodes = [episode for episode in episodes if self.has_start(*episode)]
        if not episodes:
            raise RotaError(
                "These solids are so round that such scrambles leave them solved. Give more tasks."
            )
        return episodes

    def has_private_tasks(self) -> bool:
        """Say whether it has a test task of a private release."""
        return self.release.private and any(self.release[it].split == "test" for it, _ in self.episodes())

    def settings(self) -> dict[str, Any]:
        """Return the plan as a run records it."""
        names = ["split", "limit", "repeats", "seed", *["scramble_lengths"] * bool(self.scramble_lengths)]
        return {name: getattr(self, name) for name in names} | asdict(self.visibility)

    def metadata(self) -> dict[str, Any]:
        """Return the plan as Inspect's log records it."""
        return {
            "release_digest": self.release.digest,
            "release_path": str(self.release.path.resolve()),
            "private": self.release.private,
            "settings": self.settings(),
        }

    def new_game(self, task_id: str, repeat: int, decisions: list[Decision] | None = None) -> Game:
        """Return a game of this plan, with these decisions already made."""
        start, is_fresh = self.start(task_id, repeat), bool(self.scramble_lengths)
        return Game(start, self.visibility, repeat, self.seed or 0, decisions or (), is_fresh)

    def has_start(self, task_id: str, repeat: int) -> bool:
        """Say whether an episode can be played. Fresh scrambles may leave a very round solid solved."""
        lengths = self.scramble_lengths
        return not lengths or can_rescramble(
            self.release[task_id], lengths, self._start_stream(task_id, repeat)
        )

    def start(self, task_id: str, repeat: int) -> Task:
        """Return the task with the start of this episode."""
        task, lengths = self.release[task_id], self.scramble_lengths
        start = rescramble(task, lengths, self._start_stream(task_id, repeat)) if lengths else task
        if start is None:
            raise RotaError(f"No path was found from any fresh start of {task_id}. Give shorter scrambles.")
        return start

    def _start_stream(self, task_id: str, repeat: int) -> np.random.Generator:
        return seeded(f"start:{self.scramble_lengths}:{episode_id(task_id, repeat)}")

    def restore_game(self, task_id: str, repeat: int, state: Mapping[str, Any]) -> Game:
        """Return the game that `Game.state` described."""
        rows = state[
            "decisions" if "decisions" in state else "decisions_from_fresh_start"
        ]  # as 0.1.0 wrote it
        game = self.new_game(task_id, repeat, [Decision(**row) for row in rows])
        game.usage, game.started = Usage(**state["usage"]), state.get("started")
        game.early_end, game.end_detail = state["early_end"], state["end_detail"]
        return game


class Evaluation:
    """A run that is being played. Get one from `evaluating`.

    Each episode that is not yet in the tables has a file in the journal, written before it goes on. A commit
    rewrites the tables, so a longer run commits less often, and the cost of an episode stays the same.
    """

    def __init__(self, run: Run, plan: Plan) -> None:
        self.run, self.plan, self._journal = run, plan, Unfinished(run.path)
        self.seed, self.metadata = plan.seed, plan.metadata()
        self.notes: dict[str, Any] = run.notes | {"planned_episodes": len(plan.episodes())}
        self._records = {episode.episode_id: episode for episode in run.episodes}
        # A kill just after a commit leaves journal files of finished episodes. The next commit clears them.
        self._uncommitted = [e.episode_id for e in run.scored] if self._journal.files() else []
        self._next_commit = time.monotonic() + _SECONDS_BETWEEN_COMMITS
        self.pending = pending_episodes(plan, run)
        total = self.notes["planned_episodes"]
        self.progress = progress(None, "episodes", total, done=total - len(self.pending))

    def game(self, task_id: str, repeat: int, restart_errors: bool = False) -> Game:
        """Return the episode as far as it has come.

        One that ended as `error` carries on from its last move or, with `restart_errors`, from its start.
        """
        game = self._stored_game(task_id, repeat)
        if game.early_end != "error":
            return game
        again = self.plan.new_game(task_id, repeat, [] if restart_errors else game.decisions)
        again.usage = game.usage
        if again.decisions:
            again.started = game.started
        return again

    def _stored_game(self, task_id: str, repeat: int) -> Game:
        key = episode_id(task_id, repeat)
        if (path := self._journal.file_of(key)).exists():
            try:
                return self.plan.restore_game(task_id, repeat, json.loads(path.read_bytes()))
            except (ValueError, KeyError, TypeError, RuntimeError) as error:
                raise RunError(f"{path} is damaged: {error}. Delete it to play {key} again.") from None
        if (failed := self._records.get(key)) is None:
            return self.plan.new_game(task_id, repeat)
        decisions = [Decision(s.index, s.cot, s.reply, s.seconds, s.rejected_replies) for s in failed.steps]
        game = self.plan.new_game(task_id, repeat, decisions)
        game.usage = Usage.of(failed)
        game.started = failed.started_at.replace(tzinfo=UTC).timestamp() if failed.started_at else None
        game.end_early("error", str(failed.end_detail))
        return game

    def save(self, game: Game) -> None:
        """Write the game to the journal, so that a kill loses none of it."""
        self._journal.write(game.episode_id, game.state())
        if self._uncommitted and time.monotonic() >= self._next_commit:
            self.commit()

    def finish(self, game: Game) -> None:
        """Add a game that is over to the run."""
        self._records[game.episode_id] = with_moves_left(game.record(self.run.player), self.plan.release)
        self._uncommitted.append(game.episode_id)
        self.progress.update()
        # A report of a model's run so far should not lack much of it, however fast the episodes end.
        has_grown = len(self._uncommitted) >= _GROWTH_BETWEEN_COMMITS * len(self.run.episodes)
        if (game.usage.requests and has_grown) or time.monotonic() >= self._next_commit:
            self.commit()

    def commit(self) -> None:
        """Write the tables and the summary, and clear the journal of what they now hold."""
        start = time.monotonic()
        episodes = [self._priced(record) for record in self._records.values()]
        self.run = write_run(replace(self.run, notes=self.notes), episodes)
        self._journal.clear(map(self._journal.file_of, self._uncommitted))
        self._uncommitted.clear()
        now = time.monotonic()
        self._next_commit = now + max(_SECONDS_BETWEEN_COMMITS, 30 * (now - start))

    def _priced(self, record: EpisodeRecord) -> EpisodeRecord:
        cost = cost_of(Usage.of(record), self.notes)
        return record if cost is None else replace(record, cost_usd=cost)


def pending_episodes(plan: Plan, run: Run | None) -> list[tuple[str, int]]:
    """Return the plan's episodes that the run has not scored yet."""
    finished = {(episode.task_id, episode.repeat) for episode in run.scored} if run else set()
    return [episode for episode in plan.episodes() if episode not in finished]


@contextmanager
def evaluating(
    folder: Path,
    plan: Plan,
    player: str,
    settings: Mapping[str, Any],
    carry_on: Callable[[Run], Run] = lambda run: run,
) -> Iterator[Evaluation]:
    """Start or resume the run in this folder, and commit it however the block ends."""
    plan.episodes()
    settings = plan.settings() | dict(settings)
    if plan.has_private_tasks():
        keep_out_of_copies(folder, plan.release.path)
    with own_run(folder, "eval"):
        if (folder / SUMMARY).exists() and _is_false_start(run := read_run(folder), plan, player):
            write_run(replace(run, settings=settings, notes={}), [])
        evaluation = Evaluation(open_run(folder, plan.release, player, settings, carry_on), plan)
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
        and not Unfinished(run.path).files()
    )


def _of_same_player(run: Run, settings: Mapping[str, str]) -> Run:
    """Refuse a run that other code has played in. A player that has finished no episode may be mended."""
    was, now = run.settings.get(_PLAYER_HASH), settings.get(_PLAYER_HASH)
    if was == now or run.player != settings["policy"]:
        return run
    if run.episodes or Unfinished(run.path).files():
        cause = (
            "whose code or weights have changed since" if was else "with no record of its code at the time"
        )
        raise RunError(
            f"{run.path} holds scores of {run.player}, {cause}. "
            "Give --out a new folder. `rota report` still reads this one."
        )
    return replace(run, settings=run.settings | {_PLAYER_HASH: now})


def evaluate_policy(name: str, plan: Plan, folder: Path) -> Run:
    """Let a baseline or a user's player play the episodes that the run in `folder` lacks, and return it.

    An episode that was cut short starts again on resume, because a user's player may keep state.
    """
    settings = {"policy": name}
    if (decide := BASELINES.get(name)) is None:
        decide, settings[_PLAYER_HASH] = load_and_hash(name)
    with evaluating(folder, plan, name, settings, lambda run: _of_same_player(run, settings)) as evaluation:
        for task_id, repeat in evaluation.pending:
            game = evaluation.game(task_id, repeat)
            while not game.over:
                game.play(decide(game))
            if name not in BASELINES:  # those replay faster than a file is synced
                evaluation.save(game)
            evaluation.finish(game)
    return evaluation.run

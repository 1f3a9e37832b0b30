"""The floor: what two players with no sense of 3D score on a report's tasks, and perfect play beside them."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rota.progress import progress
from rota.release import Release
from rota_eval.game import Game
from rota_eval.players.policies import BASELINES
from rota_eval.report.entries import NamedRun, starts_in_words
from rota_eval.runs.evaluation import Plan
from rota_eval.runs.store import Run, with_all_moves_left
from rota_eval.turns import Visibility

FLOOR_POLICIES = ("blind", "probe")
_SEED = 42  # as in `rota eval`, so that the floor's episodes can be played again and looked at
_TWICE_UP_TO = 200
_MOST_SEARCHED = 25


@dataclass(frozen=True)
class Floor:
    """The episodes of `blind` and `probe` on one release, and those of `reference`, which plays perfectly."""

    blind: NamedRun
    probe: NamedRun
    reference: NamedRun

    @property
    def entries(self) -> tuple[NamedRun, NamedRun]:
        """Both players, the blind one first."""
        return self.blind, self.probe

    @property
    def by_kind(self) -> list[tuple[str, NamedRun]]:
        """All three players, each with the kind of its row in a table."""
        return [("floor", self.blind), ("floor", self.probe), ("reference", self.reference)]

    def on(self, task_ids: set[str]) -> "Floor":
        """Return the floor of these tasks alone."""
        return Floor(*(entry.on(task_ids) for _, entry in self.by_kind))


def floor_repeats(tasks: int) -> int:
    """Return how often the floor plays each of this many tasks, by default."""
    return 2 if tasks <= _TWICE_UP_TO else 1


def play_floors(releases: Mapping[NamedRun, Release | None], repeats: int | None = None) -> dict[str, Floor]:
    """Play the floor on every task that an entry has scored, and return it by the entries' `ground`.

    Each task is played `repeats` times: by default twice, or once if there are over 200 tasks. A release
    that was not found gets no floor. `releases` has each entry's home.
    """
    alike: dict[str, list[NamedRun]] = defaultdict(list)
    found = {}
    for entry, release in releases.items():
        if release is not None and entry.task_ids and repeats != 0:
            alike[entry.ground].append(entry)
            found[entry.home_digest] = release
    floors = {}
    for ground, entries in alike.items():
        ids, first = set.union(*(entry.task_ids for entry in entries)), entries[0].run
        times = repeats or floor_repeats(len(ids))
        if first.scramble_lengths:  # each repeat has a start of its own, and the floor must meet the runs'
            times = 1 + max(episode.repeat for entry in entries for episode in entry.episodes)
        release = found[entries[0].home_digest]
        names = (*FLOOR_POLICIES, "reference")
        played = play_baselines(release, sorted(ids), names, times, "floor", first.scramble_lengths)
        runs = [_with_some_moves_left(run, release, sorted(ids)) for run in played]
        details = [f"release {release.digest[:6]}" * (len(found) > 1), starts_in_words(first)]
        floors[ground] = Floor(
            *(
                NamedRun(f"{run.player} ({', '.join(filter(None, [role, *details]))})", run)
                for run, role in zip(runs, ("floor", "floor", "perfect play"), strict=True)
            )
        )
    return floors


def _with_some_moves_left(run: Run, release: Release, task_ids: Sequence[str]) -> Run:
    """Searching costs more than playing, so it is done for the first try at a sample of the tasks."""
    sample = task_ids[:: math.ceil(len(task_ids) / _MOST_SEARCHED)]
    return with_all_moves_left(run, release, lambda it: it.repeat == 0 and it.task_id in sample)


def play_baselines(
    release: Release,
    task_ids: Sequence[str],
    names: Sequence[str],
    repeats: int,
    label: str,
    scramble_lengths: tuple[int, int] | None = None,
) -> list[Run]:
    """Play each named baseline on these tasks, and return runs that are not stored. `label` names the bar."""
    plan = Plan(release, seed=_SEED, scramble_lengths=scramble_lengths)
    settings = {"scramble_lengths": scramble_lengths} if scramble_lengths else {}
    runs = [Run(release.path, name, release.digest, ".", settings, {}, []) for name in names]
    for task_id in progress(task_ids, label):
        for repeat in range(repeats):
            if not plan.has_start(task_id, repeat):
                continue
            task = plan.start(task_id, repeat)
            for run in runs:
                visibility = (
                    Visibility(shaded=False, history=0) if run.player in FLOOR_POLICIES else Visibility()
                )
                game = Game(task, visibility, repeat, _SEED)
                while not game.over:
                    game.play(BASELINES[run.player](game))
                run.episodes.append(game.record(run.player))
    return runs

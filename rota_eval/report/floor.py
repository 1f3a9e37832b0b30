"""The floor: what two players with no sense of 3D score on the very tasks of a report's runs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from rota.progress import progress
from rota.release import Release
from rota_eval.game import Game
from rota_eval.players.policies import BASELINES
from rota_eval.report.entries import NamedRun
from rota_eval.runs.store import Run
from rota_eval.turns import Visibility

FLOOR_POLICIES = ("blind", "probe")
_SEED = 42  # as in `rota eval`, so that the floor's episodes can be played again and looked at
_TWICE_UP_TO = 200


@dataclass(frozen=True)
class Floor:
    """The episodes of `blind` and `probe` on one release."""

    blind: NamedRun
    probe: NamedRun

    @property
    def entries(self) -> tuple[NamedRun, NamedRun]:
        """Both players, the blind one first."""
        return self.blind, self.probe

    def on(self, task_ids: set[str]) -> "Floor":
        """Return the floor of these tasks alone."""
        return Floor(*(entry.on(task_ids) for entry in self.entries))


def play_floors(releases: Mapping[NamedRun, Release | None], repeats: int | None = None) -> dict[str, Floor]:
    """Play the floor on every task that an entry has scored, and return it by the release's digest.

    Each task is played `repeats` times: by default twice, or once if there are over 200 tasks. A release
    that was not found gets no floor.
    """
    task_ids: dict[str, set[str]] = defaultdict(set)
    found = {}
    for entry, release in releases.items():
        if release is not None and entry.task_ids and repeats != 0:
            task_ids[release.digest] |= entry.task_ids
            found[release.digest] = release
    floors = {}
    for digest, ids in task_ids.items():
        times = repeats or (2 if len(ids) <= _TWICE_UP_TO else 1)
        runs = play_baselines(found[digest], sorted(ids), FLOOR_POLICIES, times, "floor")
        suffix = f", release {digest[:6]}" if len(found) > 1 else ""
        floors[digest] = Floor(*(NamedRun(f"{run.player} (floor{suffix})", run) for run in runs))
    return floors


def play_baselines(
    release: Release, task_ids: Sequence[str], names: Sequence[str], repeats: int, label: str
) -> list[Run]:
    """Play each named baseline on these tasks, and return runs that are not stored. `label` names the bar."""
    empty = Run(release.path, "", release.digest, ".", {}, {}, [])
    runs = [replace(empty, player=name, episodes=[]) for name in names]
    for task_id in progress(task_ids, label):
        for run in runs:
            visibility = Visibility(shaded=False, history=0) if run.player in FLOOR_POLICIES else Visibility()
            for repeat in range(repeats):
                game = Game(release[task_id], visibility, repeat, _SEED)
                while not game.over:
                    game.play(BASELINES[run.player](game))
                run.episodes.append(game.record(run.player))
    return runs

"""The runs of a report, each with a name that tells it from the others."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from rota.arrays import Floats
from rota.release import Release
from rota_eval.records import EpisodeRecord
from rota_eval.report.measures import paper
from rota_eval.report.measures.statistics import Interval, metric_intervals, totals_by_task
from rota_eval.runs.store import Run

_CONDITIONS = {
    "": "A: full",
    "no shaded view": "B: no shaded view",
    "no history": "C: no history",
    "no shaded view, no history": "D: neither",
}
_FREE_IN_AN_ABLATION = ("shaded", "history", "feedback", "prompt", "limit", "repeats")
_FREE_IN_A_SERIES = ("scramble_lengths", "limit", "repeats")


@dataclass(frozen=True, eq=False)
class NamedRun:
    """A run under the name that the report gives it.

    Where the report has later versions or copies of its release, `kin` has their digests, and `home` is the
    one that stands for it. In each of them, a task of the run is the same task or is gone.
    """

    label: str
    run: Run
    kin: frozenset[str] = frozenset()
    home: str = ""

    @cached_property
    def episodes(self) -> list[EpisodeRecord]:
        """The scored episodes."""
        return self.run.scored

    @cached_property
    def metrics(self) -> dict[str, Interval]:
        """Each metric with its interval, by name."""
        return metric_intervals(self.episodes)

    @cached_property
    def totals(self) -> dict[str, Floats]:
        """The metrics' numerators and denominators, by task."""
        return totals_by_task(self.episodes)

    @cached_property
    def task_ids(self) -> set[str]:
        """The tasks that have a scored episode."""
        return {episode.task_id for episode in self.episodes}

    @property
    def releases(self) -> frozenset[str]:
        """The digests of its own release and of its kin."""
        return self.kin | {self.run.release_digest}

    @property
    def home_digest(self) -> str:
        """The digest of the release that stands for its own."""
        return self.home or self.run.release_digest

    @property
    def ground(self) -> str:
        """Names that release and the starts. The runs on one ground have one floor."""
        lengths = self.run.scramble_lengths
        return self.home_digest + (f" {lengths}" if lengths else "")

    def same_tasks(self, other: "NamedRun") -> set[str]:
        """Return the ids that both have scored and that are known to mean one task, whatever its start."""
        if self.releases & other.releases:
            return self.task_ids & other.task_ids
        own, theirs = ({(e.task_id, e.split_digest) for e in it.episodes} for it in (self, other))
        return {task_id for task_id, digest in own & theirs if digest}

    def shared_tasks(self, other: "NamedRun") -> set[str]:
        """Return the tasks on which the two can be compared: the same ones, from the same starts."""
        return self.same_tasks(other) if self.run.scramble_lengths == other.run.scramble_lengths else set()

    @property
    def condition(self) -> str:
        """The paper's letter for what the player saw, where it has one."""
        switches = _switches(self.run)
        return _CONDITIONS.get(switches, switches)

    @property
    def sees_as_in_paper(self) -> bool:
        """Whether the player saw the whole panel and history, and no feedback."""
        return not _switches(self.run)

    def on(self, task_ids: set[str]) -> "NamedRun":
        """Return this entry with the episodes of these tasks alone."""
        episodes = [episode for episode in self.run.episodes if episode.task_id in task_ids]
        return replace(self, run=replace(self.run, episodes=episodes))

    def without_secrets(self, release: Release | None) -> "NamedRun":
        """Return this entry less each episode that may be of a private test task."""
        if release is not None:
            is_private = self.run.private or release.private
            return self.on(set(release.task_ids("train"))) if is_private else self
        # What cannot be told is taken to be private.
        is_public = self.run.private is False or self.run.release_digest == paper.RELEASE_DIGEST
        return self if is_public or self.run.settings.get("split") == "train" else self.on(set())


def _switches(run: Run) -> str:
    history, feedback = run.settings.get("history"), run.settings.get("feedback", "none")
    words = {
        "no shaded view": run.settings.get("shaded") is False,
        f"last {history}" if history else "no history": history is not None,
        f"{feedback} feedback": feedback != "none",
    }
    return ", ".join(word for word, applies in words.items() if applies)


def starts_in_words(run: Run) -> str:
    """Return a run's fresh starts as "scrambles of 1 to 3", or nothing if its tasks had their own."""
    if run.scramble_lengths is None:
        return ""
    return f"scrambles of {' to '.join(map(str, dict.fromkeys(run.scramble_lengths)))}"


def _label(run: Run, runs: Sequence[Run]) -> str:
    under_both = {other.protocol for other in runs if other.player == run.player} >= {"default", "paper"}
    protocol = f"{run.protocol} protocol" if under_both and run.protocol else ""
    details = ", ".join(filter(None, [_switches(run), protocol, starts_in_words(run)]))
    return f"{run.player} ({details})" if details else run.player


def make_entries(runs: Sequence[Run]) -> list[NamedRun]:
    """Name each run after its player, and add what it takes to tell it from the others."""
    distinct = list({run.path.resolve(): run for run in runs}.values())
    labels = [_label(run, distinct) for run in distinct]
    for suffixes in ([run.path.resolve().name for run in distinct], range(1, len(distinct) + 1)):
        counts = Counter(labels)
        labels = [
            f"{label} [{suffix}]" if counts[label] > 1 else label
            for label, suffix in zip(labels, suffixes, strict=True)
        ]
    printable = ("".join(c if c.isprintable() else " " for c in label) for label in labels)
    return [NamedRun(label, run) for label, run in zip(printable, distinct, strict=True)]


def ablation_groups(entries: Sequence[NamedRun]) -> list[list[NamedRun]]:
    """Group the runs of one player that differ in what it saw, with the paper's conditions first."""
    groups = defaultdict(list)
    for entry in entries:
        run = entry.run
        fixed = {name: value for name, value in run.settings.items() if name not in _FREE_IN_AN_ABLATION}
        groups[run.player, entry.home_digest, json.dumps(fixed, sort_keys=True)].append(entry)
    return [
        sorted(group, key=lambda entry: entry.condition)
        for group in groups.values()
        if len({entry.condition for entry in group}) > 1
    ]


def distance_series(entries: Sequence[NamedRun]) -> list[list[NamedRun]]:
    """Group the scored runs of one player that differ only in their starts and their number of episodes."""
    groups = defaultdict(list)
    for entry in entries:
        run = entry.run
        fixed = {name: value for name, value in run.settings.items() if name not in _FREE_IN_A_SERIES}
        if entry.episodes:
            groups[run.player, entry.home_digest, json.dumps(fixed, sort_keys=True)].append(entry)
    return list(groups.values())


def without_starts(entry: NamedRun) -> str:
    """Return an entry's label, less what it says of the starts."""
    starts = starts_in_words(entry.run)
    return entry.label.replace(f" ({starts})", "").replace(f", {starts})", ")") if starts else entry.label

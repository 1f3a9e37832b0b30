"""The runs of a report, each with a name that tells it from the others."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from rota_eval.records import EpisodeRecord
from rota_eval.report.statistics import Interval, metric_intervals
from rota_eval.runs import Run

_CONDITIONS = {
    "": "A: full",
    "no shaded view": "B: no shaded view",
    "no history": "C: no history",
    "no shaded view, no history": "D: neither",
}
_FREE_IN_AN_ABLATION = ("shaded", "history", "feedback", "prompt", "limit", "repeats")


@dataclass(frozen=True, eq=False)
class Entry:
    label: str
    run: Run

    @cached_property
    def episodes(self) -> list[EpisodeRecord]:
        return self.run.scored

    @cached_property
    def metrics(self) -> dict[str, Interval]:
        return metric_intervals(self.episodes)

    @cached_property
    def task_ids(self) -> set[str]:
        return {episode.task_id for episode in self.episodes}

    @property
    def condition(self) -> str:
        """The paper's letter for what the player saw, where it has one."""
        switches = _switches(self.run)
        return _CONDITIONS.get(switches, switches)


def _switches(run: Run) -> str:
    history, feedback = run.settings.get("history"), run.settings.get("feedback", "none")
    words = {
        "no shaded view": run.settings.get("shaded") is False,
        f"last {history}" if history else "no history": history is not None,
        f"{feedback} feedback": feedback != "none",
    }
    return ", ".join(word for word, applies in words.items() if applies)


def make_entries(runs: Sequence[Run]) -> list[Entry]:
    distinct = list({run.path.resolve(): run for run in runs}.values())
    labels = [f"{run.player} ({_switches(run)})" if _switches(run) else run.player for run in distinct]
    for suffixes in ([run.path.resolve().name for run in distinct], range(1, len(distinct) + 1)):
        counts = Counter(labels)
        labels = [
            f"{label} [{suffix}]" if counts[label] > 1 else label
            for label, suffix in zip(labels, suffixes, strict=True)
        ]
    printable = ("".join(c if c.isprintable() else " " for c in label) for label in labels)
    return [Entry(label, run) for label, run in zip(printable, distinct, strict=True)]


def ablation_groups(entries: Sequence[Entry]) -> list[list[Entry]]:
    """Runs of one player that differ in what it saw, the paper's conditions first."""
    groups = defaultdict(list)
    for entry in entries:
        run = entry.run
        fixed = {name: value for name, value in run.settings.items() if name not in _FREE_IN_AN_ABLATION}
        groups[run.player, run.release_digest, json.dumps(fixed, sort_keys=True)].append(entry)
    return [
        sorted(group, key=lambda entry: entry.condition)
        for group in groups.values()
        if len({entry.condition for entry in group}) > 1
    ]

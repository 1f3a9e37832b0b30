"""Two players on the tasks that both played: the difference in each metric, and a plain verdict."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from rota_eval.report.entries import NamedRun
from rota_eval.report.measures.statistics import Difference, paired_difference, ratio
from rota_eval.runs.metrics import DEFINITIONS, METRICS, Metric

BETTER, WORSE, UNCLEAR, TOO_FEW = "better", "worse", "no clear difference", "too few tasks"
# Below this, a few tasks that happen to agree give an interval that is far too narrow.
FEWEST_TASKS = 10
_ROUNDING = 1e-9


@dataclass(frozen=True)
class MetricComparison:
    """One metric of two players on their shared tasks. The difference is `own` minus `other`."""

    metric: Metric
    own: float | None
    other: float | None
    difference: Difference

    @property
    def verdict(self) -> str:
        """Say how the first player stands. A difference is clear if its 95% interval leaves out zero."""
        _, low, high = self.difference.interval
        if low is None or high is None or self.difference.tasks < FEWEST_TASKS:
            return TOO_FEW
        if low <= _ROUNDING and high >= -_ROUNDING:
            return UNCLEAR
        direction = "higher" if low > 0 else "lower"
        if self.metric.better is None:
            return direction
        return BETTER if direction == self.metric.better else WORSE

    @property
    def size(self) -> str:
        """The difference with its unit and its interval, such as "+12.0 points; +3.1 to +20.9"."""
        value, low, high = self.difference.interval
        if value is None:
            return "not measured"
        style = f"+z,.{self.metric.digits}f"
        unit = {"pct": " points", "deg": "°"}.get(self.metric.name.rpartition("_")[2], "")
        return f"{value:{style}}{unit}" + ("" if low is None else f"; {low:{style}} to {high:{style}}")


@dataclass(frozen=True)
class Comparison:
    """Every metric of one entry against another's, by name, on the `tasks` tasks that they share."""

    own: NamedRun
    other: NamedRun
    tasks: int
    findings: dict[str, MetricComparison]

    def metrics_judged(self, verdict: str, sized: bool = False) -> str:
        """List in words the metrics that got this verdict, of those for which one direction is better."""
        return in_words(
            f"{finding.metric.words} ({finding.size})" if sized else finding.metric.words
            for finding in self.findings.values()
            if finding.verdict == verdict and finding.metric.better
        )

    @property
    def sentence(self) -> str:
        """The verdicts in a sentence or two, with the size and the interval of each difference."""
        if self.tasks < FEWEST_TASKS:
            return f"A verdict takes at least {FEWEST_TASKS} shared tasks, and these runs share {self.tasks}."
        clear = [
            f"{word} on {names}" for word in (BETTER, WORSE) if (names := self.metrics_judged(word, True))
        ]
        unclear = self.metrics_judged(UNCLEAR, True)
        sentences = [f"{self.own.label} is {', and '.join(clear)}."] if clear else []
        return " ".join(sentences + ([f"There is no clear difference in {unclear}."] if unclear else []))


def compare(own: NamedRun, other: NamedRun, metrics: Sequence[str] = METRICS) -> Comparison | None:
    """Compare two entries task by task. Return None if they share no task with the same start."""
    if not (shared := sorted(own.shared_tasks(other))):
        return None
    first, second = (np.array([entry.totals[task_id] for task_id in shared]) for entry in (own, other))
    findings = {}
    for metric, index in ((DEFINITIONS[name], METRICS.index(name)) for name in metrics):
        pair = first[:, index], second[:, index]
        findings[metric.name] = MetricComparison(
            metric, ratio(pair[0]), ratio(pair[1]), paired_difference(metric, *pair)
        )
    return Comparison(own, other, len(shared), findings)


def compare_all(entries: Sequence[NamedRun]) -> list[Comparison]:
    """Compare each entry with every later one that shares a task with it."""
    return [comparison for pair in combinations(entries, 2) if (comparison := compare(*pair))]


def in_words(names: Iterable[str]) -> str:
    """Join names as a sentence would: "a, b and c"."""
    *first, last = list(names) or [""]
    return f"{', '.join(first)} and {last}" if first else last

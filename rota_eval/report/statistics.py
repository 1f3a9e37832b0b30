"""Intervals and correlations. Episodes of one task are alike, so the unit of resampling is the task."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rota.arrays import Floats
from rota_eval.metrics import METRICS, metric_terms, summarise
from rota_eval.records import EpisodeRecord

RESAMPLES = 1000
_Z_95 = 1.959963984540054


class Interval(NamedTuple):
    """A value with its 95% interval. What cannot be worked out is None."""

    value: float | None
    low: float | None = None
    high: float | None = None


def wilson(share: float, count: int) -> Interval:
    """In percent. Unlike a bootstrap, it does not shrink to nothing at 0 or 100."""
    pull = _Z_95**2 / count
    centre = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return Interval(
        100 * share, 100 * min(max(centre - reach, 0), share), 100 * max(min(centre + reach, 1), share)
    )


def success_interval(episodes: Sequence[EpisodeRecord]) -> Interval:
    if not episodes:
        return Interval(None)
    share = sum(episode.success for episode in episodes) / len(episodes)
    return wilson(share, len({episode.task_id for episode in episodes}))


@lru_cache(4)
def _resamples(tasks: int) -> Floats:
    """(RESAMPLES, tasks): how often each task is drawn. The same for any two runs, which pairs them."""
    draws = np.random.PCG64(0).random_raw((RESAMPLES, tasks)) % tasks
    return np.array([np.bincount(row.astype(np.intp), minlength=tasks) for row in draws], np.float64)


def _around(value: float | None, resampled: Floats, tasks: int) -> Interval:
    finite = resampled[np.isfinite(resampled)]
    if value is None or tasks < 2 or not len(finite):
        return Interval(value)
    return Interval(value, *np.percentile(finite, [2.5, 97.5]).tolist())


def _resampled_metrics(episodes: Sequence[EpisodeRecord]) -> tuple[Floats, int]:
    """(metrics, RESAMPLES), and the number of tasks."""
    tasks, owners = np.unique([episode.task_id for episode in episodes], return_inverse=True)
    by_task = np.zeros((len(tasks), len(METRICS), 2))
    np.add.at(by_task, owners, metric_terms(episodes))
    totals = np.einsum("rt,tmk->kmr", _resamples(len(tasks)), by_task)
    with np.errstate(invalid="ignore"):
        return totals[0] / totals[1], len(tasks)


def metric_intervals(episodes: Sequence[EpisodeRecord]) -> dict[str, Interval]:
    if not episodes:
        return dict.fromkeys(METRICS, Interval(None))
    values, (resampled, tasks) = summarise(episodes), _resampled_metrics(episodes)
    intervals = {
        name: _around(values[name], row, tasks) for name, row in zip(METRICS, resampled, strict=True)
    }
    return intervals | {"success_pct": success_interval(episodes)}


def paired_change(name: str, before: Sequence[EpisodeRecord], after: Sequence[EpisodeRecord]) -> Interval:
    """The change of a metric between two sets of episodes that cover the same tasks."""
    (first, tasks), (second, _) = _resampled_metrics(before), _resampled_metrics(after)
    old, new = summarise(before)[name], summarise(after)[name]
    change = None if old is None or new is None else new - old
    return _around(change, (second - first)[METRICS.index(name)], tasks)


def spearman(x: Sequence[float], y: Sequence[float], task_ids: Sequence[str]) -> Interval:
    """Rank correlation, with ties at their mean rank. None if either side never varies."""
    if len(set(x)) < 2 or len(set(y)) < 2:
        return Interval(None)
    x_level, y_level, owners = (np.unique(values, return_inverse=True)[1] for values in (x, y, task_ids))

    # A resample only changes how often each pair counts, so nothing is sorted again.
    def correlation(weights: Floats) -> float:
        ranks, spreads = [], []
        for level in (x_level, y_level):
            counts = np.bincount(level, weights)
            centred = np.cumsum(counts) - counts / 2 - counts.sum() / 2
            ranks.append(centred[level])
            spreads.append(float(np.einsum("i,i,i", counts, centred, centred)))
        scale = math.sqrt(spreads[0] * spreads[1])
        return float(np.einsum("i,i,i", weights, *ranks)) / scale if scale else math.nan

    tasks = int(owners.max()) + 1
    resampled = np.array([correlation(counts[owners]) for counts in _resamples(tasks)])
    return _around(correlation(np.ones(len(owners))), resampled, tasks)

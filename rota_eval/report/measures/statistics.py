"""Intervals, paired differences and correlations.

Episodes of one task are alike, so the task is the unit of every calculation here, and never the episode.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtri, stdtrit

from rota.arrays import Floats
from rota_eval.records import EpisodeRecord
from rota_eval.runs.metrics import DEFINITIONS, METRICS, Metric, metric_terms

RESAMPLES = 1000
POWER = 0.8
_Z_95, _Z_POWER = float(ndtri(0.975)), float(ndtri(POWER))


class Interval(NamedTuple):
    """A value with its 95% interval. What cannot be worked out is None."""

    value: float | None
    low: float | None = None
    high: float | None = None


class Difference(NamedTuple):
    """A paired difference, with the smallest true difference that its test would find four times in five.

    `tasks` counts the tasks that bear on it.
    """

    interval: Interval
    detectable: float | None
    tasks: int


def wilson(share: float, count: float) -> Interval:
    """Return Wilson's interval in percent. Unlike a bootstrap, it does not shrink to nothing at 0 or 100."""
    pull = _Z_95**2 / count
    centre = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return Interval(
        100 * share, 100 * min(max(centre - reach, 0), share), 100 * max(min(centre + reach, 1), share)
    )


def success_interval(episodes: Sequence[EpisodeRecord]) -> Interval:
    """Return the percentage of successes, with Wilson's interval for the number of tasks."""
    if not episodes:
        return Interval(None)
    share = sum(episode.success for episode in episodes) / len(episodes)
    return wilson(share, len({episode.task_id for episode in episodes}))


def clustered_share(hits: Sequence[bool], task_ids: Sequence[str]) -> Interval:
    """Return the percentage of hits among trials that share tasks, with Wilson's interval.

    Its size is the number of independent trials that would vary as much as the tasks do: between the number
    of tasks and the number of trials. With no variation to go by, it is the number of tasks.
    """
    if not hits:
        return Interval(None)
    owners = np.unique(task_ids, return_inverse=True)[1]
    totals = np.column_stack([np.bincount(owners, hits), np.bincount(owners)]).astype(np.float64)
    share, tasks = sum(hits) / len(hits), len(totals)
    variance = float(_influence(totals).var(ddof=1)) / tasks if tasks > 1 else 0
    size = share * (1 - share) / variance if variance > 1e-12 else tasks
    return wilson(share, min(max(size, tasks), len(hits)))


def clustered_mean(values: Sequence[float], task_ids: Sequence[str]) -> Interval:
    """Return the mean of values that share tasks, with the interval from resampling the tasks."""
    owners = np.unique(task_ids, return_inverse=True)[1]
    sums, counts = np.bincount(owners, values), np.bincount(owners)
    draws = _resamples(len(counts))
    return _around(
        sum(values) / len(values), (draws * sums).sum(axis=1) / (draws * counts).sum(axis=1), len(counts)
    )


def detectable_difference(tasks: int, rate: float = 0.5) -> float | None:
    """Return the smallest lead in success rate that this many tasks find four times in five, at the 5% level.

    The weaker player succeeds at `rate`, and both are shares from 0 to 1. The two players are taken to fail
    independently; if they fail on the same tasks, a smaller lead shows. The result is None if even a perfect
    player's lead would be missed more often. For example, `detectable_difference(100, 0.1)` is 0.15.
    """

    def surplus(lead: float) -> float:
        better = rate + lead
        disagree = rate * (1 - better) + better * (1 - rate)
        spread = math.sqrt(max(disagree - lead**2, 0))
        return lead * math.sqrt(tasks) - _Z_95 * math.sqrt(disagree) - _Z_POWER * spread

    if tasks < 1 or rate >= 1 or surplus(1 - rate) < 0:
        return None
    return float(brentq(surplus, 1e-12, 1 - rate))


def totals_by_task(episodes: Sequence[EpisodeRecord]) -> dict[str, Floats]:
    """Sum the metrics' numerators and denominators over each task's episodes, as (metrics, 2) arrays."""
    tasks, owners = np.unique([episode.task_id for episode in episodes], return_inverse=True)
    totals = np.zeros((len(tasks), len(METRICS), 2))
    np.add.at(totals, owners, metric_terms(episodes))
    return dict(zip(tasks.tolist(), totals, strict=True))


def metric_intervals(episodes: Sequence[EpisodeRecord]) -> dict[str, Interval]:
    """Return every metric of these scored episodes with its interval, by name."""
    if not episodes:
        return dict.fromkeys(METRICS, Interval(None))
    by_task = np.array(list(totals_by_task(episodes).values()))
    tops, bottoms = np.einsum("rt,tmk->kmr", _resamples(len(by_task)), by_task)
    intervals = {}
    for index, metric in enumerate(DEFINITIONS.values()):
        value = ratio(by_task[:, index])
        if value is not None and metric.ceiling is not None:
            # Agresti and Coull's interval: about two more tasks at each end of the scale.
            scores, ends = value + _influence(by_task[:, index]), (0, metric.ceiling)
            intervals[metric.name] = _padded(value, scores, ends, _Z_95**2 / 2)[0]
        else:
            with np.errstate(invalid="ignore"):
                intervals[metric.name] = _around(value, tops[index] / bottoms[index], len(by_task))
    return intervals | {"success_pct": success_interval(episodes)}


def ratio(totals: Floats) -> float | None:
    """Return a metric's value from its (tasks, 2) numerators and denominators, or None if it has none."""
    top, bottom = totals.sum(axis=0).tolist()
    return top / bottom if bottom else None


def paired_difference(metric: Metric, first: Floats, second: Floats) -> Difference:
    """Work out `first` minus `second`. Each holds the metric's (tasks, 2) totals on the same tasks.

    The interval is Student's, with the jackknife's standard error. For a mean that is the paired t-test.
    For success and SPL it is Bonett and Price's, which stays true when successes are rare.
    """
    own, other = ratio(first), ratio(second)
    tasks = int(min(np.count_nonzero(first[:, 1]), np.count_nonzero(second[:, 1])))
    if own is None or other is None:
        return Difference(Interval(None), None, tasks)
    change = own - other
    if tasks < 2:
        return Difference(Interval(change), None, tasks)
    changes = change + _influence(first) - _influence(second)
    if metric.ceiling is None:
        error = float(changes.std(ddof=1)) / math.sqrt(len(changes))
        reach, margin = (error * stdtrit(tasks - 1, [0.975, POWER])).tolist()
        return Difference(Interval(change, change - reach, change + reach), reach + margin, tasks)
    interval, error = _padded(change, changes, (-metric.ceiling, metric.ceiling), 1)
    if clearance := _clearance_from_zero(change, changes, metric.ceiling):
        low, high = interval.low or 0, interval.high or 0
        ends = (max(low, clearance), high) if clearance > 0 else (low, min(high, clearance))
        interval = Interval(change, *ends)
    # Two runs that never disagree show no spread, but a true lead would bring its own.
    least = detectable_difference(tasks, 0)
    detectable = None if least is None else max((_Z_95 + _Z_POWER) * error, least * metric.ceiling)
    return Difference(interval, detectable, tasks)


def _clearance_from_zero(change: float, changes: Floats, ceiling: float) -> float:
    """How far from zero a difference stands at least, with its sign, or 0 if the sign is in doubt.

    A win and a loss of full size would swamp many small gains, so here they have the size that was seen.
    That settles the sign. It overstates the distance if the rival has rare large successes, hence a quarter.
    """
    size = math.sqrt(((changes**2).sum() + ceiling**2) / ((np.abs(changes) > 1e-9).sum() + 1))
    _, low, high = _padded(change, changes, (-ceiling, ceiling), 1, min(size / ceiling, 1))[0]
    return (max(low or 0, 0) + min(high or 0, 0)) / 4


def paired_change(name: str, before: Sequence[EpisodeRecord], after: Sequence[EpisodeRecord]) -> Interval:
    """Return the change of a metric between two sets of episodes that cover the same tasks."""
    old, new = (
        np.array(list(totals_by_task(side).values()))[:, METRICS.index(name)] for side in (before, after)
    )
    return paired_difference(DEFINITIONS[name], new, old).interval


def spearman(x: Sequence[float], y: Sequence[float], task_ids: Sequence[str]) -> Interval:
    """Return the rank correlation, with ties at their mean rank. It is None if either side never varies."""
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


@lru_cache(16)
def _resamples(tasks: int) -> Floats:
    """(RESAMPLES, tasks): how often each task is drawn."""
    draws = np.random.PCG64(0).random_raw((RESAMPLES, tasks)) % tasks
    return np.array([np.bincount(row.astype(np.intp), minlength=tasks) for row in draws], np.float64)


def _around(value: float | None, resampled: Floats, tasks: int) -> Interval:
    finite = resampled[np.isfinite(resampled)]
    if value is None or tasks < 2 or not len(finite):
        return Interval(value)
    return Interval(value, *np.percentile(finite, [2.5, 97.5]).tolist())


def _influence(totals: Floats) -> Floats:
    """How far each task pulls the ratio, by the jackknife. For a plain mean, its distance from the mean."""
    if len(totals) < 2:
        return np.zeros(len(totals))
    rest = totals.sum(axis=0) - totals
    without = rest[:, 0] / rest[:, 1]
    pulls: Floats = (len(totals) - 1) * (without.mean() - without)
    return pulls


def _padded(
    value: float, scores: Floats, ends: tuple[float, float], weight: float, scale: float = 1
) -> tuple[Interval, float]:
    """A mean's normal interval and standard error, after `weight` more tasks at `scale` times each end."""
    padded, weights = (
        np.append(scores, np.multiply(ends, scale)),
        np.append(np.ones(len(scores)), [weight, weight]),
    )
    centre = float(np.average(padded, weights=weights))
    error = math.sqrt(np.average((padded - centre) ** 2, weights=weights) / weights.sum())
    low, high = max(centre - _Z_95 * error, ends[0]), min(centre + _Z_95 * error, ends[1])
    return Interval(value, min(low, value), max(high, value)), error

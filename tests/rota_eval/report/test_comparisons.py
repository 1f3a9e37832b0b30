"""Paired differences, verdicts and the detectable difference, against closed forms, SciPy and simulation."""

import math
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from rota_eval.report.measures.comparison import MetricComparison, compare
from rota_eval.report.measures.statistics import detectable_difference, metric_intervals, paired_difference
from rota_eval.runs.metrics import DEFINITIONS
from tests.rota_eval.made_up import entry, episodes

SUCCESS, SPL, IOU, BEST_ANGLE = map(DEFINITIONS.get, ("success_pct", "spl", "final_iou", "best_angle_pct"))
Z = stats.norm.ppf(0.975)


def means(values):
    return np.column_stack([values, np.ones(len(values))])


def verdict(metric, first, second):
    return MetricComparison(metric, None, None, paired_difference(metric, first, second)).verdict


def disagreeing(wins, losses, tasks=100):
    """Two players' successes: `wins` tasks that only the first solves, and `losses` the reverse."""
    index = np.arange(tasks)
    return means(100 * (index < wins)), means(100 * (index >= tasks - losses))


@pytest.mark.parametrize("tasks", [2, 12, 100])
def test_the_difference_of_two_means_is_the_paired_t_test(tasks):
    first, second = np.random.default_rng(tasks).random((2, tasks))
    interval = paired_difference(IOU, means(first), means(second)).interval
    assert interval == approx(
        (np.mean(first - second), *stats.ttest_rel(first, second).confidence_interval())
    )


@pytest.mark.parametrize(("wins", "losses"), [(0, 0), (4, 0), (17, 10), (3, 30)])
def test_the_difference_in_success_is_bonett_and_prices(wins, losses):
    up, down = (wins + 1) / 102, (losses + 1) / 102
    reach = Z * math.sqrt((up + down - (up - down) ** 2) / 102)
    expected = (wins - losses, 100 * (up - down - reach), 100 * (up - down + reach))
    assert paired_difference(SUCCESS, *disagreeing(wins, losses)).interval == approx(expected)


@pytest.mark.parametrize("wins", range(1, 9))
def test_a_few_lucky_successes_are_judged_as_the_exact_test_does(wins):
    clear = stats.binomtest(wins, wins).pvalue < 0.05
    assert verdict(SUCCESS, *disagreeing(wins, 0)) == ("better" if clear else "no clear difference")
    assert verdict(SUCCESS, *disagreeing(0, wins)) == ("worse" if clear else "no clear difference")


def simulate(metric, rng, tasks, lead=0.0):
    """Two players on tasks of mixed difficulty, with unequal numbers of episodes or rotations a task."""
    ease = rng.beta(1, 6, tasks) if metric.ceiling else rng.beta(4, 4, tasks)
    sides = []
    for chance in (ease + lead * (1 - ease), ease):
        counts = rng.integers(1, 3 if metric.ceiling else 30, tasks)
        hits = rng.binomial(counts, chance)
        sides.append(np.column_stack([hits * (rng.random(tasks) if metric is SPL else 100), counts]))
    return sides


@pytest.mark.slow
@pytest.mark.parametrize(
    ("metric", "truth"), [(SUCCESS, 60 / 7), (SPL, 0.3 / 7), (BEST_ANGLE, 5)], ids=["success", "spl", "ratio"]
)
@pytest.mark.parametrize("tasks", [15, 100])
def test_intervals_hold_the_true_difference_nineteen_times_in_twenty(metric, truth, tasks):
    rng = np.random.default_rng(0)
    intervals = [paired_difference(metric, *simulate(metric, rng, tasks, 0.1)).interval for _ in range(600)]
    covered = np.mean([low <= truth <= high for _, low, high in intervals])
    # The padded intervals err on the wide side when successes are few.
    assert 0.925 <= covered <= (1 if metric.ceiling and tasks < 100 else 0.99)


def test_many_small_gains_in_spl_are_told_from_none():
    small = np.append(np.linspace(0.1, 0.3, 14), np.zeros(86))
    assert verdict(SPL, means(small), means(np.zeros(100))) == "better"
    assert verdict(SPL, means(small * (np.arange(100) < 3)), means(np.zeros(100))) == "no clear difference"


@pytest.mark.slow
@pytest.mark.parametrize("rates", [(0.14, 0), (0.05, 0.05), (0.14, 0.02), (0.5, 0.3)])
@pytest.mark.parametrize("sizes", [(0.2, 0.2), (0.2, 0.9), (0.9, 0.2)])
def test_the_interval_of_spl_keeps_its_coverage_whatever_the_size_of_a_success(rates, sizes):
    rng, rates, sizes = np.random.default_rng(0), np.array(rates)[:, None], np.array(sizes)[:, None]
    trials = (rng.random((400, 2, 100)) < rates) * rng.beta(10 * sizes, 10 * (1 - sizes), (400, 2, 100))
    truth = float(np.subtract(*(rates * sizes)[:, 0]))
    intervals = [paired_difference(SPL, *map(means, trial)).interval for trial in trials]
    assert np.mean([low <= truth <= high for _, low, high in intervals]) >= 0.925


@pytest.mark.slow
@pytest.mark.parametrize(("tasks", "rate"), [(100, 0), (100, 0.1), (100, 0.5), (30, 0.1), (1000, 0.2)])
def test_the_detectable_lead_is_found_four_times_in_five(tasks, rate):
    rng, chances = np.random.default_rng(0), [[rate + detectable_difference(tasks, rate)], [rate]]
    trials = 100 * (rng.random((600, 2, tasks)) < chances)
    found = np.mean([verdict(SUCCESS, means(first), means(second)) == "better" for first, second in trials])
    assert found == approx(0.8, abs=0.05)


def test_the_detectable_difference_of_a_mean_has_the_power_of_the_t_test():
    first, second = np.random.default_rng(0).random((2, 30))
    detectable = paired_difference(IOU, means(first), means(second)).detectable
    power = stats.nct.sf(stats.t.ppf(0.975, 29), 29, detectable / stats.sem(first - second))
    assert power == approx(0.8, abs=0.005)


def test_runs_that_never_disagree_claim_no_more_power_than_their_tasks_have():
    detectable = paired_difference(SUCCESS, *disagreeing(0, 0)).detectable
    assert detectable == approx(100 * detectable_difference(100, 0))
    assert detectable_difference(100, 0.1) == approx(0.15, abs=0.005)
    assert [detectable_difference(*case) for case in ((0, 0.5), (3, 0), (100, 0.99), (100, 1))] == [None] * 4


@pytest.mark.parametrize("solved", [0, 17, 100])
@pytest.mark.slow
def test_the_interval_of_spl_is_agresti_and_coulls_when_every_success_is_shortest(solved):
    centre = (solved + Z**2 / 2) / (100 + Z**2)
    reach = Z * math.sqrt(centre * (1 - centre) / (100 + Z**2))
    expected = (solved / 100, max(centre - reach, 0), min(centre + reach, 1))
    assert metric_intervals(episodes(100, solved))["spl"] == approx(expected)


def test_only_shared_scored_tasks_of_one_release_are_compared():
    strong = episodes(40, solved=40)
    weak = [*episodes(30, solved=5), replace(strong[35], end_reason="error", success=False)]
    comparison = compare(entry("strong", strong), entry("weak", weak))
    finding = comparison.findings["success_pct"]
    assert (comparison.tasks, finding.own, finding.other) == (30, 100, approx(100 / 6))
    lead, low, high = comparison.findings["success_pct"].difference.interval
    size = f"+{lead:.1f} points; +{low:.1f} to +{high:.1f}"
    assert comparison.sentence.startswith(f"strong is better on success ({size}), SPL (+0.")
    assert compare(entry("a", strong), entry("b", strong, digest="other")) is None
    assert compare(entry("a", strong[:20]), entry("b", strong[20:])) is None


def test_a_verdict_knows_which_way_is_better():
    first, second = means(np.linspace(5, 6, 20)), means(np.linspace(2, 1, 20))
    names = ("final_iou", "angle_loss_deg", "rotations")
    assert [verdict(DEFINITIONS[name], first, second) for name in names] == ["better", "higher", "higher"]
    assert verdict(IOU, second, first) == "worse"
    assert verdict(IOU, first, first) == "no clear difference"


def test_a_handful_of_tasks_gets_no_verdict_however_often_they_are_repeated():
    comparison = compare(entry("a", episodes(9, 9) * 50), entry("b", episodes(9, 0) * 50))
    assert {finding.verdict for finding in comparison.findings.values()} == {"too few tasks"}
    assert "these runs share 9" in comparison.sentence


def test_a_player_that_never_rotates_has_no_difference_in_its_angles():
    idle = [replace(episode, steps=[], rotations=0) for episode in episodes(20, 0)]
    finding = compare(entry("a", episodes(20, 20)), entry("b", idle)).findings["best_angle_pct"]
    assert (finding.other, finding.difference.interval.value) == (None, None)

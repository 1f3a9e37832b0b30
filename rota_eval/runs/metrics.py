"""Every metric, defined once: its name, its arithmetic, and the sentence that a report shows for it.

A metric is a ratio of two sums over episodes. To add one, decorate a function that gives one episode's part
of each sum. The run's summary, the report's tables and its comparisons then all hold it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from rota.arrays import Floats
from rota_eval.records import EpisodeRecord, StepRecord, end_share

Terms = Callable[[EpisodeRecord], tuple[float, float]]


@dataclass(frozen=True)
class Metric:
    """One figure of a run. `terms` gives what an episode adds to its numerator and its denominator.

    `better` is None if neither direction is a merit, as where perfect play is not first.
    A metric that is 0 for every failure has a `ceiling`,
    the most that a success can score, because rare successes need another kind of interval.
    """

    name: str
    terms: Terms
    heading: str
    sentence: str
    digits: int
    better: Literal["higher"] | None
    ceiling: float | None = None

    @property
    def words(self) -> str:
        """The metric's name as it stands in a sentence, such as "final IoU"."""
        name = self.heading.rstrip(" %°")
        return name if name.isupper() else name[0].lower() + name[1:]


DEFINITIONS: dict[str, Metric] = {}


def _metric(heading: str, sentence: str, **traits: Any) -> Callable[[Terms], Terms]:
    def define(terms: Terms) -> Terms:
        name = terms.__name__.lstrip("_")
        DEFINITIONS[name] = Metric(name, terms, heading, sentence, **traits)
        return terms

    return define


def _effective(episode: EpisodeRecord) -> list[StepRecord]:
    return [step for step in episode.steps if step.effective_direction]


@_metric(
    "Success %", "The share of episodes that reach an IoU of 0.90.", digits=1, better="higher", ceiling=100
)
def _success_pct(episode: EpisodeRecord) -> tuple[float, float]:
    return 100 * episode.success, 1


@_metric(
    "SPL",
    "Success weighted by path length. A failure scores 0, and a success scores the reference path's length "
    "divided by the rotations taken, at most 1.",
    digits=3,
    better="higher",
    ceiling=1,
)
def _spl(episode: EpisodeRecord) -> tuple[float, float]:
    return min(1, episode.reference_length / episode.rotations) if episode.success else 0, 1


@_metric(
    "Moves gained a move",
    "The mean fall, over all rotations, in the moves left on a shortest path. It is 1 for perfect play, and "
    "about 0 for blind play.",
    digits=2,
    better="higher",
)
def _moves_gained(episode: EpisodeRecord) -> tuple[float, float]:
    gains = [gain for step in episode.steps if (gain := step.moves_gained) is not None]
    return sum(gains), len(gains)


@_metric("Final IoU", "The mean IoU of the last pose, not of the best.", digits=3, better="higher")
def _final_iou(episode: EpisodeRecord) -> tuple[float, float]:
    return episode.final_iou, 1


@_metric(
    "Rotations",
    "The mean number of rotations, of which STOP is not one. Failures count too, so fewer is not better.",
    digits=2,
    better=None,
)
def _rotations(episode: EpisodeRecord) -> tuple[float, float]:
    return episode.rotations, 1


@_metric(
    "Surface coverage %",
    "The mean share of the solid's area that was visible in any pose of the episode.",
    digits=1,
    better=None,
)
def _surface_coverage_pct(episode: EpisodeRecord) -> tuple[float, float]:
    return 100 * episode.surface_coverage, 1


@_metric(
    "Effective direction %",
    "The share of rotations whose direction has a legal angle that lowers the pose error.",
    digits=1,
    better=None,
)
def _effective_direction_pct(episode: EpisodeRecord) -> tuple[float, float]:
    return 100 * len(_effective(episode)), episode.rotations


@_metric(
    "Best angle %",
    "Of the rotations in an effective direction, the share whose angle lowers the pose error most.",
    digits=1,
    better=None,
)
def _best_angle_pct(episode: EpisodeRecord) -> tuple[float, float]:
    steps = _effective(episode)
    return 100 * sum(step.angle_gap_deg == 0 for step in steps), len(steps)


@_metric(
    "Angle gap °",
    "Of the rotations in an effective direction, the mean degrees from the angle chosen to the nearest best "
    "angle.",
    digits=2,
    better=None,
)
def _angle_gap_deg(episode: EpisodeRecord) -> tuple[float, float]:
    steps = _effective(episode)
    return sum(step.angle_gap_deg or 0 for step in steps), len(steps)


@_metric(
    "Angle loss °",
    "Of the rotations in an effective direction, the mean pose error left beyond what the best angle leaves.",
    digits=2,
    better=None,
)
def _angle_loss_deg(episode: EpisodeRecord) -> tuple[float, float]:
    steps = _effective(episode)
    return sum(step.angle_loss_deg or 0 for step in steps), len(steps)


METRICS = tuple(DEFINITIONS)


def metric_terms(episodes: Sequence[EpisodeRecord]) -> Floats:
    """Return what each episode adds to each metric's numerator and denominator, as (episodes, metrics, 2)."""
    terms = [[metric.terms(episode) for metric in DEFINITIONS.values()] for episode in episodes]
    return np.array(terms, np.float64).reshape(len(episodes), len(DEFINITIONS), 2)


def summarise(episodes: Sequence[EpisodeRecord]) -> dict[str, float | None]:
    """Return each metric of the scored episodes, by name. It is None where there is nothing to average."""
    totals = metric_terms([episode for episode in episodes if episode.scored]).sum(axis=0).tolist()
    return {
        name: top / bottom if bottom else None for name, (top, bottom) in zip(METRICS, totals, strict=True)
    }


def unanswered_sentence(episodes: Sequence[EpisodeRecord]) -> str:
    """Say what share of the episodes ended as `invalid_reply` or `error`, and how each kind is scored."""
    invalid, errors = (
        f"{sum(episode.end_reason == reason for episode in episodes):,} ({end_share(episodes, reason):.1f}%)"
        for reason in ("invalid_reply", "error")
    )
    return (
        f"Of {len(episodes):,} episode{'' if len(episodes) == 1 else 's'}, {invalid} ended as invalid_reply, "
        f"which counts as a failure, and {errors} met an error, which is not scored."
    )

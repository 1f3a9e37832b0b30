"""The paper's main metrics. Each is a ratio of two sums over episodes, which makes it easy to resample."""

from collections.abc import Sequence

import numpy as np

from rota.arrays import Floats
from rota_eval.records import EpisodeRecord

METRICS = (
    "success_pct",
    "final_iou",
    "rotations",
    "surface_coverage_pct",
    "effective_direction_pct",
    "best_angle_pct",
    "angle_gap_deg",
    "angle_loss_deg",
)


def metric_terms(episodes: Sequence[EpisodeRecord]) -> Floats:
    """(episodes, metrics, 2): what each episode adds to the numerator and denominator of each metric."""
    terms = np.zeros((len(episodes), len(METRICS), 2))
    for row, episode in enumerate(episodes):
        effective = [step for step in episode.steps if step.effective_direction]
        terms[row] = [
            (100 * episode.success, 1),
            (episode.final_iou, 1),
            (episode.rotations, 1),
            (100 * episode.surface_coverage, 1),
            (100 * len(effective), episode.rotations),
            (100 * sum(step.angle_gap_deg == 0 for step in effective), len(effective)),
            (sum(step.angle_gap_deg or 0 for step in effective), len(effective)),
            (sum(step.angle_loss_deg or 0 for step in effective), len(effective)),
        ]
    return terms


def summarise(episodes: Sequence[EpisodeRecord]) -> dict[str, float | None]:
    """The metrics of the scored episodes; None where there is nothing to average."""
    totals = metric_terms([episode for episode in episodes if episode.scored]).sum(axis=0).tolist()
    return {
        name: top / bottom if bottom else None for name, (top, bottom) in zip(METRICS, totals, strict=True)
    }

"""Where a player gains and wastes moves: the tables that a report's diagnosis begins with."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from rota.actions import ANGLES, AXES, axis_of
from rota.protocol import MAX_DECISIONS
from rota_eval.records import EpisodeRecord, StepRecord
from rota_eval.report.entries import NamedRun
from rota_eval.report.measures.statistics import clustered_mean
from rota_eval.report.table import PLAYER, Column, ReportTable
from rota_eval.runs.metrics import DEFINITIONS

_GAINED = Column("moves_gained", DEFINITIONS["moves_gained"].heading, 2, True)


def gain_tables(entries: Sequence[NamedRun]) -> list[ReportTable]:
    """Tabulate the moves gained by distance, axis and angle, and the moves left at each step."""
    curves = [
        [entry.label, step, mean]
        for entry in entries
        for step, mean in enumerate(_mean_moves_left(entry.episodes))
    ]
    distance, axis, angle = (
        Column("moves_left", "Moves left", 0),
        Column("axis", "Axis"),
        Column("angle", "Angle °", 0),
    )
    columns = [PLAYER, Column("step", "Step", 0), Column("mean_moves_left", "Mean moves left", 2)]
    return [
        _gains_by(
            "distance", distance, entries, lambda step: step.moves_left_before or 0, range(MAX_DECISIONS)
        ),
        _gains_by("axis", axis, entries, lambda step: axis_of(step.action), AXES),
        _gains_by("angle", angle, entries, lambda step: step.angle, ANGLES),
        ReportTable("moves_left_by_step", columns, curves),
    ]


def _gains_by(
    name: str,
    column: Column,
    entries: Sequence[NamedRun],
    group_of: Callable[[StepRecord], int | str],
    order: Sequence[int | str],
) -> ReportTable:
    rows = []
    for entry in entries:
        gains, task_ids = defaultdict(list), defaultdict(list)
        for episode in entry.episodes:
            for step in episode.steps:
                if (gain := step.moves_gained) is not None:
                    gains[group := group_of(step)].append(gain)
                    task_ids[group].append(episode.task_id)
        rows += [
            [entry.label, group, len(gains[group]), clustered_mean(gains[group], task_ids[group])]
            for group in sorted(gains, key=order.index)
        ]
    return ReportTable(f"gain_by_{name}", [PLAYER, column, Column("moves", "Moves", 0), _GAINED], rows)


def _mean_moves_left(episodes: Sequence[EpisodeRecord]) -> list[float]:
    """An episode keeps its last known value, once it has ended and where the search gave up."""
    known = [episode.steps for episode in episodes if episode.steps and episode.steps[0].moves_left_before]
    curves = np.empty((len(known), MAX_DECISIONS + 1))
    for curve, steps in zip(curves, known, strict=True):
        curve[:] = steps[0].moves_left_before
        for step in steps:
            if step.moves_left_after is not None:
                curve[step.step :] = step.moves_left_after
    return list(curves.mean(axis=0).tolist()) if known else []

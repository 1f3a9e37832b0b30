"""The tables on how the players moved. The figures are drawn from these."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from statistics import fmean, median
from typing import Any

from rota.actions import ANGLES, format_path
from rota_eval.records import END_MEANINGS
from rota_eval.report.entries import NamedRun, ablation_groups, distance_series, without_starts
from rota_eval.report.gains import gain_tables
from rota_eval.report.measures import analysis
from rota_eval.report.measures.floor import Floor
from rota_eval.report.measures.statistics import Interval, metric_intervals, paired_change
from rota_eval.report.table import EPISODES, PLAYER, TASKS, Column, ReportTable
from rota_eval.runs.metrics import DEFINITIONS
from rota_eval.runs.store import summary_of

Entries = Sequence[NamedRun]

METRIC_COLUMNS = {
    name: Column(name, metric.heading, metric.digits, True, metric.sentence)
    for name, metric in DEFINITIONS.items()
}
_SUCCESS, _SPL = METRIC_COLUMNS["success_pct"], METRIC_COLUMNS["spl"]
_ABLATED = (
    "success_pct",
    "moves_gained",
    "final_iou",
    "rotations",
    "effective_direction_pct",
    "best_angle_pct",
)


def iou_by_step(entries: Entries) -> ReportTable:
    """Tabulate each player's mean IoU after 0 to 48 steps."""
    rows = [
        [entry.label, step, iou]
        for entry in entries
        if entry.episodes
        for step, iou in enumerate(analysis.mean_iou_by_step(entry.episodes))
    ]
    return ReportTable(
        "iou_by_step", [PLAYER, Column("step", "Step", 0), Column("mean_iou", "Mean IoU", 3)], rows
    )


def success_by_length(entries: Entries) -> ReportTable:
    """Tabulate success and SPL by the length of the task's reference path."""
    rows = [
        [entry.label, length, len(episodes), *map(metric_intervals(episodes).get, (_SUCCESS.name, _SPL.name))]
        for entry in entries
        for length, episodes in analysis.by_reference_length(entry.episodes).items()
    ]
    columns = [PLAYER, Column("reference_length", "Reference length", 0), EPISODES, _SUCCESS, _SPL]
    return ReportTable("success_by_length", columns, rows)


def success_by_distance(entries: Entries) -> ReportTable:
    """Tabulate each run's success against how far away it started, if any run had fresh starts.

    Runs that differ only in their starts share a `series`, and are listed nearest first.
    """
    rows: list[list[Any]] = []
    for series in distance_series(entries) if any(e.run.scramble_lengths for e in entries) else ():
        name = without_starts(series[0])
        points: list[list[Any]] = [
            [
                *(entry.label, len(entry.episodes)),
                fmean(episode.reference_length for episode in entry.episodes),
                *(entry.metrics[column.name] for column in (_SUCCESS, _SPL)),
                name,
            ]
            for entry in series
        ]
        rows += sorted(points, key=lambda point: point[2])
    distance = Column("mean_reference_length", "Mean reference length", 1)
    return ReportTable(
        "success_by_distance", [PLAYER, EPISODES, distance, _SUCCESS, _SPL, Column("series", "Series")], rows
    )


def path_efficiency(entries: Entries) -> ReportTable:
    """Tabulate how much longer than the reference path each player's successes were."""
    rows: list[list[Any]] = []
    for entry in entries:
        ratios = analysis.path_ratios(entry.episodes)
        extra = [
            episode.rotations - episode.reference_length for episode in entry.episodes if episode.success
        ]
        shortest = [100 * (steps <= 0) for steps in extra]
        figures = [fmean(ratios), median(ratios), fmean(extra), fmean(shortest)] if ratios else [None] * 4
        rows.append([entry.label, len(ratios), *figures])
    columns = [
        PLAYER,
        Column("successes", "Successes", 0),
        Column("mean_ratio", "Mean ratio", 2),
        Column("median_ratio", "Median ratio", 2),
        Column("mean_extra_steps", "Mean extra steps", 2),
        Column("shortest_pct", "As short as the reference %", 1),
    ]
    return ReportTable("path_efficiency", columns, rows)


def end_reasons(entries: Entries) -> ReportTable:
    """Count each player's episodes by how they ended, errors included."""
    counts = [Counter(episode.end_reason for episode in entry.run.episodes) for entry in entries]
    rows = [
        [e.label, *(count[reason] for reason in END_MEANINGS)]
        for e, count in zip(entries, counts, strict=True)
    ]
    columns = [Column(reason, reason, 0, sentence=meaning) for reason, meaning in END_MEANINGS.items()]
    return ReportTable("end_reasons", [PLAYER, *columns], rows)


def angle_shares(entries: Entries) -> ReportTable:
    """Tabulate the percentage of each player's rotations that took each angle."""
    columns = [PLAYER, *(Column(f"angle_{angle}_pct", f"{angle}°", 1) for angle in ANGLES)]
    return ReportTable(
        "angle_shares", columns, [[e.label, *analysis.angle_shares(e.episodes)] for e in entries]
    )


def correlations(entries: Entries) -> ReportTable:
    """Tabulate how the angle chosen goes with the IoU and the pose error before the move."""
    columns = [
        PLAYER,
        Column("rotations", "Rotations", 0),
        Column("angle_with_iou", "Angle with IoU", 3, True),
        Column("angle_with_pose_error", "Angle with pose error", 3, True),
    ]
    rows = [
        [e.label, sum(episode.rotations for episode in e.episodes), *analysis.angle_correlations(e.episodes)]
        for e in entries
    ]
    return ReportTable("correlations", columns, rows)


def matched_states(entries: Entries) -> ReportTable:
    """Tabulate, for each pair of players, the moves made from the poses that both reached."""
    states = {entry: analysis.states_of(entry.episodes) for entry in entries} if len(entries) > 1 else {}
    rows = []
    for pair in combinations(entries, 2):
        tasks = pair[0].shared_tasks(pair[1])
        if not tasks and pair[0].ground != pair[1].ground:
            continue
        # Where an id means two tasks, their states must not meet.
        is_exact = tasks == pair[0].task_ids & pair[1].task_ids
        found = states if is_exact else {it: analysis.states_of(it.on(tasks).episodes) for it in pair}
        for own, other in (pair, pair[::-1]):
            shared, counts = analysis.matched_classes(found[own], found[other])
            shares = [
                100 * counts[name] / counts.total() if shared else None for name in analysis.MOVE_CLASSES
            ]
            rows.append([own.label, other.label, shared, counts.total(), *shares])
    columns = [
        PLAYER,
        Column("against", "Matched with"),
        Column("states", "States", 0),
        Column("moves", "Moves", 0),
    ]
    columns += [Column(f"{name.lower()}_pct", name, 1) for name in analysis.MOVE_CLASSES]
    return ReportTable("matched_states", columns, rows)


def ablations(entries: Entries) -> ReportTable:
    """Tabulate the runs of one player under different conditions, on the tasks that they share."""
    rows = []
    shown = [METRIC_COLUMNS[name] for name in _ABLATED]
    for group in ablation_groups(entries):
        common = set.intersection(*(entry.task_ids for entry in group))
        played = [[episode for episode in entry.episodes if episode.task_id in common] for entry in group]
        for entry, episodes in zip(group, played, strict=True) if common else ():
            metrics = metric_intervals(episodes)
            change = Interval(None) if entry is group[0] else paired_change("final_iou", played[0], episodes)
            rows.append(
                [entry.label, entry.condition, len(common), *(metrics[c.name] for c in shown), change]
            )
    change_column = Column("final_iou_change", "Change in final IoU", 3, True)
    return ReportTable(
        "ablations", [PLAYER, Column("condition", "Condition"), TASKS, *shown, change_column], rows
    )


def costs(entries: Entries) -> ReportTable:
    """Tabulate the requests, tokens and dollars of each run that asked a model."""
    spent = [
        Column("requests", "Requests", 0),
        Column("input_tokens", "Input tokens", 0),
        Column("output_tokens", "Output tokens", 0),
        Column("cost_usd", "Cost $", 2),
    ]
    rows = []
    for entry in entries:
        if (summary := summary_of(entry.run))["requests"] is not None:
            prices = [episode.cost_usd for episode in entry.episodes if episode.cost_usd is not None]
            each = fmean(prices) if prices else None
            totals = (summary[column.name] for column in spent)
            rows.append([entry.label, len(entry.episodes), *totals, each, entry.metrics["success_pct"]])
    each_column = Column("cost_usd_per_episode", "$ an episode", 3)
    return ReportTable("costs", [PLAYER, EPISODES, *spent, each_column, _SUCCESS], rows)


def episode_table(entries: Entries) -> ReportTable:
    """List every episode, with its path."""
    names = (
        "task_id",
        "icon",
        "participant",
        "repeat",
        "success",
        "end_reason",
        "rotations",
        "reference_length",
        "initial_iou",
        "final_iou",
        "surface_coverage",
        "input_tokens",
        "output_tokens",
        "cost_usd",
    )
    rows = [
        [
            entry.label,
            *(getattr(episode, name) for name in names),
            format_path(episode.actions),
            episode.scramble,
        ]
        for entry in entries
        for episode in entry.run.episodes
    ]
    return ReportTable(
        "episodes", [Column(name, name) for name in ("player", *names, "path", "scramble")], rows
    )


_WITH_A_FLOOR = (
    iou_by_step,
    success_by_length,
    success_by_distance,
    path_efficiency,
    end_reasons,
    angle_shares,
    correlations,
)


def all_tables(entries: Entries) -> dict[str, ReportTable]:
    """Make each table of totals, by name. None of them names a task."""
    makers = (*_WITH_A_FLOOR, matched_states, ablations, costs)
    return {table.name: table for table in (*gain_tables(entries), *(make(entries) for make in makers))}


def floor_tables(entries: Entries, floors: Mapping[str, Floor]) -> dict[str, ReportTable]:
    """Make the floor's rows for each table that has some. They are keyed by that table's name."""
    players = [player for floor in floors.values() for player in floor.entries]
    matched = [
        row
        for entry in entries
        if entry.episodes and (floor := floors.get(entry.ground))
        for row in matched_states([entry, floor.blind]).rows
    ]
    tables = [*(make(players) for make in _WITH_A_FLOOR), replace(matched_states([]), rows=matched)]
    tables += gain_tables([player for floor in floors.values() for _, player in floor.by_kind])
    return {table.name: replace(table, name=f"floor_{table.name}") for table in tables if table.rows}


def with_floor(table: ReportTable, floor: ReportTable | None) -> ReportTable:
    """Return the table as the page shows it, with the floor's rows under the runs'."""
    rows = [*table.rows, *(floor.rows if floor else ())]
    return replace(table, rows=rows, kinds=dict.fromkeys(range(len(table.rows), len(rows)), "floor"))

"""Every table of a report. The figures are drawn from these, so the CSV files hold their data too."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from statistics import fmean, median
from typing import Any

from rota.actions import ANGLES, format_path
from rota_eval.records import END_REASONS
from rota_eval.report import analysis
from rota_eval.report.entries import Entry, ablation_groups
from rota_eval.report.paper import TEST_TASKS, paper_results
from rota_eval.report.statistics import Interval, metric_intervals, paired_change, success_interval
from rota_eval.report.table import Column, Table
from rota_eval.runs import summary_of

Entries = Sequence[Entry]

_PLAYER, _EPISODES, _TASKS = (
    Column("player", "Player"),
    Column("episodes", "Episodes", 0),
    Column("tasks", "Tasks", 0),
)
_SUCCESS = Column("success_pct", "Success %", 1, True)
_METRICS = (
    _SUCCESS,
    Column("final_iou", "Final IoU", 3, True),
    Column("rotations", "Rotations", 2, True),
    Column("surface_coverage_pct", "Surface coverage %", 1, True),
    Column("effective_direction_pct", "Effective direction %", 1, True),
    Column("best_angle_pct", "Best angle %", 1, True),
    Column("angle_gap_deg", "Angle gap °", 2, True),
    Column("angle_loss_deg", "Angle loss °", 2, True),
)


def main_table(entries: Entries) -> Table:
    rows: list[list[Any]] = [
        [e.label, "measured", len(e.task_ids), len(e.episodes), *(e.metrics[c.name] for c in _METRICS)]
        for e in entries
    ]
    for method, values in paper_results().items():
        rows.append([method, "paper", TEST_TASKS, None, *(Interval(values[c.name]) for c in _METRICS)])
    return Table("main", [_PLAYER, Column("source", "Source"), _TASKS, _EPISODES, *_METRICS], rows)


def iou_by_step(entries: Entries) -> Table:
    rows = [
        [entry.label, step, iou]
        for entry in entries
        if entry.episodes
        for step, iou in enumerate(analysis.mean_iou_by_step(entry.episodes))
    ]
    return Table("iou_by_step", [_PLAYER, Column("step", "Step", 0), Column("mean_iou", "Mean IoU", 3)], rows)


def success_by_length(entries: Entries) -> Table:
    rows = [
        [entry.label, length, len(episodes), success_interval(episodes)]
        for entry in entries
        for length, episodes in analysis.by_reference_length(entry.episodes).items()
    ]
    columns = [_PLAYER, Column("reference_length", "Reference length", 0), _EPISODES, _SUCCESS]
    return Table("success_by_length", columns, rows)


def path_efficiency(entries: Entries) -> Table:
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
        _PLAYER,
        Column("successes", "Successes", 0),
        Column("mean_ratio", "Mean ratio", 2),
        Column("median_ratio", "Median ratio", 2),
        Column("mean_extra_steps", "Mean extra steps", 2),
        Column("shortest_pct", "As short as the reference %", 1),
    ]
    return Table("path_efficiency", columns, rows)


def end_reasons(entries: Entries) -> Table:
    counts = [Counter(episode.end_reason for episode in entry.run.episodes) for entry in entries]
    rows = [
        [e.label, *(count[reason] for reason in END_REASONS)]
        for e, count in zip(entries, counts, strict=True)
    ]
    headings = ("Success", "Stagnation", "Out of steps", "STOP", "Invalid replies", "Error (not scored)")
    columns = [Column(reason, heading, 0) for reason, heading in zip(END_REASONS, headings, strict=True)]
    return Table("end_reasons", [_PLAYER, *columns], rows)


def angle_shares(entries: Entries) -> Table:
    columns = [_PLAYER, *(Column(f"angle_{angle}_pct", f"{angle}°", 1) for angle in ANGLES)]
    return Table("angle_shares", columns, [[e.label, *analysis.angle_shares(e.episodes)] for e in entries])


def correlations(entries: Entries) -> Table:
    columns = [
        _PLAYER,
        Column("rotations", "Rotations", 0),
        Column("angle_with_iou", "Angle with IoU", 3, True),
        Column("angle_with_pose_error", "Angle with pose error", 3, True),
    ]
    rows = [
        [e.label, sum(episode.rotations for episode in e.episodes), *analysis.angle_correlations(e.episodes)]
        for e in entries
    ]
    return Table("correlations", columns, rows)


def matched_states(entries: Entries) -> Table:
    states = {entry: analysis.states_of(entry.episodes) for entry in entries} if len(entries) > 1 else {}
    rows = []
    for pair in combinations(entries, 2):
        if pair[0].run.release_digest != pair[1].run.release_digest:
            continue
        for own, other in (pair, pair[::-1]):
            shared, counts = analysis.matched_classes(states[own], states[other])
            shares = [
                100 * counts[name] / counts.total() if shared else None for name in analysis.MOVE_CLASSES
            ]
            rows.append([own.label, other.label, shared, counts.total(), *shares])
    columns = [
        _PLAYER,
        Column("against", "Matched with"),
        Column("states", "States", 0),
        Column("moves", "Moves", 0),
    ]
    columns += [Column(f"{name.lower()}_pct", name, 1) for name in analysis.MOVE_CLASSES]
    return Table("matched_states", columns, rows)


def ablations(entries: Entries) -> Table:
    rows = []
    shown = [_METRICS[index] for index in (0, 1, 2, 4, 5)]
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
    return Table(
        "ablations", [_PLAYER, Column("condition", "Condition"), _TASKS, *shown, change_column], rows
    )


def costs(entries: Entries) -> Table:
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
    return Table("costs", [_PLAYER, _EPISODES, *spent, each_column, _SUCCESS], rows)


def episode_table(entries: Entries) -> Table:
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
        [entry.label, *(getattr(episode, name) for name in names), format_path(episode.actions)]
        for entry in entries
        for episode in entry.run.episodes
    ]
    return Table("episodes", [Column(name, name) for name in ("player", *names, "path")], rows)


def all_tables(entries: Entries) -> dict[str, Table]:
    makers = (
        main_table,
        iou_by_step,
        success_by_length,
        path_efficiency,
        end_reasons,
        angle_shares,
        correlations,
        matched_states,
        ablations,
        costs,
        episode_table,
    )
    return {table.name: table for table in (make(entries) for make in makers)}

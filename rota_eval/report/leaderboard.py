"""The leaderboard of a hosted benchmark: its closed entries by track. It names no task."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rota.release import Release
from rota_eval.report.entries import NamedRun
from rota_eval.report.layout import asset, render_page
from rota_eval.report.measures.comparison import BETTER, WORSE, compare
from rota_eval.report.measures.floor import FLOOR_POLICIES, floor_repeats, play_baselines
from rota_eval.report.measures.statistics import Interval, metric_intervals
from rota_eval.report.results import power_sentence
from rota_eval.report.table import Column, ReportTable
from rota_eval.report.tables import METRIC_COLUMNS
from rota_eval.runs.hosted import TRACKS, HostedRun

# The others are means over moves, which an entry could raise by leaving tasks out.
_METRICS = ("success_pct", "spl")
_COLUMNS = [
    Column("entrant", "Entrant"),
    Column("rank", "Rank", 0),
    *(METRIC_COLUMNS[name] for name in _METRICS),
    Column("entry", "Entry"),
    Column("closed", "Closed"),
    Column("not_told_apart", "Cannot be told from"),
]


@dataclass(frozen=True)
class Board:
    """The entries on one test split: a table for each track, and those that are still open."""

    tasks: int
    commitment: str
    tracks: dict[str, ReportTable]
    floor: ReportTable
    still_open: list[str]


def floor_scores(release: Release) -> dict[str, Any]:
    """Play the floor on the test split as a report does, and return its scores as data for JSON."""
    tasks = release.task_ids("test")
    runs = play_baselines(release, tasks, FLOOR_POLICIES, floor_repeats(len(tasks)), "floor")
    scores = {run.player: metric_intervals(run.episodes) for run in runs}
    return {player: {name: [*each[name]] for name in _METRICS} for player, each in scores.items()}


def make_boards(entries: Sequence[HostedRun]) -> list[Board]:
    """Return a board for each test split that these entries are on."""
    by_split = defaultdict(list)
    for entry in sorted(entries, key=lambda it: (it.run.player, it.number)):
        by_split[entry.test_split].append(entry)
    return [_board(alike) for alike in by_split.values()]


def leaderboard_page(entries: Sequence[HostedRun]) -> bytes:
    """Return the page, which needs no other file."""
    return render_page(
        asset("leaderboard.html"),
        title="RoTA-Bench leaderboard",
        boards=make_boards(entries),
        titles=TRACKS,
        power_sentence=power_sentence,
        metric_columns=[METRIC_COLUMNS[name] for name in _METRICS],
    )


def write_leaderboard(entries: Sequence[HostedRun], folder: Path) -> None:
    """Write the page into a new folder, and its rows as one table."""
    folder.mkdir()
    (folder / "index.html").write_bytes(leaderboard_page(entries))
    rows = [
        [track, *row, board.commitment]
        for board in make_boards(entries)
        for track, table in board.tracks.items()
        for row in table.rows
    ]
    columns = [Column("track", "Track"), *_COLUMNS, Column("commitment", "Commitment")]
    ReportTable("leaderboard", columns, rows).write(folder)


def _board(entries: Sequence[HostedRun]) -> Board:
    notes, closed = (
        max((entry.run.notes for entry in entries), key=len),
        [it for it in entries if it.closed_at],
    )
    floor = [
        [name, *(Interval(*it[metric]) for metric in _METRICS)] for name, it in notes.get("floor", {}).items()
    ]
    columns = [Column("player", "Player"), *(METRIC_COLUMNS[name] for name in _METRICS)]
    return Board(
        notes.get("planned_episodes", 0),
        notes.get("commitment", ""),
        {track: _ranking(track, [entry for entry in closed if entry.track == track]) for track in TRACKS},
        ReportTable("floor", columns, floor, dict.fromkeys(range(len(floor)), "floor")),
        [_label(entry) for entry in entries if not entry.closed_at],
    )


def _label(entry: HostedRun) -> str:
    return entry.run.player + f" (entry {entry.number})" * (entry.granted > 1)


def _ranking(track: str, entries: Sequence[HostedRun]) -> ReportTable:
    named = {entry: NamedRun(_label(entry), entry.run) for entry in entries}
    scores = {entry: [it.metrics[name].value or 0 for name in _METRICS] for entry, it in named.items()}
    ranked = sorted(entries, key=scores.__getitem__, reverse=True)
    rows = [
        [
            entry.run.player,
            1 + sum(other > scores[entry] for other in scores.values()),
            *(named[entry].metrics[name] for name in _METRICS),
            f"{entry.number} of {entry.granted}",
            str(entry.closed_at)[:10],
            ", ".join(named[it].label for it in ranked if it is not entry and _alike(named[entry], named[it]))
            or None,
        ]
        for entry in ranked
    ]
    return ReportTable(track, _COLUMNS, rows, dict.fromkeys(range(len(rows)), "measured"))


def _alike(one: NamedRun, other: NamedRun) -> bool:
    comparison = compare(one, other, ["success_pct"])
    return comparison is None or comparison.findings["success_pct"].verdict not in (BETTER, WORSE)

"""The report's figures. Each is drawn from the table of the same name."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rota.actions import ANGLES, AXES
from rota.progress import progress
from rota.protocol import MAX_DECISIONS, SUCCESS_IOU
from rota_eval.report import charts
from rota_eval.report.charts import FORMATS, Canvas, render_chart, short
from rota_eval.report.entries import NamedRun
from rota_eval.report.measures.analysis import path_ratios
from rota_eval.report.table import ReportTable

__all__ = ["FORMATS", "MOST_MATCHED_BARS", "write_figures"]

MOST_MATCHED_BARS = 20
_GAINED = "Moves gained a move"


class _Figures:
    """Each method draws one figure, or returns None if the runs hold nothing for it."""

    def __init__(
        self, entries: Sequence[NamedRun], tables: Mapping[str, ReportTable], floor: Sequence[NamedRun]
    ) -> None:
        self._tables = tables
        self._entries = [*entries, *(entry for entry in floor if entry.run.player != "reference")]
        self._styles: dict[str, dict[str, Any]] = {}
        for index, entry in enumerate(entries):
            lap, colour = divmod(index, len(charts.COLOURS))
            self._styles[entry.label] = {
                "color": charts.COLOURS[colour],
                "linestyle": ("-", "--", ":", "-.")[lap % 4],
                "marker": "osD^vP"[index % 6],
                "markersize": 4,
            }
        for index, entry in enumerate(floor):
            self._styles[entry.label] = {
                "color": charts.QUIET,
                "linestyle": (":", "-.", "-")[index % 3],
                "linewidth": 1,
                "marker": "x+12"[index % 4],
                "markersize": 4,
            }

    def gain_by_distance(self, canvas: Canvas) -> Figure | None:
        figure, axes = self._lines(
            canvas, "gain_by_distance", "moves_left", lambda row: row["moves_gained"].value
        )
        axes.set(xlabel="Moves left before the move", ylabel=_GAINED, ylim=(-1.05, 1.05))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        return figure

    def gain_by_axis(self, canvas: Canvas) -> Figure | None:
        return self._gains(canvas, "axis", dict(zip(AXES, AXES, strict=True)))

    def gain_by_angle(self, canvas: Canvas) -> Figure | None:
        return self._gains(canvas, "angle", {angle: f"{angle}°" for angle in ANGLES})

    def moves_left_by_step(self, canvas: Canvas) -> Figure | None:
        figure, axes = self._lines(
            canvas, "moves_left_by_step", "step", lambda row: row["mean_moves_left"], markevery=6
        )
        axes.set(xlabel="Step", ylabel="Mean moves left", xlim=(0, MAX_DECISIONS), ylim=(-0.1, None))
        return figure

    def iou_by_step(self, canvas: Canvas) -> Figure | None:
        figure, axes = self._lines(canvas, "iou_by_step", "step", lambda row: row["mean_iou"], markevery=6)
        axes.axhline(SUCCESS_IOU, color=charts.INK, linewidth=1, linestyle="--", zorder=3)
        words, end = f"success at {SUCCESS_IOU:.2f}", (MAX_DECISIONS, SUCCESS_IOU)
        axes.annotate(words, end, (-2, -3), textcoords="offset points", ha="right", va="top")
        steps = range(0, MAX_DECISIONS + 1, 12 if canvas.narrow else 6)
        axes.set(xlabel="Step", ylabel="Mean IoU", xlim=(0, MAX_DECISIONS), xticks=steps, ylim=(None, 1))
        return figure

    def success_by_length(self, canvas: Canvas) -> Figure | None:
        figure, axes = self._lines(
            canvas, "success_by_length", "reference_length", lambda row: row["success_pct"].value
        )
        axes.set(xlabel="Rotations in the reference path", ylabel="Success (%)", ylim=(-3, 103))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        return figure

    def success_by_distance(self, canvas: Canvas) -> Figure | None:
        records = self._tables["success_by_distance"].records()
        if not (names := list(dict.fromkeys(row["series"] for row in records))):
            return None
        (figure, axes), handles = canvas.plot(len(names)), []
        for name in names:
            rows = [row for row in records if row["series"] == name]
            style, x = self._styles[rows[0]["player"]], [row["mean_reference_length"] for row in rows]
            values, lows, highs = zip(*(row["success_pct"] for row in rows), strict=True)
            axes.vlines(x, lows, highs, color=style["color"], linewidth=0.7)
            handles += axes.plot(x, values, **style)
        axes.set(xlabel="Mean rotations in the reference path", ylabel="Success (%)", ylim=(-3, 103))
        canvas.name_lines(figure, handles, names)
        return figure

    def path_efficiency(self, canvas: Canvas) -> Figure | None:
        solved = {entry.label: ratios for entry in self._entries if (ratios := path_ratios(entry.episodes))}
        if not solved:
            return None
        figure, axes = canvas.rows([f"{label} (n = {len(ratios)})" for label, ratios in solved.items()])
        half = canvas.row_height / 2
        for row, (label, ratios) in enumerate(solved.items()):
            heights = row + 1.4 * half * ((np.arange(len(ratios)) * 0.618 + 0.5) % 1 - 0.5)
            axes.scatter(ratios, heights, s=10, alpha=0.6, linewidths=0, color=self._styles[label]["color"])
            axes.vlines(np.median(ratios), row - half, row + half, color=charts.INK, linewidth=1.2)
        axes.set_xlabel("Rotations / reference length (line: median)")
        return figure

    def end_reasons(self, canvas: Canvas) -> Figure | None:
        colours = (charts.GREEN, charts.ORANGE, charts.BLUE, charts.GREY, charts.PINK, charts.RED)
        return self._shares(canvas, "end_reasons", colours, "Episodes (%)")

    def angle_shares(self, canvas: Canvas) -> Figure | None:
        blues = ("#1561a9", "#4b97c9", "#94c4df", "#d0e1f2")
        return self._shares(canvas, "angle_shares", blues, "Rotations (%)")

    def correlations(self, canvas: Canvas) -> Figure | None:
        rows = [row for row in self._tables["correlations"].rows if row[2].value is not None]
        if not rows:
            return None
        figure, axes = canvas.rows([row[0] for row in rows])
        axes.axvline(0, color=charts.QUIET, linewidth=0.7)
        series = ((2, -1, "with IoU", "o", charts.BLUE), (3, 1, "with pose error", "s", charts.RED))
        for column, side, name, marker, colour in series:
            cells = [(y + side * canvas.row_height / 4, row[column]) for y, row in enumerate(rows)]
            for y, cell in cells:
                axes.plot([cell.low, cell.high], [y, y], color=colour, linewidth=1.2)
            values = [cell.value for _, cell in cells]
            axes.plot(values, [y for y, _ in cells], marker, color=colour, markersize=4, label=name)
        axes.set(xlim=(-1, 1), xlabel="Spearman correlation of the angle chosen")
        figure.legend(loc="outside upper right", ncols=2)
        return figure

    def matched_states(self, canvas: Canvas) -> Figure | None:
        rows = self._tables["matched_states"].rows[:MOST_MATCHED_BARS]
        bars = [(f"{short(row[0])}\nmatched with {short(row[1], 31)}", row[4:]) for row in rows]
        names = ("IoU up, closer", "IoU down, closer", "IoU up, farther", "IoU down, farther")
        colours = (charts.BLUE, charts.SKY, charts.ORANGE, charts.RED)
        return canvas.stacked(bars, names, colours, "Moves from matched states (%)")

    def costs(self, canvas: Canvas) -> Figure | None:
        rows = self._tables["costs"].records()
        priced = [row for row in rows if row["cost_usd_per_episode"] is not None]
        counted = [row for row in rows if row["input_tokens"] is not None and row["episodes"]]
        if not (priced or counted):
            return None
        figure, axes, handles = *canvas.plot(len(priced or counted)), []
        for row in priced or counted:
            tokens = (row["input_tokens"] + row["output_tokens"]) / row["episodes"] / 1000
            x, (value, low, high) = row["cost_usd_per_episode"] if priced else tokens, row["success_pct"]
            style = self._lone_style(row["player"])
            axes.vlines(x, low, high, color=style["color"], linewidth=1)
            handles += axes.plot(x, value, clip_on=False, **style)
        axes.set(
            xlabel="US dollars an episode" if priced else "Thousands of tokens an episode",
            ylabel="Success (%)",
        )
        axes.set(xlim=(0, axes.get_xlim()[1] * 1.05), ylim=(0, None))
        canvas.name_lines(figure, handles, [row["player"] for row in priced or counted])
        return figure

    def _lone_style(self, label: str) -> dict[str, Any]:
        return self._styles[label] | {"linestyle": "none", "markersize": 6}

    def _gains(self, canvas: Canvas, group: str, names: Mapping[Any, str]) -> Figure | None:
        """Each player's mean and interval, side by side over each group."""
        records = self._tables[f"gain_by_{group}"].records()
        if not (labels := list(dict.fromkeys(row["player"] for row in records))):
            return None
        (figure, axes), handles = canvas.plot(len(labels)), []
        for place, label in enumerate(labels):
            rows = [row for row in records if row["player"] == label]
            x = [list(names).index(row[group]) + 0.6 * ((place + 0.5) / len(labels) - 0.5) for row in rows]
            values, lows, highs = np.array([row["moves_gained"] for row in rows], np.float64).T
            axes.vlines(x, lows, highs, color=self._styles[label]["color"], linewidth=1)
            handles += axes.plot(x, values, **self._lone_style(label))
        axes.set_xticks(range(len(names)), names.values())
        axes.set(ylabel=_GAINED, xlim=(-0.5, len(names) - 0.5), ylim=(-1.05, 1.05))
        canvas.name_lines(figure, handles, labels)
        return figure

    def _shares(self, canvas: Canvas, name: str, colours: Sequence[str], unit: str) -> Figure | None:
        table = self._tables[name]
        names = [column.heading for column in table.columns[1:]]
        return canvas.stacked([(row[0], row[1:]) for row in table.rows], names, colours, unit)

    def _lines(
        self, canvas: Canvas, table: str, x: str, y: Callable[[dict[str, Any]], float], **options: Any
    ) -> tuple[Figure | None, Axes]:
        records = self._tables[table].records()
        labels = list(dict.fromkeys(row["player"] for row in records))
        (figure, axes), handles = canvas.plot(len(labels)), []
        for label in labels:
            rows = [row for row in records if row["player"] == label]
            handles += axes.plot(
                [row[x] for row in rows], [y(row) for row in rows], **self._styles[label], **options
            )
        if not labels:
            return None, axes
        canvas.name_lines(figure, handles, labels)
        return figure, axes


def write_figures(
    entries: Sequence[NamedRun],
    tables: Mapping[str, ReportTable],
    folder: Path,
    floor: Sequence[NamedRun] = (),
) -> dict[str, Markup]:
    """Save each figure that there is data for, and return it as markup for the page, by name."""
    figures = _Figures(entries, tables, floor)
    names = [name for name in tables if hasattr(figures, name)]
    drawn = {name: render_chart(getattr(figures, name), folder / name) for name in progress(names, "figures")}
    return {name: markup for name, markup in drawn.items() if markup is not None}

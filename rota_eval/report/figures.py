"""The figures, each as PDF, SVG and PNG, at the width of a paper's text."""

import textwrap
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rota.protocol import MAX_DECISIONS, SUCCESS_IOU
from rota_eval.report.analysis import path_ratios
from rota_eval.report.entries import Entry
from rota_eval.report.table import Table

FORMATS = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}

_WIDTH = 6.5
_MOST_MATCHED_BARS = 20
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#555555")
_BLUE, _RED, _GREEN, _ORANGE, _PINK, _SKY, _GREY = _COLOURS
_STYLE: Any = {
    "font.size": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "svg.hashsalt": "rota",
    "text.parse_math": False,  # a name with dollar signs stays text
}


class _Figures:
    """Each method draws one figure, or returns None if the runs hold nothing for it."""

    def __init__(self, entries: Sequence[Entry], tables: Mapping[str, Table]) -> None:
        self._entries, self._tables = entries, tables
        self._styles: dict[str, dict[str, Any]] = {
            entry.label: {
                "color": _COLOURS[index % len(_COLOURS)],
                "linestyle": ("-", "--", ":", "-.")[index // len(_COLOURS) % 4],
                "marker": "osD^vP"[index % 6],
                "markersize": 4,
            }
            for index, entry in enumerate(entries)
        }

    def iou_by_step(self) -> Figure | None:
        figure, axes = self._lines("iou_by_step", "step", lambda row: row["mean_iou"], markevery=6)
        axes.axhline(SUCCESS_IOU, color="#999999", linewidth=0.7, linestyle=":", zorder=0)
        axes.set(
            xlabel="Step", ylabel="Mean IoU", xlim=(0, MAX_DECISIONS), xticks=range(0, MAX_DECISIONS + 1, 6)
        )
        return figure

    def success_by_length(self) -> Figure | None:
        figure, axes = self._lines(
            "success_by_length", "reference_length", lambda row: row["success_pct"].value
        )
        axes.set(xlabel="Rotations in the reference path", ylabel="Success (%)", ylim=(-3, 103))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        return figure

    def path_efficiency(self) -> Figure | None:
        solved = {entry.label: ratios for entry in self._entries if (ratios := path_ratios(entry.episodes))}
        if not solved:
            return None
        figure, axes = _rows([f"{label} (n = {len(ratios)})" for label, ratios in solved.items()])
        for row, (label, ratios) in enumerate(solved.items()):
            spread = (np.arange(len(ratios)) * 0.618 + 0.5) % 1 - 0.5
            axes.scatter(
                ratios, row + 0.5 * spread, s=10, alpha=0.5, linewidths=0, color=self._styles[label]["color"]
            )
            axes.vlines(np.median(ratios), row - 0.35, row + 0.35, color="black", linewidth=1.2)
        axes.set_xlabel("Rotations / reference length (line: median)")
        return figure

    def end_reasons(self) -> Figure | None:
        table = self._tables["end_reasons"]
        bars = [(row[0], row[1:-1]) for row in table.rows]
        names = [column.heading for column in table.columns[1:-1]]
        return _stacked(bars, names, (_GREEN, _ORANGE, _BLUE, _GREY, _PINK), "Scored episodes (%)")

    def angle_shares(self) -> Figure | None:
        table = self._tables["angle_shares"]
        names = [column.heading for column in table.columns[1:]]
        blues = ("#08306b", "#2171b5", "#6baed6", "#c6dbef")
        return _stacked([(row[0], row[1:]) for row in table.rows], names, blues, "Rotations (%)")

    def correlations(self) -> Figure | None:
        rows = [row for row in self._tables["correlations"].rows if row[2].value is not None]
        if not rows:
            return None
        figure, axes = _rows([row[0] for row in rows])
        axes.axvline(0, color="#999999", linewidth=0.7)
        series = ((2, -0.15, "with IoU", "o", _BLUE), (3, 0.15, "with pose error", "s", _RED))
        for column, shift, name, marker, colour in series:
            cells = [(y + shift, row[column]) for y, row in enumerate(rows)]
            for y, cell in cells:
                axes.plot([cell.low, cell.high], [y, y], color=colour, linewidth=1.2)
            values = [cell.value for _, cell in cells]
            axes.plot(values, [y for y, _ in cells], marker, color=colour, markersize=4, label=name)
        axes.set(xlim=(-1, 1), xlabel="Spearman correlation of the angle chosen")
        figure.legend(loc="outside upper right", ncols=2)
        return figure

    def matched_states(self) -> Figure | None:
        rows = self._tables["matched_states"].rows[:_MOST_MATCHED_BARS]
        bars = [(f"{_short(row[0])}\nmatched with {_short(row[1], 31)}", row[4:]) for row in rows]
        names = ("IoU up, closer", "IoU down, closer", "IoU up, farther", "IoU down, farther")
        return _stacked(bars, names, (_BLUE, _SKY, _ORANGE, _RED), "Moves from matched states (%)")

    def costs(self) -> Figure | None:
        rows = self._tables["costs"].records()
        priced = [row for row in rows if row["cost_usd_per_episode"] is not None]
        counted = [row for row in rows if row["input_tokens"] is not None and row["episodes"]]
        if not (priced or counted):
            return None
        figure, axes, handles = *_plot(len(priced or counted)), []
        for row in priced or counted:
            tokens = (row["input_tokens"] + row["output_tokens"]) / row["episodes"] / 1000
            x, (value, low, high) = row["cost_usd_per_episode"] if priced else tokens, row["success_pct"]
            style: dict[str, Any] = self._styles[row["player"]] | {"linestyle": "none", "markersize": 6}
            axes.vlines(x, low, high, color=style["color"], linewidth=1)
            handles += axes.plot(x, value, clip_on=False, **style)
        axes.set(
            xlabel="US dollars an episode" if priced else "Thousands of tokens an episode",
            ylabel="Success (%)",
        )
        axes.set(xlim=(0, axes.get_xlim()[1] * 1.05), ylim=(0, None))
        _name_lines(figure, handles, [row["player"] for row in priced or counted])
        return figure

    def _lines(
        self, table: str, x: str, y: Callable[[dict[str, Any]], float], **options: Any
    ) -> tuple[Figure | None, Axes]:
        records = self._tables[table].records()
        labels = list(dict.fromkeys(row["player"] for row in records))
        (figure, axes), handles = _plot(len(labels)), []
        for label in labels:
            rows = [row for row in records if row["player"] == label]
            handles += axes.plot(
                [row[x] for row in rows], [y(row) for row in rows], **self._styles[label], **options
            )
        if not labels:
            return None, axes
        _name_lines(figure, handles, labels)
        return figure, axes


def write_figures(entries: Sequence[Entry], tables: Mapping[str, Table], folder: Path) -> list[str]:
    """Returns the names of the figures that there was data for. Each is named after its table."""
    figures, written = _Figures(entries, tables), []
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        for name in tables:
            if hasattr(figures, name) and (figure := getattr(figures, name)()) is not None:
                for suffix, metadata in FORMATS.items():
                    figure.savefig(folder / f"{name}.{suffix}", dpi=300, metadata=metadata)
                    figure.set_layout_engine("none")  # laid out once, for all three
                written.append(name)
    return written


def _short(label: str, width: int = 44) -> str:
    """Cut in the middle, because names that are alike differ at their ends."""
    return label if len(label) <= width else f"{label[: width // 3]}…{label[width // 3 + 1 - width :]}"


def _plot(series: int) -> tuple[Figure, Axes]:
    figure = Figure((_WIDTH, 3 + 0.1 * series), layout="constrained")
    axes = figure.add_subplot()
    axes.grid(color="#e6e6e6", linewidth=0.6)
    axes.set_axisbelow(True)
    return figure, axes


def _name_lines(figure: Figure, handles: list[Any], labels: list[str]) -> None:
    columns = 2 if max(map(len, labels)) > 20 else 4
    legend = figure.legend(handles, ["x"] * len(handles), loc="outside lower center", ncols=columns)
    # Set afterwards, because a legend drops a label that starts with an underscore.
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(_short(label))


def _rows(labels: list[str]) -> tuple[Figure, Axes]:
    figure = Figure((_WIDTH, 0.9 + 0.36 * len(labels)), layout="constrained")
    axes = figure.add_subplot()
    wrapped = [label if "\n" in label else textwrap.fill(_short(label, 70), 40) for label in labels]
    axes.set_yticks(range(len(labels)), wrapped)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    return figure, axes


def _stacked(
    bars: Sequence[tuple[str, Sequence[Any]]], names: Sequence[str], colours: Sequence[str], unit: str
) -> Figure | None:
    """A bar for each label that has any amount, scaled to 100."""
    bars = [(label, amounts) for label, amounts in bars if any(amounts)]
    if not bars:
        return None
    figure, axes = _rows([label for label, _ in bars])
    amounts = np.array([amounts for _, amounts in bars], np.float64)
    shares = 100 * amounts / amounts.sum(axis=1, keepdims=True)
    for share, end, name, colour in zip(shares.T, shares.cumsum(axis=1).T, names, colours, strict=True):
        drawn = axes.barh(range(len(bars)), share, 0.7, end - share, color=colour, label=name)
        is_dark = np.dot(matplotlib.colors.to_rgb(colour), (0.3, 0.59, 0.11)) < 0.5
        numbers = [f"{value:.0f}" if value >= 5 else "" for value in share]
        axes.bar_label(
            drawn, numbers, label_type="center", color="white" if is_dark else "black", fontsize=7.5
        )
    axes.set(xlim=(0, 100), xlabel=unit)
    figure.legend(loc="outside upper right", ncols=len(names))
    return figure

"""The learning curve of a training run, as a table and as a picture."""

import csv
import io
from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter


class Point(NamedTuple):
    """What was measured after a round. `cpu_seconds` counts all training so far, without the measuring."""

    step: int
    cpu_seconds: float
    train_loss: float | None
    held_out_loss: float
    held_out_solved: float | None

    def __str__(self) -> str:
        solved = "" if self.held_out_solved is None else f", solved {self.held_out_solved:.0%}"
        return f"held-out loss {self.held_out_loss:.3f}{solved}"


def curve_csv(points: list[Point]) -> bytes:
    """Make a CSV file with a row for each round. A cell is empty where nothing was measured."""
    text = io.StringIO()
    rows = ([None if value is None else round(value, 4) for value in point] for point in points)
    csv.writer(text).writerows([Point._fields, *rows])
    return text.getvalue().encode()


def curve_png(points: list[Point]) -> bytes:
    """Plot the losses and the share of held-out tasks solved against the optimizer's steps."""
    figure = Figure((9, 3.2), layout="constrained")
    losses, solved = figure.subplots(1, 2, sharex=True)
    for axes, field, label, colour in (
        (losses, "train_loss", "training tasks", "tab:gray"),
        (losses, "held_out_loss", "held-out tasks", "tab:blue"),
        (solved, "held_out_solved", None, "tab:blue"),
    ):
        measured = {point.step: value for point in points if (value := getattr(point, field)) is not None}
        axes.plot(list(measured), list(measured.values()), "o-", color=colour, label=label, markersize=4)
    losses.set(title="Loss", xlabel="step")
    losses.legend()
    solved.set(title="Held-out tasks solved", xlabel="step", ylim=(-0.03, 1.03))
    solved.yaxis.set_major_formatter(PercentFormatter(1))
    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    return picture.getvalue()

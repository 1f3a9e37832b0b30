"""Chart the published path lengths against ours, and count them by method.

Example: python benchmarks/pictures/lengths.py --out docs/images/lengths.png
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MultipleLocator

import rota

OURS, THEIRS, SAME = "#0072b2", "#e69f00", "#c8c8c8"
METHODS = ("published", "bfs", "beam", "shortest", "reference")


def chart(published: list[int], ours: list[int]) -> Figure:
    """Draw the tasks by both of their lengths, beside a histogram of each."""
    figure = Figure(figsize=(11, 4), layout="constrained")
    pairs, totals = figure.subplots(1, 2, width_ratios=(3, 2))
    for (theirs, mine), count in Counter(zip(published, ours, strict=True)).items():
        colour = SAME if mine == theirs else OURS if mine < theirs else THEIRS
        pairs.scatter(theirs, mine, s=110 + 4 * count, color=colour, alpha=0.55, linewidths=0)
        pairs.text(theirs, mine, str(count), ha="center", va="center_baseline", fontsize=8)
    pairs.set(xlabel="published length", ylabel="our length", ylim=(1.3, max(ours) + 0.7))
    pairs.set_title("Tasks by both lengths: ours shorter (blue), equal (grey), longer (orange)", fontsize=10)
    for lengths, name, colour, shift in ((published, "published", THEIRS, -0.2), (ours, "ours", OURS, 0.2)):
        values, counts = np.unique(lengths, return_counts=True)
        totals.bar(values + shift, counts, 0.4, color=colour, label=f"{name}, mean {np.mean(lengths):.2f}")
    totals.set(xlabel="rotations", ylabel="tasks")
    totals.legend(frameon=False)
    for axes in (pairs, totals):
        axes.xaxis.set_major_locator(MultipleLocator(1))
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def main() -> None:
    """Print the table of lengths by method, and save the chart."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("release", nargs="?", default="build/release")
    parser.add_argument("--out", type=Path, default=Path("build/lengths.png"))
    arguments = parser.parse_args()
    table = rota.load(arguments.release).table([f"{method}_length" for method in METHODS]).to_pydict()
    print("| Method | Tasks with a path | Mean | Longest |\n|---|--:|--:|--:|")
    for method in METHODS:
        found = [length for length in table[f"{method}_length"] if length is not None]
        print(f"| {method} | {len(found)} | {np.mean(found):.3f} | {max(found)} |")
    chart(table["published_length"], table["reference_length"]).savefig(arguments.out, dpi=110)
    print(f"\nChart: {arguments.out}")


if __name__ == "__main__":
    main()

"""Draw the diagram of the proof's cells and bound, from a task of a release.

Example: python benchmarks/pictures/proof_diagram.py --out docs/images/proof.png
"""

import argparse

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch, Rectangle
from scipy.spatial.transform import Rotation

import rota
from pipeline.proof.cells import ROWS, Cells

RULED_OUT, ALIVE, EXTRA, MISSING, TARGET = "#e8e8e8", "#2a78b8", "#d9622b", "#6a3d9a", "#bdbdbd"
ROLL = 70
SIDE = 1 / ROWS
SQUARE = np.array([3, 4]) * SIDE


def draw_cells(axes: Axes, task: rota.Task) -> None:
    """The half disc of tilts, with the squares that are still alive after one split."""
    cells = Cells(task.solid.views)
    cells.split(cells.levels == 0)
    is_alive = cells.lookup[0].T >= 0
    colours = ListedColormap([RULED_OUT, ALIVE])
    mesh = axes.pcolormesh(
        *(np.linspace(low, 1, count + 1) for low, count in zip((-1, 0), is_alive.shape[::-1], strict=True)),
        is_alive,
        cmap=colours,
        edgecolors="white",
        linewidth=0.3,
    )
    mesh.set_clip_path(Circle((0, 0), 1, transform=axes.transData))
    axes.add_patch(Rectangle((SQUARE[0], SQUARE[1]), SIDE, SIDE, fill=False, linewidth=2))
    axes.annotate(
        "one square", (SQUARE[0] + SIDE, SQUARE[1] + SIDE), (0.45, 0.55), arrowprops={"arrowstyle": "-"}
    )
    axes.set(
        aspect=1,
        xlabel="u",
        ylabel="v",
        title="The tilts: the front view is at (0, 0), and edge-on is the rim",
    )
    legend = [
        Patch(color=RULED_OUT, label="ruled out at every roll"),
        Patch(color=ALIVE, label="alive at some roll"),
    ]
    axes.legend(handles=legend, loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2, frameon=False)


def draw_bound(axes: Axes, task: rota.Task) -> None:
    """The pixels that are wrong at every pose of one cell, found here by rendering a grid of its poses."""
    tilts = SQUARE + SIDE * np.indices((9, 9)).reshape(2, -1).T / 8
    poses = Rotation.from_quat(np.column_stack([tilts, np.zeros(81), np.ones(81)])).as_matrix()
    poses = Rotation.from_euler("z", ROLL, degrees=True).as_matrix() @ poses
    pictures, target = np.array([task.silhouette(pose) > 0 for pose in poses]), task.silhouette(np.eye(3)) > 0
    extra, missing = pictures.all(axis=0) & ~target, ~pictures.any(axis=0) & target
    colours = ListedColormap(["white", TARGET, EXTRA, MISSING])
    axes.imshow(target + 2 * extra + 2 * missing, cmap=colours, vmin=0, vmax=3, interpolation="nearest")
    ceiling = (target.sum() - missing.sum()) / (target.sum() + extra.sum())
    axes.set(
        xticks=[], yticks=[], title=f"That square, rolled by {ROLL}°\nIoU ≤ (T - M) / (T + E) = {ceiling:.2f}"
    )
    names = {TARGET: "T: the target", EXTRA: "E: always set, outside it", MISSING: "M: never set, inside it"}
    legend = [Patch(color=colour, label=name) for colour, name in names.items()]
    axes.legend(handles=legend, loc="upper center", bbox_to_anchor=(0.5, 0), frameon=False)


def main() -> None:
    """Write the picture."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("release", nargs="?", default="build/release")
    parser.add_argument("--task", default="single_00270")
    parser.add_argument("--out", required=True)
    arguments = parser.parse_args()
    task, figure = rota.load(arguments.release)[arguments.task], Figure((11, 4.6), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(3, 2))
    draw_cells(left, task)
    draw_bound(right, task)
    figure.savefig(arguments.out, dpi=90)


if __name__ == "__main__":
    main()

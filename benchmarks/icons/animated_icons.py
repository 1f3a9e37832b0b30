"""Whether animated icons are read as Chromium shows them once they have played.

The judge has none of the reader's code. An outline is right if it covers the painted pixels, or the strong
tone of a duotone icon. An icon loops if it says so, or still moves after ten minutes.

Example: python benchmarks/icons/animated_icons.py iconify-json-line-md-1.2.16.tgz
"""

import argparse
import random
import sys
from collections import Counter
from pathlib import Path

import numpy as np

from pipeline.picture.canvas import CANVAS
from pipeline.picture.masks import mask_iou
from pipeline.rejection import Rejection
from pipeline.sources import read_sources
from pipeline.sources.kinds import drawing_of
from pipeline.svg.outline import boundary_edges
from rota.arrays import Bytes

sys.path.insert(0, str(Path(__file__).parents[2]))
from tests.pipeline.svg.playing import SIDE, frames_at
from tests.tools import open_chromium

MOMENTS = (600, 600.37, 601.3, 602.9)  # seconds
LEAST_IOU = 0.95
TARGET_SHARE = 0.95


def verdict(data: bytes, frames: list[Bytes]) -> str:
    """Give `right`, `wrong` or the reason for a refusal."""
    drawing = drawing_of(data)
    try:
        edges = boundary_edges(drawing.outline())
        drawing.check_edges(edges)
        if drawing.front_iou(edges) < 0.98:
            return "low_fidelity"
    except Rejection as rejection:
        return rejection.reason
    # A smoothed edge is half as strong as its paint, and faint tones are from 15% up.
    iou = max(
        mask_iou(alpha > level, edges * SIDE / CANVAS) for alpha in frames for level in (19, 38, 127, 170)
    )
    return "right" if iou >= LEAST_IOU else "wrong"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("icons", type=Path, help="a folder, archive or collection of square icons")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    icons = [icon for icon in read_sources([arguments.icons]) if not icon.rejection]
    tally: dict[str, Counter[str]] = {"play once": Counter(), "loop": Counter()}
    with open_chromium() as browser:
        page = browser.new_page(offline=True)
        for icon in random.Random(arguments.seed).sample(icons, min(arguments.count, len(icons))):
            frames = [np.asarray(picture)[..., 3] for picture in frames_at(page, icon.data, MOMENTS)]
            loops = b'"indefinite"' in icon.data or np.count_nonzero(np.ptp(frames, axis=0) > 100) > 20
            tally["loop" if loops else "play once"][found := verdict(icon.data, frames)] += 1
            if found == "wrong" or (found != "right" and not loops):
                print(f"{icon.name}: {found}", file=sys.stderr)
    print("| Icons that | Count | Outcome |\n|---|--:|---|")
    for kind, counts in tally.items():
        print(
            f"| {kind} | {counts.total()} | {', '.join(f'{n} {name}' for name, n in counts.most_common())} |"
        )
    once = tally["play once"]
    return int(once["right"] < TARGET_SHARE * once.total() or any(each["wrong"] for each in tally.values()))


if __name__ == "__main__":
    sys.exit(main())

"""How many icons of each set become a solid that agrees with the icon's picture, before any filter.

A set is whatever `rota build --icons` takes, so a font's glyphs are checked against FreeType.

Example: python benchmarks/icons/icon_sets.py mdi/svg bootstrap-icons/icons --every 10
"""

import argparse
import statistics
import sys
import time
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from tqdm import tqdm

from pipeline.geometry.solid import build_solid
from pipeline.rejection import Rejection
from pipeline.sources import Icon, read_sources
from pipeline.sources.kinds import drawing_of
from pipeline.stages.shapes.fidelity import front_edges
from rota.errors import RotaError

THRESHOLD = 0.98
TARGET_SHARE = 0.995


@dataclass
class Tally:
    icons: int = 0
    ious: list[float] = field(default_factory=list)
    reading_seconds: list[float] = field(default_factory=list)
    checking_seconds: list[float] = field(default_factory=list)

    @property
    def passed(self) -> int:
        return sum(iou >= THRESHOLD for iou in self.ious)

    def add(self, icon: Icon) -> None:
        """Raises Rejection if the icon fails. Any other exception is a crash, and ends the run."""
        self.icons += 1
        if icon.rejection:
            raise icon.rejection
        drawing, start = drawing_of(icon.data), time.process_time()
        outline = drawing.outline()
        self.reading_seconds.append(time.process_time() - start)
        edges = front_edges(build_solid(outline, shrink_only=False))
        start = time.process_time()
        drawing.check_edges(edges)
        self.ious.append(drawing.front_iou(edges))
        self.checking_seconds.append(time.process_time() - start)
        if self.ious[-1] < THRESHOLD:
            raise Rejection("low_fidelity", f"front_iou is {self.ious[-1]:.4f}.")

    def row(self, name: str) -> str:
        cells = [name, f"{self.icons:,}", f"{self.passed:,}", f"{self.passed / self.icons:.2%}"]
        if self.ious:
            reading, checking = map(statistics.median, (self.reading_seconds, self.checking_seconds))
            cells += [
                f"{min(self.ious):.4f}",
                f"{statistics.mean(self.ious):.4f}",
                f"{reading / checking:.2f}",
            ]
        return f"| {' | '.join(cells)} |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "sets", nargs="+", type=Path, help="a folder, archive, font or collection for each set"
    )
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth icon only")
    arguments = parser.parse_args()
    print("| Set | Icons | Passed | Share | Lowest IoU | Mean IoU | Reading time / checking time |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    missed = False
    for path in arguments.sets:
        tally = Tally()
        icons = islice(read_sources([path]), 0, None, max(1, arguments.every))
        for icon in tqdm(icons, desc=str(path), unit=" icons", leave=False, disable=None):
            try:
                tally.add(icon)
            except Rejection as rejection:
                tqdm.write(f"{path}: {icon.name}: {rejection.reason}: {rejection}", file=sys.stderr)
        print(tally.row(str(path)), flush=True)
        missed |= tally.passed < TARGET_SHARE * tally.icons
    return int(missed)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except RotaError as error:
        sys.exit(str(error))

"""Build a large icon set and every tenth icon of it, and compare the time a task and the peak memory.

Both builds start with an empty cache and compiled kernels, and the filter admits every icon.
Example: python benchmarks/scale.py mdi/svg
"""

import argparse
import json
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measuring import Cost, print_table, timed_build

LEAST_ICONS = 6740
ADMIT_ALL = "[filter]\nmin_largest_piece = 0\nmin_circle_fill = 0\nmin_box_fill = 0\nmax_aspect = 1000\n"


@dataclass(frozen=True)
class Measured:
    tasks: int
    cost: Cost
    release_bytes: int
    cache_bytes: int

    def __str__(self) -> str:
        return f"{self.tasks:,} tasks in {self.cost.seconds:.0f} s; {self.cost.memory}"


def disk_use(folder: Path) -> int:
    return sum(512 * path.stat().st_blocks for path in folder.rglob("*"))


def build(folder: Path, root: Path, files: list[Path]) -> Measured:
    for name in ("icons", "cache", "release"):
        shutil.rmtree(folder / name, ignore_errors=True)
    for file in files:
        copy = folder / "icons" / file.relative_to(root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
    (folder / "recipe.toml").write_text(ADMIT_ALL)
    cost = timed_build(folder, "--icons", "icons", "--config", "recipe.toml")
    tasks = json.loads((folder / "release/manifest.json").read_text())["counts"]["tasks"]
    return Measured(tasks, cost, disk_use(folder / "release"), disk_use(folder / "cache"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("icons", type=Path, help=f"a folder with at least {LEAST_ICONS:,} .svg files")
    root = parser.parse_args().icons
    files = sorted(root.rglob("*.svg"))
    if len(files) < LEAST_ICONS:
        parser.error(f"{root} holds {len(files):,} .svg files, and {LEAST_ICONS:,} are needed.")
    with tempfile.TemporaryDirectory() as folder:
        # The first build only compiles, which would otherwise flatter the large one.
        _, tenth, whole = (build(Path(folder), root, part) for part in (files[::300], files[::10], files))
    small, large, more_tasks = tenth.cost, whole.cost, whole.tasks - tenth.tasks
    ratios = (
        ("time a task", large.seconds / whole.tasks / (small.seconds / tenth.tasks), 1.3),
        ("memory of the main process", large.main_process / small.main_process, 2),
        ("memory of the largest worker", large.largest_worker / small.largest_worker, 2),
    )
    each_more = (
        f"{1000 * (large.seconds - small.seconds) / more_tasks:.0f} ms, "
        f"{1024 * (large.main_process - small.main_process) / more_tasks:.0f} kB in the main process, "
        f"{(whole.release_bytes - tenth.release_bytes) / more_tasks / 1000:.0f} kB of release, "
        f"{(whole.cache_bytes - tenth.cache_bytes) / more_tasks / 1000:.0f} kB of cache"
    )
    return print_table(
        [
            (f"a tenth: {len(files[::10]):,} icons", str(tenth), "", True),
            (f"all {len(files):,} icons", str(whole), "", True),
            *((name, f"{ratio:.2f}x", f"<= {most}x", ratio <= most) for name, ratio, most in ratios),
            ("each further task", each_more, "", True),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())

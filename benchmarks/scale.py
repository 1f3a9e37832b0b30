"""Build many icons and every tenth of them, and compare the time a task, each step and the peak memory.

Both builds start with an empty cache and compiled kernels. The icons are a folder of SVG files, or Iconify
packages as `npm pack @iconify-json/ic` saves them.
Examples: python benchmarks/scale.py mdi/svg --admit-all
          python benchmarks/scale.py iconify-json-*.tgz --count 50000
"""

import argparse
import json
import os
import shutil
import sys
import tarfile
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from measuring import Cost, Row, print_table, timed_build

ADMIT_ALL = "[filter]\nmin_largest_piece = 0\nmin_circle_fill = 0\nmin_box_fill = 0\nmax_aspect = 1000\n"
MOST_STEP_RATIO = 13

# A source, and the name of an icon in it.
Icon = tuple[Path, str]


@dataclass(frozen=True)
class Measured:
    tasks: int
    cost: Cost
    cpu_seconds: float
    release_bytes: int
    cache_bytes: int

    def __str__(self) -> str:
        times = f"{self.cost.seconds:.0f} s, {self.cpu_seconds:.0f} s of CPU"
        return f"{self.tasks:,} tasks in {times}; {self.cost.memory}"


def read_package(path: Path) -> dict:
    with tarfile.open(path) as package:
        icons, info = (json.load(package.extractfile(f"package/{name}.json")) for name in ("icons", "info"))
    return icons | {"info": info, "aliases": {}}


def icons_in(source: Path) -> list[Icon]:
    if source.is_dir():
        return [(source, path.relative_to(source).as_posix()) for path in sorted(source.rglob("*.svg"))]
    return [(source, name) for name, icon in read_package(source)["icons"].items() if not icon.get("hidden")]


def copy_icons(icons: list[Icon], folder: Path) -> None:
    folder.mkdir()
    for source in sorted({source for source, _ in icons}):
        names = [name for its_source, name in icons if its_source == source]
        if source.is_dir():
            for name in names:
                (copy := folder / source.name / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(source / name, copy)
        else:
            collection = read_package(source)
            collection["icons"] = {name: collection["icons"][name] for name in names}
            (folder / f"{collection['prefix']}.json").write_text(json.dumps(collection))


def disk_use(folder: Path) -> int:
    return sum(512 * path.stat().st_blocks for path in folder.rglob("*"))


def build(folder: Path, icons: list[Icon], workers: int | None) -> Measured:
    for name in ("icons", "cache", "release"):
        shutil.rmtree(folder / name, ignore_errors=True)
    copy_icons(icons, folder / "icons")
    count = ["--workers", str(workers)] if workers else []
    before = sum(os.times()[2:4])
    cost = timed_build(folder, "--icons", "icons", "--config", "recipe.toml", *count)
    cpu_seconds = sum(os.times()[2:4]) - before
    tasks = json.loads((folder / "release/manifest.json").read_text())["counts"]["tasks"]
    return Measured(tasks, cost, cpu_seconds, disk_use(folder / "release"), disk_use(folder / "cache"))


def reject_counts(release: Path) -> str:
    import rota

    reasons = Counter(row["reason"] for row in rota.load(release).rejects())
    return ", ".join(f"{count:,} {reason}" for reason, count in reasons.most_common())


def step_rows(small: dict[str, float], large: dict[str, float]) -> Iterator[Row]:
    """A step that takes under a second in all is too short to time."""
    for name, seconds in large.items():
        if seconds >= 1:
            ratio = seconds / max(small[name], 0.01)
            result = f"{ratio:.1f}x: {small[name]:.2f} s, then {seconds:.1f} s"
            yield f"CPU time of `{name}`", result, f"<= {MOST_STEP_RATIO}x", ratio <= MOST_STEP_RATIO


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sources", nargs="+", type=Path, help="folders of SVG files, or Iconify packages")
    parser.add_argument("--count", type=int, metavar="N", help="take N icons, evenly spread (default: all)")
    parser.add_argument("--admit-all", action="store_true", help="switch the filter off")
    parser.add_argument("--out", type=Path, metavar="DIR", help="a new folder that keeps the large build")
    parser.add_argument("--workers", type=int, metavar="N", help="processes (default: one for each core)")
    arguments = parser.parse_args()
    if missing := [str(source) for source in arguments.sources if not source.exists()]:
        parser.error(f"{missing[0]} does not exist.")
    found = [icon for source in arguments.sources for icon in icons_in(source.resolve())]
    count = arguments.count or len(found)
    if not 1000 <= count <= len(found):
        parser.error(f"The sources hold {len(found):,} icons, and {max(count, 1000):,} are needed.")
    icons = [found[index * len(found) // count] for index in range(count)]
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.out or Path(scratch, "build")).resolve()
        if folder.exists():
            parser.error(f"{folder} exists already.")
        folder.mkdir(parents=True)
        (folder / "recipe.toml").write_text(ADMIT_ALL if arguments.admit_all else "")
        # The first build only compiles, which would otherwise flatter the large one.
        parts = icons[:: count // 30], icons[::10], icons
        _, tenth, whole = (build(folder, part, arguments.workers) for part in parts)
        rejects = reject_counts(folder / "release")
    small, large, more_tasks = tenth.cost, whole.cost, whole.tasks - tenth.tasks
    ratios = (
        ("time a task", large.seconds / whole.tasks / (small.seconds / tenth.tasks), 1.3),
        ("CPU time a task", whole.cpu_seconds / whole.tasks / (tenth.cpu_seconds / tenth.tasks), 1.3),
        ("memory of the main process", large.main_process / small.main_process, 2),
        ("memory of the largest worker", large.largest_worker / small.largest_worker, 2),
    )
    each_more = (
        f"{1000 * (whole.cpu_seconds - tenth.cpu_seconds) / more_tasks:.0f} ms of CPU, "
        f"{1024 * (large.main_process - small.main_process) / more_tasks:.0f} kB in the main process, "
        f"{(whole.release_bytes - tenth.release_bytes) / more_tasks / 1000:.0f} kB of release, "
        f"{(whole.cache_bytes - tenth.cache_bytes) / more_tasks / 1000:.0f} kB of cache"
    )
    return print_table(
        [
            (f"a tenth: {len(icons[::10]):,} icons", str(tenth), "", True),
            (f"all {count:,} icons", str(whole), "", True),
            *((name, f"{ratio:.2f}x", f"<= {most}x", ratio <= most) for name, ratio, most in ratios),
            *step_rows(small.steps, large.steps),
            ("each further task", each_more, "", True),
            ("rejects", rejects or "none", "", True),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())

"""How near `--like published` comes on a real icon set, and what extending that release by 10% costs.

It takes an Iconify collection, such as the npm package @iconify-json/mdi, and draws the icons at random.

Example: python benchmarks/versions.py node_modules/@iconify-json/mdi/icons.json
"""

import argparse
import json
import random
import resource
import shutil
import sys
import tempfile
from pathlib import Path

from measuring import Row, describe_cpu, print_table, timed_build

MOST_COST = 1 / 3


def write_sample(collection: Path, folder: Path, count: int) -> None:
    """Write first.json with `count` icons, and more.json with a tenth as many others."""
    whole = json.loads(collection.read_bytes()) | {"aliases": {}}
    names = random.Random(0).sample(sorted(whole["icons"]), count + count // 10)
    for file, part in (("first.json", names[:count]), ("more.json", names[count:])):
        (folder / file).write_text(
            json.dumps(whole | {"icons": {name: whole["icons"][name] for name in part}})
        )


def cpu_seconds(folder: Path, *arguments: str) -> float:
    """Build with an empty cache, and return the user and system time of all its processes."""
    shutil.rmtree(folder / "cache", ignore_errors=True)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    timed_build(folder, *arguments)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def likeness(folder: Path) -> list[Row]:
    """Compare the test split with the published one, and with the one that is chosen without `--like`."""
    from pipeline.versions import profile
    from rota.release import Release

    got, plain = (profile.profile_of(Release(folder / name)) for name in ("v1", "plain"))
    rows = []
    for label, name, tolerance in (
        ("mean reference length", "mean_length", profile.LENGTH_TOLERANCE),
        ("share of symmetric solids", "symmetric", profile.SHARE_TOLERANCE),
        ("mean starting IoU", "initial_iou", profile.IOU_TOLERANCE),
    ):
        ours, control, aim = (getattr(split, name) for split in (got, plain, profile.PUBLISHED_PROFILE))
        result = f"{ours:.3f} in {got.tasks} tasks; {control:.3f} without --like"
        rows.append((label, result, f"{aim:.3f} ± {tolerance}", abs(ours - aim) <= tolerance))
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("collection", type=Path, help="an Iconify icons.json")
    parser.add_argument("--icons", type=int, default=2000, help="icons in the first version")
    parser.add_argument("--workers", default="2")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, shared = Path(name), ["--workers", arguments.workers, "--test-size", "100"]
        write_sample(arguments.collection, folder, arguments.icons)
        # The kernels are compiled first, so that neither build pays for that.
        timed_build(folder, "--limit", "2", "--no-prove", "--workers", "1")
        cold = cpu_seconds(folder, "--icons", "first.json", "--like", "published", "--out", "v1", *shared)
        timed_build(folder, "--icons", "first.json", "--out", "plain", *shared)
        extension = cpu_seconds(folder, "--extend", "v1", "--icons", "more.json", "--out", "v2", *shared)
        tasks = [
            json.loads((folder / v / "manifest.json").read_bytes())["counts"]["tasks"] for v in ("v1", "v2")
        ]
        cost = f"{extension:.0f} s of CPU against {cold:.0f} s: {extension / cold:.2f}"
        label = f"extending {tasks[0]} tasks to {tasks[1]}, against the cold build"
        rows = [*likeness(folder), (label, cost, f"{MOST_COST:.2f}", extension <= MOST_COST * cold)]
    print(describe_cpu())
    return print_table(rows)


if __name__ == "__main__":
    sys.exit(main())

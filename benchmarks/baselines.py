"""The four baselines beside the paper's rows. Exits with 1 if a figure misses its tolerance.

python benchmarks/baselines.py [--release build/release]
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import rota
from rota_eval.evaluation import Plan, evaluate_policy
from rota_eval.metrics import summarise
from rota_eval.report.paper import TEST_TASKS, paper_results

BASELINES = {
    "pose-greedy": ("Pose greedy", 1),
    "iou-greedy": ("IoU greedy", 1),
    "random-rollback": ("Random + IoU rollback", 10),
    "random": ("Uniform random", 10),
}
TOLERANCES = {
    "success_pct": 5,
    "final_iou": 0.015,
    "rotations": 1.2,
    "effective_direction_pct": 2.5,
    "best_angle_pct": 3,
    "angle_gap_deg": 1,
    "angle_loss_deg": 0.6,
}


def print_row(label: str, cells: list[str]) -> None:
    """In Markdown, as docs/paper.md shows it."""
    print(f"| {label:<17} | " + " | ".join(f"{cell:>15}" for cell in cells) + " |", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--release", default="build/release", help="the published release")
    release = rota.load(parser.parse_args().release)
    if len(release.task_ids("test")) != TEST_TASKS:
        raise rota.RotaError(f"{release.path} does not hold the paper's {TEST_TASKS} test tasks.")
    headings = [name.replace("_pct", " %").replace("_deg", " °").replace("_", " ") for name in TOLERANCES]
    print_row("policy", headings)
    print("|---" * (1 + len(headings)) + "|")
    misses, start, start_cpu = 0, time.perf_counter(), time.process_time()
    for policy, (method, repeats) in BASELINES.items():
        with tempfile.TemporaryDirectory() as folder:
            ours = summarise(evaluate_policy(policy, Plan(release, repeats=repeats), Path(folder)).episodes)
        cells = []
        for name, tolerance in TOLERANCES.items():
            value, published = ours[name], paper_results()[method][name]
            assert value is not None and published is not None
            missed = abs(value - published) > tolerance
            misses += missed
            digits = 3 if name == "final_iou" else 2
            cells.append(f"{value:.{digits}f} ({published:.{digits}f}){' **missed**' if missed else ''}")
        print_row(f"`{policy}`", cells)
    print_row("tolerance", [str(tolerance) for tolerance in TOLERANCES.values()])
    print(f"\nOurs (the paper's): {misses} of {len(BASELINES) * len(TOLERANCES)} missed.")
    print(f"{time.perf_counter() - start:.0f} s, with {time.process_time() - start_cpu:.0f} s of CPU time.")
    return 1 if misses else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except rota.RotaError as error:
        sys.exit(str(error))

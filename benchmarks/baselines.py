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


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--release", default="build/release", help="the published release")
    release = rota.load(parser.parse_args().release)
    if len(release.task_ids("test")) != TEST_TASKS:
        raise rota.RotaError(f"{release.path} does not hold the paper's {TEST_TASKS} test tasks.")
    print(f"{'policy':<17}{'metric':<25}{'ours':>9}{'paper':>9}{'change':>9}{'allowed':>9}")
    misses, start = 0, time.perf_counter()
    for policy, (method, repeats) in BASELINES.items():
        with tempfile.TemporaryDirectory() as folder:
            ours = summarise(evaluate_policy(policy, Plan(release, repeats=repeats), Path(folder)).episodes)
        for name, tolerance in TOLERANCES.items():
            value, published = ours[name], paper_results()[method][name]
            assert value is not None and published is not None
            missed = abs(value - published) > tolerance
            misses += missed
            figures = f"{value:>9.3f}{published:>9.3f}{value - published:>+9.3f}{tolerance:>9}"
            print(f"{policy:<17}{name:<25}{figures}{'  MISSED' if missed else ''}")
    print(f"{misses} of {len(BASELINES) * len(TOLERANCES)} missed, in {time.perf_counter() - start:.1f} s")
    return 1 if misses else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except rota.RotaError as error:
        sys.exit(str(error))

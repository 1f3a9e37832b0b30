"""The baselines beside the paper's rows, and the floor beside its best models.

It exits with 1 if a figure misses its tolerance, or if the floor no longer beats what the manual says.

python benchmarks/baselines.py [--release build/release]
"""

import argparse
import sys
import time

import rota
from rota_eval.report.measures.floor import play_baselines
from rota_eval.report.measures.paper import TEST_TASKS, paper_results
from rota_eval.runs.metrics import DEFINITIONS, summarise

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
FLOOR_REPEATS = 10
# The metrics on which each of the floor's players beats every model of the paper.
FLOOR_BEATS = {
    "blind": ("best_angle_pct", "angle_gap_deg", "angle_loss_deg"),
    "probe": ("final_iou", "effective_direction_pct"),
}


def play(policy: str, release: rota.Release, repeats: int) -> dict[str, float | None]:
    """Return a policy's metrics on the test split."""
    (run,) = play_baselines(release, release.task_ids("test"), [policy], repeats, policy)
    return summarise(run.episodes)


def print_floor(release: rota.Release) -> int:
    """Print the floor over the paper's people and its best model on each metric, and count the misses."""
    published = paper_results()
    others = {"Human", *(method for method, _ in BASELINES.values())}
    metrics = [DEFINITIONS[name] for name in ("spl", *TOLERANCES) if name != "rotations"]
    picks = {metric.name: min if metric.name.endswith("_deg") else max for metric in metrics}
    best = {
        name: pick(row[name] for method, row in published.items() if method not in others)
        for name, pick in picks.items()
        if name in published["Human"]
    }
    rows = {f"`{policy}`": play(policy, release, FLOOR_REPEATS) for policy in FLOOR_BEATS}
    print_row("player", [metric.heading for metric in metrics])
    print("|---" * (1 + len(metrics)) + "|")
    for label, row in (rows | {"the best model": best, "people": published["Human"]}).items():
        print_row(label, [f"{row[m.name]:.{m.digits}f}" if m.name in row else "" for m in metrics])
    misses = [
        f"`{policy}` no longer beats the paper's models on {name}."
        for policy, names in FLOOR_BEATS.items()
        for name in names
        if picks[name](rows[f"`{policy}`"][name], best[name]) == best[name]
    ]
    print(*misses, sep="\n")
    return len(misses)


def print_row(label: str, cells: list[str]) -> None:
    """Print a row in Markdown, as docs/measurements.md shows it."""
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
        ours, cells = play(policy, release, repeats), []
        for name, tolerance in TOLERANCES.items():
            value, published = ours[name], paper_results()[method][name]
            assert value is not None and published is not None
            missed = abs(value - published) > tolerance
            misses += missed
            digits = 3 if name == "final_iou" else 2
            cells.append(f"{value:.{digits}f} ({published:.{digits}f}){' **missed**' if missed else ''}")
        print_row(f"`{policy}`", cells)
    print_row("tolerance", [str(tolerance) for tolerance in TOLERANCES.values()])
    print(f"\nOurs (the paper's): {misses} of {len(BASELINES) * len(TOLERANCES)} missed.\n")
    misses += print_floor(release)
    print(f"{time.perf_counter() - start:.0f} s, with {time.process_time() - start_cpu:.0f} s of CPU time.")
    return 1 if misses else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except rota.RotaError as error:
        sys.exit(str(error))

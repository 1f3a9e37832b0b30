"""How well, and how fast, the solver from pixels plays. Exits with 1 if a figure misses its target.

python benchmarks/geometry.py [--release build/release] [--other RELEASE] [--ablations]
"""

import argparse
import math
import sys
import tempfile
import time
from pathlib import Path

from measuring import Row, describe_cpu, print_table

import rota
from rota_eval.runs.evaluation import Plan, evaluate_policy
from rota_eval.runs.metrics import summarise
from rota_eval.turns import Visibility

ABLATION_TASKS = 30
ABLATIONS = {
    "No history": Visibility(history=0),
    "No shaded view": Visibility(shaded=False),
    "Neither": Visibility(shaded=False, history=0),
}


def measure(name: str, plan: Plan, solved: float = 0, spl: float = 0, seconds: float = math.inf) -> Row:
    """Play the plan, and hold the result against the least share solved, the least SPL and the most time."""
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        episodes = evaluate_policy("geometry", plan, Path(folder)).episodes
    elapsed = time.perf_counter() - start
    successes, efficiency = sum(episode.success for episode in episodes), summarise(episodes)["spl"] or 0
    result = f"{successes} of {len(episodes)} solved, SPL {efficiency:.3f}, {elapsed:.0f} s"
    targets = {f"{solved:.0%} solved": solved, f"SPL {spl}": spl, f"{seconds:.0f} s": seconds < math.inf}
    met = successes / len(episodes) >= solved and efficiency >= spl and elapsed <= seconds
    return name, result, ", ".join(text for text, is_set in targets.items() if is_set), met


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--release", default="build/release", help="the published release")
    parser.add_argument("--other", help="a release from another icon set; all its tasks are played")
    parser.add_argument("--ablations", action="store_true", help="also take the shaded view and history away")
    arguments = parser.parse_args()
    release = rota.load(arguments.release)
    other = rota.load(arguments.other) if arguments.other else None
    rows = [measure("Test split", Plan(release), solved=0.98, spl=0.7, seconds=300)]
    if other is not None:
        rows.append(measure("Another icon set", Plan(other, split="all"), solved=0.95))
    if arguments.ablations:
        for name, visibility in ABLATIONS.items():
            rows.append(measure(name, Plan(release, limit=ABLATION_TASKS, visibility=visibility)))
    print(describe_cpu(), end="\n\n")
    return print_table(rows)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except rota.RotaError as error:
        sys.exit(str(error))

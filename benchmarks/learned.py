"""Train the learned baseline with three seeds and as its controls, and play each once on the test split.

Each training takes a few minutes of one core. The same command carries on after an interruption.

Example:
  rota build --icons mdi-sample.json --out build/mdi
  python benchmarks/learned.py --other-release build/mdi
"""

import argparse
import csv
import statistics
import subprocess
import sys
from pathlib import Path

import numpy as np
import torch
from measuring import print_table

from rota_eval import read_run

sys.path.insert(0, str(Path(__file__).parents[1] / "examples/learned"))
import train

SEEDS = ("seed-0", "seed-1", "seed-2")
# The controls train for fewer rounds. `short` is the whole training set for as many, to compare them with.
CONTROLS = ("untrained", "short", "blank-target", "10-solids", "100-solids")
CONTROL_ROUNDS = 2


def train_one(name: str, release: Path, out: Path) -> None:
    """Train the seed or the control of this name into `out`."""
    options = ["--seed", name[-1]] if name in SEEDS else ["--rounds", str(CONTROL_ROUNDS), "--play", "0"]
    training = train.Training(train.parse(["--release", str(release), "--out", str(out), *options]))
    if name == "untrained":
        training.arguments.rounds = 0
    elif name == "blank-target":
        training.network.target_input.weight.requires_grad_(False).zero_()
    elif name.endswith("-solids"):
        shuffled = np.random.default_rng(0).permutation(training.learned_ids).tolist()
        training.learned_ids = shuffled[: int(name.partition("-")[0])]
    out.mkdir(parents=True, exist_ok=True)
    training.run()


def play(player: Path, release: Path, split: str, out: Path) -> tuple[float, str]:
    """Let `rota eval` play. Returns the share of the tasks solved, and the count as text."""
    options = ["--policy", f"{player}/player.py:Player", "--release", str(release), "--split", split]
    # In a process of its own, which imports the folder's code and not the example's.
    command = [sys.executable, "-m", "rota_cli", "eval", *options, "--out", str(out)]
    subprocess.run(command, check=True, stdout=sys.stderr)
    solved = [episode.success for episode in read_run(out).episodes]
    return statistics.mean(solved), f"{sum(solved)} of {len(solved)}"


def main() -> int:
    """Print a row for each training, and fail if the mean of the seeds misses a target."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--release", type=Path, default=Path("build/release"))
    parser.add_argument("--other-release", type=Path, help="a release of other icons, to be played whole")
    parser.add_argument("--out", type=Path, default=Path("build/learned-benchmark"))
    parser.add_argument("--only", nargs="+", choices=SEEDS + CONTROLS, default=SEEDS + CONTROLS)
    options = parser.parse_args()
    torch.set_num_threads(1)
    rows, shares = [], {"test": [], "other": []}
    for name in options.only:
        folder = options.out / name
        train_one(name, options.release, folder)
        *_, last = csv.DictReader((folder / "curve.csv").read_text().splitlines())
        played = {"test": play(folder, options.release, "test", options.out / f"{name}-test")}
        if name in SEEDS and options.other_release:
            played["other"] = play(folder, options.other_release, "all", options.out / f"{name}-other")
        for kind, (share, count) in played.items():
            rows.append(
                (f"{name}, {last['step']} steps, {float(last['cpu_seconds']):.0f} s: {kind}", count, "", True)
            )
            shares[kind] += [share] * (name in SEEDS)
    for kind, target in (("test", 0.8), ("other", 0.7)):
        if shares[kind]:
            mean = statistics.mean(shares[kind])
            rows.append((f"mean of the seeds: {kind}", f"{mean:.0%}", f"{target:.0%}", mean >= target))
    return print_table(rows)


if __name__ == "__main__":
    sys.exit(main())

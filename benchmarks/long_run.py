"""Whether an episode of a model's run costs the same in a long run as in a short one.

    python benchmarks/long_run.py

`rota eval` plays 200 and then 2,000 episodes against a scripted server on loopback, each time in a new
process. The times leave out the start of that process, which would flatter the longer run.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import print_table

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))

from tests.rota_eval.scripted import ScriptedServer  # noqa: E402

MOST_GROWTH = 1.3
TASKS = 10

# The first run, of one episode a task, pays for the imports and for loading the solids.
_MEASURED = """
import json, resource, sys, time
from rota_cli.main import main
*arguments, repeats = sys.argv[1:]
assert main([*arguments, "--out", "warm-up"]) == 0
wall, cpu = time.perf_counter(), time.process_time()
assert main([*arguments, "--out", "run", "--repeats", repeats]) == 0
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
with open("cost.json", "w") as file:
    json.dump([time.perf_counter() - wall, time.process_time() - cpu, peak], file)
"""


def measure(episodes: int) -> tuple[float, float, float]:
    """Return the milliseconds of wall time and of CPU time an episode, and the run's peak megabytes."""
    server = ScriptedServer()  # it answers STOP, so that storing an episode weighs as much as it can
    arguments = [
        *("eval", "--model", "scripted", "--base-url", server.url, "--split", "all", "--limit", str(TASKS)),
        *("--release", str(ROOT / "tests/data/format1/release"), str(episodes // TASKS)),
    ]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            [sys.executable, "-c", _MEASURED, *arguments], cwd=folder, stdout=sys.stderr, check=True
        )
        wall, cpu, peak = json.loads(Path(folder, "cost.json").read_text())
    server.close()
    return 1000 * wall / episodes, 1000 * cpu / episodes, peak


def main() -> int:
    """Print the table, and return 1 if a cost grew too much."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--episodes", type=int, nargs=2, default=(200, 2000), metavar=("FEW", "MANY"))
    few, many = parser.parse_args().episodes
    names = {"Wall time an episode": "ms", "CPU time an episode": "ms", "Peak memory of the run": "MB"}
    return print_table(
        (
            f"{name}, {few:,} and {many:,} episodes",
            f"{short:.0f} and {long:.0f} {unit}: {long / short:.2f}x",
            f"at most {MOST_GROWTH}x",
            long <= MOST_GROWTH * short,
        )
        for (name, unit), short, long in zip(names.items(), measure(few), measure(many), strict=True)
    )


if __name__ == "__main__":
    sys.exit(main())

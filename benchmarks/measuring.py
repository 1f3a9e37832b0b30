"""What the benchmarks share: a table of results, and a timed build."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

# What was measured, the result, the target, and whether it is met.
Row = tuple[str, str, str, bool]

_BUILD = """
import json, resource, sys
from rota_cli.main import main
status = main(["build", "--out", "release", "--cache", "cache", *sys.argv[1:]])
peaks = [resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
with open("peaks.json", "w") as file:
    json.dump([peak / (2**20 if sys.platform == "darwin" else 2**10) for peak in peaks], file)
sys.exit(status)
"""


@dataclass(frozen=True)
class Cost:
    """Memory is the peak resident size, in megabytes."""

    seconds: float
    main_process: float
    largest_worker: float

    @property
    def memory(self) -> str:
        return f"main process {self.main_process:.0f} MB, largest worker {self.largest_worker:.0f} MB"


def print_table(rows: Iterable[Row]) -> int:
    """Print Markdown, and return the exit code."""
    missed = 0
    print("| | Measured | Target |\n|---|---|---|")
    for name, result, target, met in rows:
        print(f"| {name} | {result}{'' if met else ' **MISSED**'} | {target} |", flush=True)
        missed += not met
    return 1 if missed else 0


def timed_build(folder: Path, *arguments: str) -> Cost:
    """In a new folder nothing is cached or compiled.

    Call it while this process is small: a child starts with its parent's peak.
    """
    settings = {"NUMBA_CACHE_DIR": str(folder / "numba"), "DAGSTER_HOME": str(folder / "dagster")}
    command, began = [sys.executable, "-c", _BUILD, *arguments], time.perf_counter()
    if subprocess.call(command, cwd=folder, env=os.environ | settings, stdout=sys.stderr):
        sys.exit("The build failed.")
    return Cost(time.perf_counter() - began, *json.loads((folder / "peaks.json").read_text()))

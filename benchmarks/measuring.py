"""What the benchmarks share: a table of results, and a timed cold build."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path

# What was measured, the result, the target, and whether it is met.
Row = tuple[str, str, str, bool]


def print_table(rows: Iterable[Row]) -> int:
    """Print Markdown, and return the exit code."""
    missed = 0
    print("| | Measured | Target |\n|---|---|---|")
    for name, result, target, met in rows:
        print(f"| {name} | {result}{'' if met else ' **MISSED**'} | {target} |", flush=True)
        missed += not met
    return 1 if missed else 0


def timed_build(folder: Path, *arguments: str) -> tuple[float, float]:
    """Seconds, and the largest process's peak megabytes. In a new folder nothing is cached or compiled.

    Call it while this process is small: a child starts with its parent's peak.
    """
    folder.mkdir(exist_ok=True)
    settings = {"NUMBA_CACHE_DIR": str(folder / "numba"), "DAGSTER_HOME": str(folder / "dagster")}
    command = [sys.executable, "-m", "rota_cli", "build", "--out", "release", "--cache", "cache", *arguments]
    began = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, env=os.environ | settings, stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit("The build failed.")
    return time.perf_counter() - began, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)

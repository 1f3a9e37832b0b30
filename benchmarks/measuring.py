"""What the benchmarks share: a table of results, the CPU's name, and a timed build."""

import json
import os
import platform
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tabulate import tabulate

# What was measured, the result, the target, and whether it is met.
Row = tuple[str, str, str, bool]

# The environment in which numba and NumPy use no AVX-512. NumPy renamed its feature groups in version 2.4.
AVX2_ALONE = {
    "NUMBA_CPU_NAME": "x86-64-v3",
    "NUMBA_CPU_FEATURES": "+avx2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512F AVX512CD AVX512_SKX AVX512_ICL AVX512_SPR",
}

_BUILD = """
import collections, json, psutil, resource, sys
from pipeline.engine.run import BuildRun
from rota_cli.main import main

def cpu_seconds():
    everyone = [psutil.Process(), *psutil.Process().children()]
    return sum(sum(process.cpu_times()[:4]) for process in everyone)

def timed(method):
    def call(run, name, *rest):
        began = cpu_seconds()
        result = method(run, name, *rest)
        steps[name] += cpu_seconds() - began
        return result
    return call

steps = collections.Counter()
BuildRun.materialize, BuildRun.check = timed(BuildRun.materialize), timed(BuildRun.check)
status = main(["build", "--out", "release", "--cache", "cache", *sys.argv[1:]])
peaks = [resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
with open("peaks.json", "w") as file:
    json.dump([*(peak / (2**20 if sys.platform == "darwin" else 2**10) for peak in peaks), steps], file)
sys.exit(status)
"""


@dataclass(frozen=True)
class Cost:
    """What a build took: its time, and the peak resident size of its processes in megabytes."""

    seconds: float
    main_process: float
    largest_worker: float
    # The CPU seconds of each stage and check, in all processes.
    steps: dict[str, float]

    @property
    def peak(self) -> float:
        """The memory of the largest process."""
        return max(self.main_process, self.largest_worker)

    @property
    def memory(self) -> str:
        """The memory figures as text."""
        return f"main process {self.main_process:.0f} MB, largest worker {self.largest_worker:.0f} MB"


def vector_set() -> str:
    """Name the widest vector instructions that numba compiles for in this process."""
    from numba.core.registry import cpu_target  # late, as a timed build inherits this process's memory

    features = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
    names = {"+avx512bw": "AVX-512", "+avx2": "AVX2", "+neon": "NEON"}
    return next((name for feature, name in names.items() if feature in features), "baseline instructions")


def describe_cpu() -> str:
    """Name the CPU, its design and the vector instructions in use, such as "AMD EPYC (znver3), AVX2"."""
    from llvmlite.binding import get_host_cpu_name

    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text() if info.exists() else "")
    return f"{model[1] if model else platform.machine()} ({get_host_cpu_name()}), {vector_set()}"


def median_and_range(values: Sequence[float], style: str, unit: str = "") -> str:
    """Write a figure such as "12 ms (11 to 14)". `style` formats each number, and one value has no range."""
    middle, low, high = (style.format(pick(values)) for pick in (statistics.median, min, max))
    return f"{middle}{unit} ({low} to {high})" if len(values) > 1 else f"{middle}{unit}"


def print_table(rows: Iterable[Row]) -> int:
    """Print the rows as a Markdown table. Returns the exit code, which is 1 if a target is missed."""
    rows = list(rows)
    cells = [(name, result + ("" if met else " **MISSED**"), target) for name, result, target, met in rows]
    print(tabulate(cells, ["", "Measured", "Target"], "pipe", disable_numparse=True))
    return int(not all(met for *_, met in rows))


def timed_build(folder: Path, *arguments: str) -> Cost:
    """Run `rota build` in a folder, and measure it. In a new folder nothing is cached or compiled.

    Call it while this process is small: a child starts with its parent's peak.
    """
    settings = {"NUMBA_CACHE_DIR": str(folder / "numba"), "DAGSTER_HOME": str(folder / "dagster")}
    command, began = [sys.executable, "-c", _BUILD, *arguments], time.perf_counter()
    if subprocess.call(command, cwd=folder, env=os.environ | settings, stdout=sys.stderr):
        sys.exit("The build failed.")
    return Cost(time.perf_counter() - began, *json.loads((folder / "peaks.json").read_text()))

"""Time the renderer, the env and a cold build against Open3D casting 320x320 rays on one thread.

Each figure is the median of several runs, with its range. Calls are timed in CPU time, and the start and the
build by the clock, so those need a quiet machine. Needs the raycast extra.
Example: python benchmarks/speed.py --avx2 --builds 5
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import gymnasium as gym
import numpy as np
from measuring import AVX2_ALONE, Row, describe_cpu, median_and_range, print_table, timed_build, vector_set
from scipy.spatial.transform import Rotation
from tqdm import tqdm

import rota
from pipeline.stages.paths.raycast import make_rays, make_scene, pixel_centres

AUTHORS_POSES = 3_321_957
POSES, CASTS, STEPS = 200, 3, 50

FIRST_OBSERVATION = """
import sys, time
began = time.perf_counter()
import gymnasium, rota
gymnasium.make("rota/Align-v0", release=rota.load(sys.argv[1])).reset(seed=0)
print(time.perf_counter() - began)
"""


def time_task(task: rota.Task, env: gym.Env, runs: int, random: np.random.Generator) -> list[Counter]:
    """CPU seconds a call in each run. The rivals take turns, so that they meet the same machine."""
    scene, pixels, results = make_scene(task), pixel_centres(), []
    # The peer is timed on the cast alone: its tree and its rays are made beforehand.
    scene.cast_rays(make_rays(np.eye(3), pixels), nthreads=1)
    for _ in range(runs):
        poses, seconds = Rotation.random(POSES, rng=random).as_matrix(), Counter()

        def timed(name: str, count: int, call, *arguments, seconds=seconds, **options):
            began = time.thread_time()
            result = call(*arguments, **options)
            seconds[name] += (time.thread_time() - began) / count
            return result

        for rays in [make_rays(pose, pixels) for pose in poses[:CASTS]]:
            timed("cast", CASTS, scene.cast_rays, rays, nthreads=1)
        env.reset(options={"task_id": task.task_id})
        env.step(0)  # warms the caches, as the peer's first cast does
        timed("batch", POSES, task.iou, poses)
        timed("single", POSES, list, map(task.iou, poses))
        ended = True
        for action in random.integers(24, size=STEPS):
            if ended:
                env.reset(options={"task_id": task.task_id})
            ended = any(timed("step", STEPS, env.step, action)[2:4])
        results.append(seconds)
    return results


def seconds_a_call(release: rota.Release, every: int, runs: int) -> dict[str, np.ndarray]:
    """For each kind of call, its mean time over the tasks in each run."""
    env, random = gym.make("rota/Align-v0", release=release, split=None), np.random.default_rng(0)
    results = [time_task(task, env, runs, random) for task in tqdm(list(release.values())[::every], "meshes")]
    return {key: np.mean([[run[key] for run in task] for task in results], axis=0) for key in results[0][0]}


def call_rows(seconds: dict[str, np.ndarray]) -> Iterator[Row]:
    """The rows for the peer, the renderer and the env."""
    yield "the peer: one cast", median_and_range(seconds["cast"] * 1e3, "{:.1f}", " ms"), "", True
    for name, key, least in (
        ("`Task.iou`, random poses in a batch", "batch", 550 if vector_set() == "AVX-512" else 400),
        ("`Task.iou`, one pose a call", "single", 200),
        ("`env.step`, with the shaded view", "step", 50),
    ):
        ratios = seconds["cast"] / seconds[key]
        result = f"{np.median(seconds[key]) * 1e6:.0f} µs, {median_and_range(ratios, '{:.0f}x')} the peer"
        yield name, result, f">= {least}x", np.median(ratios) >= least


def start_row(release: rota.Release, runs: int) -> Row:
    """The row for a new process's time to its first observation."""
    command = [sys.executable, "-c", FIRST_OBSERVATION, str(release.path)]
    seconds = [float(subprocess.check_output(command)) for _ in range(runs)]
    name = "`import rota` to the first observation, once compiled"
    return name, median_and_range(seconds, "{:.2f}", " s"), "about 1 s", np.median(seconds) < 1.5


def build_twice() -> tuple:
    """The costs of a cold build, and of the same build again."""
    with tempfile.TemporaryDirectory() as folder:
        return tuple(timed_build(Path(folder), "--workers", "2") for _ in range(2))


def build_rows(builds: list[tuple], cast: float) -> Iterator[Row]:
    """The rows for the builds, given the peer's seconds a cast."""
    cold, warm = np.array([[cost.seconds for cost in pair] for pair in builds]).T
    ratios = cast * AUTHORS_POSES / cold
    result = f"{median_and_range(cold, '{:.0f}', ' s')}, {median_and_range(ratios, '1/{:.0f}')} of the peer"
    yield "cold `rota build` on 2 cores, with compiling", result, "<= 1/1100", np.median(ratios) >= 1100
    largest = max((pair[0] for pair in builds), key=lambda cost: cost.peak)
    yield "its memory", largest.memory, "< 2 GB each", largest.peak < 2000
    yield "the same build again", median_and_range(warm, "{:.1f}", " s"), "seconds", np.median(warm) < 20


def parse_arguments() -> argparse.Namespace:
    """Read and check the command line."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("release", nargs="?", default="build/release")
    add("--every", type=int, default=16, metavar="N", help="time every Nth task (default: 16)")
    add("--runs", type=int, default=5, metavar="N", help="repeat each timing N times (default: 5)")
    add("--builds", type=int, default=0, metavar="N", help="also time N cold builds (default: 0)")
    add("--avx2", action="store_true", help="keep our code from using AVX-512; the peer is left as it is")
    arguments = parser.parse_args()
    if min(arguments.every, arguments.runs) < 1 or arguments.builds < 0:
        parser.error("--every and --runs are at least 1, and --builds is at least 0")
    if arguments.avx2 and vector_set() not in ("AVX2", "AVX-512"):
        parser.error("--avx2 needs a CPU that has AVX2")
    return arguments


def main() -> int:
    """Print the table. The exit code is 1 if a target is missed."""
    arguments = parse_arguments()
    if arguments.avx2 and vector_set() != "AVX2":
        # numba and NumPy choose their instructions when they are imported.
        return subprocess.call([sys.executable, *sys.argv], env=os.environ | AVX2_ALONE)
    release = rota.load(arguments.release)
    builds = [build_twice() for _ in range(arguments.builds)]
    seconds = seconds_a_call(release, arguments.every, arguments.runs)
    rows = [*call_rows(seconds), start_row(release, arguments.runs)]
    if builds:
        rows += build_rows(builds, float(np.median(seconds["cast"])))
    print(f"{describe_cpu()}. The median of {arguments.runs} runs, with their range.\n")
    return print_table(rows)


if __name__ == "__main__":
    sys.exit(main())

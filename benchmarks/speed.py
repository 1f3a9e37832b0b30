"""Time the renderer, the env and a cold build against Open3D casting 320x320 rays on one thread.

Needs the audit extra and a quiet machine. Example: python benchmarks/speed.py --build
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import gymnasium as gym
import numpy as np
from measuring import Row, print_table, timed_build
from scipy.spatial.transform import Rotation
from tqdm import tqdm

import rota
from pipeline.audit import make_rays, make_scene, pixel_centres

AUTHORS_POSES = 3_321_957
POSES, CASTS, STEPS = 200, 5, 50

FIRST_OBSERVATION = """
import sys, time
began = time.perf_counter()
import gymnasium, rota
gymnasium.make("rota/Align-v0", release=rota.load(sys.argv[1])).reset(seed=0)
print(time.perf_counter() - began)
"""


def seconds_a_call(release: rota.Release, every: int) -> dict[str, float]:
    """Means over the tasks. The rivals take turns on each mesh, so that they meet the same machine."""
    env = gym.make("rota/Align-v0", release=release, split=None)
    random, seconds, pixels = np.random.default_rng(0), Counter(), pixel_centres()
    tasks = list(release.values())[::every]
    for task in tqdm(tasks, "meshes"):
        poses = Rotation.random(POSES, rng=random).as_matrix()
        # The peer is timed on the cast alone: its tree and its rays are made beforehand.
        scene, rays = make_scene(task), [make_rays(pose, pixels) for pose in poses[:CASTS]]
        scene.cast_rays(rays[0], nthreads=1)
        env.reset(options={"task_id": task.task_id})
        env.step(0)
        calls = {
            "cast": (CASTS, lambda: [scene.cast_rays(r, nthreads=1) and None for r in rays]),  # noqa: B023
            "batch": (POSES, lambda: task.iou(poses)),  # noqa: B023
            "single": (POSES, lambda: [task.iou(pose) for pose in poses]),  # noqa: B023
        }
        for name, (count, call) in calls.items():
            began = time.perf_counter()
            call()
            seconds[name] += (time.perf_counter() - began) / count
        for action in random.integers(24, size=STEPS):
            began = time.perf_counter()
            _, _, terminated, truncated, _ = env.step(action)
            seconds["step"] += (time.perf_counter() - began) / STEPS
            if terminated or truncated:
                env.reset(options={"task_id": task.task_id})
    return {name: total / len(tasks) for name, total in seconds.items()}


def rows(release: rota.Release, every: int, build: bool) -> Iterator[Row]:
    if build:
        with tempfile.TemporaryDirectory() as folder:
            cold, warm = (timed_build(Path(folder), "--workers", "2") for _ in range(2))
    seconds = seconds_a_call(release, every)
    cast = seconds["cast"]
    yield "the peer: one cast", f"{cast * 1e6:,.0f} µs", "", True
    for name, key, least in (
        ("`Task.iou`, random poses in a batch", "batch", 200),
        ("`Task.iou`, one pose a call", "single", 200),
        ("`env.step`, with the shaded view", "step", 15),
    ):
        ratio = cast / seconds[key]
        yield name, f"{seconds[key] * 1e6:.0f} µs, {ratio:.0f}x the peer", f">= {least}x", ratio >= least
    command = [sys.executable, "-c", FIRST_OBSERVATION, str(release.path)]
    first = np.median([float(subprocess.check_output(command)) for _ in range(5)])
    yield "`import rota` to the first observation, once compiled", f"{first:.2f} s", "about 1 s", first < 1.5
    if build:
        ratio = cast * AUTHORS_POSES / cold.seconds
        yield (
            "cold `rota build` on 2 cores, with compiling",
            f"{cold.seconds:.0f} s, 1/{ratio:.0f} of the peer",
            "<= 1/250",
            ratio >= 250,
        )
        yield "its memory", cold.memory, "< 2 GB each", max(cold.main_process, cold.largest_worker) < 2000
        yield "the same build again", f"{warm.seconds:.1f} s", "seconds", warm.seconds < 20


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("release", nargs="?", default="build/release")
    parser.add_argument("--every", type=int, default=4, metavar="N", help="time every Nth task (default: 4)")
    parser.add_argument("--build", action="store_true", help="also time a cold build")
    arguments = parser.parse_args()
    return print_table(list(rows(rota.load(arguments.release), arguments.every, arguments.build)))


if __name__ == "__main__":
    sys.exit(main())

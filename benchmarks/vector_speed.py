"""Time the vector env at 64x64 with all views, against Open3D casting 320x320 rays on one thread.

Needs the raycast extra and two quiet cores. Example: python benchmarks/vector_speed.py
"""

import argparse
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from measuring import Row, print_table
from scipy.spatial.transform import Rotation
from tqdm import trange

import rota
from pipeline.stages.paths.raycast import make_rays, make_scene, pixel_centres

ENVS, STEPS, WARM_STEPS = 256, 5, 15
# In a run the envs take this many short turns each, because a shared machine's speed drifts within seconds.
TURNS = 8
FOR_TRAINING = {
    "scramble_lengths": (6, 16),
    "shaping": "pose_error",
    "teacher": True,
    "autoreset_mode": "SameStep",
}


def cast_timer(tasks: list[rota.Task]) -> Callable[[], float]:
    """Make a function that gives the seconds of one cast. The peer's trees and rays are made beforehand."""
    poses, pixels = Rotation.random(len(tasks), rng=0).as_matrix(), pixel_centres()
    casts = [(make_scene(task), make_rays(pose, pixels)) for task, pose in zip(tasks, poses, strict=True)]

    def seconds() -> float:
        began = time.perf_counter()
        for scene, rays in casts:
            scene.cast_rays(rays, nthreads=1)
        return (time.perf_counter() - began) / len(casts)

    seconds()
    return seconds


def step_timer(release: rota.Release, task_ids: list[str], **settings: Any) -> Callable[[], list[float]]:
    """Make a function that plays random rotations, and gives each step's seconds for one env, with resets."""
    envs = gym.make_vec(
        "rota/AlignVec-v0", ENVS, release=release, task_ids=task_ids, size=64, stack=True, **settings
    )
    for first in range(0, len(task_ids), ENVS):  # every solid is read before the clock starts
        envs.reset(seed=0, options={"task_id": np.resize(task_ids[first:], ENVS).tolist()})
    random, restarts = np.random.default_rng(0), 0

    def seconds(steps: int = STEPS) -> list[float]:
        nonlocal restarts
        times = []
        for actions in random.integers(rota.STOP, size=(steps, ENVS)):
            began = time.perf_counter()
            _, _, terminated, truncated, info = envs.step(actions)
            # The step after an end only resets. Its time is counted, but it is no step.
            times.append((time.perf_counter() - began) / (ENVS - restarts))
            restarts = 0 if "final_obs" in info else np.count_nonzero(terminated | truncated)
        return times

    seconds(WARM_STEPS)
    return seconds


def rows(release: rota.Release, every: int, runs: int) -> Iterator[Row]:
    """The rivals take turns in each run, so that they meet the same machine."""
    task_ids = list(release)[::every]
    peer = cast_timer([release[task_id] for task_id in task_ids])
    timers = [
        step_timer(release, task_ids, threads=1),
        step_timer(release, task_ids, threads=2),
        step_timer(release, task_ids, threads=1, **FOR_TRAINING),
    ]

    def run() -> list[float]:
        # The median leaves out the steps in which another program was given one of the cores.
        return [peer(), *np.median([[timer() for timer in timers] for _ in range(TURNS)], axis=(0, 2))]

    cast, one, two, training = np.array([run() for _ in trange(runs, desc="runs")]).T
    yield "the peer: one cast", f"{np.median(cast) * 1e6:,.0f} µs", "", True
    for name, seconds, ratios, digits, against, least in (
        ("a step on one core", one, cast / one, 0, "the peer", 120),
        ("a step on two cores", two, one / two, 2, "one core", 1.7),
        ("one core, with scrambles, shaping and the teacher", training, cast / training, 0, "the peer", 0),
    ):
        low, middle, high = (f"{ratio:.{digits}f}x" for ratio in np.percentile(ratios, [0, 50, 100]))
        result = f"{np.median(seconds) * 1e6:.1f} µs, {middle} {against} ({low} to {high})"
        yield name, result, f">= {least}x" if least else "", bool(np.median(ratios) >= least)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("release", nargs="?", default="build/release")
    parser.add_argument("--every", type=int, default=4, metavar="N", help="use every Nth task (default: 4)")
    parser.add_argument("--runs", type=int, default=5, help="give the median and range of these (default: 5)")
    arguments = parser.parse_args()
    return print_table(list(rows(rota.load(arguments.release), arguments.every, arguments.runs)))


if __name__ == "__main__":
    sys.exit(main())

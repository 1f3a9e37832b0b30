"""What it costs to score each move by the moves left, against a plain `rota.shortest_path` on the same poses.

It also checks that the two agree, and times an env's step with each teacher. All times are CPU time.

Example: python benchmarks/moves_left.py build/release
"""

import argparse
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import gymnasium as gym
import numpy as np
from measuring import Row, describe_cpu, print_table

import rota
from rota.search.goal_map import recent_goal_map
from rota.search.moves_left import MovesLeft
from rota_eval.report.measures.floor import play_baselines

PLAYERS = ("pose-greedy", "iou-greedy", "probe", "blind", "random")
MOST_COST = 0.5


def scoring(release: rota.Release, task_ids: list[str]) -> Iterator[Row]:
    """Each side makes its own goal map for each episode, as it would in a run."""
    for run in play_baselines(release, task_ids, PLAYERS, 1, "playing"):
        seconds, ours, plain = np.zeros(2), [], []
        for episode in run.episodes:
            task = release[episode.task_id]
            recent_goal_map.cache_clear()
            began = time.process_time()
            follower = MovesLeft(task, task.initial_pose)
            ours += [follower.step(action).moves for action in episode.actions]
            recent_goal_map.cache_clear()
            halfway = time.process_time()
            plain += [
                len(rota.shortest_path(task, np.reshape(it.pose_after, (3, 3)))) for it in episode.steps
            ]
            seconds += halfway - began, time.process_time() - halfway
        (own, other), ratio = 1000 * seconds / len(ours), seconds[0] / seconds[1]
        differing = sum(one not in (None, two) for one, two in zip(ours, plain, strict=True))
        result = f"{own:.2f} ms against {other:.2f} ms: {ratio:.2f}"
        yield f"a move of `{run.player}`", result, f"<= {MOST_COST}", ratio <= MOST_COST
        counts = f"{differing} differ and {ours.count(None)} are null, of {len(ours):,}"
        yield "its moves left", counts, "none differs", not differing


def teaching(release: rota.Release, task_ids: list[str]) -> Iterator[Row]:
    """Follow each teacher through the tasks. Resets count, and so does each solid's goal map."""
    for teacher in (True, "exact"):
        recent_goal_map.cache_clear()
        env, steps, spl = gym.make("rota/Align-v0", release=release, teacher=teacher), 0, 0.0
        began = time.process_time()
        for task_id in task_ids:
            info, moves = env.reset(options={"task_id": task_id})[1], 0
            while not info["end_reason"]:
                info, moves = env.step(info["teacher_action"])[-1], moves + 1
            steps, spl = steps + moves, spl + info["success"] * release[task_id].reference_length / moves
        each = 1000 * (time.process_time() - began) / steps
        yield (
            f"a step with `teacher={teacher!r}`",
            f"{each:.2f} ms, at an SPL of {spl / len(task_ids):.3f}",
            "",
            True,
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("release", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth test task")
    arguments = parser.parse_args()
    release = rota.load(arguments.release)
    task_ids = release.task_ids("test")[:: arguments.every]
    # Both sides share the kernels and the tables of rotations, which are made once.
    list(scoring(release, release.task_ids("train")[:5]))
    list(teaching(release, task_ids))
    print(describe_cpu())
    return print_table([*scoring(release, task_ids), *teaching(release, task_ids)])


if __name__ == "__main__":
    sys.exit(main())

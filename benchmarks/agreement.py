"""Hold a build of the published release against the paper's data. Exits with 1 if a target is missed.

Example: python benchmarks/agreement.py build/release
"""

import argparse
import csv
import sys
from collections.abc import Iterator
from pathlib import Path

import gymnasium as gym
import numpy as np
from measuring import Row, print_table
from PIL import Image

import rota
from rota.actions import apply_path
from rota.episode import replay

PUBLISHED = Path(__file__).parent.parent / "tests/data/published"


def published(name: str) -> list[dict[str, str]]:
    with (PUBLISHED / name).open(newline="") as file:
        return list(csv.DictReader(file))


def succeeds_in_env(env: gym.Env, task_id: str, path: list[int]) -> bool:
    env.reset(options={"task_id": task_id})
    for action in path:
        _, _, terminated, truncated, info = env.step(action)
        if terminated or truncated:
            return bool(info["success"])
    return False


def split_rows(release: rota.Release) -> Iterator[Row]:
    test, train = release.task_ids("test"), release.task_ids("train")
    same = test == sorted((PUBLISHED / "test_ids.txt").read_text().split())
    yield (
        "tasks; test; train",
        f"{len(release)}; {len(test)}; {len(train)}",
        "674; 100; 574",
        len(train) == 574 and len(release) == 674,
    )
    yield "test ids equal the paper's", str(same), "True", same
    mean = np.mean([release[task_id].initial_iou for task_id in test])
    yield "mean initial IoU of the test split", f"{mean:.4f}", "0.4794 +- 0.003", abs(mean - 0.4794) <= 0.003
    symmetric = sum(len(release[task_id].symmetries) > 1 for task_id in test)
    yield "test solids with more than one symmetry", str(symmetric), "", True


def score_rows(release: rota.Release, env: gym.Env) -> Iterator[Row]:
    errors, successes = [], []
    for row in published("beam_paths.csv"):
        task, path = release[row["task_id"]], rota.parse_path(row["path"])
        errors.append(abs(task.iou(apply_path(path, task.initial_pose)) - float(row["iou"])))
        successes.append(replay(task.solid.views, task.initial_pose, path).success)
    yield (
        f"mean IoU error on {len(errors)} beam paths",
        f"{np.mean(errors):.4f}",
        "<= 0.0025",
        np.mean(errors) <= 0.0025,
    )
    yield "of those paths, succeed", f"{np.mean(successes):.1%}", ">= 96%", np.mean(successes) >= 0.96
    solved = sum(
        succeeds_in_env(env, row["task_id"], rota.parse_path(row["path"]))
        for row in published("human_paths.csv")
    )
    yield "human paths that succeed in the env", f"{solved} of 50", ">= 48", solved >= 48


def picture_rows(release: rota.Release, env: gym.Env) -> Iterator[Row]:
    areas, ious = [], []
    for row in published("point_cloud_values.csv"):
        task = release[row["task_id"]]
        areas.append(abs(np.count_nonzero(task.silhouette(np.eye(3))) / int(row["target_pixels"]) - 1))
        ious.append(abs(task.initial_iou - float(row["initial_iou"])))
    yield "target area against point clouds, worst", f"{max(areas):.1%}", "<= 3%", max(areas) <= 0.03
    yield "initial IoU against point clouds, worst", f"{max(ious):.4f}", "<= 0.015", max(ious) <= 0.015
    greys = []
    for path in sorted((PUBLISHED / "panels").glob("*.png")):
        ours = env.reset(options={"task_id": path.stem})[0]["shaded"]
        greys.append(np.abs(np.asarray(Image.open(path), float)[:, 326:646] - ours).mean())
    yield "shaded view, mean grey difference, worst panel", f"{max(greys):.2f}", "<= 3", max(greys) <= 3
    lowest = min(release.table(["front_iou"])["front_iou"].to_pylist())
    yield "lowest front_iou", f"{lowest:.4f}", ">= 0.98", lowest >= 0.98


def path_rows(release: rota.Release, env: gym.Env) -> Iterator[Row]:
    solved = sum(succeeds_in_env(env, task.task_id, list(task.reference_path)) for task in release.values())
    yield (
        "reference paths that succeed in the env",
        f"{solved} of {len(release)}",
        "all",
        solved == len(release),
    )
    ours, theirs = np.array([(task.reference_length, task.published_length) for task in release.values()]).T
    yield "mean reference length", f"{ours.mean():.3f}", "<= 5.88", ours.mean() <= 5.88
    yield "longest reference path", str(ours.max()), "<= 10", ours.max() <= 10
    yield "shorter than published; longer", f"{(ours < theirs).sum()}; {(ours > theirs).sum()}", "", True
    finished = sum(release.table(["search_finished"])["search_finished"].to_pylist())
    yield "searches that finished", f"{finished} of {len(release)}", "", True


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("release", nargs="?", default="build/release")
    release = rota.load(parser.parse_args().release)
    env = gym.make("rota/Align-v0", release=release, split=None)
    return print_table(
        [
            *split_rows(release),
            *score_rows(release, env),
            *picture_rows(release, env),
            *path_rows(release, env),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())

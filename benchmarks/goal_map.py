"""Does the search's goal map leave out poses that succeed? Renders random poses, and looks each success up.

Example: python benchmarks/goal_map.py build/release --poses 3000
"""

import argparse
import sys

import numpy as np
from measuring import print_table
from scipy.spatial.transform import Rotation
from tqdm import tqdm

import rota
from rota.actions import ROTATIONS
from rota.protocol import SUCCESS_IOU
from rota.search.goal_map import map_goals
from rota.search.join import find_candidates
from rota.search.quaternions import from_matrix

LOOKUPS_A_SOLID = 100


def sample_poses(task: rota.Task, count: int, random: np.random.Generator) -> np.ndarray:
    """Draw poses: a third anywhere, a third near any roll of either side, and a third near the symmetries."""
    third = count // 3
    turns = np.column_stack([random.uniform(0, 360, third), 180 * random.integers(2, size=third)])
    rolls = Rotation.from_euler("zy", turns, degrees=True).as_matrix()
    centres = np.concatenate([rolls, random.choice(task.symmetries, third)])
    nudges = random.normal(size=(len(centres), 3)) * np.geomspace(0.005, 0.3, len(centres))[:, None]
    near = Rotation.from_rotvec(random.permutation(nudges)).as_matrix() @ centres
    return np.concatenate([Rotation.random(third, rng=random).as_matrix(), near])


def main() -> int:
    """Print how many successes the map misses, and return 1 if it misses any."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("release", nargs="?", default="build/release")
    parser.add_argument("--poses", type=int, default=3000, help="for each task (default: 3000)")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth task only")
    arguments = parser.parse_args()
    random, tried, missed = np.random.default_rng(0), 0, 0
    tasks = list(rota.load(arguments.release).values())[:: arguments.every]
    for task in tqdm(tasks, "solids"):
        goals, poses = map_goals(task.solid.views), sample_poses(task, arguments.poses, random)
        scores = task.iou(poses)
        # The narrowest successes are the ones that a map would lose.
        for row in [row for row in np.argsort(scores) if scores[row] >= SUCCESS_IOU][:LOOKUPS_A_SOLID]:
            start = from_matrix(ROTATIONS[0].T @ poses[row])
            tried += 1
            if 0 not in find_candidates(goals, start, 1, limit=10_000).paths:
                missed += 1
                tqdm.write(f"{task.task_id}: missed a pose of IoU {scores[row]:.4f}", file=sys.stderr)
    name = f"narrow successes on {len(tasks)} solids that the map leaves out"
    return print_table([(name, f"{missed} of {tried:,}", "0", not missed)])


if __name__ == "__main__":
    sys.exit(main())

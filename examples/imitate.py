"""Train a linear policy to undo one 30-degree turn, by imitating the shortest-path teacher in a vector env.

Example: python examples/imitate.py --steps 300
"""

import argparse

import gymnasium as gym
import numpy as np
from PIL import Image
from tqdm import trange

import rota

ENVS = 8


def features(observation: dict[str, np.ndarray]) -> np.ndarray:
    """For each env: the shaded view at 10x10, and how well the silhouette fits after a roll each way."""
    rows = []
    for target, shaded, current in zip(
        *(observation[name] for name in ("target", "shaded", "current")), strict=True
    ):
        rolled = [np.asarray(Image.fromarray(current).rotate(angle)) for angle in (-30, 30)]
        fits = np.array([(picture & target).sum() / (picture | target).sum() for picture in rolled])
        rows.append([*shaded.reshape(10, 32, 10, 32).mean(axis=(1, 3)).ravel() / 255, *fits**4, 1.0])
    return np.array(rows)


def success_rate(envs: gym.vector.VectorEnv, weights: np.ndarray, episodes: int = 200) -> float:
    """The share of episodes that the policy solves with its first move."""
    rewards = []
    for seed in range(0, episodes, ENVS):
        observation, _ = envs.reset(seed=seed)
        rewards += list(envs.step((features(observation) @ weights).argmax(axis=1))[1])
    return float(np.mean(rewards))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--release", default="build/release")
    parser.add_argument("--steps", type=int, default=300, help="vector steps of training data")
    parser.add_argument("--test-on", default="test", choices=["test", "train"])
    arguments = parser.parse_args()
    release = rota.load(arguments.release)
    settings = {
        "release": release,
        "scramble_lengths": (1, 1),
        "vector_kwargs": {"autoreset_mode": "SameStep"},
    }
    train, test = (
        gym.make_vec("rota/Align-v0", ENVS, "sync", split=split, **settings)
        for split in ("train", arguments.test_on)
    )

    seen, taught = [], []
    observation, info = train.reset(seed=10_000)
    for _ in trange(arguments.steps, desc="teacher"):
        states = zip(info["task_id"], info["pose"], strict=True)
        actions = [rota.shortest_path(release[task_id], pose)[0] for task_id, pose in states]
        seen += list(features(observation))
        taught += actions
        observation, _, _, _, info = train.step(np.array(actions))

    x, y = np.array(seen), np.eye(24)[taught]
    weights = np.linalg.solve(x.T @ x + 0.1 * np.eye(x.shape[1]), x.T @ y)  # ridge regression
    print(f"solved before training: {success_rate(test, np.zeros_like(weights)):.0%}")
    print(f"solved after training: {success_rate(test, weights):.0%}")


if __name__ == "__main__":
    main()

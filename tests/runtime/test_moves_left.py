"""The moves left, against brute force and the prover, and what the envs make of them."""

import gymnasium as gym
import numpy as np
import pytest

import rota
from pipeline.proof import prove
from rota.actions import ROTATION_COUNT, STOP, apply_path
from rota.search import moves_left
from rota.search.moves_left import MovesLeft
from rota.wrappers import ShapedReward
from tests.runtime.solids import brute_force

pytestmark = pytest.mark.slow


def walk(task, pose, actions):
    """Each pose after a move, with the distance that a follower gives it."""
    follower = MovesLeft(task, pose)
    for action in actions:
        pose = apply_path([action], pose)
        yield pose, follower.step(int(action))


def test_near_the_target_they_equal_brute_force(release):
    rng, seen = np.random.default_rng(0), set()
    for task in list(release.values())[:4]:
        for pose, distance in walk(task, np.eye(3), rng.integers(ROTATION_COUNT, size=7)):
            expected = (0,) if task.iou(pose) >= 0.9 else brute_force(task.solid.views, pose, 3)
            assert distance.moves == expected[0] if expected else distance.moves > 3
            assert task.iou(apply_path(distance.path, pose)) >= 0.9
            seen.add(distance.moves)
    assert seen >= {1, 2, 3, 4}


def test_far_from_it_they_equal_a_fresh_search_and_the_prover_finds_nothing_shorter(release):
    rng = np.random.default_rng(1)
    for task in list(release.values())[:4]:
        for pose, distance in walk(task, task.initial_pose, rng.integers(ROTATION_COUNT, size=12)):
            assert distance.moves == len(rota.shortest_path(task, pose))
        assert prove(task.solid.views, pose, distance.moves).status == "proved"
    assert prove(task.solid.views, pose, distance.moves + 1).status == "refuted"


def test_a_search_that_gives_up_claims_no_number(release, monkeypatch):
    task = max(release.values(), key=lambda task: task.reference_length)
    monkeypatch.setattr(moves_left, "LONGEST_SEARCH", 2)
    distance = MovesLeft(task, apply_path([0], task.initial_pose)).distance
    assert (distance.least, distance.moves) == (3, None)


def test_the_exact_teacher_is_shortest_and_the_default_shaping_rewards_each_of_its_moves(release):
    env = ShapedReward(gym.make("rota/Align-v0", release=release, split="all", size=32, teacher="exact"))
    for task in release.values():
        _, info = env.reset(options={"task_id": task.task_id})
        for left in range(task.reference_length, 0, -1):
            assert info["moves_left"] == left
            _, reward, _, _, info = env.step(info["teacher_action"])
            assert reward == 1 + (left == 1)
        assert info["success"]


def test_stopping_and_going_in_circles_earn_nothing(release):
    env = ShapedReward(gym.make("rota/Align-v0", release=release, size=32))
    env.reset(seed=0)
    assert sum(env.step(action)[1] for action in (0, 8, 12, 4, STOP)) == 0


def test_a_misspelt_teacher_is_refused(release):
    with pytest.raises(ValueError, match="'exact'"):
        gym.make("rota/Align-v0", release=release, teacher="exakt")

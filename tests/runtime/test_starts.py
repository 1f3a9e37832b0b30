"""Where both envs start: the split that they draw from, and a pose that the user gives."""

import gymnasium as gym
import numpy as np
import pytest

import rota
from rota.actions import ROTATIONS


def drawn(kind, release, **settings):
    """The tasks that many episodes start on."""
    settings |= {"release": release.path, "size": 24, "views": ["current"]}
    if kind == "single":
        env = gym.make("rota/Align-v0", **settings)
        return {env.reset(seed=seed)[1]["task_id"] for seed in range(100)}
    envs = gym.make_vec(kind, 10, **settings)
    return {task_id for seed in range(0, 100, 10) for task_id in envs.reset(seed=seed)[1]["task_id"]}


@pytest.mark.parametrize("kind", ["single", "rota/Align-v0", "rota/AlignVec-v0"])
def test_training_meets_no_test_task_nor_its_family_unless_they_are_named(kind, leaky_release):
    alike, *others = leaky_release.task_ids("train")
    assert leaky_release.training_ids() == others
    for settings in ({}, {"split": "train"}, {"scramble_lengths": (1, 3)}):
        assert drawn(kind, leaky_release, **settings) == set(others)
    assert drawn(kind, leaky_release, task_ids=[alike]) == {alike}
    assert drawn(kind, leaky_release, split="test") == set(leaky_release.task_ids("test"))
    assert drawn(kind, leaky_release, split="all") == set(leaky_release)


def test_a_reset_plays_any_task_that_it_names(leaky_release):
    env = gym.make("rota/Align-v0", release=leaky_release)
    for task_id in leaky_release:
        assert env.reset(options={"task_id": task_id})[1]["task_id"] == task_id


def test_an_episode_starts_at_a_given_pose(release):
    env = gym.make("rota/Align-v0", release=release, split="train", scramble_lengths=(6, 16))
    pose = ROTATIONS[rota.action_index("YAW_POS", 30)]
    observation, info = env.reset(seed=0, options={"pose": pose.tolist()})
    assert np.array_equal(observation["current"], env.unwrapped.task.silhouette(pose))
    assert np.array_equal(info["pose"], pose) and not info["is_success"]
    assert env.step(rota.action_index("YAW_NEG", 30))[4]["is_success"]
    rounded = env.reset(options={"pose": pose.round(3)})[1]["pose"]
    assert np.allclose(rounded @ rounded.T, np.eye(3), atol=1e-12)
    assert not np.allclose(env.reset()[1]["pose"], pose)


def test_the_vector_env_takes_one_pose_or_one_for_each_env(release):
    envs = gym.make_vec("rota/AlignVec-v0", 3, release=release, split="train", size=32)
    assert np.array_equal(envs.reset(options={"pose": ROTATIONS[0]})[1]["pose"], ROTATIONS[[0, 0, 0]])
    assert np.array_equal(envs.reset(options={"pose": ROTATIONS[:3]})[1]["pose"], ROTATIONS[:3])
    with pytest.raises(ValueError, match="pose has 2 entries, but there are 3 envs"):
        envs.reset(options={"pose": ROTATIONS[:2]})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pose": -np.eye(3)}, "would mirror"),
        ({"pose": ROTATIONS[:2]}, "3x3 rotation matrix"),
        ({"pose": np.eye(3), "scramble_lengths": (1, 2)}, "not both"),
    ],
)
def test_a_start_that_cannot_be_is_refused(release, options, message):
    with pytest.raises(ValueError, match=message):
        gym.make("rota/Align-v0", release=release).reset(options=options)

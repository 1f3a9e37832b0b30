"""Where both envs start: the split that they draw from, and a pose that the user gives."""

import gymnasium as gym
import numpy as np
import pytest

import rota
from rota.actions import ROTATIONS

NO_SPLIT = "No split was named.*split='train'"


def test_what_looks_like_training_warns_when_no_split_is_named(release):
    with pytest.warns(UserWarning, match=NO_SPLIT):
        envs = gym.make_vec("rota/AlignVec-v0", 8, release=release, size=32)
    assert set(envs.reset(seed=0)[1]["task_id"]) <= set(release.task_ids("test"))
    with pytest.warns(UserWarning, match=NO_SPLIT):
        gym.make("rota/Align-v0", release=release, scramble_lengths=(1, 3))
    env = gym.make("rota/Align-v0", release=release)
    env.reset()
    with pytest.warns(UserWarning, match=NO_SPLIT):
        env.reset(options={"scramble_lengths": (1, 3)})


def test_a_named_split_or_named_tasks_give_no_warning(release, recwarn):
    for chosen in ({"split": "test"}, {"split": None}, {"task_ids": release.task_ids("train")}):
        gym.make_vec("rota/AlignVec-v0", 2, release=release, **chosen)
        gym.make("rota/Align-v0", release=release, scramble_lengths=(1, 3), **chosen)
    assert not recwarn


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

import multiprocessing
import pickle
import subprocess
import sys
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import rota
from rota.actions import ROTATIONS
from rota.wrappers import ShapedReward

ENVS = 6


@pytest.fixture
def make(release):
    return lambda count=ENVS, **settings: gym.make_vec(
        "rota/AlignVec-v0", count, release=release, **{"split": "all", "size": 32} | settings
    )


def assert_same(ours, theirs):
    if isinstance(theirs, dict):
        assert set(ours) == set(theirs)
        for key in theirs:
            assert_same(ours[key], theirs[key])
    elif isinstance(theirs, tuple) or (isinstance(theirs, np.ndarray) and theirs.dtype == object):
        for our_item, their_item in zip(ours, theirs, strict=True):
            assert_same(our_item, their_item)
    else:
        np.testing.assert_array_equal(ours, theirs, strict=True)


def varied_actions(release, info, step, random):
    """Env 0 dawdles uphill until the budget ends, env 1 may stop, 2 and 3 wander, and the rest are taught."""
    actions, fine = info["teacher_action"].copy(), np.arange(3, 24, 4)
    climb = fine[release[info["task_id"][0]].iou(ROTATIONS[fine] @ info["pose"][0]).argmax()]
    actions[:4] = [climb, 3, 7][step % 3], random.integers(18, 25), *random.integers(24, size=2)
    return actions


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mode", "shaping", "threads", "settings"),
    [
        ("NextStep", "iou", 1, {"size": 64, "stack": True}),
        ("NextStep", "pose_error", 2, {"size": 50, "scramble_lengths": (2, 9)}),
        ("SameStep", "iou", 2, {"size": 50, "scramble_lengths": (2, 9)}),
        ("SameStep", "pose_error", 3, {"size": 320, "views": ("shaded", "current"), "split": "train"}),
        ("SameStep", "moves_left", 2, {"size": 32, "teacher": "exact", "scramble_lengths": (2, 6)}),
        ("Disabled", None, 1, {"size": 64, "stack": True, "scramble_lengths": (6, 16)}),
    ],
)
def test_it_equals_single_envs_step_by_step(make, release, mode, shaping, threads, settings):
    settings = {"split": "all", "teacher": True} | settings
    ours = make(autoreset_mode=mode, shaping=shaping, shaping_weight=2, threads=threads, **settings)
    wrappers = [partial(ShapedReward, measure=shaping, weight=2)] if shaping else []
    theirs = gym.make_vec(
        "rota/Align-v0", ENVS, "sync", {"autoreset_mode": mode}, wrappers, release=release, **settings
    )
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    assert ours.metadata["autoreset_mode"].value == mode
    _, info = first = ours.reset(seed=7)
    assert_same(first, theirs.reset(seed=7))
    random, ends = np.random.default_rng(0), set()
    for step in range(150):
        actions = varied_actions(release, info, step, random)
        pictures, rewards, terminated, truncated, info = ours.step(actions)
        expected = theirs.step(actions)
        assert_same((pictures, terminated, truncated, info), (expected[0], *expected[2:]))
        assert rewards == pytest.approx(expected[1], abs=1e-7)
        ends |= set(info.get("final_info", info)["end_reason"])
        if mode == "Disabled" and (ended := terminated | truncated).any():
            fresh = ours.reset(options={"reset_mask": ended})
            assert_same(fresh, theirs.reset(options={"reset_mask": ended}))
            for key in ("task_id", "pose", "teacher_action"):
                info[key][ended] = fresh[1][key][ended]
    assert ends == {None, "success", "stop", "stagnation", "budget"}


def test_threads_change_nothing(make):
    alone, together = make(70, threads=1), make(70, threads=4)
    assert_same(alone.reset(seed=1), together.reset(seed=1))
    for actions in np.random.default_rng(0).integers(25, size=(8, 70)):
        assert_same(alone.step(actions), together.step(actions))


def test_each_env_can_be_given_its_task_and_seed(make, release):
    task_ids = list(release)[:ENVS]
    assert make().reset(options={"task_id": task_ids})[1]["task_id"].tolist() == task_ids
    assert set(make().reset(options={"task_id": task_ids[3]})[1]["task_id"]) == {task_ids[3]}
    poses = make(scramble_lengths=(6, 16)).reset(seed=[1, 2, 1, 2, 1, 2])[1]["pose"]
    assert np.array_equal(poses[:2], poses[4:])
    assert not np.array_equal(poses[0], poses[1])


def test_what_it_returned_stays_as_it_was_and_may_be_changed(make):
    envs, twin = make(stack=True), make(stack=True)
    first, expected = envs.reset(seed=0), twin.reset(seed=0)
    envs.step([0] * ENVS)
    assert_same(first, expected)
    pictures, *_, info = twin.step([0] * ENVS)
    pictures[:], info["pose"][:], info["iou"][:], info["_iou"][:] = 0, 0, 1, False
    assert_same(envs.step([8] * ENVS), twin.step([8] * ENVS))


@pytest.mark.slow
def test_a_pickled_env_carries_on_in_another_process(make):
    envs, moves = make(), np.random.default_rng(0).integers(25, size=(20, ENVS))
    envs.reset(seed=0)
    script = (
        "import pickle, sys; envs, moves = pickle.load(sys.stdin.buffer); "
        "pickle.dump(tuple(map(envs.step, moves)), sys.stdout.buffer)"
    )
    there = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps((envs, moves)))
    assert_same(pickle.loads(there), tuple(map(envs.step, moves)))


def test_it_renders_each_envs_full_panel(make, release):
    envs = make(2, render_mode="rgb_array")
    _, info = envs.reset(seed=0)
    for frame, task_id, pose in zip(envs.render(), info["task_id"], info["pose"], strict=True):
        assert frame.shape == (320, 972, 3)
        assert np.array_equal(frame[:, -320:, 1], release[task_id].silhouette(pose))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_child_gets_threads_of_its_own(make):
    envs = make(threads=2)
    envs.reset(seed=0)
    child = multiprocessing.get_context("fork").Process(target=envs.step, args=([0] * ENVS,), daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0


def test_gymnasiums_vector_wrappers_work_on_it(make):
    envs = gym.wrappers.vector.RecordEpisodeStatistics(make(teacher=True))
    _, info = envs.reset(seed=0)
    while "episode" not in info:
        info = envs.step(info["teacher_action"])[4]
    assert data_equivalence(info["_episode"], info["success"])
    assert set(info["episode"]["r"][info["success"]]) == {1}


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([0, 0, 25, 0, 0, 0], r"not 25 \(env 2\)"),
        ([-1] * 6, "not -1"),
        ([0] * 5, "shape"),
        ([0.5] * 6, "float"),
    ],
)
def test_a_bad_step_or_reset_changes_nothing(make, actions, message):
    envs, twin = make(), make()
    envs.reset(seed=0), twin.reset(seed=0)
    with pytest.raises(ValueError, match=message):
        envs.step(actions)
    with pytest.raises(KeyError, match="no task 'nope'"):
        envs.reset(options={"task_id": ["single_00001"] * 5 + ["nope"]})
    assert_same(envs.step([1] * ENVS), twin.step([1] * ENVS))


def test_mistakes_are_named(make):
    for settings, message in (
        ({"count": 0}, "num_envs"),
        ({"threads": 0}, "threads"),
        ({"shaping": "angle"}, "shaping is 'moves_left', 'iou' or 'pose_error'"),
        ({"autoreset_mode": "same"}, "'NextStep', 'SameStep', 'Disabled'"),
    ):
        with pytest.raises(ValueError, match=message):
            make(**settings)
    envs = make(autoreset_mode="Disabled")
    with pytest.raises(gym.error.ResetNeeded):
        envs.step([0] * ENVS)
    with pytest.raises(gym.error.ResetNeeded):
        envs.reset(options={"reset_mask": np.arange(ENVS) < 2})
    with pytest.raises(ValueError, match="seed has 2 entries"):
        envs.reset(seed=[1, 2])
    with pytest.raises(ValueError, match="reset_mask is 6 bools"):
        envs.reset(options={"reset_mask": [0, 1]})
    envs.reset(seed=0)
    envs.step([0, rota.STOP, 0, 0, 0, 0])
    with pytest.raises(gym.error.ResetNeeded, match=r"envs \[1\] have ended"):
        envs.step([0] * ENVS)


def test_seeds_and_attributes_are_those_of_single_envs(make, release):
    settings = {"split": "all", "size": 32, "render_mode": "rgb_array"}
    ours, theirs = make(3, **settings), gym.make_vec("rota/Align-v0", 3, "sync", release=release, **settings)
    for envs in (ours, theirs):
        envs.reset(seed=7)
        envs.reset(seed=[None, 1, None])
    assert ours.np_random_seed == theirs.np_random_seed == (7, 1, 9)
    assert [random.random() for random in ours.np_random] == [random.random() for random in theirs.np_random]
    for name in ("task", "np_random_seed", "render_mode", "observation_space", "action_space"):
        assert ours.get_attr(name) == theirs.get_attr(name)
    assert_same(ours.call("render"), theirs.call("render"))
    with pytest.raises(AttributeError, match="no 'colour'; they have task"):
        ours.get_attr("colour")

import csv
import pickle
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import rota
from rota.actions import COARSE_ACTIONS, ROTATIONS
from rota.wrappers import PanelObservation, ShapedReward

ROOT = Path(__file__).parents[2]


@pytest.fixture
def make(release_path):
    return lambda **settings: gym.make("rota/Align-v0", release=release_path, **settings)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"split": None, "scramble_lengths": (2, 4)},
        {"size": 64, "stack": True, "teacher": True},
        {"size": 84, "views": ["current"]},
    ],
)
@pytest.mark.slow
def test_it_passes_gymnasiums_checks(make, settings):
    assert check_env(make(render_mode="rgb_array", **settings).unwrapped) is None


def test_reference_paths_earn_one_reward_at_their_end(make, release):
    env = make(split=None)
    for task in release.values():
        _, info = env.reset(options={"task_id": task.task_id})
        assert (info["iou"], info["end_reason"]) == (task.initial_iou, None)
        steps = [env.step(action) for action in task.reference_path]
        assert [step[1:4] for step in steps] == [(0, False, False)] * (len(steps) - 1) + [(1, True, False)]
        assert (steps[-1][4]["iou"], steps[-1][4]["end_reason"]) == (task.reference_iou, "success")


def test_a_published_human_path_succeeds(make):
    with (ROOT / "tests/data/published/human_paths.csv").open() as file:
        row = next(csv.DictReader(file))
    env = make()
    env.reset(options={"task_id": row["task_id"]})
    assert any(env.step(action)[1] == 1 for action in rota.parse_path(row["path"]))


def test_stop_terminates_and_the_budget_truncates(make, release):
    env = make()
    env.reset(seed=0)
    assert env.step(rota.STOP)[1:4] == (0, True, False)
    task = release["single_00001"]
    _, info = env.reset(options={"task_id": task.task_id})
    for step in range(48):  # climb by one degree, wasting two moves in three
        fine = np.arange(3, 24, 4)
        climb = fine[task.iou(ROTATIONS[fine] @ info["pose"]).argmax()]
        _, _, terminated, truncated, info = env.step([climb, 3, 7][step % 3])
    assert (terminated, truncated, info["end_reason"]) == (False, True, "budget")


def test_a_seed_fixes_the_draws_and_they_stay_in_the_split(make, release):
    def draws(seed):
        env = make(split="train")
        return [env.reset(seed=seed if turn == 0 else None)[1]["task_id"] for turn in range(20)]

    assert draws(1) == draws(1) != draws(2)
    assert {release[task_id].split for task_id in draws(1)} == {"train"}


def test_the_tasks_drawn_can_be_all_or_a_list(make, release):
    def drawn(**settings):
        env = make(size=24, **settings)
        return {env.reset(seed=seed)[1]["task_id"] for seed in range(80)}

    assert drawn(split="all") == set(release) == set(release.task_ids("all"))
    chosen = release.task_ids("train")[2:5]
    assert drawn(task_ids=chosen) == set(chosen)


def test_make_vec_still_takes_wrappers(release_path):
    envs = gym.make_vec("rota/Align-v0", 2, release=release_path, wrappers=[PanelObservation])
    assert envs.reset(seed=0)[0].shape == (2, 320, 972)


def test_the_teacher_takes_the_move_that_most_lowers_the_pose_error(make, release):
    env = make(size=24, teacher=True)
    for task in release.values():
        _, info = env.reset(options={"task_id": task.task_id})
        while not info["end_reason"]:
            errors = task.pose_error(ROTATIONS @ info["pose"])
            assert errors[info["teacher_action"]] == pytest.approx(errors.min(), abs=1e-4)
            info = env.step(info["teacher_action"])[4]
        assert info["success"]


def test_a_pickled_env_carries_on_from_mid_episode(make):
    env = make(render_mode="rgb_array")
    env.reset(seed=3)
    env.step(5)
    twin = pickle.loads(pickle.dumps(env))
    assert data_equivalence(env.step(8), twin.step(8), exact=True)
    assert twin.render().shape == (320, 972, 3)
    assert data_equivalence(env.reset(), twin.reset(), exact=True)


def test_changing_what_it_returns_changes_nothing_inside(make):
    env = make()
    observation, info = env.reset(seed=0)
    expected = env.step(0)
    observation, info = env.reset(seed=0)
    observation["target"][:], info["pose"][:] = 7, 0
    assert data_equivalence(env.step(0), expected, exact=True)


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")
@pytest.mark.parametrize("mode", ["sync", pytest.param("async", marks=pytest.mark.slow)])
def test_it_runs_as_a_vector_env(release_path, mode):
    envs = gym.make_vec("rota/Align-v0", 2, mode, release=release_path)
    observation, _ = envs.reset(seed=0)
    assert observation["shaded"].shape == (2, 320, 320)
    for actions, reasons in (([24, 3], ["stop", None]), ([3, 24], [None, "stop"])):
        assert envs.step(np.array(actions))[4]["end_reason"].tolist() == reasons
    envs.close()


def test_fresh_scrambles_have_the_chosen_lengths(make, release):
    env = make(split=None, scramble_lengths=(1, 1))
    starts = [env.reset(seed=seed)[1] for seed in range(30)]
    moves = {min(COARSE_ACTIONS, key=lambda a: np.abs(ROTATIONS[a] - info["pose"]).max()) for info in starts}
    assert moves == set(COARSE_ACTIONS)
    assert all(
        any(np.array_equal(info["pose"], ROTATIONS[a]) for a in moves) and info["iou"] < 0.9
        for info in starts
    )
    longer = env.reset(seed=0, options={"scramble_lengths": (5, 9)})[1]["pose"]
    assert not any(np.allclose(longer, rotation) for rotation in ROTATIONS)


@pytest.mark.parametrize("measure", ["iou", "pose_error"])
def test_shaped_rewards_sum_to_the_net_progress(make, release, measure):
    task, env = release["single_00001"], ShapedReward(PanelObservation(make()), measure, weight=2)
    observation, first = env.reset(options={"task_id": task.task_id})
    assert observation in env.observation_space
    assert observation.shape == (320, 972)
    steps = [env.step(action) for action in task.reference_path]
    last = steps[-1][4]
    gain = {
        "iou": last["iou"] - first["iou"],
        "pose_error": (task.pose_error(first["pose"]) - task.pose_error(last["pose"])) / 180,
    }
    assert sum(step[1] for step in steps) == pytest.approx(1 + 2 * gain[measure])


def test_mistakes_are_named(make):
    with pytest.raises(ValueError, match="'train', 'test' or 'all'"):
        make(split="validation")
    with pytest.raises(ValueError, match="scramble_lengths"):
        make(scramble_lengths=(5, 2))
    with pytest.raises(ValueError, match="scramble_lengths"):
        make(scramble_lengths=(1.5, 2))
    with pytest.raises(ValueError, match="task_ids is a list"):
        make(task_ids="single_00001")
    with pytest.raises(KeyError, match="no task 'nope'"):
        make(task_ids=["nope"])
    with pytest.raises(ValueError, match="without size and stack"):
        PanelObservation(make(size=64))
    with pytest.raises(KeyError, match="no task 'nope'"):
        make().reset(options={"task_id": "nope"})
    with pytest.raises(ValueError, match="taskid"):
        make().reset(options={"taskid": "single_00001"})


@pytest.mark.slow
def test_playing_imports_no_heavy_library(release_path):
    script = (
        "import sys, gymnasium, rota; gymnasium.make('rota/Align-v0', release=sys.argv[1]).reset(); "
        "heavy = {'dagster', 'shapely', 'trimesh', 'manifold3d', 'svgpathtools', 'open3d', 'pandas'}; "
        "print(*heavy & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, release_path], text=True).strip() == ""

"""The learned baseline in examples/learned. These tests need the `train` extra."""

import csv
import importlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock
from scipy.spatial.transform import Rotation

from rota.actions import ROTATIONS
from rota_eval import read_run
from tests.tools import import_extra

torch = import_extra("torch", "train")
pytestmark = [pytest.mark.slow, pytest.mark.extras]

FOLDER = Path(__file__).parents[2] / "examples/learned"


@pytest.fixture(scope="module")
def example():
    """Imports the example's modules, and forgets them afterwards, because their names are common ones."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(FOLDER)
        yield importlib.import_module
    torch.set_num_threads(threads)
    for path in FOLDER.glob("*.py"):
        sys.modules.pop(path.stem, None)


@pytest.fixture
def train(example, release_path):
    brief = ["--release", str(release_path), "--rounds", "2", "--round-steps", "16", "--play", "0"]
    return lambda out, *more: example("train").main([*brief, "--device", "cpu", "--out", str(out), *more])


def test_the_players_moves_are_the_envs(example):
    assert np.allclose(example("network").MOVES, ROTATIONS, atol=1e-6)


def labels(example, poses, symmetries):
    return example("teacher").right_answer(*(torch.tensor(part).float() for part in (poses, symmetries)))


def test_the_best_labelled_move_most_lowers_the_pose_error(example, release):
    poses = Rotation.random(20, rng=0).as_matrix()
    for task in release.values():
        right = labels(example, poses, np.array([task.symmetries] * len(poses)))
        for pose, best in zip(poses, right.moves.argmax(1), strict=True):
            errors = task.pose_error(ROTATIONS @ pose)
            assert errors[best] == pytest.approx(errors.min(), abs=0.2)


@pytest.mark.parametrize("is_back", [False, True])
def test_the_labelled_roll_and_tilt_are_those_that_made_the_pose(example, is_back):
    pose = Rotation.from_euler("xzy", [180 * is_back, 90, 30], degrees=True).as_matrix()
    right = labels(example, pose[None], np.eye(3)[None, None])
    assert right.rolls.argmax() == 32 * is_back + 8
    assert right.tilt[0].tolist() == pytest.approx([0.5, 0], abs=1e-6)


def test_only_train_tasks_are_used_and_no_family_is_on_both_sides(example, leaky_release):
    release = leaky_release
    learned, held = example("train").hold_out(release)
    assert held
    assert sorted(learned + held) == release.task_ids("train")[1:]
    assert not {release[name].family for name in learned} & {release[name].family for name in held}


def play(folder, release_path, out):
    """Play in a process of its own, which imports the folder's code and not the example's."""
    options = ["--policy", f"{folder}/player.py:Player", "--release", release_path, "--out", out]
    command = [sys.executable, "-m", "rota_cli", "eval", *options, "--split", "all", "--limit", "6"]
    subprocess.run(command, check=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
    return read_run(out).episodes


def test_it_learns_and_rota_eval_plays_it(train, example, release, release_path, tmp_path):
    out = tmp_path / "learned"
    assert train(out, "--rounds", "1", "--round-steps", "160", "--play", "1") is None
    with (out / "curve.csv").open() as file:
        curve = list(csv.DictReader(file))
    assert [row["step"] for row in curve] == ["0", "160"]
    assert float(curve[-1]["held_out_loss"]) < 0.8 * float(curve[0]["held_out_loss"])
    assert (out / "curve.png").read_bytes().startswith(b"\x89PNG")

    trained = np.mean([episode.success for episode in play(out, release_path, tmp_path / "run")])
    torch.manual_seed(0)
    untrained = example("train").share_solved(example("network").Network(), release, list(release)[:6])
    assert trained >= untrained + 0.3


def test_the_checkpoint_of_another_network_is_not_overwritten(train, tmp_path):
    torch.save({"settings": {}, "network": {}}, path := tmp_path / "checkpoint.pt")
    before = path.read_bytes()
    assert "not a checkpoint of this network" in train(tmp_path)
    assert path.read_bytes() == before


def test_an_interrupted_run_ends_with_the_same_weights(train, example, tmp_path, monkeypatch):
    training = example("train").Training
    train_round = training._train_round

    def interrupted(self, number, progress):
        loss = train_round(self, number, progress)
        if number == 2:
            raise KeyboardInterrupt
        return loss

    assert train(tmp_path / "whole") is None
    with monkeypatch.context() as patch:
        patch.setattr(training, "_train_round", interrupted)
        assert "Interrupted" in train(tmp_path / "cut")
    assert "made with --seed 0" in train(tmp_path / "cut", "--seed", "1")
    assert train(tmp_path / "cut") is None
    whole, cut = (torch.load(tmp_path / name / "weights.pt") for name in ("whole", "cut"))
    assert all(torch.equal(whole[name], cut[name]) for name in whole)


def test_folders_that_cannot_be_used_are_named_and_left_alone(train, tmp_path):
    (tmp_path / "player.py").write_text("mine")
    assert f"{tmp_path} exists and holds no checkpoint" in train(tmp_path)
    (tmp_path / "checkpoint.pt").write_text("cut short")
    assert "checkpoint.pt is damaged" in train(tmp_path)
    assert (tmp_path / "player.py").read_text() == "mine"
    with FileLock(tmp_path / "busy/.lock"):
        assert "Another training" in train(tmp_path / "busy")
    assert "nowhere" in train(tmp_path / "new", "--release", "nowhere")

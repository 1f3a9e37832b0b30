"""The learned baseline in examples/learned. These tests need the `train` extra."""

import csv
import importlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import rota
from rota.actions import ROTATIONS
from rota.files.locks import own_folder
from rota_eval import read_run

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.slow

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
    assert np.allclose(example("player")._MOVES, ROTATIONS, atol=1e-6)


def test_the_labels_agree_with_the_depth_in_the_shaded_view(example, release):
    """Where the near side of the ball is left, the full-size view has the ball's own brightness."""
    network = example("network")
    x, y, z = network.BALL.numpy().reshape(-1, 3).T
    uncut = 110 + 6 * z + 1.8 * x
    readable, agreements = (z > 8) & (uncut < 230), []
    for task, pose in zip(release.values(), Rotation.random(12, rng=0).as_matrix(), strict=False):
        small = rota.shrink({"target": task.silhouette(np.eye(3))}, 64, ["target"], stack=True)
        poses = torch.tensor(pose, dtype=torch.float32)[None, None]
        left = network.surface_left(torch.from_numpy(small), poses, network.BALL.view(-1, 3))[0, 0].numpy()
        grey = task.shaded(pose)[np.rint(160 + 4.5 * y).astype(int), np.rint(160 + 4.5 * x).astype(int)]
        agreements.append(((left > 0.5) == (grey > uncut - 3))[readable].mean())
    assert np.mean(agreements) > 0.93


def test_only_train_tasks_are_used_and_no_family_is_on_both_sides(example, release):
    learned, held = example("train").hold_out(release)
    assert held
    assert sorted(learned + held) == release.task_ids("train")
    assert not {release[name].family for name in learned} & {release[name].family for name in held}


def test_it_learns_and_rota_eval_plays_it(train, example, release, release_path, tmp_path):
    out = tmp_path / "learned"
    assert train(out, "--round-steps", "48", "--play", "1") is None
    with (out / "curve.csv").open() as file:
        curve = list(csv.DictReader(file))
    assert [row["step"] for row in curve] == ["0", "48", "96"]
    assert float(curve[-1]["held_out_loss"]) < 0.7 * float(curve[0]["held_out_loss"])
    assert (out / "curve.png").read_bytes().startswith(b"\x89PNG")

    play = ["--policy", f"{out}/player.py:Player", "--release", release_path, "--out", tmp_path / "run"]
    command = [sys.executable, "-m", "rota_cli", "eval", *play, "--split", "all", "--limit", "6"]
    subprocess.run(command, check=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
    trained = np.mean([episode.success for episode in read_run(tmp_path / "run").episodes])
    torch.manual_seed(0)
    untrained = example("train").share_solved(example("network").Network().eval(), release, list(release)[:6])
    assert trained >= untrained + 0.5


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
    with own_folder(tmp_path / "busy", "train", lambda: None):
        assert "Another training" in train(tmp_path / "busy")
    assert "nowhere" in train(tmp_path / "new", "--release", "nowhere")

"""Stable-Baselines3 takes the env as it is. These tests need the `train` extra."""

import re
from pathlib import Path

import gymnasium as gym
import pytest

from tests.tools import import_extra

env_checker = import_extra("stable_baselines3.common.env_checker", "train")
pytestmark = [pytest.mark.slow, pytest.mark.extras]


def test_its_checker_has_no_complaint(release):
    assert env_checker.check_env(gym.make("rota/Align-v0", release=release, size=64, stack=True)) is None


def test_ppo_trains_as_the_manual_shows(release_path, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/guides/training.md").read_text(encoding="utf-8")
    (shown,) = re.findall(r"^```py\n(.*?)^```", manual, re.DOTALL | re.MULTILINE)
    shortened, changes = re.subn(r"n_steps=\d+", "n_steps=32", shown)
    shortened, more_changes = re.subn(r"learn\([\d_]+\)", "learn(256)", shortened)
    assert changes == more_changes == 1
    (tmp_path / "build").mkdir()
    (tmp_path / "build/release").symlink_to(release_path)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(shortened, names)

    model = names["model"]
    assert type(model.policy.features_extractor).__name__ == "NatureCNN"
    first_layer = next(model.policy.features_extractor.parameters())
    assert first_layer.shape[1] == 3
    assert model.policy.optimizer.state[first_layer]["exp_avg"].abs().max() > 0

    full_size, _ = gym.make("rota/Align-v0").reset(seed=0)
    turn = type("Turn", (), {"observation": full_size})
    assert names["player"](turn) in range(25)


def test_it_logs_a_success_rate(release):
    from stable_baselines3 import PPO

    env = gym.make(
        "rota/Align-v0", release=release, split="train", scramble_lengths=(1, 1), size=36, stack=True
    )
    model = PPO("CnnPolicy", env, n_steps=128, n_epochs=1, seed=0).learn(128)
    assert list(model.ep_success_buffer) == [episode["r"] == 1 for episode in model.ep_info_buffer] != []

from contextlib import suppress
from pathlib import Path

import gymnasium as gym
import pytest

import rota
from pipeline.config.making import recipe_of
from pipeline.config.recipe import SETTINGS
from pipeline.engine.workers import Workers
from rota import RotaError
from rota_cli.main import main, make_parser
from tests.pipeline.versions.building import build, stars

HUGE = 10**12
RELEASE = str(Path(__file__).parents[1] / "data/proved/release")


def test_every_count_of_the_recipe_has_a_limit():
    for name in (name for name, it in SETTINGS.items() if it.kind is int):
        with pytest.raises(RotaError, match="less than or equal to"):
            recipe_of({name: HUGE})
    with pytest.raises(RotaError, match="at most 1,024"):
        Workers(HUGE)


def test_no_flag_but_a_seed_takes_a_huge_whole_number():
    unlimited = set()
    for command in make_parser()._subparsers._group_actions[0].choices.values():
        for option in command._actions:
            with suppress(Exception):
                if isinstance(option.type(str(HUGE)), int):
                    unlimited.add(option.dest)
    assert unlimited == {"seed"}


def test_the_error_of_a_flag_states_its_limit(capsys):
    with pytest.raises(SystemExit):
        main(["build", "--scrambles-per-icon", "100000000"])
    assert "at least 1 and at most 10,000" in capsys.readouterr().err


def test_products_have_limits_too(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("rota_eval.runs.evaluation.MAX_TASKS", 5)
    options = ["--release", RELEASE, "--split", "all", "--repeats", "5", "--out", "run"]
    assert main(["eval", "--policy", "random", *options]) == 1
    assert "limit of 5 episodes" in capsys.readouterr().err
    assert not Path("run").exists()
    monkeypatch.setattr("pipeline.stages.shapes.icons.MAX_TASKS", 5)
    with pytest.raises(RotaError, match="at most 5 tasks"):
        build("v1", stars("icons", range(3)), scrambles_per_icon=2)


@pytest.mark.parametrize(
    "options",
    [{"num_envs": 10**9}, {"num_envs": 7_000}, {"threads": HUGE}, {"scramble_lengths": (1, HUGE)}],
)
def test_the_envs_refuse_a_count_past_its_limit(options):
    with pytest.raises(ValueError, match="at most"):
        gym.make_vec("rota/AlignVec-v0", release=RELEASE, split="all", **options)


def test_a_search_has_a_limit():
    with pytest.raises(ValueError, match="at most 100,000,000"):
        rota.shortest_path(next(iter(rota.load(RELEASE).values())), budget=HUGE)

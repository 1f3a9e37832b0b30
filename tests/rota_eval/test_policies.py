import json
import shutil
import subprocess
import sys
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from filelock import FileLock

from rota.actions import COARSE_ACTIONS, ROTATIONS, inverse_action
from rota_eval import read_run
from rota_eval.game import Game
from rota_eval.players.policies import BASELINES
from rota_eval.turns import Visibility
from tests.rota_eval.support import command, snapshot

pytestmark = pytest.mark.slow


def test_the_reference_solves_every_task(run_policy, release, out):
    assert run_policy("reference", "--split", "all").code == 0
    assert {e.task_id: tuple(e.actions) for e in read_run(out).episodes} == {
        task_id: task.reference_path for task_id, task in release.items()
    }
    assert json.loads((out / "summary.json").read_text())["success_pct"] == 100


@pytest.mark.parametrize("name", ["iou-greedy", "pose-greedy"])
def test_a_greedy_policy_takes_the_best_of_all_successors(run_policy, release, out, name):
    run_policy(name, "--limit", 2)
    for episode in read_run(out).episodes:
        task = release[episode.task_id]
        for step in episode.steps:
            successors = ROTATIONS @ np.reshape(step.pose_before, (3, 3))
            if name == "iou-greedy":
                assert step.iou_after == pytest.approx(task.iou(successors).max(), abs=1e-3)
            else:
                assert step.pose_error_after == pytest.approx(task.pose_error(successors).min(), abs=1e-4)


def test_rollback_undoes_every_move_that_lowered_the_iou(run_policy, out):
    run_policy("random-rollback", "--repeats", 2)
    pairs = [pair for episode in read_run(out).episodes for pair in pairwise(episode.steps)]
    undone = [b.index == inverse_action(a.index) for a, b in pairs if a.iou_after < a.iou_before]
    assert len(undone) > 20 and all(undone)


def test_the_blind_policy_needs_only_its_dice_and_draws_each_direction_alike():
    dice = SimpleNamespace(rng=np.random.default_rng(0))
    actions, counts = np.unique([BASELINES["blind"](dice).action for _ in range(6000)], return_counts=True)
    assert tuple(actions) == COARSE_ACTIONS and counts == pytest.approx(1000, abs=100)


class PicturesOnly:
    """A game that has nothing to give but its turns."""

    def __init__(self, game):
        self.turn = game.turn


def test_the_probe_keeps_what_raises_the_overlap_and_undoes_the_rest_from_two_pictures(release):
    angles = set()
    for task in list(release.values())[:4]:
        game = Game(task, Visibility(shaded=False, history=0))
        screen = PicturesOnly(game)
        while not game.over:
            game.play(BASELINES["probe"](screen))
        steps, index = game.record("probe").steps, 0
        while index + 1 < len(steps):
            trial, following = steps[index : index + 2]
            gained = trial.iou_after > trial.iou_before
            assert following.index == (trial.index if gained else inverse_action(trial.index))
            index += 1 if gained else 2
        played = [step.angle for step in steps]
        assert played == sorted(played, reverse=True)
        angles |= set(played)
    assert angles >= {30, 10, 5}


def test_the_geometry_policy_solves_a_task_from_its_turns_alone(first_task):
    game = Game(first_task, Visibility())
    screen = PicturesOnly(game)
    while not game.over:
        game.play(BASELINES["geometry"](screen))
    assert game.episode.success


def test_random_play_depends_on_the_seed_the_task_and_the_repeat_alone(run_policy, tmp_path):
    def paths(name, *options):
        run_policy("random", "--repeats", 4, "--out", tmp_path / name, *options)
        return {e.episode_id: tuple(e.actions) for e in read_run(tmp_path / name).episodes}

    whole = paths("whole", "--split", "all")
    assert len(set(whole.values())) == len(whole)
    assert {action for path in whole.values() for action in path} == set(range(24))
    assert paths("part", "--limit", 1).items() < whole.items()
    assert not paths("other", "--limit", 1, "--seed", 1).items() & whole.items()


@pytest.fixture
def write_player(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield lambda code: (tmp_path / "mine.py").write_text(code)
    sys.modules.pop("mine", None)


@pytest.mark.parametrize("name", ["mine:Player", "mine.py:Player"])
def test_a_users_player_sees_the_views_and_its_own_moves(run_policy, write_player, out, name):
    write_player(
        """
import numpy as np
from rota_eval import Decision
class Player:
    def __call__(self, turn):
        past = [decision.action for frame, decision in turn.history]
        seen = f"{sorted(turn.observation)} {past} {turn.steps_left} {turn.iou} {turn.threshold}"
        return np.int64(3 + 4 * turn.steps_used) if turn.steps_used < 2 else Decision(24, cot=seen)
"""
    )
    assert run_policy(name, "--limit", 1, "--no-shaded", "--history", 1).code == 0
    (episode,) = read_run(out).episodes
    assert episode.actions == [3, 7, 24]
    assert episode.steps[-1].cot == "['current', 'target'] [7] 46 None None"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def play(turn): return 25", "returned 25"),
        ("def play(turn): return 'YAW_POS'", "returned 'YAW_POS'"),
        ("def play(turn): return 1 / 0", "mine.py, line 1"),
        ("play = 3", "is not a player"),
        ("other = 3", "no attribute 'play'"),
        ("def play(", "SyntaxError"),
    ],
)
def test_a_faulty_player_gets_a_clear_error(run_policy, write_player, code, message):
    write_player(code)
    result = run_policy("mine:play")
    assert result.code == 1 and message in result.err


def test_a_player_that_crashed_resumes_after_its_finished_episodes(run_policy, write_player, out):
    write_player(
        "calls = []\ndef play(turn):\n    calls.append(1)\n    assert len(calls) != 2\n    return 24"
    )
    assert run_policy("mine:play", "--split", "all", "--limit", 3).code == 1
    assert len(read_run(out).episodes) == 1
    assert run_policy("mine:play", "--split", "all", "--limit", 3).code == 0
    assert (len(read_run(out).episodes), len(sys.modules["mine"].calls)) == (3, 4)


def test_another_setting_player_or_release_is_refused(run_policy, release_path, out, tmp_path):
    other = shutil.copytree(release_path, tmp_path / "other")
    manifest = json.loads((other / "manifest.json").read_text())
    (other / "manifest.json").write_text(json.dumps(manifest | {"digest": "0" * 64}))
    run_policy("random")
    before = snapshot(out)
    for arguments, message in [
        (["random", "--seed", 1], "seed was 42 and is now 1"),
        (["reference"], 'player was "random"'),
        (["random", "--release", other], "release was"),
    ]:
        result = run_policy(*arguments)
        assert result.code == 1 and message in result.err
    assert run_policy("random").code == 0
    assert snapshot(out) == before


@pytest.mark.parametrize("name", ["thesis.tex", "summary.json", "episodes.parquet"])
def test_a_folder_that_is_not_a_run_is_left_alone(run_policy, out, name):
    out.mkdir()
    (out / name).write_text("{}")
    result = run_policy("random")
    assert result.code == 1 and "not a run" in result.err
    assert [(path.name, path.read_text()) for path in out.iterdir()] == [(name, "{}")]


def test_two_evaluations_do_not_share_a_run(run_policy, out):
    run_policy("reference")
    with FileLock(out / ".lock"):
        assert "Another `rota eval`" in run_policy("reference").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["greedy"], "iou-greedy"),
        (["random", "--agent", "react"], "--agent goes with --model"),
        (["random", "--history", "some"], "all, none or a number"),
    ],
)
def test_bad_arguments_write_nothing(run_policy, out, arguments, message):
    result = run_policy(*arguments)
    assert result.code and message in result.err and not out.exists()


def test_only_a_real_model_run_needs_the_extra(release_path, tmp_path, server):
    common = ["eval", "--release", str(release_path), "--limit", "1"]
    model = [*common, "--model", "m", "--base-url", server.url]
    before = f"""
sys.modules.update(dict.fromkeys(["inspect_ai", "openai", "anthropic", "tenacity"]))
from rota_cli.main import main
assert main({common} + ["--policy", "random", "--out", "random"]) == 0
assert main({model} + ["--dry-run"]) == 0
"""
    result = subprocess.run(
        command(*model, "--out", "m", before=before), cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 1
    assert 'pip install -e ".[eval]"' in result.stderr and "Traceback" not in result.stderr
    assert not (tmp_path / "m").exists()

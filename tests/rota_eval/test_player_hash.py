"""A score belongs to the player that earned it. Each command has its own process, as a user's would."""

import json
import pickle
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tests.rota_eval.support import command, snapshot

pytestmark = pytest.mark.slow

STOPS = "class Player:\n    def __call__(self, turn):\n        return 24\n"


@pytest.fixture
def play(release_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(name, files=()):
        for path, text in dict(files).items():
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(path).write_text(text)
        arguments = command("eval", "--policy", name, "--release", release_path, "--out", "run")
        result = subprocess.run(arguments, capture_output=True, text=True)
        assert "Traceback" not in result.stderr
        return result

    return run


def test_an_edited_player_is_not_given_the_old_ones_score(play, out):
    assert "Nothing was left" not in play("p.py:Player", {"p.py": STOPS}).stdout
    before = snapshot(out)
    edited = play("p.py:Player", {"p.py": STOPS.replace("24", "0")})
    assert (edited.returncode, edited.stdout) == (1, "") and "have changed" in edited.stderr
    again = play("p.py:Player", {"p.py": STOPS, "unused.py": "x = 1"})
    assert again.returncode == 0 and again.stdout.startswith("Nothing was left to play")
    assert snapshot(out) == before


@pytest.mark.parametrize("place", [".", "site-packages"])
def test_a_module_that_the_player_imports_late_counts(play, place, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", place)
    files = {
        f"{place}/mine/__init__.py": "",
        f"{place}/mine/p.py": "def play(turn):\n    from . import helper\n    return helper.MOVE",
        f"{place}/mine/helper.py": "MOVE = 24",
    }
    assert play("mine.p:play", files).returncode == 0
    assert "have changed" in play("mine.p:play", {f"{place}/mine/helper.py": "MOVE = 0"}).stderr


def test_a_module_beside_the_players_file_counts(play):
    imports = "try:\n    from .helper import Player\nexcept ImportError:\n    from helper import Player\n"
    files = {"a/p.py": f"{imports}def never():\n    import broken", "a/helper.py": STOPS, "a/broken.py": "("}
    assert play("a/p.py:Player", files).returncode == 0
    assert "have changed" in play("a/p.py:Player", {"a/helper.py": STOPS.replace("24", "0")}).stderr


def test_weights_count_and_a_log_does_not(play):
    code = "import numpy\nopen('log', 'a').write('x')\nopen('log').read()\nw = numpy.load('w.npy')\n"
    np.save("w.npy", 24)
    assert play("p:play", {"p.py": f"{code}def play(turn): return int(w)"}).returncode == 0
    assert play("p:play").returncode == 0
    np.save("w.npy", 0)
    assert "have changed" in play("p:play").stderr


def test_a_player_that_finished_no_episode_may_be_mended(play):
    assert "ZeroDivisionError" in play("p.py:Player", {"p.py": STOPS.replace("24", "1 / 0")}).stderr
    assert play("p.py:Player", {"p.py": STOPS}).returncode == 0


def test_a_run_with_no_hash_is_reported_but_not_resumed(play, cli, out):
    play("p.py:Player", {"p.py": STOPS})
    summary = json.loads((out / "summary.json").read_text())
    del summary["settings"]["player_hash"]
    (out / "summary.json").write_text(json.dumps(summary))
    assert "no record of its code" in play("p.py:Player").stderr
    assert cli("report", out, "--out", "report", "--floor", 0).code == 0


def test_a_file_is_not_mistaken_for_a_module_of_its_name(play):
    assert "rename the file" in play("a/os.py:Player", {"a/os.py": STOPS}).stderr


def test_the_first_line_says_when_a_baseline_or_a_model_had_nothing_left(run_policy, run_model, tmp_path):
    for run in (run_model, lambda: run_policy("blind", "--out", tmp_path / "blind")):
        assert "Nothing was left" not in run().out
        assert run().out.startswith("Nothing was left to play")


def test_pickled_weights_count(play):
    code = "import pickle\nw = pickle.load(open('w.pkl', 'rb'))\ndef play(turn): return w"
    Path("w.pkl").write_bytes(pickle.dumps(24))
    assert play("p:play", {"p.py": code}).returncode == 0
    Path("w.pkl").write_bytes(pickle.dumps(0))
    assert "have changed" in play("p:play").stderr

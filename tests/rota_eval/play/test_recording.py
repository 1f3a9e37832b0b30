import errno
import json
import os
import shutil
import socket

import httpx
import pytest

from rota.actions import STOP
from rota.errors import RotaError
from rota_cli.main import main
from rota_eval.play import recording
from rota_eval.runs.store import read_run
from rota_eval.runs.turnout import turnout_sentence
from tests.rota_eval.play.support import Script, Server, serving

pytestmark = pytest.mark.slow


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != ".lock"}


def refusal(release_path, **flags):
    with pytest.raises(RotaError) as caught, serving(release_path, **flags):
        pass
    return str(caught.value)


def one_episode(release_path, out):
    with serving(release_path, out=out, study=True) as browser:
        ada = browser()
        ada.play(ada.reach_block("ada"), [3, STOP])
    return ada


def full_disk(*_):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_a_killed_server_leaves_a_run_and_carries_on(release_path, out):
    flags = ("--release", release_path, "--study", "--out", out, "--player", "scripted")
    with Server(*flags) as server, httpx.Client(base_url=server.url, trust_env=False) as http:
        ada = Script(http)
        ada.play(ada.reach_block("ada"), [3, STOP])
        ada.play(ada.begin(), [7, 11])
        before = ada.standing()
        assert "Another `rota play` is using" in refusal(release_path, out=out, study=True)
        assert server.kill() == ""
        assert [episode.actions for episode in read_run(out).episodes] == [[3, STOP]]

    with (out / "play.jsonl").open("ab") as journal:
        journal.write(b'{"event": "move", "ti')
    with serving(release_path, out=out, study=True) as browser:
        ada = browser(ada)
        assert ada.standing() == before
        assert ada.move(before["game"], 2, STOP).json()["outcome"] == "stopped"
    assert sorted(episode.actions for episode in read_run(out).episodes) == [[3, STOP], [7, 11, STOP]]
    assert all("time" in json.loads(line) for line in (out / "play.jsonl").read_text().splitlines())


def test_a_study_stored_by_version_0_1_carries_on(release_path, tmp_path):
    """Never rebuild this folder. In it, scripted players joined, moved browser, signed out and broke off."""
    out = shutil.copytree(release_path.parents[1] / "study1", tmp_path / "study")
    codes = tmp_path / "codes.csv"
    codes.write_text('Code\nP001\n"Lee, B"\nP003\n')
    with serving(release_path, out=out, study=True, codes=codes) as browser:
        old, new, lee = browser(), browser(), browser()
        for player, letter in [(old, "a"), (new, "b"), (lee, "c")]:
            player.http.cookies = {"rota_browser": letter * 32}
        assert old.standing()["code"] is None
        # This participant had to type the quotes, and must get no second try without them.
        assert lee.standing()["code"] == '"Lee, B"'
        assert [browser().join(code).status_code for code in ("Lee, B", "P003")] == [403, 403]
        assert new.move(new.standing()["game"], 2, STOP).json()["outcome"] == "stopped"
    played = sorted((episode.participant, episode.actions) for episode in read_run(out).episodes)
    assert played == [("P001", [3, STOP]), ("P001", [7, 11, STOP])]


def test_a_move_that_cannot_be_synced_is_not_acknowledged(release_path, out, monkeypatch):
    with serving(release_path, out=out, study=True) as browser:
        ada = browser()
        game = ada.reach_block("ada")
        before = contents(out)
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", full_disk)
            response = ada.move(game, 0, 3)
        assert response.status_code == 503 and str(out) not in response.text
        assert ada.standing()["game"] == game and contents(out) == before
        ada.move(game, 0, 7)
    with serving(release_path, out=out, study=True) as browser:
        assert [frame["move"] for frame in browser(ada).standing()["game"]["frames"]] == [
            None,
            {"direction": "PITCH_NEG", "angle": 1},
        ]


def test_a_restart_adds_the_episodes_that_missed_the_tables(release_path, out, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(recording, "write_run", full_disk)
        one_episode(release_path, out)
    assert read_run(out).episodes == []
    with serving(release_path, out=out, study=True):
        assert [episode.actions for episode in read_run(out).episodes] == [[3, STOP]]


def test_out_never_takes_over_something_else(release_path, out, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for taken in (tmp_path, tmp_path / "notes.txt"):
        assert "is not a run" in refusal(release_path, out=taken, study=True)
    assert contents(tmp_path) == {"notes.txt": b"mine"}

    one_episode(release_path, out)
    before = contents(out)
    assert 'mode was "study" and is now "free play"' in refusal(release_path, out=out)
    other = shutil.copytree(release_path, tmp_path / "other")
    manifest = json.loads((other / "manifest.json").read_text())
    (other / "manifest.json").write_text(json.dumps(manifest | {"digest": "0" * 64}))
    assert "release was" in refusal(other, out=out, study=True)
    assert "another release" in refusal(other, replay=[out])
    assert contents(out) == before


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: "", "holds episodes that play.jsonl does not"),
        (lambda text: text.replace('"join"', '"join', 1), "line 2, cannot be replayed"),
        (lambda text: text.replace('"iou": 0.', '"iou": 0.0', 1), "another IoU"),
    ],
)
def test_a_damaged_journal_is_named_and_the_results_stay(release_path, out, damage, message):
    one_episode(release_path, out)
    journal = out / "play.jsonl"
    journal.write_text(damage(journal.read_text()))
    assert message in refusal(release_path, out=out, study=True)
    assert len(read_run(out).episodes) == 1


def test_free_play_is_recorded_with_its_repeats(release_path, release, out):
    task = release[next(iter(release))]
    for actions in ([STOP], task.reference_path):
        with serving(release_path, out=out) as browser:
            player = browser()
            player.play(player.post("/api/games", task_id=task.task_id).json(), actions)
    assert [(e.repeat, e.success, e.participant) for e in read_run(out).episodes] == [
        (0, False, None),
        (1, True, None),
    ]


def test_a_busy_port_is_named_and_nothing_is_written(release_path, out, capsys):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        assert main(["play", "--release", str(release_path), "--port", str(port), "--out", str(out)]) == 1
    assert f"Port {port} is in use" in capsys.readouterr().err and not out.exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--study"], "Add --out"),
        (["--codes", "codes.txt"], "Add --study"),
        (["--study", "--out", "run", "--codes-column", "PIN"], "Add --codes"),
        (["--study", "--out", "run", "--replay", "other"], "Replays are closed"),
        (["--study", "--out", "run", "--codes", "codes.txt"], "codes.txt: No such file"),
        (["--replay", "other"], "There is no run at other"),
        (["--allow-host", "http://lab"], "takes one host name"),
        (["--release", "nowhere"], "There is no release"),
    ],
)
def test_bad_flags_are_explained(release_path, tmp_path, monkeypatch, capsys, flags, message):
    monkeypatch.chdir(tmp_path)
    assert main(["play", "--release", str(release_path), "--port", "0", *flags]) == 1
    assert message in capsys.readouterr().err and not list(tmp_path.iterdir())


def test_the_report_sets_a_study_beside_a_policy(release_path, out, tmp_path):
    one_episode(release_path, out)
    greedy, report = tmp_path / "greedy", tmp_path / "report"
    assert main(["eval", "--policy", "iou-greedy", "--release", str(release_path), "--out", str(greedy)]) == 0
    assert main(["report", str(out), str(greedy), "--out", str(report)]) == 0
    (matched,) = report.rglob("matched*.csv")
    assert "scripted" in matched.read_text() and "iou-greedy" in matched.read_text()


def test_the_report_counts_who_took_part_and_who_left_their_block(release_path, out, tmp_path):
    one_episode(release_path, out)
    with serving(release_path, out=out, study=True) as browser:
        browser().join("only looked")
        browser().reach_block("left at once")
        player = browser()
        game = player.reach_block("stayed")
        while game:
            player.play(game, [STOP])
            game = player.begin()
    assert main(["report", str(out), "--out", str(tmp_path / "report")]) == 0
    counts = "4 took part: 1 finished their block, 2 left it unfinished, and 1 did not get past the practice."
    assert counts in (tmp_path / "report" / "index.html").read_text()
    (out / "play.jsonl").unlink()
    assert turnout_sentence(read_run(out)).startswith("At least 2 took part")

"""Inspect's own command, and its log read as a run."""

import shutil
import subprocess
from pathlib import Path

import pytest

from rota.actions import format_path
from rota_eval import RunError
from rota_eval.runs.inspect_logs import find_inspect_logs, read_inspect_log
from rota_eval.runs.store import find_release
from tests.rota_eval.scripted import Raw, move
from tests.rota_eval.support import command, reference_replies

pytestmark = pytest.mark.slow

DATA = Path(__file__).parents[2] / "data"
FIRST_LOG = DATA / "begun/inspect.eval"


def test_inspect_eval_finds_the_task_and_its_log_is_a_run(
    server, first_task, release_path, out, tmp_path, monkeypatch
):
    from inspect_ai.log import read_eval_log

    server.play(*reference_replies(first_task), "a", "b", "c", move("YAW_POS"), Raw(400))
    monkeypatch.setenv("LOCAL_API_KEY", "none")
    arguments = command(
        *("eval", "rota_eval/align", "--model", "openai-api/local/scripted", "--model-base-url", server.url),
        *("-T", f"release={release_path}", "-T", "history=1", "--limit", 1, "--epochs", 3),
        *("--max-samples", 1, "--max-tokens", 500, "--log-dir", out, "--display", "plain"),
        module="inspect_ai._cli.main",
    )
    result = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr
    (path,) = find_inspect_logs(out)
    means = {score.name: score.metrics["mean"].value for score in read_eval_log(path).results.scores}
    assert (means["success"], means["rotations"]) == (0.5, first_task.reference_length / 2)
    assert (server.requests[0]["temperature"], server.requests[0]["seed"]) == (0, 42)

    run = read_inspect_log(path)
    assert [(e.repeat, e.end_reason) for e in run.episodes] == list(
        enumerate(["success", "invalid_reply", "error"])
    )
    solved = run.episodes[0]
    assert tuple(solved.actions) == first_task.reference_path and solved.steps[0].cot == "thought 1"
    assert solved.input_tokens == 1000 * first_task.reference_length
    expected = {"history": 1, "limit": 1, "repeats": 3, "max_tokens": 500, "protocol": "default"}
    assert expected.items() <= run.settings.items() and run.notes["planned_episodes"] == 3
    assert run.player == "openai-api/local/scripted" and find_release(run).path.samefile(release_path)


def test_a_log_of_the_first_version_is_read_with_its_release(release, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(RunError, match="--release"):
        read_inspect_log(FIRST_LOG)
    run = read_inspect_log(FIRST_LOG, [release])
    assert [(e.end_reason, format_path(e.actions)) for e in run.episodes] == [
        ("stop", "YAW_POS:30 STOP"),
        ("invalid_reply", ""),
        ("error", "ROLL_POS:30"),
    ]
    assert (run.protocol, run.settings["history"], run.episodes[0].input_tokens) == ("default", 1, 2000)


@pytest.mark.parametrize(
    ("name", "data"),
    [("a.eval", b""), ("a.eval", FIRST_LOG.read_bytes()[:3000]), ("a.json", b"[]"), ("a.json", b'{"a": 1}')],
    ids=["empty", "cut short", "a list", "another object"],
)
def test_a_file_that_is_no_log_is_named(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(RunError, match=f"{name} is not a log"):
        read_inspect_log(tmp_path / name)


def test_a_run_is_not_taken_for_a_folder_of_logs(tmp_path):
    run = shutil.copytree(DATA / "format1/run", tmp_path / "run")
    shutil.copy(FIRST_LOG, run)
    assert find_inspect_logs(run) == find_inspect_logs(tmp_path) == []

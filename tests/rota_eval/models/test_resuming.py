"""Runs that carry on: from an earlier version, and from a journal that is ahead of the tables."""

import json
import shutil
from pathlib import Path

import pytest

from rota import STOP
from rota_eval import Decision, read_run
from rota_eval.runs import evaluation
from rota_eval.runs.evaluation import Plan, evaluating
from tests.rota_eval.support import parts, text_of

BEGUN = Path(__file__).parents[2] / "data/begun"


@pytest.mark.slow
def test_a_run_begun_by_the_first_version_resumes_with_the_same_requests(run_model, server, out):
    shutil.copytree(BEGUN / "run", out)
    options = ["--model", "vllm/scripted", "--split", "all", "--limit", 4]
    options += ["--model-arg", 'response_format={"type":"json_object"}']
    assert 'protocol was "default"' in run_model(*options, "--protocol", "paper").err
    result = run_model(*options)
    assert result.code == 0 and "response_format has no effect" in result.out
    after_error, after_kill, _ = server.requests
    assert "before the error" in text_of(after_error)
    for part in parts(after_kill):
        part.get("image_url", {}).pop("url", None)
    assert after_kill == json.loads((BEGUN / "last_request.json").read_text())
    assert [(e.rotations, e.requests) for e in read_run(out).episodes] == [(0, 1), (1, 2), (1, 2), (0, 1)]
    assert run_model(*options).code == 0


@pytest.mark.slow
def test_the_tables_are_not_rewritten_for_each_episode_and_a_kill_loses_none(
    release, out, tmp_path, monkeypatch
):
    written, write = [], evaluation.write_run
    monkeypatch.setattr(
        evaluation, "write_run", lambda run, rows: written.append(len(rows)) or write(run, rows)
    )
    monkeypatch.setattr(evaluation, "_SECONDS_BETWEEN_COMMITS", 1e9)
    plan = Plan(release, limit=1, repeats=55)
    with evaluating(out, plan, "model", {}) as running:
        for number, episode in enumerate(running.pending, 1):
            game = running.game(*episode)
            game.usage.add(requests=1)
            game.play(Decision(STOP if number < 55 else 0))
            if number == 55:
                game.end_early("error", "gone")
            running.save(game)
            running.finish(game)
        killed = shutil.copytree(out, tmp_path / "killed")
    assert sum(written) < 7 * 55 and len(read_run(out).episodes) == 55
    with evaluating(killed, plan, "model", {}) as resumed:
        *finished, failed = (resumed.game(*episode) for episode in resumed.pending)
        assert 0 < len(finished) < 15 and all(game.over for game in finished)
        assert (failed.over, len(failed.decisions)) == (False, 1)
        assert not resumed.game(*resumed.pending[-1], restart_errors=True).decisions


@pytest.mark.slow
@pytest.mark.parametrize("model", ["scripted", "vllm/scripted"])
def test_a_long_run_is_played_in_batches(run_model, server, out, monkeypatch, model):
    monkeypatch.setattr("rota_eval.models.runner._LEAST_BATCH", 2)
    monkeypatch.setattr("rota_eval.models.runner._BATCH_PER_SLOT", 1)
    assert run_model("--model", model, "--repeats", 3).code == 0
    assert [request["seed"] for request in server.requests] == [42, 43, 44]
    assert len(list((out / "logs").glob("*.eval"))) == 2

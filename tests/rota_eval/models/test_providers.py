"""Providers that fail, runs that are killed, and Inspect's own commands."""

import json
import signal
import subprocess
import time
import zipfile

import pytest

from rota_eval import read_run
from rota_eval.runs.evaluation import Evaluation
from tests.rota_eval.scripted import HANG, Raw, ScriptedServer, move
from tests.rota_eval.support import command, reference_replies, snapshot, text_of

pytestmark = pytest.mark.slow

KEY = "sk-test-0123456789abcdef"
PROVIDERS = [
    ("openai/gpt-5", "OPENAI_API_KEY", "/v1"),
    ("openai/my-model", "OPENAI_API_KEY", "/v1"),
    ("anthropic/claude-sonnet-4-5", "ANTHROPIC_API_KEY", ""),
    ("google/gemini-2.5-flash", "GOOGLE_API_KEY", ""),
    ("vllm/org/model", "VLLM_API_KEY", "/v1"),
]


def log_text(out):
    from inspect_ai.log import read_eval_log

    logs = sorted((out / "logs").glob("*.eval"))
    assert logs and all(map(zipfile.is_zipfile, logs))
    return "".join(read_eval_log(log).model_dump_json() for log in logs)


def test_rate_limits_server_errors_and_hangs_are_retried(run_model, server, out):
    server.play(Raw(429), Raw(500), move("YAW_POS"), HANG)
    assert run_model("--timeout", 1).code == 0
    (episode,) = read_run(out).episodes
    assert (episode.end_reason, episode.rotations, episode.requests, len(server.requests)) == (
        "stop",
        1,
        2,
        5,
    )


def test_an_error_is_not_scored_and_resume_carries_on_from_it(run_model, server, first_task, out):
    replies = reference_replies(first_task)
    server.play(replies[0], Raw(500), Raw(500))
    result = run_model("--limit", 2, "--retries", 1)
    assert result.code == 1 and "1 of 2 episodes met an error" in result.err and "500" in result.err
    assert len(server.requests) == 4
    summary = json.loads((out / "summary.json").read_text())
    assert (summary["episodes"], summary["errors"], summary["rotations"]) == (1, 1, 0)
    assert "temperature was 0.0" in run_model("--limit", 2, "--temperature", 1).err
    assert "1 episodes to play" in run_model("--limit", 2, "--dry-run").out

    server.play(*replies[1:])
    assert run_model("--limit", 2).code == 0
    assert run_model("--limit", 2, "--price", 1, 0).code == 0
    assert len(server.requests) == 4 + len(replies) - 1
    solved, stopped = read_run(out).episodes
    assert (solved.success, solved.requests, stopped.cost_usd) == (True, len(replies), 0.001)


@pytest.mark.parametrize(
    "answer",
    [
        Raw(200, b"<html>a proxy's page"),
        Raw(200, {"id": "1", "choices": []}),
        Raw(400, {"error": {"message": move("STOP"), "code": "context_length_exceeded"}}),
        Raw(400, {"error": {"message": "no", "code": "content_filter"}}),
    ],
    ids=["not JSON", "no choices", "too long", "filtered"],
)
def test_a_broken_answer_is_never_the_models_failure(run_model, server, out, answer):
    server.script = lambda request: answer
    assert run_model("--retries", 0).code == 1
    assert [episode.end_reason for episode in read_run(out).episodes] == ["error"]
    assert len(server.requests) == 1


def test_a_refused_setting_stops_the_run_early_and_can_be_put_right(run_model, server):
    refusal = Raw(400, {"error": {"message": "temperature is not supported"}})
    server.script = lambda request: refusal if "temperature" in request else move("STOP")
    assert "temperature is not supported" in run_model("--repeats", 13).err
    assert len(server.requests) == 10
    assert run_model("--repeats", 2, "--temperature", "none").code == 0
    assert [request["seed"] for request in server.requests[10:]] == [42, 43]


def test_no_more_requests_are_open_than_the_concurrency(run_model, server):
    answered, most = [], []

    def script(request):
        most.append(len(server.requests) - len(answered))
        time.sleep(0.05)
        answered.append(request)
        return move("STOP")

    server.script = script
    assert run_model("--repeats", 6, "--concurrency", 2).code == 0
    assert max(most) <= 2 and len(most) == 6


def test_a_full_disk_stops_the_spending(run_model, server, monkeypatch):
    def fail(evaluation, game):
        raise OSError(28, "No space left on device", "run")

    monkeypatch.setattr(Evaluation, "save", fail)
    assert "No space left" in run_model("--repeats", 5).err
    assert len(server.requests) == 1


@pytest.mark.filterwarnings("ignore:Inheritance class AiohttpClientSession")  # in google-genai
@pytest.mark.parametrize(("model", "variable", "path"), PROVIDERS)
def test_each_provider_plays_keeps_its_key_and_stays_at_its_address(
    run_model, server, out, monkeypatch, model, variable, path
):
    monkeypatch.setenv(variable, KEY)
    elsewhere = ScriptedServer()
    quoting = {"error": {"message": f"bad key {KEY}", "code": 400, "status": "INVALID_ARGUMENT"}}
    redirect = Raw(307, headers={"Location": f"{elsewhere.url}/chat/completions"})
    moves = iter([move("YAW_POS"), move("STOP"), Raw(400, quoting), Raw(401, quoting), redirect, Raw(500)])
    server.script = lambda request: next(moves)
    result = run_model("--model", model, "--base-url", server.root + path, "--repeats", 5, "--retries", 0)
    elsewhere.close()
    episodes = read_run(out).episodes
    assert [episode.end_reason for episode in episodes] == ["stop"] + ["error"] * 4
    assert (episodes[0].rotations, episodes[0].input_tokens, episodes[0].output_tokens) == (1, 2000, 100)
    assert len(server.requests) == 6
    assert not elsewhere.requests
    assert KEY in json.dumps(server.headers) and "bad key [key]" in episodes[1].end_detail
    assert KEY not in result.out + result.err + log_text(out) + repr(episodes) + repr(snapshot(out))


def test_ollama_needs_no_key(run_model, server):
    assert run_model("--model", "ollama/llava:7b").code == 0
    assert [request["model"] for request in server.requests] == ["llava:7b"]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_pays_for_nothing_twice(model_arguments, run_model, server, out, tmp_path, stop):
    (tmp_path / ".env").write_text(
        f"INSPECT_EVAL_MODEL_BASE_URL={server.root}/not-chosen\nROTA_API_KEY={KEY}\n"
    )
    server.play(move("STOP"), move("ROLL_POS", 1, cot="before the kill"), HANG)
    arguments = command(*model_arguments, "--split", "all", "--limit", 3)
    with subprocess.Popen(arguments, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert server.hanging.wait(120)
            process.send_signal(stop)
            assert "Traceback" not in process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode == (130 if stop == signal.SIGINT else -signal.SIGKILL)
    assert KEY not in json.dumps(server.headers)

    assert run_model("--split", "all", "--limit", 3).code == 0
    assert len(server.requests) == 5 and "before the kill" in text_of(server.requests[3])
    assert server.requests[3] == server.requests[2]
    assert [episode.requests for episode in read_run(out).episodes] == [1, 2, 1]
    assert not (out / "unfinished").exists()

"""Only the model's own answer is scored. Each form is one repeat of a task, so that they share a run."""

import json

import pytest

from rota_eval import read_run
from tests.rota_eval.scripted import Raw, chat, gemini, move, refusal
from tests.rota_eval.support import text_of

pytestmark = [
    pytest.mark.slow,
    pytest.mark.usefixtures("no_waiting"),
    pytest.mark.filterwarnings("ignore:Inheritance class AiohttpClientSession"),  # in google-genai
]

MOVE, DRAFT = move("YAW_POS", 10), move("ROLL_NEG")
DISGUISED = {
    "upstream went away": chat("", "error", error={"code": 502, "message": "upstream went away"}),
    'finish_reason "error"': chat(DRAFT, "error"),
    'finish_reason "abort"': chat(DRAFT[:20], "abort"),
    "insufficient_system_resource": chat("", "insufficient_system_resource"),
    "empty message": chat("", tokens=0),
    "counted no tokens": Raw(200, chat(None).body | {"usage": None}),
    "no capacity": Raw(200, {"error": {"code": 503, "message": "no capacity"}}),
    "held no message": Raw(200, {"id": "1", "choices": [{"index": 0, "finish_reason": "stop"}]}),
    "JSONDecodeError": Raw(200, b"<html>a proxy's page"),
}


def test_a_failure_inside_a_200_is_retried_then_an_error_and_resumed(run_model, server, out):
    server.play_repeats(*([failure, MOVE, failure, failure] for failure in DISGUISED.values()))
    options = ("--repeats", len(DISGUISED), "--retries", 1)
    result = run_model(*options)
    assert result.code == 1 and "100.0% as error" in result.out
    for cause, episode in zip(DISGUISED, read_run(out).episodes, strict=True):
        assert (episode.end_reason, [step.reply for step in episode.steps]) == ("error", [MOVE])
        assert cause in episode.end_detail and "attempts: 2" in episode.end_detail
    assert not any("No move was made" in text_of(request) for request in server.requests)
    assert run_model(*options).code == 0
    assert {(episode.end_reason, episode.rotations) for episode in read_run(out).episodes} == {("stop", 1)}


def test_geminis_failures_and_its_cut_off_thinking_are_errors(run_hosted, server, out):
    failures = [gemini(DRAFT, "OTHER"), Raw(200, {"usageMetadata": {"promptTokenCount": 1000}})]
    server.play(failures[0], failures[0], failures[1], failures[1], gemini("", "MAX_TOKENS"), *failures[:1])
    assert run_hosted("google/gemini-2.5-flash", "--repeats", 4, "--retries", 1).code == 1
    other, none, cut, recovered = read_run(out).episodes
    assert "OTHER" in other.end_detail and "no message" in none.end_detail
    assert "--max-tokens 8192" in cut.end_detail
    assert [e.end_reason for e in (other, none, cut, recovered)] == ["error"] * 3 + ["stop"]


def test_a_cut_off_reply_is_an_error_and_the_run_goes_on_with_a_higher_cap(run_model, server, out):
    cut_off = [
        chat("", "length", reasoning_content=f"Perhaps {DRAFT}, but"),
        chat(None, "length", tokens=0),
        chat(f"<think>Perhaps {DRAFT}", "length"),
        chat(f"Perhaps {DRAFT}, but", "length"),
        chat(MOVE[:-2], "length"),
        chat("It looks like", "stop", tokens=100),
    ]
    server.play_repeats(*([MOVE, reply] for reply in cut_off), [chat(f"{MOVE} That is since", "length")])
    result = run_model("--repeats", 7, "--max-tokens", 100)
    assert result.code == 1 and "6 x the reply was cut off at --max-tokens 100" in result.err
    ends = [(episode.end_reason, episode.requests) for episode in read_run(out).episodes]
    assert ends == [("error", 2)] * 6 + [("stop", 2)]

    assert "max_tokens was 100" in run_model("--repeats", 7, "--max-tokens", 99).err
    assert "seed was 42" in run_model("--repeats", 7, "--max-tokens", 300, "--seed", 1).err
    assert "6 episodes to play" in run_model("--repeats", 7, "--max-tokens", 300, "--dry-run").out
    result = run_model("--repeats", 7, "--max-tokens", 200)
    assert result.code == 0 and "raised from 100 to 200" in result.out
    assert [request["max_tokens"] for request in server.requests[14:]] == [200] * 6
    run = read_run(out)
    assert run.settings["max_tokens"] == 200 and all(episode.rotations == 1 for episode in run.episodes)
    assert run.notes["max_tokens_raised"] == [{"from": 100, "to": 200, "episodes_scored": 1}]


def test_a_cut_off_ledger_is_an_error_and_not_a_team_that_is_stuck(run_model, server, out):
    server.play("PLAN", chat('{"ready": fal', "length"))
    assert "--max-tokens" in run_model("--agent", "magentic").err
    assert len(server.requests) == 2


def test_reasoning_is_read_only_when_it_is_all_that_there_is(run_model, server, out):
    server.play_repeats(
        [chat(None, reasoning_content=f"It is narrow. {MOVE}")],
        [chat("\n", reasoning=MOVE)],
        [chat(MOVE, reasoning_content=DRAFT)],
        [chat("I cannot tell.", reasoning_content=DRAFT), MOVE],
        [chat("", reasoning_content=f"{DRAFT} or {MOVE}"), f"<think>{DRAFT}</think>", chat("", tokens=1)],
    )
    result = run_model("--repeats", 5)
    episodes = read_run(out).episodes
    assert [(e.steps[0].action, e.steps[0].angle) for e in episodes[:4]] == [("YAW_POS", 10)] * 4
    assert episodes[4].end_reason == "invalid_reply"
    assert result.code == 0 and "WARNING: 20.0% of the episodes ended as invalid_reply" in result.out
    summary = json.loads((out / "summary.json").read_text())
    assert (summary["invalid_reply_pct"], summary["error_pct"]) == (20, 0)


def counting(context):
    """A server that counts 700 tokens an image, and reads no more than `context` of them."""

    def script(request):
        images = json.dumps(request).count("data:image")
        tokens = min(700 * images + len(text_of(request)) // 4, context)
        return chat(move("ROLL_POS", 1) if images < 5 else move("STOP"), read=tokens)

    return script


def test_a_history_that_ollama_cut_is_an_error_until_its_context_is_raised(run_model, server, out):
    server.script = counting(2048)
    for _ in range(2):
        result = run_model("--model", "ollama/llava")
        assert result.code == 1 and "OLLAMA_CONTEXT_LENGTH" in result.err and "--history" in result.err
        assert read_run(out).episodes[0].rotations == 2
    server.script = counting(8192)
    assert run_model("--model", "ollama/llava").code == 0
    assert read_run(out).episodes[0].rotations == 4


def test_a_limit_on_images_names_the_history_and_is_not_retried(run_model, server):
    server.play(MOVE, refusal("this model only supports one image while more than one requested", 500))
    result = run_model()
    assert result.code == 1 and "at most 1 image a request" in result.err and "--history none" in result.err
    assert len(server.requests) == 2

"""`--protocol paper`, held against what the authors' runner does."""

import io
import json

import numpy as np
import pytest
from PIL import Image

import rota
from rota.actions import format_path
from rota_eval import read_run
from rota_eval.models.paper.replies import parse_paper_reply
from tests.rota_eval.scripted import Raw, chat, move, refusal
from tests.rota_eval.support import parts, pngs_of, text_of

PAPER = ("--protocol", "paper")
MOVE = move("YAW_POS", 5, cot="why")


@pytest.mark.parametrize(
    ("text", "played", "cot"),
    [
        (MOVE, "YAW_POS:5", "why"),
        (f"So:\n```json\n{MOVE}\n```\n```{move('ROLL_POS')}``` stop", "YAW_POS:5", "why"),
        (f"I play {MOVE}", "YAW_POS:30", None),
        (f"I play {MOVE} and will Stop later", "STOP", None),
        ("pitch_neg, as nothing has stopped me", "PITCH_NEG:30", None),
        ('{"action": "roll_neg", "angle": "10", "reasoning": "why"}', "ROLL_NEG:10", "why"),
        ('{"token": "ROLL_NEG_SMALL", "analysis": "why"}', "ROLL_NEG:10", "why"),
        ("ROLL_NEG_SMALL", "ROLL_NEG:10", None),
        ('{"type": "ROLL_NEG", "thought": "why"}', "ROLL_NEG:30", "why"),
        ('{"type": "ROLL_NEG", "angle": 5.9, "why": "why"}', "ROLL_NEG:5", "why"),
        ('{"type": "ROLL_NEG", "angle": 15, "cot": "not YAW_POS"}', "YAW_POS:30", None),
        ('{"type": "ROLL_NEG", "angle": NaN}', "ROLL_NEG:30", None),
        ('{"type": "STOP", "angle": 0, "cot": "no YAW_POS helps"}', "STOP", "no YAW_POS helps"),
        ('{"type": "LEFT", "angle": 5}', None, None),
        ("", None, None),
    ],
)
def test_a_reply_is_read_by_the_authors_rules(text, played, cot):
    decision = parse_paper_reply(text)
    assert (decision and format_path([decision.action]), decision and decision.cot) == (played, cot)


@pytest.mark.slow
def test_the_request_is_the_authors(run_hosted, server, first_task, out):
    server.play(chat("", reasoning_content="so yaw_neg"), f"<think>hm</think>{MOVE}")
    result = run_hosted("openai/gpt-4o", *PAPER)
    request = server.requests[0]
    settings = {name: value for name, value in request.items() if name not in ("messages", "model")}
    assert settings == {
        "temperature": 0,
        "seed": 42,
        "max_tokens": 8192,
        "response_format": {"type": "json_object"},
    }
    assert float(server.headers[0]["x-stainless-read-timeout"]) == 1500
    assert [list(part["image_url"]) for part in parts(request) if "image_url" in part] == [["url"]]
    pose = first_task.initial_pose
    views = {"target": first_task.silhouette(np.eye(3)), "current": first_task.silhouette(pose)}
    expected = rota.panel(views | {"shaded": first_task.shaded(pose)})
    assert np.array_equal(Image.open(io.BytesIO(pngs_of(request)[0])), np.dstack([expected] * 3))
    words = text_of(request)
    assert "oblique view" in words and "no further idea" in words and "righter" not in words
    run = read_run(out)
    assert format_path(run.episodes[0].actions) == "YAW_NEG:30 YAW_POS:30 STOP"
    assert run.protocol == "paper" and "Protocol: paper" in result.out and "adapted" not in run.notes
    assert 'protocol was "paper"' in run_hosted("openai/gpt-4o").err


@pytest.mark.slow
def test_three_attempts_in_all_then_unscored_and_played_from_the_start(run_model, server, out, no_waiting):
    server.play("no idea", Raw(500), MOVE, Raw(400), "a bird", "a fish")
    result = run_model(*PAPER)
    assert result.code == 1 and "named no action (attempts: 3)" in result.err
    first, second = server.requests[0], server.requests[3]
    assert server.requests == [first] * 3 + [second] * 3 and set(no_waiting) == {0.01}
    (episode,) = read_run(out).episodes
    assert (episode.end_reason, episode.steps[0].rejected_replies) == ("error", ["no idea"])
    assert run_model(*PAPER).code == 0
    (episode,) = read_run(out).episodes
    assert server.requests[6:] == [first] and (episode.rotations, episode.requests) == (0, 5)


@pytest.mark.slow
def test_refused_json_mode_is_dropped_and_a_refused_zero_replaced(run_model, server, out):
    def script(request):
        if "response_format" in request:
            return refusal("response_format of type 'json_object' is not supported")
        return refusal("temperature must be positive") if request["temperature"] == 0 else move("STOP")

    server.script = script
    assert run_model(*PAPER, "--repeats", 2, "--retries", 0, "--top-p", 0.5).code == 0
    assert [request["temperature"] for request in server.requests] == [0, 0, 1e-7, 1e-7]
    notes = read_run(out).notes
    assert notes["sent"] == {"temperature": 1e-7, "seed": 42, "max_tokens": 8192, "top_p": 0.5}
    assert all(words in " ".join(notes["adapted"]) for words in ("top_p to 0.5", "JSON mode", "1e-07"))


@pytest.mark.slow
def test_only_magentic_is_corrected(run_model, server):
    server.play("PLAN", '{"ready": true}', "no idea")
    assert run_model(*PAPER, "--agent", "magentic").code == 0
    assert ["No move was made" in json.dumps(request) for request in server.requests] == [False] * 3 + [True]
    assert ["response_format" in request for request in server.requests] == [False, False, True, True]


@pytest.mark.slow
def test_a_provider_with_an_api_of_its_own_is_noted(run_hosted):
    result = run_hosted("anthropic/claude-sonnet-4-5", *PAPER)
    assert result.code == 0 and "own API" in result.out and "no JSON mode" in result.out


NO_TOOLS = "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions. "
NO_TOOLS += "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
NO_CHAT = "This model is only supported in v1/responses and not in v1/chat/completions."


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "answer", "options"),
    [
        ("openai/gpt-5.6", refusal(NO_TOOLS), ("--agent", "react")),
        ("openai/gpt-5-codex", refusal(NO_CHAT, 404), ()),
        ("gateway-model", refusal(NO_CHAT, 404), ()),
    ],
)
def test_refused_chat_completions_give_way_to_responses(run_hosted, server, out, model, answer, options):
    server.script = lambda request: answer if "messages" in request else move("STOP")
    result = run_hosted(model, *PAPER, "--repeats", 2, "--retries", 0, *options)
    assert result.code == 0 and "Responses API" in result.out
    assert ["messages" in request for request in server.requests] == [True, False, False]
    last = server.requests[-1]
    assert last["tools"] if options else last["text"]["format"] == {"type": "json_object"}
    assert [episode.end_reason for episode in read_run(out).episodes] == ["stop", "stop"]


@pytest.mark.slow
def test_a_reasoning_model_stays_with_chat_completions_while_they_work(run_hosted, server):
    assert "Responses API" not in run_hosted("openai/gpt-5.6", *PAPER).out
    assert ["messages" in request for request in server.requests] == [True]


@pytest.mark.slow
def test_a_model_that_inspect_always_sends_to_responses_is_noted(run_hosted):
    assert "Responses API" in run_hosted("openai/gpt-5-pro", *PAPER).out

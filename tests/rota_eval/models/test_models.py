"""What a model is sent, over real HTTP."""

import json
import re

import numpy as np
import pytest

import rota
from rota.actions import apply_path
from rota.protocol import SUCCESS_IOU
from rota_eval import read_run
from rota_eval.models.addresses import resolve_address
from tests.rota_eval.scripted import Look, move
from tests.rota_eval.support import images_of, pngs_of, reference_replies, text_of

pytestmark = pytest.mark.slow


def panel_at(task, path):
    pose = apply_path(path, task.initial_pose)
    views = {
        "target": task.silhouette(np.eye(3)),
        "shaded": task.shaded(pose),
        "current": task.silhouette(pose),
    }
    return rota.panel(views)


def test_a_model_that_knows_the_way_succeeds(run_model, server, first_task, out):
    replies, steps = reference_replies(first_task), first_task.reference_length
    server.play(*replies)
    assert run_model("--price", 2, 10).code == 0
    run = read_run(out)
    (episode,) = run.episodes
    assert episode.success and [step.reply for step in episode.steps] == replies
    assert (episode.requests, episode.input_tokens, episode.output_tokens) == (
        steps,
        1000 * steps,
        50 * steps,
    )
    assert episode.cost_usd == pytest.approx(0.0025 * steps)
    assert run.notes["sent"] == {"temperature": 0, "seed": 42, "max_tokens": 8192}
    for used, request in enumerate(server.requests):
        assert [message["role"] for message in request["messages"]] == ["system", "user"]
        assert (request["model"], request["temperature"], request["seed"]) == ("scripted", 0, 42)
        assert f"Turn {used + 1}. Steps used: {used}. Steps left: {48 - used}." in text_of(request)
        assert re.findall(r"thought (\d+)", text_of(request)) == [str(n + 1) for n in range(used)]
        expected = [panel_at(first_task, first_task.reference_path[:n]) for n in range(used + 1)]
        assert np.array_equal(images_of(request), expected)


@pytest.mark.parametrize("agent", [[], ["--agent", "react"], ["--agent", "magentic"]])
def test_nothing_sent_tells_the_metric_or_the_task(run_model, server, release, agent):
    """Two tasks get the very same words, so the words can hold nothing of a task's: no IoU, pose or path."""

    def script(request):
        if request.get("tool_choice") == "auto" and request["messages"][-1]["role"] == "user":
            return Look({"turn": 1, "view": "current", "zoom": 2, "x": 100, "y": 100})
        if "No move was made" not in text_of(request):
            return '{"ready": false, "progress": true, "speaker": "critic", "instruction": "check"}'
        return move("STOP" if "Turn 2." in text_of(request) else "ROLL_POS", 1)

    server.script = script
    assert run_model("--limit", 2, *agent).code == 0
    words = [re.sub(r"base64,[^\"]*", "", json.dumps(request)) for request in server.requests]
    assert words[: len(words) // 2] == words[len(words) // 2 :]
    everything = " ".join([*words, json.dumps(server.headers)]).lower()
    assert not re.search(r"\biou\b|intersection|threshold|\bscore|stagnat|\bpose\b|reference", everything)
    assert str(SUCCESS_IOU) not in " ".join(words) and "90" not in " ".join(map(text_of, server.requests))
    for task in release.values():
        assert task.task_id not in everything and task.icon not in everything
    for png in {png for request in server.requests for png in pngs_of(request)}:
        assert not re.search(rb"tEXt|iTXt|zTXt|eXIf", png)


@pytest.mark.parametrize(
    ("options", "images", "width"),
    [(["--history", "none"], 1, 972), (["--history", 2, "--no-shaded"], 3, 646)],
)
def test_ablations_take_things_away(run_model, server, options, images, width):
    server.play(*(move("ROLL_POS", 1, cot=f"thought {n}") for n in (1, 2, 3)))
    run_model(*options)
    request = server.requests[3]
    assert [image.shape for image in images_of(request)] == [(320, width)] * images
    assert re.findall(r"thought (\d)", text_of(request)) == ["2", "3"][: images - 1]
    assert ("SHADED" in text_of(request)) == (width == 972)


@pytest.mark.parametrize("feedback", ["threshold", "iou"])
def test_feedback_survives_another_prompt(run_model, server, first_task, tmp_path, feedback):
    (tmp_path / "prompt.txt").write_text("Turn {it}.\n")
    run_model("--feedback", feedback, "--prompt", tmp_path / "prompt.txt")
    (request,) = server.requests
    assert request["messages"][0]["content"] == "Turn {it}."
    assert "reaches 0.90" in text_of(request)
    assert (f"now {str(first_task.initial_iou)[:5]}" in text_of(request)) == (feedback == "iou")


def test_sampling_settings_can_be_left_out(run_model, server, out):
    run_model("--temperature", "none", "--seed", "none", "--max-tokens", 99, "--top-p", 0.5)
    assert not {"temperature", "seed"} & server.requests[0].keys()
    assert read_run(out).notes["sent"] == {"max_tokens": 99, "top_p": 0.5}


def test_a_bad_reply_costs_no_step_and_three_in_a_row_end_the_episode(run_model, server, out):
    server.play("", move("YAW_POS", 45), move("YAW_POS", 1), None, "left, I think", "{\ud800")
    assert run_model().code == 0
    (episode,) = read_run(out).episodes
    assert (episode.end_reason, episode.scored, episode.rotations, episode.requests) == (
        "invalid_reply",
        True,
        1,
        6,
    )
    assert episode.steps[0].rejected_replies == ["", move("YAW_POS", 45)]
    assert "left, I think" in episode.end_detail
    assert '"angle" was 45' in text_of(server.requests[2]) and "Steps used: 0" in text_of(server.requests[2])
    assert len(server.requests[3]["messages"]) == 2


def test_react_can_zoom_into_an_earlier_panel_and_has_no_other_tool(run_model, server, first_task, out):
    look = {"turn": 1, "view": "shaded", "zoom": 4, "x": 160, "y": 120}
    server.play(move("YAW_POS"), Look(look), Look(look | {"turn": 9}), Look({"turn": "one"}))
    run_model("--agent", "react")
    assert [tool["function"]["name"] for tool in server.requests[0]["tools"]] == ["look"]
    zoomed = images_of(server.requests[2])[-1]
    assert np.array_equal(zoomed[::8, ::8], first_task.shaded(first_task.initial_pose)[80:160, 120:200])
    assert "turns 1 to 2" in text_of(server.requests[3])
    (episode,) = read_run(out).episodes
    assert (episode.player, episode.end_reason, episode.requests) == ("scripted + react", "stop", 5)


def test_react_is_bound_by_the_switches_and_cannot_look_for_ever(run_model, server, out):
    look = {"turn": 2, "view": "shaded", "zoom": 1, "x": 0, "y": 0}
    server.play(move("YAW_POS"), Look(look | {"turn": 1, "view": "panel"}), *[Look(look)] * 50)
    run_model("--agent", "react", "--history", "none", "--no-shaded")
    assert all(len(images_of(request)) == 1 for request in server.requests)
    assert ["tools" in request for request in server.requests[1:]] == [True] * 4 + [False] * 3
    assert read_run(out).episodes[0].end_reason == "invalid_reply"


GO_ON = '{"ready": false, "progress": true, "speaker": "geometer", "instruction": "which axis?"}'
STUCK = '{"ready": false, "progress": false, "speaker": "critic"}'


@pytest.mark.parametrize(
    ("answers", "kept", "dropped"),
    [
        (["PLAN", GO_ON, "ADVICE", '{"ready": true}'], ["PLAN", "ADVICE"], []),
        (["PLAN", *[GO_ON, "ADVICE"] * 4], ["PLAN", "ADVICE"], []),
        (["PLAN", GO_ON, "ADVICE", STUCK, "AFRESH", "no ledger"], ["AFRESH"], ["PLAN", "ADVICE"]),
    ],
    ids=["ready", "four rounds", "one reset"],
)
def test_magentic_keeps_to_its_rounds_and_resets(run_model, server, out, answers, kept, dropped):
    server.play(*answers)
    run_model("--agent", "magentic")
    assert len(server.requests) == len(answers) + 1
    assert "You are the geometer" in text_of(server.requests[2]) and "which axis?" in text_of(
        server.requests[2]
    )
    final = text_of(server.requests[-1])
    assert "Choose the move now" in final
    assert [word for word in kept + dropped if word in final] == kept
    assert read_run(out).episodes[0].end_reason == "stop"


def test_a_dry_run_sends_and_writes_nothing(run_model, server, out):
    result = run_model("--dry-run", "--limit", 2, "--price", 0, 1000)
    table = {line[:14].strip(): line[14:].split() for line in result.out.splitlines()}
    assert table["requests"] == ["44", "96"]
    assert table["images"] == [f"{22 * 23:,}", f"{48 * 49:,}"]
    assert table["cost (USD)"] == ["4.40", f"{96 * 8.192:.2f}"]
    assert not server.requests and not out.exists()


@pytest.mark.parametrize(
    "name",
    [
        *("my-model", "HuggingFaceTB/SmolVLM-256M-Instruct", "openai-api/local/model", "vllm/model"),
        *("ollama/llava", "openai/Qwen/Qwen3-VL", "openai/gpt-oss-20b", "google/gemma-3-4b-it"),
    ],
)
def test_a_local_model_never_gets_a_default_address(name, monkeypatch):
    monkeypatch.setenv("INSPECT_EVAL_MODEL_BASE_URL", "http://127.0.0.1:1")
    with pytest.raises(rota.RotaError, match="--base-url"):
        resolve_address(name, None)


def test_an_address_comes_from_the_name_or_its_own_variable(monkeypatch):
    assert resolve_address("openai/gpt-5", None).base_url is None
    monkeypatch.setenv("MY_LAB_BASE_URL", "http://127.0.0.1:1/v1")
    address = resolve_address("openai-api/my-lab/model", None)
    assert (address.base_url, address.key_variable) == ("http://127.0.0.1:1/v1", "MY_LAB_API_KEY")


@pytest.mark.parametrize(
    "options",
    [
        ["--base-url", "http://me:hunter2@127.0.0.1:1/v1"],
        ["--base-url", "http://127.0.0.1:1/v1?key=hunter2"],
        ["--base-url", "127.0.0.1:1/hunter2"],
        ["--base-url", ""],
        ["--model-arg", "api_key=hunter2"],
    ],
)
def test_a_key_on_the_command_line_is_refused_and_not_repeated(run_model, out, options):
    result = run_model(*options)
    assert result.code == 1 and "hunter2" not in result.err and not out.exists()

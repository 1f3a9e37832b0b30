"""Requests that the providers accept."""

import json

import pytest

import rota
from rota_eval import read_run
from rota_eval.models.context import ContextWatch, Size
from rota_eval.models.failures import ProviderError, with_advice
from rota_eval.prompting.prompts import system_prompt
from rota_eval.turns import Visibility
from tests.rota_eval.scripted import Look, Raw, ScriptedServer

pytestmark = pytest.mark.filterwarnings("ignore:Inheritance class AiohttpClientSession")  # in google-genai

JSON_OBJECT = {"type": "json_object"}


@pytest.mark.slow
@pytest.mark.parametrize(("cap", "budget"), [(8192, 7168), (20000, 16000), (1024, None)])
def test_anthropics_thinking_budget_is_below_the_cap(run_hosted, server, cap, budget):
    result = run_hosted("anthropic/claude-sonnet-4-5", "--reasoning-effort", "high", "--max-tokens", cap)
    sent = [(request["max_tokens"], request["thinking"]["budget_tokens"]) for request in server.requests]
    assert sent == ([(cap, budget)] if budget else [])
    assert ("lowered to 7,168" in result.out) == (budget == 7168)
    assert ("--max-tokens above 1024" in result.err) == (budget is None)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "option", "place", "value"),
    [
        ("scripted", "--json-mode", ["response_format"], JSON_OBJECT),
        ("vllm/m", "--json-mode", ["response_format"], JSON_OBJECT),
        ("openai/gpt-5", "--json-mode", ["text", "format"], JSON_OBJECT),
        (
            "google/gemini-2.5-flash",
            "--json-mode",
            ["generationConfig", "responseMimeType"],
            "application/json",
        ),
    ],
)
def test_json_mode_reaches_the_server_and_is_recorded(run_hosted, server, out, model, option, place, value):
    assert run_hosted(model, option).code == 0
    found = server.requests[-1]
    for key in place:
        found = found[key]
    run = read_run(out)
    assert found == value and value in run.notes["sent"].values()
    assert (run.settings["json_mode"], run.settings["model_args"]) == (True, {})


@pytest.mark.slow
def test_json_mode_leaves_an_agent_its_tool(run_model, server):
    server.play(*[Look({"turn": 1, "view": "target", "zoom": 1, "x": 0, "y": 0})] * 4)
    assert run_model("--json-mode", "--agent", "react").code == 0
    assert ["response_format" in request for request in server.requests] == [False] * 4 + [True]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "option", "message"),
    [
        ("anthropic/claude-sonnet-4-5", "--json-mode", "has no JSON mode"),
        ("vllm/m", '--model-arg=response_format={"type": "json_object"}', "--json-mode"),
        ("vllm/m", "--model-arg=top_k=5", "top_k would have no effect"),
        ("scripted", "--model-arg=top_k=5", "top_k is not an argument"),
    ],
)
def test_a_setting_that_would_be_dropped_is_refused(run_hosted, server, out, model, option, message):
    result = run_hosted(model, option)
    assert result.code == 1 and message in result.err and not server.requests and not out.exists()


@pytest.mark.slow
def test_geminis_retry_delay_is_read_from_the_body(run_hosted, server, no_waiting):
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "37s"}]
    error = {"code": 429, "message": "Slow down.", "status": "RESOURCE_EXHAUSTED", "details": details}
    server.play(Raw(429, {"error": error}, headers={}))
    assert run_hosted("google/gemini-2.5-flash").code == 0
    assert no_waiting == [37]


@pytest.mark.parametrize(
    ("message", "limit", "history"),
    [
        ("At most 1 image(s) may be provided in one request.", "at most 1 image", "none"),
        ("vision model only supports a single image per message", "at most 1 image", "none"),
        ("Too many images provided.  This model supports up to 5 images", "at most 5 images", "4"),
        ("Too many images in request: 51, maximum allowed: 50.", "at most 50 images", "49"),
        ("Image count 3 exceeds limit 2 per request.", "at most 2 images", "1"),
        ("Multiple images are not supported.", "fewer images", "none"),
    ],
)
def test_each_wording_of_an_image_limit_gets_advice(message, limit, history):
    advice = with_advice(message)
    assert f"takes {limit} a request" in advice and f"--history {history}." in advice and message in advice


@pytest.mark.parametrize(
    ("counts", "is_ollama", "first_cut"),
    [
        ([900, 1500, 2100, 2700], True, None),
        ([848, 1448, 2048, 2648], True, None),
        ([900, 1500, 1900, 2048], True, 3),
        ([900, 1500, 2100, 1100], True, 3),
        ([900, 1500, 2100, 2140], True, 3),
        ([2048, 2048], True, 1),
        ([900, 1500, 2000, 2000], False, 3),
        ([900, 1500, 700, 2700], False, None),
        ([1000, 1000, 1000], False, None),
    ],
)
def test_token_counts_that_do_not_grow_with_the_history_show_a_cut(counts, is_ollama, first_cut):
    watch, cut = ContextWatch("task:0", {}), None
    try:
        for cut, tokens in enumerate(counts):
            watch.check_opening(Size(cut + 1, 1500 + 200 * cut, tokens), is_ollama)
    except ProviderError:
        assert cut == first_cut
    else:
        assert first_cut is None


def test_a_follow_up_that_lost_its_panels_is_a_cut():
    watch = ContextWatch("task:0", {})
    watch.check_opening(Size(5, 2000, 4000), True)
    watch.check_follow_up(Size(5, 2400, 4090), True)
    with pytest.raises(ProviderError, match="context size"):
        watch.check_follow_up(Size(5, 2800, 500), True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_prompt_is_read_as_windows_saves_it(tmp_path, encoding):
    mark = "\ufeff" if encoding == "utf-16-be" else ""
    (file := tmp_path / "prompt.txt").write_bytes(f"{mark}Turn 30°.\r\nThen stop.\r\n".encode(encoding))
    assert system_prompt(Visibility(), file) == "Turn 30°.\nThen stop."


@pytest.mark.parametrize("data", [bytes(range(256)), b" \n"])
def test_a_prompt_that_is_not_text_is_refused_by_name(tmp_path, data):
    (file := tmp_path / "prompt.txt").write_bytes(data)
    with pytest.raises(rota.RotaError, match=r"prompt\.txt"):
        system_prompt(Visibility(), file)


@pytest.mark.slow
@pytest.mark.parametrize(("options", "is_cached"), [((), False), (("--agent", "magentic"), True)])
def test_claudes_cache_is_written_only_where_it_can_be_read(run_hosted, server, options, is_cached):
    assert run_hosted("anthropic/claude-sonnet-4-5", *options).code == 0
    assert {"cache_control" in json.dumps(request) for request in server.requests} == {is_cached}


@pytest.mark.slow
def test_a_reasoning_model_gets_no_request_that_is_not_counted(run_hosted, server, out):
    assert run_hosted("openai/gpt-5").code == 0
    assert len(server.requests) == read_run(out).episodes[0].requests == 1


@pytest.mark.slow
def test_a_second_run_of_a_vllm_model_asks_its_own_server(run_model, server, tmp_path):
    second = ScriptedServer()
    assert run_model("--model", "vllm/m").code == 0
    assert run_model("--model", "vllm/m", "--base-url", second.url, "--out", tmp_path / "second").code == 0
    second.close()
    assert len(server.requests) == len(second.requests) == 1


def test_a_dry_run_counts_gemini_3s_pictures_at_their_fixed_size(run_model):
    def count(model, name):
        lines = run_model("--model", model, "--dry-run").out.splitlines()
        return next(int(line[14:].split()[0].replace(",", "")) for line in lines if line.startswith(name))

    more = count("google/gemini-3-pro-preview", "input") - count("scripted", "input")
    assert more / count("scripted", "images") == pytest.approx(1120 - 972 * 320 / 750, abs=0.1)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Inheritance class AiohttpClientSession")  # in google-genai
def test_googles_warning_about_a_low_temperature_is_passed_on(run_hosted):
    model = "google/gemini-3-pro-preview"
    assert "may loop" in run_hosted(model, "--dry-run").out and "may loop" in run_hosted(model).err
    for other in ((model, "--temperature", 1), (model, "--temperature", "none"), ("google/gemini-2.5-pro",)):
        assert "may loop" not in run_hosted(*other, "--dry-run", "--out", "unused").out


@pytest.mark.slow
def test_claudes_cache_is_counted_at_the_prices_that_are_billed(run_hosted, out):
    assert run_hosted("anthropic/claude-sonnet-4-5", "--agent", "react", "--price", 3, 15).code == 0
    (episode,) = read_run(out).episodes
    assert (episode.input_tokens, episode.cache_read_tokens, episode.cache_write_tokens) == (1000, 400, 200)
    assert episode.cost_usd == pytest.approx((400 * 3 + 400 * 0.3 + 200 * 3.75 + 50 * 15) / 1e6)

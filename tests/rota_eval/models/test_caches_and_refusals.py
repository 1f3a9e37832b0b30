"""What providers bill for their prompt caches, and what they say when they refuse."""

import pytest

from rota_eval import read_run
from rota_eval.prompting.prompts import REPLY_FORMAT
from tests.rota_eval import scripted
from tests.rota_eval.scripted import Raw, move, refusal
from tests.rota_eval.support import text_of

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "model, options, is_off",
    [
        ("gpt-5.6-sol", [], True),
        ("gpt-6", ["--protocol", "paper"], True),
        ("gpt-5.6-sol", ["--agent", "react"], False),
        ("gpt-5.5", [], False),
    ],
)
def test_openai_is_told_to_write_no_cache_that_nothing_reads(run_hosted, server, model, options, is_off):
    assert run_hosted(f"openai/{model}", *options).code == 0
    assert server.requests[-1].get("prompt_cache_options") == ({"mode": "explicit"} if is_off else None)


def test_the_cache_is_also_declined_through_a_base_url(run_model, server):
    assert run_model("--model", "gpt-5.6").code == 0
    assert server.requests[-1]["prompt_cache_options"] == {"mode": "explicit"}


def test_what_openai_writes_to_its_cache_is_billed(run_hosted, server, out):
    answer = scripted._responses(move("STOP"))
    answer.body["usage"]["input_tokens_details"]["cache_write_tokens"] = 500
    server.play(answer)
    assert run_hosted("openai/gpt-5.6-sol", "--price", 10, 20).code == 0
    assert read_run(out).episodes[0].cost_usd == pytest.approx(
        (100 * 10 + 400 * 1 + 500 * 12.5 + 50 * 20) / 1e6
    )


@pytest.mark.parametrize(
    "model, rates, read, written",
    [
        ("opus-5", [], 1, 12.5),
        ("fable-5-1", [], 0.25, 12.5),
        ("opus-5", [3], 3, 12.5),
        ("opus-5", [3, 7], 3, 7),
    ],
)
def test_the_caches_rates_are_the_models_own_or_those_given(run_hosted, out, model, rates, read, written):
    assert run_hosted(f"anthropic/claude-{model}", "--price", 10, 20, *rates).code == 0
    assert read_run(out).episodes[0].cost_usd == pytest.approx(
        (4000 + 400 * read + 200 * written + 1000) / 1e6
    )


@pytest.mark.parametrize("prices", [[1], [1] * 5])
def test_a_price_has_two_to_four_numbers(run_model, prices):
    assert run_model("--price", *prices).code == 2


def test_a_refusal_is_shown_in_the_providers_words_and_no_retry_is_advised(run_hosted, server):
    def refuse(request):
        answer = scripted._anthropic("", request | {"stream": True})
        details = '"refusal", "stop_details": {"type": "refusal", "category": "reasoning_extraction", '
        ending = f'"delta": {{"stop_reason": {details}"explanation": "It asks for my thinking."}}'
        return Raw(
            200, answer.body.replace(b'"delta": {"stop_reason": "end_turn"', ending.encode()), answer.headers
        )

    server.script = refuse
    result = run_hosted("anthropic/claude-opus-5")
    assert result.code == 1 and "as reasoning_extraction: It asks for my thinking" in result.err
    assert "retries" not in result.err and "content filter" not in result.err and len(server.requests) == 1


def test_no_request_asks_for_reasoning_unless_its_run_began_so(run_model, server, out, tmp_path):
    server.play(move("YAW_POS"), "No move.")
    assert run_model().code == 0 and "reason" not in text_of(server.requests[-1]).lower()

    earlier_format = REPLY_FORMAT.replace("a short explanation of the move", "brief reasoning")
    (prompt := tmp_path / "prompt.txt").write_text(
        read_run(out).settings["prompt"].replace(REPLY_FORMAT, earlier_format)
    )
    server.play(move("YAW_POS"), refusal("out of credit"))
    assert run_model("--prompt", prompt, "--out", tmp_path / "earlier").code == 1
    server.play("No move.")
    assert run_model("--out", tmp_path / "earlier").code == 0
    text = text_of(server.requests[-1])
    assert text.count(earlier_format) == 2 and "Your reasoning: because" in text and "explanation" not in text

"""What rota_eval/models/internals.py assumes of Inspect. A failure here means that Inspect has changed it."""

import ast
import inspect
from pathlib import Path

import pytest

import rota_eval

pytest.importorskip("inspect_ai")
pytestmark = pytest.mark.slow

CHANGED = "Inspect has changed {}. Mend rota_eval/models/internals.py, or narrow the range in pyproject.toml."


@pytest.fixture
def make(server):
    from inspect_ai.model import get_model

    return lambda name, **more: get_model(name, base_url=server.url, api_key="secret", memoize=False, **more)


@pytest.fixture
def internals():
    from rota_eval.models import internals

    return internals


@pytest.mark.parametrize(
    "name", ["openai/gpt-5", "openai-api/a/b", "ollama/m", "anthropic/claude-sonnet-4-5"]
)
def test_a_provider_keeps_its_client_in_an_attribute(make, internals, name):
    model, changed = make(name), CHANGED.format(f"the attribute `client` of {name}")
    client = getattr(model.api, "client", None)
    assert hasattr(client, "max_retries") and hasattr(client, "timeout"), changed
    assert hasattr(getattr(client, "_client", None), "follow_redirects"), changed
    assert "secret" in internals.client_keys(model), changed
    assert internals.speaks_openai(model) == ("claude" not in name), changed


@pytest.mark.parametrize("name", ["openai/gpt-5", "openai-api/a/b"])
def test_a_provider_says_which_of_openais_apis_it_uses(make, internals, name):
    found = [internals.uses_responses_api(make(name, responses_api=wanted)) for wanted in (True, False)]
    assert found == [True, False], CHANGED.format("the attribute `responses_api`")


def test_anthropics_provider_tells_its_thinking_budget(make, internals):
    from inspect_ai.model import GenerateConfig

    model, changed = make("anthropic/claude-sonnet-4-5"), CHANGED.format("Anthropic's `completion_config`")
    assert hasattr(model.api, "completion_config"), changed
    config = GenerateConfig(max_tokens=4000, reasoning_tokens=2000)
    assert internals.thinking_budget(model, config) == 2000, changed


@pytest.mark.filterwarnings("ignore:Inheritance class AiohttpClientSession")  # in google-genai
def test_googles_provider_makes_a_client_from_http_options(make):
    make_client = getattr(make("google/gemini-2.5-flash").api, "model_client", lambda: None)
    assert list(inspect.signature(make_client).parameters) == ["http_options"], CHANGED.format(
        "`model_client`"
    )


def test_the_running_tasks_config_can_be_read(internals, tmp_path):
    import inspect_ai
    from inspect_ai.solver import solver

    seen = []

    @solver
    def look():
        async def solve(state, generate):
            seen.append(internals.running_config().max_tokens)
            return state

        return solve

    task = inspect_ai.Task(solver=look())
    inspect_ai.eval(task, "mockllm/m", max_tokens=7, log_dir=str(tmp_path), display="none", ctl_server=False)
    assert seen == [7], CHANGED.format("`active_generate_config`")


def test_the_mock_model_plays_without_a_download(cli, release_path, out):
    result = cli("eval", "--model", "mockllm/m", "--release", release_path, "--limit", 1, "--out", out)
    assert result.code == 0 and "1 invalid_reply" in result.out, CHANGED.format("how mockllm counts tokens")


def test_no_other_file_imports_a_private_module_of_inspect():
    private = {
        path.name
        for path in Path(rota_eval.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("inspect_ai") and "._" in node.module
    }
    assert private == {"internals.py"}

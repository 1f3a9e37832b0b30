from types import SimpleNamespace

import pytest

from rota_cli.main import main
from tests.rota_eval.scripted import ScriptedServer
from tests.rota_eval.support import provider_variables


@pytest.fixture(autouse=True)
def _no_real_provider(monkeypatch, tmp_path):
    """No test may see the developer's keys or addresses, or write to their folders."""
    for name in provider_variables():
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "xdg"))
    monkeypatch.setenv("PYTHON_DOTENV_DISABLED", "")  # so that what `rota eval` sets is undone
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")


@pytest.fixture
def server():
    scripted = ScriptedServer()
    yield scripted
    scripted.close()


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
        output = capsys.readouterr()
        return SimpleNamespace(code=code, out=output.out, err=output.err)

    return run


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def first_task(release):
    return release[release.task_ids("test")[0]]


@pytest.fixture
def model_arguments(server, release_path, out):
    """One episode at a time against the scripted server. Later options override these."""
    return [
        *("eval", "--model", "scripted", "--base-url", server.url, "--release", release_path),
        *("--out", out, "--limit", 1, "--concurrency", 1),
    ]


@pytest.fixture
def run_model(cli, model_arguments):
    return lambda *options: cli(*model_arguments, *options)


@pytest.fixture
def run_policy(cli, release_path, out):
    return lambda name, *options: cli(
        "eval", "--policy", name, "--release", release_path, "--out", out, *options
    )


@pytest.fixture
def run_hosted(run_model, server, monkeypatch):
    """Like `run_model`, for a model whose provider's client is pointed at the scripted server."""

    def run(model, *options):
        provider = model.partition("/")[0]
        monkeypatch.setenv(f"{provider.upper()}_API_KEY", "scripted-key")
        address = server.root if provider in ("anthropic", "google") else server.url
        return run_model("--model", model, "--base-url", address, *options)

    return run


@pytest.fixture
def no_waiting(monkeypatch):
    """Retries follow at once. The list gets the seconds that each would have waited."""
    from rota_eval.models.failures import seconds_before_retry

    waits = []
    for module in ("guard", "paper.dialogue"):
        monkeypatch.setattr(
            f"rota_eval.models.{module}.seconds_before_retry",
            lambda error, attempt: waits.append(seconds_before_retry(error, attempt)) or 0,
        )
    return waits

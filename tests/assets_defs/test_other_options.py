"""A run whose options are not those of the stored build says how to go back, and blames no check."""

import shlex
import socket

import dagster as dg
import pytest
import yaml

from assets_defs.defaults import as_environment, shown_defaults
from assets_defs.definitions import ASSETS, CHECKS, defs
from assets_defs.resources import BuildResource, resources_of
from pipeline.config.options import given
from rota_cli.commands.build import build_options
from rota_cli.main import main, make_parser
from tests.assets_defs.history import SECRET, check_states, open_history
from tests.pipeline.versions.building import ANY_SEED, build, holders_of, quick_recipe, seed_of, stars

pytestmark = pytest.mark.slow


def click(launchpad=None, /, **defaults):
    """Materialize `release` with its checks, as its button does."""
    resources = resources_of(BuildResource(**defaults))
    job = dg.Definitions(ASSETS, asset_checks=CHECKS, resources=resources)
    with open_history() as instance:
        return job.resolve_implicit_global_asset_job_def().execute_in_process(
            launchpad, instance, asset_selection=[dg.AssetKey("release")], raise_on_error=False
        )


def test_the_earlier_options_are_ready_to_paste_without_the_secret_or_replace():
    build(None, stars("my icons", range(2)), seed=SECRET, config=quick_recipe(ANY_SEED), replace=True)
    (failure,) = click(limit=1, exclude=["abstract-*"]).get_step_failure_events()
    command, config = (
        line for line in failure.step_failure_data.user_failure_data.description.split("\n") if line[0] == " "
    )
    assert check_states() == {"release.no_warnings": "SKIPPED", "release.release_verifies": "SKIPPED"}
    with open_history() as instance:
        assert [run.status for run in instance.get_runs()] == [dg.DagsterRunStatus.FAILURE]
    assert "replace" not in command + config
    assert click(yaml.safe_load(config), limit=1, exclude=["abstract-*"]).success
    assert click(**given(build_options(make_parser().parse_args(shlex.split(command)[1:])))).success
    (holder,) = holders_of(SECRET)
    assert holder.endswith("manifest.json")


def test_a_hash_stands_only_for_the_seed_that_rota_dev_was_given(monkeypatch):
    ((name, value),) = as_environment({"seed": str(SECRET)}).items()
    monkeypatch.setenv(name, value)
    defaults = shown_defaults()
    monkeypatch.setenv(name, as_environment({"seed": str(SECRET + 1)})[name])
    (event,) = (event for event in click(**defaults).all_events if event.is_resource_init_failure)
    assert "Set `seed` to random" in event.engine_event_data.error.to_string()
    assert set(check_states().values()) == {"SKIPPED"}


def test_rota_dev_refuses_bad_options_and_never_makes_replace_a_default(monkeypatch, capsys):
    served = []
    monkeypatch.setattr("assets_defs.server.serve", lambda *arguments: served.append(arguments))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for flags, words in (
            (["--port", str(taken.getsockname()[1])], "is in use"),
            (["--icons", "absent"], "there is no absent"),
            (["--seed", "x"], "give a whole number"),
        ):
            assert main(["dev", *flags]) == 1 and words in capsys.readouterr().err
    assert main(["dev", "--port", "0", "--limit", "2", "--replace"]) == 0
    ((options, host, _, _),) = served
    assert (given(options), host) == ({"limit": 2}, "127.0.0.1")


def whole_build():
    job = dg.define_asset_job("whole", executor_def=dg.in_process_executor)
    return dg.Definitions(ASSETS, jobs=[job], asset_checks=CHECKS, resources=defs.resources).resolve_job_def(
        "whole"
    )


def test_executing_a_run_again_does_not_replace_the_release_again():
    options = {"icons": [stars("icons", range(2))], "config": quick_recipe(ANY_SEED), "out": "v1"}
    config = {"resources": {"build": {"config": options | {"seed": "random", "replace": True, "workers": 1}}}}
    job = dg.reconstructable(whole_build)
    with open_history() as instance:
        first = dg.execute_job(job, instance, run_config=config)
        seed, again = seed_of("v1"), dg.ReexecutionOptions(first.run_id)
        assert first.success and dg.execute_job(job, instance, reexecution_options=again).success
    assert seed_of("v1") == seed


def test_a_secret_seed_with_a_slip_in_it_is_not_quoted(capsys):
    assert main(["build", "--config", quick_recipe(f'seed = "{SECRET},"\n')]) == 1
    assert "give a whole number" in (said := capsys.readouterr().err) and str(SECRET) not in said


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"seed": "random", "replace": True}, "has drawn a new seed"), ({"extend": "v1"}, "extension in place")],
)
def test_a_build_that_changed_its_own_inputs_is_named_as_the_cause(options, cause):
    build("v1", stars("icons", range(2)), config=quick_recipe(ANY_SEED))
    options |= {"out": "v1", "config": "quick.toml"}
    build(options.pop("out"), stars("more", [5]), **options)
    (failure,) = click(icons=["more"], out="v1", **options).get_step_failure_events()
    assert cause in failure.step_failure_data.user_failure_data.description

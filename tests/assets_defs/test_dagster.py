import inspect
import re
import sys
from pathlib import Path

import dagster as dg
import pytest
from sqlalchemy.exc import OperationalError

import rota
from assets_defs.definitions import ASSETS, CHECKS, defs
from assets_defs.execution import materialize
from assets_defs.resources import BuildResource
from pipeline.graph import GRAPH
from rota_cli.main import main, make_parser
from tests.pipeline.helpers import files_of, open_build, run_rota

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


def test_the_code_location_loads_and_is_described():
    dg.Definitions.validate_loadable(defs)
    assert "assets_defs.definitions" in (ROOT / "workspace.yaml").read_text()
    for spec in (spec for asset in ASSETS for spec in asset.specs):
        assert spec.description
        assert spec.metadata[
            "task_columns" if spec.key.path == ["release"] else "dagster/column_schema"
        ].columns
    specs = [spec for check in defs.asset_checks for spec in check.check_specs]
    assert all(spec.blocking and spec.description for spec in specs)
    assert len(specs) == len(GRAPH.checks)


def test_rota_build_makes_the_release_and_leaves_its_lineage(tmp_path, first_24):
    built = run_rota(
        tmp_path,
        "build",
        "--no-prove",
        "--limit",
        24,
        "--out",
        "out",
        PYTHONHASHSEED="7",
        TZ="Asia/Tokyo",
        LC_ALL="C",
    )
    assert built.returncode == 0, built.stderr
    assert "24 tasks (21 train, 3 test)" in built.stdout
    assert "solids: 24 of 24 (100%)" in built.stderr
    assert files_of(tmp_path / "out") == first_24
    assert "enabled: false" in (tmp_path / "build/dagster/dagster.yaml").read_text()
    with dg.DagsterInstance.from_config(str(tmp_path / "build/dagster")) as instance:
        event = instance.get_latest_materialization_event(dg.AssetKey("release"))
        assert len(instance.all_asset_keys()) == len(ASSETS)
    metadata = event.asset_materialization.metadata
    assert metadata["dagster/row_count"].value == 24
    assert "data:image/png" in metadata["pictures"].value
    assert "Rotations |" in metadata["length_histogram"].value


def test_materialize_all_skips_the_ray_cast_check_without_open3d(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "open3d", None)
    config = {"resources": {"build": {"config": {"limit": 3, "out": "out", "workers": 1}}}}
    result = defs.resolve_implicit_global_asset_job_def().execute_in_process(run_config=config)
    checks = {check.check_name: check for check in result.get_asset_check_evaluations()}
    assert re.search(r"The check raycast was skipped.*\.\[raycast\]", capsys.readouterr().err)
    assert set(checks) == {*GRAPH.checks, "no_warnings"} - {"raycast"}
    assert all(check.passed for check in checks.values())
    assert len(rota.load(tmp_path / "out")) == 3


def test_dagsters_edges_and_code_versions_are_those_of_the_functions():
    for spec in (spec for asset in ASSETS for spec in asset.specs):
        stage = GRAPH.stages[spec.key.to_user_string()]
        read = set(inspect.signature(stage.function).parameters) & set(GRAPH.stages)
        assert {dep.asset_key.to_user_string() for dep in spec.deps} == read
        assert spec.code_version == stage.code_version


def test_the_launchpad_takes_the_commands_options():
    flags = set(vars(make_parser().parse_args(["build"]))) - {"run", "raycast"}
    assert set(BuildResource.to_config_schema().as_field().config_type.fields) == flags


@pytest.mark.parametrize("seed", [7, "random"])
def test_the_launchpads_seed_is_a_number_or_random(seed):
    assert launch("icons", seed=seed).success
    assert "`seed`" in failure_to_start(launch("icons", seed=1.5))


def failure_to_start(result):
    (event,) = (event for event in result.all_events if event.is_resource_init_failure)
    return event.engine_event_data.error.to_string()


def launch(*names, instance=None, **options):
    """Materialize some assets with their checks, as the UI does."""
    config = {
        "resources": {"build": {"config": {"prove": False, "limit": 2, "out": "out", "workers": 1} | options}}
    }
    selection = dg.AssetSelection.assets(*names)
    return dg.materialize(
        [*ASSETS, *CHECKS], config, instance, defs.resources, selection=selection, raise_on_error=False
    )


def failure_of(result):
    (event,) = result.get_step_failure_events()
    assert event.step_failure_data.error.cause is None
    return event.step_failure_data.user_failure_data.description


def test_one_asset_runs_alone_from_stored_inputs_or_says_what_to_materialize(tmp_path):
    assert "Materialize `icons` first" in failure_of(launch("release"))
    assert launch("icons").success
    assert "Materialize `outlines` first" in failure_of(launch("solids"))
    assert not (tmp_path / "build/cache/outlines").exists()
    assert main(["build", "--no-prove", "--limit", "2", "--out", "out", "--workers", "1"]) == 0
    result = launch("release", out="again")
    assert [event.asset_key for event in result.get_asset_materialization_events()] == [
        dg.AssetKey("release")
    ]
    assert files_of(tmp_path / "again") == files_of(tmp_path / "out")
    assert "it was made with `limit` set to 2, which is now set to 3" in (
        failure_of(launch("release", limit=3, out="other"))
    )
    advice = failure_of(launch("release", seed=7, out="other"))
    assert "it was made with `seed` unset, which is now set to 7.\n" in advice
    assert not (tmp_path / "other").exists()


def test_a_broken_history_does_not_stop_a_build(tmp_path, capsys):
    (tmp_path / "build/dagster/history").mkdir(parents=True)
    (tmp_path / "build/dagster/history/runs.db").write_text("not a database" * 100)
    materialize(open_build(tmp_path, limit=1))
    assert "left out of Dagster's history" in capsys.readouterr().err
    assert len(rota.load(tmp_path / "release")) == 1


def test_nor_does_one_that_runs_out_of_room_on_the_way(tmp_path, capsys, monkeypatch):
    record, room = dg.DagsterInstance.handle_new_event, iter(range(30))

    def record_until_full(*arguments, **keywords):
        if not arguments[0].is_ephemeral and next(room, None) is None:
            raise OperationalError("INSERT", (), Exception("database or disk is full"))
        record(*arguments, **keywords)

    monkeypatch.setattr(dg.DagsterInstance, "handle_new_event", record_until_full)
    materialize(open_build(tmp_path, limit=1))
    errors = capsys.readouterr().err
    assert errors.count("left out of Dagster's history") == 1
    assert "Traceback" not in errors
    print(errors)
    assert len(rota.load(tmp_path / "release")) == 1

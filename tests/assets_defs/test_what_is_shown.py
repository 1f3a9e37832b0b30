"""What Dagster's history holds of a build: warnings, rejects and bugs, and nothing that did not happen."""

import base64
import re

import dagster as dg
import pytest

import rota
from assets_defs.definitions import ASSETS, defs
from assets_defs.execution import materialize
from rota.render.images import from_png
from rota_cli.tools.summary import summarise
from tests.pipeline.helpers import copy_icons, open_build, with_fault, write_svg

pytestmark = pytest.mark.slow


def history(home):
    return dg.DagsterInstance.local_temp(str(home), overrides={"telemetry": {"enabled": False}})


def shown(result, asset):
    (materialization,) = result.asset_materializations_for_node(asset)
    return {name: entry.value for name, entry in materialization.metadata.items()}


def test_a_run_from_the_launchpad_shows_warnings_and_rejects_where_they_belong(tmp_path):
    icons = copy_icons(tmp_path / "icons", [0, 1])
    write_svg(icons / "a|<b>.svg", '<rect y="45" width="100" height="9"/><circle cx="9" cy="50" r="9"/>')
    (icons / "credits.csv").write_text("icon,author,license\nabsent,Acme,MIT\n")
    config = {"resources": {"build": {"config": {"icons": [str(icons)], "out": "out", "workers": 1}}}}
    selection = dg.AssetSelection.assets("icons", "outlines", "filtered_outlines")
    result = dg.materialize(ASSETS, config, resources=defs.resources, selection=selection)
    warned = [check for check in result.get_asset_check_evaluations() if not check.passed]
    assert [(check.asset_key.path, check.severity) for check in warned] == [
        (["icons"], dg.AssetCheckSeverity.WARN)
    ]
    for words in ("matches no icon", "3 icons lack an author or licence"):
        assert words in warned[0].metadata["warnings"].value
        assert words in shown(result, "icons")["warnings"]
    assert "rejects" not in shown(result, "outlines")
    (row,) = re.findall(r"^\| !.*", shown(result, "filtered_outlines")["rejected_icons"], re.MULTILINE)
    assert row.count("|") == 5
    assert "<b>" not in row
    assert "Its sides are 5." in row
    ink = from_png(base64.b64decode(re.search(r"base64,([^)]+)", row)[1]))[..., 3] > 127
    assert ink.any(axis=0).mean() > 0.9 > 0.3 > ink.any(axis=1).mean()


def test_a_bug_is_loud_and_a_stage_that_is_off_has_no_rows(tmp_path):
    seen = []

    def divide_by_zero_once(found):
        seen.append(found)
        return found if len(seen) > 1 else 1 / 0

    build = open_build(
        tmp_path, copy_icons(tmp_path / "icons", [0, 1]), graph=with_fault("bfs", divide_by_zero_once)
    )
    materialize(build)
    with history(tmp_path / "build/dagster") as instance:
        bfs, proofs = (
            instance.get_latest_materialization_event(dg.AssetKey(name)).asset_materialization.metadata
            for name in ("bfs", "proofs")
        )
    for text in (summarise(build), bfs["warnings"].value):
        assert "our bug, not a fault of your icons" in text
        assert re.search(r"Traceback.*in divide_by_zero_once.*ZeroDivisionError", text, re.DOTALL)
    assert (proofs["dagster/row_count"].value, proofs["status"].value) == (0, "skipped")
    (reject,) = rota.load(tmp_path / "release").rejects()
    assert reject["reason"] == "internal_error"
    assert str(tmp_path.anchor) not in reject["detail"]


def test_a_users_own_instance_gets_the_run_and_no_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path / "theirs"))
    materialize(open_build(tmp_path, limit=1, proof={"enabled": False}))
    assert not list((tmp_path / "theirs").glob("*.yaml"))
    assert not (tmp_path / "theirs/.telemetry").exists()
    with history(tmp_path / "theirs") as instance:
        assert instance.get_runs_count() == 1


def test_every_build_is_a_run_in_the_history(tmp_path):
    for _ in range(2):
        materialize(open_build(tmp_path, limit=1))
    with history(tmp_path / "build/dagster") as instance:
        assert instance.get_runs_count() == 2

import sys

import dagster as dg
import numpy as np
import pytest
import shapely

import rota
from pipeline.geometry.solid import build_solid
from pipeline.geometry.views import views_of
from pipeline.stages.paths import raycast
from rota_cli.main import main
from tests.pipeline.helpers import files_of
from tests.tools import missing

pytestmark = pytest.mark.slow


# The parameter passes its mark on to every test that uses the fixture.
@pytest.fixture(params=[pytest.param("open3d", marks=pytest.mark.extras)])
def open3d():
    try:
        return raycast.import_open3d()
    except rota.RotaError as error:
        missing("extras", str(error))


def test_the_audit_without_open3d_says_what_to_install(release_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "open3d", None)
    assert main(["verify", str(release_path), "--raycast"]) == 1
    errors = capsys.readouterr().err
    assert '".[raycast]"' in errors
    assert "libusb" in errors


def test_rays_agree_with_the_renderer(open3d, release_path, capsys):
    assert main(["verify", str(release_path), "--raycast"]) == 0
    assert "Rays against our renderer" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "spoil"),
    [("unpack", lambda picture: np.roll(picture, 1, 0)), ("depth_map", lambda depth: depth + 0.1)],
)
def test_the_audit_catches_a_renderer_that_is_slightly_off(open3d, release, monkeypatch, name, spoil):
    task, original = release["single_00001"], getattr(raycast, name)
    monkeypatch.setattr(raycast, name, lambda *arguments: spoil(original(*arguments)))
    (fault,) = raycast.raycast_faults(
        *raycast.raycast_task(task.solid.views, task.scramble, task.reference_path)
    )
    assert "rays disagree" in fault


@pytest.mark.parametrize(
    "outline",
    [
        shapely.Polygon([(0, 0), (100, 0), (0, 100)], [[(1, 1), (97, 1), (1, 97)]]),
        shapely.MultiLineString([[(0, 0), (100, 100)], [(13, 0), (70, 88)]]).buffer(0.05),
    ],
    ids=["an edge through pixel centres", "hairlines"],
)
def test_the_audit_raises_no_false_alarm(open3d, outline):
    solid = build_solid(shapely.multipolygons(shapely.get_parts(outline)), shrink_only=False)
    assert not list(raycast.raycast_faults(*raycast.raycast_task(views_of(solid), (0, 8, 16), (20, 12, 4))))


def test_rota_build_runs_the_audit_only_when_asked(open3d, stored_history, tmp_path, capsys):
    def audited():
        with dg.DagsterInstance.from_config(str(tmp_path / "build/dagster")) as instance:
            key = dg.AssetCheckKey(dg.AssetKey("references"), "raycast")
            record = instance.get_latest_asset_check_evaluation_record(key)
            return record and record.evaluation.passed

    assert main(["build", "--limit", "2", "--workers", "1", "--out", "out"]) == 0
    assert "Ray-cast check skipped" in capsys.readouterr().out
    assert audited() is None
    plain = files_of(tmp_path / "out")
    assert main(["build", "--limit", "2", "--workers", "1", "--out", "out", "--raycast"]) == 0
    assert "skipped" not in capsys.readouterr().out
    assert audited() is True
    assert files_of(tmp_path / "out") == plain

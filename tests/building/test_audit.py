import sys

import numpy as np
import pytest
import shapely

import rota
from pipeline import audit
from pipeline.solids import build_solid
from rota_cli.main import main
from tests.tools import skip_unless_in_ci


@pytest.fixture
def open3d():
    try:
        return audit.import_open3d()
    except rota.RotaError as error:
        skip_unless_in_ci(str(error))


def test_the_audit_without_open3d_says_what_to_install(release_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "open3d", None)
    assert main(["verify", str(release_path), "--raycast"]) == 1
    errors = capsys.readouterr().err
    assert '".[audit]"' in errors
    assert "libusb" in errors


def test_rays_agree_with_the_renderer(open3d, release_path, capsys):
    assert main(["verify", str(release_path), "--raycast"]) == 0
    assert "Rays against our renderer" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "spoil"),
    [("unpack", lambda picture: np.roll(picture, 1, 0)), ("depth_map", lambda depth: depth + 0.1)],
)
def test_the_audit_catches_a_renderer_that_is_slightly_off(open3d, release, monkeypatch, name, spoil):
    task, original = release["single_00001"], getattr(audit, name)
    monkeypatch.setattr(audit, name, lambda *arguments: spoil(original(*arguments)))
    assert "rays disagree" in audit.audit_fault(
        task.task_id, *audit.audit_task(task, task.scramble, task.reference_path)
    )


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
    assert audit.audit_fault("task", *audit.audit_task(solid, (0, 8, 16), (20, 12, 4))) is None

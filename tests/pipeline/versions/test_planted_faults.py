"""Each check of a release's versions blocks a build whose stage has a bug."""

from dataclasses import replace
from pathlib import Path

import pytest

from pipeline.engine.tables import Carried
from pipeline.results import Twins
from rota import RotaError
from tests.pipeline.helpers import with_fault
from tests.pipeline.versions.building import build, draw, shapes_in, stars

pytestmark = pytest.mark.slow


def blind(twins):
    return Twins({}, {}, {})


def all_in_train(sides):
    return dict.fromkeys(sides, "train")


def without_a_star(results):
    return ((icon, value) for icon, value in results if icon.name != "star-0")


def with_renumbered_faces(results):
    for icon, value in results:
        if isinstance(value, Carried) and value.stage == "solids":
            yield icon, value._replace(value=replace(value.value, faces=value.value.faces[::-1].copy()))
        else:
            yield icon, value


@pytest.mark.parametrize(
    ("stage", "spoil", "options", "fault"),
    [
        ("splits", all_in_train, {"extend": "v1"}, "it has moved from test to train"),
        ("icons", without_a_star, {"extend": "v1"}, "this earlier task is lost"),
        ("icons", with_renumbered_faces, {"extend": "v1"}, "its solid has changed"),
        ("twins", blind, {"extend": "v1"}, "more/of-test is in train, but looks like"),
        ("twins", blind, {"extend": "v1", "test_size": 6}, "more/of-train is in test, but looks like"),
        ("twins", blind, {"avoid": ["v1"]}, "more/of-train looks like .* but is no reject"),
        (
            "provenance",
            lambda record: replace(record, retired=[]),
            {"extend": "v1", "exclude": ["star-0"]},
            "retired without a record",
        ),
    ],
)
def test_a_faulty_version_is_not_written(v1, stage, spoil, options, fault):
    for side in ("train", "test"):
        draw(f"more/of-{side}", shapes_in(v1, side)[-1], turn=30)
    with pytest.raises(RotaError, match=fault):
        build("v2", stars("more", [10]), graph=with_fault(stage, spoil), **options)
    assert not Path("v2").exists()


def test_a_rebuild_with_other_tasks_is_not_written(v1):
    with pytest.raises(RotaError, match="no longer give the tasks of v1"):
        build("again", "icons", from_release=v1, graph=with_fault("splits", all_in_train))
    assert not Path("again").exists()

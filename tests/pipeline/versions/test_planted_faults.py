"""Each check of a release's versions blocks a build whose stage has a bug."""

from dataclasses import replace
from pathlib import Path

import pytest

from pipeline.release.write import rows
from pipeline.results import Twins
from rota import RotaError
from tests.pipeline.helpers import with_fault
from tests.pipeline.versions.building import build, draw, shapes_in, stars

pytestmark = pytest.mark.slow


def blind(twins):
    return Twins({}, {}, {})


def without_a_star(inherited):
    return replace(inherited, kept=dict(list(inherited.kept.items())[1:]))


def all_in_train(sides):
    return dict.fromkeys(sides, "train")


@pytest.mark.parametrize(
    ("stage", "spoil", "options", "fault"),
    [
        ("splits", all_in_train, {"extend": "v1"}, "it has moved from test to train"),
        ("inherited", without_a_star, {"extend": "v1"}, "retired without a record"),
        (
            "completed",
            lambda _: 1 / 0,
            {"extend": "v1", "prove": True, "exclude": ["star-[1-7]"]},
            "not be completed",
        ),
        ("twins", blind, {"extend": "v1"}, "more/of-test is in train, but looks like"),
        ("twins", blind, {"extend": "v1", "test_size": 6}, "more/of-train is in test, but looks like"),
        ("twins", blind, {"avoid": ["v1"]}, "more/of-train looks like .* but is no reject"),
        (
            "inherited",
            lambda it: replace(it, retired=[]),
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


def test_an_inherited_row_that_was_copied_wrongly_is_not_written(v1, monkeypatch):
    copy = rows.Contents._inherited_row
    monkeypatch.setattr(rows.Contents, "_inherited_row", lambda *it: copy(*it) | {"reference_length": 1})
    with pytest.raises(RotaError, match="of the inherited tasks have changed"):
        build("v2", extend=v1)
    assert not Path("v2").exists()


def test_a_rebuild_with_other_tasks_is_not_written(v1):
    with pytest.raises(RotaError, match="no longer give the tasks of v1"):
        build("again", "icons", from_release=v1, graph=with_fault("splits", all_in_train))
    assert not Path("again").exists()

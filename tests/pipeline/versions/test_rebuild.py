import json
from pathlib import Path

import pytest

import rota
from rota import RotaError
from tests.pipeline.helpers import files_of
from tests.pipeline.versions.building import build, draw, stars

pytestmark = pytest.mark.slow


def test_the_manifest_and_the_icons_are_enough(v1):
    before = files_of(Path(v1))
    for path in Path(v1).rglob("*.parquet"):
        path.unlink()
    Path("icons").rename("elsewhere")
    build("again", stars("elsewhere", [50]), from_release=v1, cache="empty")
    assert files_of(Path("again")) == before


def test_sources_with_the_same_names_are_told_apart_by_their_drawings():
    draw("solid/star", 1)
    draw("bold/star", 2)
    Path("bold/broken.svg").write_text("<svg")
    build("both", "solid", "bold")
    Path("solid").rename("a")
    Path("bold").rename("b")
    build("again", "a", "b", from_release="both")
    assert files_of(Path("again")) == files_of(Path("both"))


def test_missing_and_changed_icons_are_named(v1):
    Path("icons/star-1.svg").unlink()
    draw("icons/star-2", 99)
    Path("icons/credits.csv").write_text("icon,author,license\nstar-3,Bo,MIT\n")
    with pytest.raises(RotaError) as refusal:
        build("again", "icons", from_release=v1)
    assert str(refusal.value).splitlines()[1:] == [
        "  1 missing: icons/star-1",
        "  1 changed: icons/star-2",
        "  1 with another author or licence: icons/star-3",
    ]
    with pytest.raises(RotaError, match="it takes no seed"):
        build("again", "icons", from_release=v1, seed=1)


def test_a_library_that_differs_is_named(v1):
    manifest = json.loads(Path(v1, "manifest.json").read_text())
    manifest["libraries"]["shapely"] = "1.0"
    Path(v1, "manifest.json").write_text(json.dumps(manifest))
    said = build("again", "icons", from_release=v1)
    assert "v1 was built with shapely 1.0, and this is 2." in said
    assert "the bytes differ in: manifest.json." in said


def test_a_damaged_extension_is_made_again_from_its_parent(v1):
    build("v2", stars("more", [10, 11]), extend=v1, exclude=["star-0"], test_size=4)
    before = files_of(Path("v2"))
    Path("v2/tasks/test-00000.parquet").write_bytes(b"")
    with pytest.raises(RotaError, match="Give the release that it extends as --extend"):
        build("again", "more", from_release="v2")
    with pytest.raises(RotaError, match="v2 is not the release that v2 extends"):
        build("again", "more", from_release="v2", extend="v2")
    build("v2", "more", from_release="v2", extend=v1)
    assert files_of(Path("v2")) == before


def test_a_published_release_of_format_1_comes_back_with_its_digest(release):
    assert "the bytes differ" in build("again", from_release=str(release.path))
    assert rota.load("again").digest == release.digest

"""No test task has another style in train. The styles are drawn unlike, so only their names can tell."""

import shutil
from pathlib import Path

import pytest

import rota
from pipeline.look_alikes import by_shape, matcher
from pipeline.release.publish.publishing import _public_already
from pipeline.results import Styles
from rota_cli.audit.overlap import check_overlaps
from tests.pipeline.helpers import run_rota, with_fault
from tests.pipeline.versions.building import ANY_SEED, build, draw, quick_recipe, rejects_of, sides_of, stars

pytestmark = pytest.mark.slow

ICONS = ["ant", "bee", "cat", "dog", "eel", "fox", "gnu"]
AS_BEFORE = with_fault("styles", lambda _: Styles(as_before=True))


def styled(folder, *ends, icons=ICONS):
    for name in (icon + end for icon in icons for end in ends):
        draw(f"{folder}/{name}", name)
    return folder


def icons_on(side, folder):
    return {name.split("-")[0] for name, its_side in sides_of(folder).items() if its_side == side}


def leaks_in(folder):
    return icons_on("test", folder) & icons_on("train", folder)


def test_the_command_keeps_sibling_folders_together_by_default(tmp_path):
    for style in ("bold", "thin"):
        styled(style, f"-{style}")
    done = run_rota(tmp_path, "build", "--icons", "bold", "--icons", "thin", "--out", "out")
    assert done.returncode == 0, done.stderr
    assert len({task.family for task in rota.load("out").values()}) == len(ICONS)
    assert icons_on("test", "out") and not leaks_in("out")


def test_the_command_sees_through_topics_that_only_one_style_has(tmp_path):
    for icon, topic in zip(ICONS, reversed(ICONS), strict=True):
        draw(f"icons/bold/about-{topic}/{icon}", f"{icon}-bold")
        draw(f"icons/thin/{icon}", f"{icon}-thin")
    done = run_rota(tmp_path, "build", "--icons", "icons", "--out", "out")
    assert done.returncode == 0, done.stderr
    families = {(task.family, task.icon.rpartition("/")[2]) for task in rota.load("out").values()}
    assert len(families) == len(dict(families)) == len(ICONS)


def test_styles_hold_across_versions_and_for_retired_tasks():
    build("v1", styled("icons", "", icons=ICONS[:6]), test_size=3, config=quick_recipe(ANY_SEED))
    assert not rejects_of("v1")
    (retired, kept, late), before = sorted(icons_on("test", "v1")), sides_of("v1")
    build("v2", extend="v1", exclude=[retired])
    more = styled("more", "-bold", icons=[icon for icon in ICONS if icon != late])
    build("v3", more, extend="v2", test_size=3)
    assert {name: why for name, (why, _) in rejects_of("v3").items()} == {
        f"{icon}-bold": "looks_like_test" for icon in (retired, kept)
    }
    assert icons_on("test", "v3") == {kept, late, "gnu"} and not leaks_in("v3")
    assert all(sides_of("v3")[name] == side for name, side in before.items() if name != retired)
    build("again", more, from_release="v3")
    # One icon alone shows no style, so this takes the styles that earlier versions knew.
    build("v4", styled("last", "-bold", icons=[late, "hen"]), extend="v3")
    assert set(rejects_of("v4")) - set(rejects_of("v3")) == {f"{late}-bold"}


def test_styles_are_avoided_also_when_that_release_is_gone():
    build("seen", styled("icons", "-thin", icons=ICONS[:4]))
    build("v1", stars("stars", range(2)), avoid=["seen"])
    shutil.rmtree("seen")
    build("v2", styled("more", "-bold", icons=ICONS[:5]), extend="v1")
    assert {name: why for name, (why, _) in rejects_of("v2").items()} == {
        f"{icon}-bold": "avoided" for icon in ICONS[:4]
    }


def test_a_release_without_styles_is_rebuilt_as_it_was_and_its_leak_is_told(monkeypatch):
    monkeypatch.setattr("rota_cli.audit.overlap.published_shapes", list)
    icons = styled("icons", "", "-bold", icons=ICONS[:4])
    build("old", icons, test_size=3, graph=AS_BEFORE)
    old, leaks = rota.load("old"), len(leaks_in("old"))
    assert leaks and old.manifest.styles is None
    assert "Every file has the same bytes" in build("again", icons, from_release="old")
    assert check_overlaps(old, None)[0]["look_alikes"].as_data()["test_tasks"] == leaks
    build("v2", stars("more", [0]), extend="old")
    assert sides_of("v2").items() > sides_of("old").items()
    assert f"{leaks} have their icon there in another style" in Path("v2/README.md").read_text()


def test_publishing_knows_that_another_style_is_public():
    build("one", styled("thin", "-thin", icons=ICONS[:3]))
    build("other", styled("bold", "-bold", icons=ICONS[:3]), test_size=1)
    assert _public_already(rota.load("other"), rota.load("one")) == rota.load("other").task_ids("test")


def test_a_grouping_that_misses_styles_is_blocked():
    blind = with_fault("families", lambda families: {name: name for name in families})
    with pytest.raises(rota.RotaError, match="is in test, but looks like"):
        build("out", styled("icons", "", "-bold", icons=ICONS[:3]), test_size=1, graph=blind)


@pytest.mark.parametrize("seed", range(2))
def test_a_pair_that_the_grouping_missed_stays_in_train(monkeypatch, seed):
    monkeypatch.setattr(matcher, "FEW_ENOUGH_FOR_ALL_PAIRS", 0)
    monkeypatch.setattr(by_shape, "_PAIRS_AT_ONCE", 0)
    for shape in range(3):
        draw(f"icons/turned-{shape}", shape, turn=30)
    build("out", stars("icons", range(5)), test_size=2, seed=seed, config=quick_recipe(ANY_SEED))
    assert len({task.family for task in rota.load("out").values()}) == 8
    assert {name for name, side in sides_of("out").items() if side == "test"} == {"star-3", "star-4"}

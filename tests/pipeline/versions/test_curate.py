import json
import random
from pathlib import Path

import pytest

import rota
from pipeline.look_alikes import shapes
from pipeline.results import Traits
from pipeline.sources import roster
from pipeline.versions.profile import (
    PUBLISHED_PROFILE,
    Profile,
    aimed_at,
    profile_of,
    shortfalls,
    swap_toward,
)
from rota import RotaError
from tests.pipeline.helpers import PLAIN_ICONS, copy_icons, files_of, write_svg
from tests.pipeline.versions.building import build, quick_recipe, rejects_of, sides_of, stars, tasks_of

slow = pytest.mark.slow


@slow
def test_a_recipe_holds_every_option_and_a_manifest_no_path(v1, tmp_path):
    stars("more", range(10, 14))
    build("other", stars("others", [11]))
    Path("recipes").mkdir()
    Path("recipes/drop.txt").write_text(f"star-0\n{tmp_path / 'more/star-10.svg'}\n")
    Path("recipes/v2.toml").write_text(
        'extend = "../v1"\nsplit.like = "../v1"\ncredits.author = "Bo"\n'
        '[icons]\nexclude = ["drop.txt"]\navoid = ["../other"]\nsource_names = ["acme=../more"]\n'
    )
    build("v2", str(tmp_path / "more"), config="recipes/v2.toml")
    v2 = rota.load("v2")
    assert sides_of("v2").keys() ^ sides_of(v1).keys() == {"star-0", "star-12", "star-13"}
    assert {(task.source, task.author) for task in v2.values()} == {("icons", "Ada"), ("acme", "Bo")}
    assert "others/star-11" in rejects_of("v2")["star-11"][1]
    assert aimed_at(v2.manifest) == profile_of(rota.load(v1))
    assert not any(mark in json.dumps(v2.manifest) for mark in (str(tmp_path), "../", "drop.txt"))
    Path("other").rename("gone")
    build("again", "more", from_release="v2")
    assert files_of(Path("again")) == files_of(Path("v2"))


@slow
def test_a_pinned_name_survives_a_renamed_folder(v1):
    Path("icons").rename("renamed")
    build("same", "renamed", source_name=["icons"], test_size=3)
    assert tasks_of("same") == tasks_of(v1)


@slow
def test_the_published_icons_are_avoided_without_their_release(monkeypatch):
    few = {name: roster.read_roster()[name] for name in PLAIN_ICONS[:3]}
    monkeypatch.setattr(shapes, "read_roster", lambda: few)
    build("mine", str(copy_icons(Path(stars("icons", [1])), [0])), avoid=["published"])
    ((reason, detail),) = rejects_of("mine").values()
    assert reason == "avoided"
    assert f"{PLAIN_ICONS[0]} of the published release" in detail


@slow
def test_duplicate_tasks_and_a_test_split_of_one_icon_are_warned_of():
    write_svg(Path("icons/bar.svg"), '<path d="M20 30H80V70H20Z"/>')
    recipe = quick_recipe("scramble.min_length = 2\nscramble.max_length = 2\n")
    said = build("few", "icons", config=recipe, scrambles_per_icon=20, test_size=20)
    starts = {row["bytes"] for row in rota.load("few").table(["initial_image"])["initial_image"].to_pylist()}
    assert f"The 20 tasks hold only {len(starts)} distinct starts" in said
    assert "The 20 test tasks come from only 1 of the icons" in said
    said = build("sound", stars("stars", range(3)), test_size=1)
    assert "distinct" not in said
    assert "come from only" not in said


@slow
@pytest.mark.parametrize(("size", "last_stage"), [(9, "icons"), (2, "scrambles")])
def test_an_impossible_test_size_is_refused_before_the_searches(size, last_stage):
    write_svg(Path("icons/thin.svg"), '<path d="M0 0H100V5H0Z"/>')
    with pytest.raises(RotaError, match=f"A test split of {size} is impossible"):
        build("none", stars("icons", [1]), test_size=size)
    assert Path("build/cache", last_stage).is_dir()
    assert not Path("build/cache/bfs").exists()


def made_up_tasks(seed, longest):
    chance = random.Random(seed)
    return {
        f"task-{number}": Traits(chance.randint(4, longest), chance.random() < 0.6, chance.uniform(0.3, 0.85))
        for number in range(600)
    }


@pytest.mark.parametrize("seed", range(5))
def test_swaps_reach_the_aim_with_whole_families(seed):
    traits = made_up_tasks(seed, longest=9)
    names = list(traits)
    families = [names[start : start + 2] for start in range(0, 200, 2)] + [[name] for name in names[200:]]
    start = {*names[160:260]}
    assert shortfalls(Profile.of(map(traits.get, start)), PUBLISHED_PROFILE)
    test = swap_toward(PUBLISHED_PROFILE, start, families, traits, str(seed))
    assert len(test) == 100
    assert all(len({name in test for name in family}) == 1 for family in families)
    assert shortfalls(Profile.of(map(traits.get, test)), PUBLISHED_PROFILE) == []


def test_icons_that_do_not_suffice_are_told():
    traits = made_up_tasks(0, longest=5)
    test = swap_toward(PUBLISHED_PROFILE, {*list(traits)[:100]}, [[name] for name in traits], traits, "0")
    said = " ".join(shortfalls(Profile.of(map(traits.get, test)), PUBLISHED_PROFILE))
    assert "too few long paths" in said
    assert "too few paths of 7 moves (0%, not 21%)" in said
    assert "symmetric" not in said

from pathlib import Path

import pytest

from pipeline.config import making
from pipeline.config.settings import settings_of, start_run
from pipeline.graph import GRAPH
from rota import RotaError


def make_recipe(**options):
    return making.make_recipe(options)


def recipe_from(text, encoding="utf-8", **flags):
    Path("recipe.toml").write_text(text, encoding)
    return make_recipe(config="recipe.toml", **flags)


def test_which_options_make_a_recipe_custom():
    assert make_recipe(limit=5, test_size=3).published
    assert recipe_from('name = "published"\n[search]\nbeam_width = 256').published
    for recipe in (
        make_recipe(seed=0),
        make_recipe(icons=["mine"]),
        make_recipe(scrambles_per_icon=2),
        recipe_from(""),
    ):
        assert not recipe.published


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_flags_override_the_file(encoding):
    recipe = recipe_from("seed = 3\n[split]\ntest_size = 5\n[filter]\nmax_aspect = 4", encoding, test_size=0)
    assert (recipe.seed, recipe.split.test_size, recipe.filter.max_aspect) == (3, 0, 4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "[filter]\nmax_aspekt = 3",
            r"unknown setting `filter.max_aspekt`. Did you mean `filter.max_aspect`",
        ),
        ("beam_width = 3", r"unknown setting `beam_width`. Did you mean `search.beam_width`"),
        ("[zzz]\na = 1", r"unknown setting `zzz`"),
        ("filter = 3", r"`filter` is a section"),
        ("[filter]\nmin_box_fill = 8", r"`filter.min_box_fill` = 8: input should be less than or equal to 1"),
        ("[family]\niou = nan", r"`family.iou`"),
        ('seed = "7"', r"`seed` = '7'"),
        ("[scramble]\nmin_length = 20", r"min_length \(20\) is above max_length"),
        ('name = "published"\nseed = 4', r"pins the icons"),
        ("[filter", r"not valid TOML"),
    ],
)
def test_a_mistake_names_the_file_and_the_key(text, message):
    with pytest.raises(RotaError, match=rf"recipe.toml: .*{message}"):
        recipe_from(text)


def test_only_the_published_recipe_proves_unless_told_otherwise():
    assert make_recipe(limit=3).proof.enabled
    assert not make_recipe(prove=False).proof.enabled
    assert not recipe_from('name = "published"\nproof.enabled = false').proof.enabled
    assert not make_recipe(seed=1).proof.enabled
    assert make_recipe(seed=1, prove=True).proof.enabled


def test_a_random_seed_is_large_and_stays_with_an_unfinished_build():
    first, again, other = (start_run(GRAPH, {"seed": "random", "out": out}).settings["seed"] for out in "aab")
    assert first == again != other
    assert min(first, other) > 2**127
    assert settings_of(GRAPH, {"seed": str(first)})["seed"] == first


def folder_of(**options):
    return settings_of(GRAPH, dict(**options))["folder"]


def test_only_the_full_published_build_goes_to_the_default_folder():
    assert folder_of() == Path("build/release")
    others = [folder_of(**flag) for flag in ({"limit": 3}, {"seed": 0}, {"seed": 1}, {"test_size": 9})]
    others += [folder_of(icons=[folder]) for folder in ("a/release", "b/release")]
    assert len({*others, Path("build/release")}) == len(others) + 1


def test_what_changes_no_task_changes_no_default_folder():
    assert folder_of(prove=False, author="A") == Path("build/release")
    assert folder_of(seed=7, prove=True) == folder_of(seed=7)

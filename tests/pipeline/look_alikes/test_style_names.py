"""Which names are styles of one icon. Each set is made up, so the truth is known."""

import random
from collections import defaultdict
from itertools import cycle
from string import ascii_lowercase

import pytest

from pipeline.look_alikes.by_style import find_styles, style_groups, styles_borne
from pipeline.sources.roster import read_roster

LAYOUTS = [
    "set/{icon}-{style}",
    "set/{style}_{icon}",
    "set/{icon}{Style}",
    "set/{style}/{icon}",
    "set/{style}/{icon}-{style}",
    "set/{style}/topic/{icon}",
    "set/{icon}/{style}/24px",
    "set/{icon}/{style}",
    "set/{icon}_{style}_24px",
    "set/ic_{style}_{icon}_24",
    "set/{icon}_24dp_{style}_wght400_GRAD0_opsz24",
    "set/{icon}/{style}/{icon}_24px",
    "{style}/{icon}",
    "{style}/{icon}-{style}",
]


def words(count, seed):
    draw = random.Random(seed)
    return ["".join(draw.choices(ascii_lowercase, k=7)) for _ in range(count)]


def named(paths):
    return [tuple(path.split("/", 1)) for path in paths]


def groups_in(paths, *earlier):
    styles = find_styles(map(named, [paths, *earlier]))
    paths = [path for batch in (paths, *earlier) for path in batch]
    return {frozenset(paths[place] for place in group) for group in style_groups(named(paths), styles)}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("icons", "styles", "missing"), [(3, 2, 0), (10, 2, 0), (10, 3, 0), (10, 6, 0), (80, 4, 0.3)]
)
def test_the_groups_are_the_icons_that_the_set_was_made_of(layout, icons, styles, missing):
    draw, truth = random.Random(layout), defaultdict(set)
    for icon in words(icons, layout):
        for style in (style for style in words(styles, 0) if draw.random() >= missing):
            truth[icon].add(layout.format(icon=icon, style=style, Style=style.title()))
    paths = sorted(set().union(*truth.values()))
    assert groups_in(paths) == {frozenset(group) for group in truth.values() if len(group) > 1}


@pytest.mark.parametrize("topics", [1, 3, 30])
@pytest.mark.parametrize(("home", "end"), [("set", ""), ("set", "-thin"), ("set/svgs", "")])
def test_one_style_may_be_sorted_into_topics_that_another_lacks(topics, home, end):
    truth = {
        frozenset([f"{home}/solid/{topic}/{icon}", f"{home}/thin/{icon}{end}"])
        for icon, topic in zip(words(90, 0), cycle(words(topics, 1)))
    }
    assert groups_in(sorted(set().union(*truth))) == truth


def test_a_file_in_many_folders_is_not_the_icon_of_that_name():
    icons = ["off", *(f"{icon}/off" for icon in words(3, 1)), *words(60, 0)]
    truth = {frozenset([f"set/solid/{icon}", f"set/thin/{icon}"]) for icon in icons}
    assert groups_in(sorted(set().union(*truth))) == truth


def test_styles_stack_and_the_plain_one_has_no_word():
    ends, icons = ["", "-outline", "-sharp", "-outline-sharp"], [*words(8, 0), "sharp", "text-outline-off"]
    truth = {frozenset(f"set/{icon}{end}" for end in ends) for icon in icons}
    assert groups_in(sorted(set().union(*truth))) == truth


@pytest.mark.parametrize(
    ("icons", "ends"),
    [(6, ["", "Outlined", "TwoTone"]), (4, ["", "-bold", "-fill", "-light", "-thin", "-duotone"])],
)
def test_a_style_may_be_two_words_and_the_styles_may_outnumber_the_icons(icons, ends):
    truth = {frozenset(f"set/{icon}{end}" for end in ends) for icon in words(icons, 0)}
    assert groups_in(sorted(set().union(*truth))) == truth


@pytest.mark.parametrize("layout", ["set/{1}/{0}", "set/icon-{0}-{1}"])
def test_the_usual_place_of_a_style_wins_a_near_tie(layout):
    truth = {frozenset(layout.format(icon, style) for style in words(6, 0)) for icon in words(5, 1)}
    assert groups_in(sorted(set().union(*truth))) == truth


def test_a_rarer_style_is_found_on_top_of_a_common_one():
    ends = ["", "-outline", "-sharp", "-outline-sharp"]
    truth = {
        frozenset(f"set/{icon}{end}" for end in ends[: 4 if n < 2 else 2])
        for n, icon in enumerate(words(8, 0))
    }
    assert groups_in(sorted(set().union(*truth))) == truth


@pytest.mark.parametrize("layout", ["all/few/{style}/{icon}", "all/few/{icon}-{style}"])
def test_a_large_folder_does_not_hide_a_few_styled_icons(layout):
    styled = [layout.format(icon=icon, style=style) for icon in words(6, 0) for style in ("solid", "thin")]
    assert len(groups_in([*styled, *(f"all/large/{icon}" for icon in words(500, 1))])) == 6


@pytest.mark.parametrize("home", ["small", "all/small"])
def test_a_large_set_does_not_hide_the_styles_of_another(home):
    styled = [f"{home}/{icon}{end}" for icon in words(50, 0) for end in ("", "-bold")]
    assert len(groups_in([*styled, *(f"all/large/{icon}" for icon in words(2000, 1))])) == 50


def test_a_few_new_icons_show_a_new_style_and_one_is_enough_for_a_known_style():
    earlier = [f"set/{icon}" for icon in words(500, 0)]
    assert len(groups_in([f"more/{icon}-bold" for icon in words(3, 0)], earlier)) == 3
    assert find_styles([named(["more/cat-bold"]), named(earlier)], ["-bold"]) == ("-bold",)


def test_symbols_and_emoji_are_names_like_any_other():
    for icons in ("⚡♠🐍+#", [f"1F60{digit}" for digit in range(5)]):
        truth = {frozenset([f"set/black/{icon}", f"set/color/{icon}"]) for icon in icons}
        assert groups_in(sorted(set().union(*truth))) == truth


@pytest.mark.parametrize(
    "paths",
    [
        [f"set/{folder}/icon-{number}" for folder in ("animals", "tools") for number in range(30)],
        *(
            [layout.format(topic, number) for topic in words(8, 0) for number in range(7)]
            for layout in ("set/{}/{}", "set/{}/icon-{}", "set/{}-{}", "set/{}-{}-solid", "set/{0}/{0}_0{1}")
        ),
        [f"{font}/{glyph}" for font in ("one", "two") for glyph in (*ascii_lowercase, "uniE001", "uniE002")],
        [f"set/{name}" for name in (*words(100, 0), *(f"{icon}-off" for icon in words(8, 0)))],
        [f"set/{name}" for name in (*words(8, 0), "bell", "bell-off", "mic", "mic-off")],
        [f"set/{icon}" for icon in "⚡♠🐍()-_"],
        [
            f"set/arrow/{kind}{way}"
            for way, topic in zip(words(30, 0), words(30, 1), strict=True)
            for kind in ("", f"{topic}/")
        ],
        [f"set/all/{words(2, 1)[n % 2]}/{words(6, 2)[n % 6]}/{icon}" for n, icon in enumerate(words(90, 0))],
    ],
)
def test_a_set_without_styles_has_none(paths):
    assert not find_styles([named(paths)])


def test_no_sample_of_the_published_icons_has_styles():
    names, draw = [("game-icons", task.icon) for task in read_roster().values()], random.Random(0)
    assert not any(find_styles([draw.sample(names, size)]) for size in (10, 30, 100, 300, 674) * 4)


def test_only_the_styles_of_these_names_are_borne():
    styles = ["-bold", "-thin", "round-", "client/", "my-set/", "my-set/*/"]
    assert styles_borne([("my-set", "cat-bold")], styles) == ["-bold", "my-set/", "my-set/*/"]

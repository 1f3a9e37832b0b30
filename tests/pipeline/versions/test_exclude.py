import json
import shutil
from pathlib import Path

import pytest

import rota
from pipeline.engine.tables import Origin
from pipeline.versions.exclude_lists import read_patterns
from pipeline.versions.exclusions import Exclusions
from pipeline.versions.known_icons import KnownIcons
from rota import RotaError
from tests.pipeline.helpers import files_of, run_rota
from tests.pipeline.versions.building import build, draw, quick_recipe, sides_of

slow = pytest.mark.slow
NAMES = [
    "up",
    "arrows/up",
    "star[1]",
    "star1",
    "file",
    "copy",
    "Lee, B",
    "no #1",
    "deep/left",
    "far/left",
    "source",
]


def icons(names=NAMES):
    for shape, name in enumerate(names):
        draw(f"icons/{name}", shape)
    return "icons"


def excluded_by(*values):
    known = KnownIcons.of_build([Path(icons())], {}, None, 1)
    exclusions = Exclusions(read_patterns(values, known))
    return {name for name in NAMES if exclusions.covers(Origin("", "icons", name))}


@pytest.mark.parametrize(
    ("matches", "patterns"),
    [
        (True, ["up[1]", "up[1].svg", "arrows/up[1]", "mdi/arrows/up[1]", "mdi:arrows/up[1]", "north"]),
        (True, ["u*", "*.svg", "arrows/*", "mdi/*", "nor??", "up-1-abc", "up-1-abc-0"]),
        (True, ["=mdi/arrows/up[1]", "=mdi/arrows/", "=mdi/"]),
        (False, ["up", "m*", "a*", "UP[1]", "other/arrows/*", "up-1-abc-1", "*-abc"]),
        (False, ["=mdi/up[1]", "=arrows/up[1]", "=mdi/arrows/u*", "=mdi/arrows/north"]),
    ],
)
def test_what_a_recorded_pattern_matches(matches, patterns):
    icon = Origin("up-1-abc", "mdi", "arrows/up[1]", other_names=("arrows/north",))
    for pattern in patterns:
        assert bool(Exclusions([pattern]).covers(icon, ["up-1-abc-0"])) == matches, pattern


def test_a_path_means_that_file_alone(tmp_path):
    for values, meant in [
        (["icons/up.svg", "./icons/up.svg", "up.svg", str(tmp_path / "icons/up.svg")], {"up"}),
        (["icons/arrows/up.svg", r"icons\arrows\up.svg", r"C:\me\icons\arrows\up.svg"], {"arrows/up"}),
        (["icons/arrows", "arrows/", "icons/arrows/*.svg", str(tmp_path / "icons/arrows/u*")], {"arrows/up"}),
        (["icons/star[1].svg", "star[1].svg", "star[1]"], {"star[1]"}),
        (["star[0-9]"], {"star1"}),
        (["up"], {"up", "arrows/up"}),
    ]:
        for value in values:
            assert excluded_by(value) == meant, value


@pytest.mark.parametrize(
    "text",
    [
        "icon,reason\nstar1,ugly\narrows/up,copy\n",
        "icon,reason\nstar1,ugly, and old\narrows/up\n",
        'Icons to drop;\n;\nWhy;File name\n"old; ugly";star1.svg\ncopy;icons\\arrows\\up.svg\n',
        "file,reason\nstar1.svg,\narrows/up.svg,\n",
        "source,icon\nicons,star1\nicons,arrows/up\n",
        "icon\nstar1\narrows/up\n",
        "folder,icon,reason\n,star1,ugly\narrows,up,copy\n",
        "source,folder,icon\nicons,,star1\nicons,arrows/,up # copy\nicons,gone,up\n",
        '#TYPE System.IO.FileInfo\n"Name","FullName"\n"star1.svg","C:\\icons\\star1.svg"\n'
        '"up.svg","C:\\icons\\arrows\\up.svg"\n',
        "star1.svg too thin\narrows/up   a copy\n",
        "star1,copy\narrows/up,too plain\n",
        "1\tstar1\n2\tarrows/up\n",
        "# drop, by request\nstar1  # ugly, old\n\narrows\\up // copy\n",
        "star1, ugly\narrows/up\nunicorn\n",
    ],
)
def test_a_list_is_read_as_people_write_it(text):
    Path("drop.csv").write_text(text)
    assert excluded_by("drop.csv") == {"star1", "arrows/up"}


def test_a_name_may_look_like_a_remark_or_a_heading():
    Path("drop.txt").write_text("Lee, B\nno #1 # why not\nfile\n")
    assert excluded_by("drop.txt") == {"Lee, B", "no #1", "file"}


@pytest.mark.parametrize(
    ("value", "text", "words"),
    [
        ("stra1", None, "stra1 matches no icon or task. Did you mean icons/star1"),
        ("icons/gone/up.svg", None, "matches no icon"),
        ("star[0-9].svg", None, "matches no icon"),
        ("icons/up.png", "a preview", "matches no icon"),
        ("other/up.svg", "another file", "matches no icon"),
        ("left.svg", None, "could mean icons/deep/left, icons/far/left"),
        ("drop.txt", None, r"cannot read the list drop\.txt"),
        ("drop.txt", "# none yet\n", "holds no name"),
        ("drop.txt", "unicorn\nyeti\n", "no name in drop.txt matches an icon or a task: unicorn, yeti"),
        ("drop.txt", "file\nup\n", "line 1: `file` may be a heading"),
        ("drop.txt", "up, star1\n", "line 1: More than one cell names an icon"),
        ("drop.csv", 'up,"ugly\nstar1,old\n', "line 1: A quote is opened"),
    ],
)
def test_what_matches_nothing_or_is_in_doubt_is_refused(value, text, words):
    if text:
        Path(value).parent.mkdir(exist_ok=True)
        Path(value).write_text(text)
    with pytest.raises(RotaError, match=words):
        excluded_by("copy", value)


@slow
@pytest.mark.parametrize("source", ["icons", "acme"])
def test_a_path_retires_one_icon_for_good_with_or_without_the_files(source):
    build("v1", icons(NAMES[:4]), test_size=1, source_name=[source] * (source != "icons"))
    paths = ["icons/up.svg", "icons/star[1].svg"]
    assert f"retired: {source}/star[1], {source}/up." in build("v2", extend="v1", exclude=paths)
    assert f"retired: {source}/arrows/up." in build("v3", extend="v1", exclude=["icons/arrows"])
    shutil.rmtree("icons")
    with pytest.raises(RotaError, match="matches no icon"):
        build("v4", extend="v1", exclude=["icons/gone/up.svg"])
    assert f"retired: {source}/arrows/up." in build("v4", extend="v1", exclude=["icons/arrows/up.svg"])
    build("v1", extend="v1", exclude=paths, replace=True)
    assert files_of(Path("v1")) == files_of(Path("v2"))
    assert "left as it is" in build("v1", extend="v1", exclude=paths)
    draw("more/up", 20)
    build("v5", "more", extend="v1")
    assert sides_of("v5").keys() == {"arrows/up", "star1", "up"}


@slow
def test_an_inherited_exclusion_need_match_nothing_and_outlasts_a_folders_name():
    build("v1", icons(NAMES[:4]), test_size=1, exclude=["star*", "icons/up.svg"])
    Path("icons").rename("renamed")
    assert "were excluded, and stay out: renamed/up." in build("v3", "renamed", extend="v1")
    assert sides_of("v3").keys() == {"arrows/up"}
    build("v2", extend="v1", exclude=["star*", "icons/up.svg"])
    assert rota.load("v2").manifest.recipe["icons"]["exclude"] == ["star*", "=icons/up"]


@slow
def test_a_stored_count_over_its_limit_does_not_block_the_next_version(v1):
    manifest = json.loads((path := Path(v1, "manifest.json")).read_text())
    manifest["recipe"]["scramble"]["draws"] = 10**12
    path.write_text(json.dumps(manifest))
    build("v2", extend=v1, config=quick_recipe())
    assert rota.load("v2").manifest.recipe["scramble"]["draws"] == 10_000


@slow
def test_the_command_names_what_it_retires_and_stops_at_a_slip(v1, tmp_path):
    slip = run_rota(tmp_path, "build", "--extend", v1, "--exclude", "icons/star-11.svg")
    assert (slip.returncode, slip.stderr.count("\n")) == (1, 1), slip.stderr
    Path("drop.csv").write_text("icon,reason\r\nicons\\star-1.svg,a logo\r\n", "utf-8-sig")
    done = run_rota(tmp_path, "build", "--extend", v1, "--exclude", "drop.csv")
    assert "--exclude retired: icons/star-1." in done.stdout, done.stderr

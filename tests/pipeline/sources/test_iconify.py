import json

import pytest

from pipeline.sources import read_sources
from pipeline.svg import read_outline
from tests.pipeline.sources.test_files import folder, tarred

# A block in the top left corner of a canvas of 32 by 16.
BODY = '<path fill="currentColor" d="M0 0h8v2H0z"/>'
INFO = {"author": {"name": "Acme"}, "license": {"title": "Apache 2.0", "spdx": "Apache-2.0"}}


def encoded(**content):
    return json.dumps({"prefix": "acme", "width": 32, "icons": {"block": {"body": BODY}}} | content).encode()


def icons_of(tmp_path, **content):
    path = folder(tmp_path, [("set.json", encoded(**content))]) / "set.json"
    return {icon.name: icon for icon in read_sources([path], "Flag", "Flag-1.0")}


@pytest.mark.parametrize(
    ("changes", "bounds"),
    [
        ({"hFlip": True}, (24, 0, 32, 2)),
        ({"vFlip": True}, (0, 14, 8, 16)),
        ({"rotate": 1}, (14, 0, 16, 8)),
        ({"rotate": 2}, (24, 14, 32, 16)),
        ({"rotate": 3}, (0, 24, 2, 32)),
        ({"rotate": 1, "hFlip": True}, (14, 24, 16, 32)),
        ({"left": -4, "top": -2}, (4, 2, 12, 4)),
        ({"left": -4, "hFlip": True}, (20, 0, 28, 2)),
        ({"width": 16}, (0, 0, 16, 4)),
    ],
)
def test_icons_and_aliases_are_flipped_then_turned(tmp_path, changes, bounds):
    icons = {"block": {"body": BODY}, "own": {"body": BODY} | changes}
    found = icons_of(tmp_path, icons=icons, aliases={"alias": {"parent": "block"} | changes})
    assert found["own"].data == found["alias"].data
    assert read_outline(found["alias"].data).bounds == pytest.approx([32 * side for side in bounds], abs=1e-6)


def test_changes_add_up_along_a_chain_and_synonyms_are_no_icons(tmp_path):
    aliases = {
        "synonym": {"parent": "block"},
        "there": {"parent": "synonym", "rotate": 3, "hFlip": True},
        "back": {"parent": "there", "rotate": 1, "hFlip": True},
    }
    found = icons_of(tmp_path, aliases=aliases)
    assert set(found) == {"block", "there", "back"}
    assert found["back"].data == found["block"].data != found["there"].data


def test_a_broken_entry_is_one_reject(tmp_path):
    icons = {"block": {"body": BODY}, "bare": {}, "odd": 3, "wide": {"body": BODY, "width": "1em"}}
    found = icons_of(
        tmp_path, icons=icons, aliases={"orphan": {"parent": "gone"}, "loop": {"parent": "loop"}}
    )
    assert {name: icon.rejection and icon.rejection.reason for name, icon in found.items()} == {
        "block": None,
        **dict.fromkeys(["bare", "odd", "wide"], "broken_entry"),
        **dict.fromkeys(["orphan", "loop"], "broken_alias"),
    }


def test_metadata_comes_before_flags(tmp_path):
    icon = icons_of(tmp_path, info={"author": {"name": "Acme"}})["block"]
    assert (icon.source, icon.author, icon.license) == ("acme", "Acme", "Flag-1.0")


def test_a_package_keeps_its_credit_in_info_json(tmp_path):
    members = [
        ("package/icons.json", encoded()),
        ("package/info.json", json.dumps(INFO | {"prefix": "acme"}).encode()),
        ("package/package.json", b'{"name": "@iconify-json/acme", "license": "MIT"}'),
    ]
    root = folder(tmp_path, members) / "package"
    for path in (root, root / "icons.json", tarred(tmp_path / "acme.tgz", members)):
        [icon] = read_sources([path])
        assert (icon.name, icon.author, icon.license) == ("block", "Acme", "Apache-2.0")


def test_collections_in_one_folder_keep_apart(tmp_path):
    folder(tmp_path, [("a.json", encoded()), ("b.json", encoded()), ("cut.json", encoded()[:-9])])
    found = {icon.name: icon.rejection and icon.rejection.reason for icon in read_sources([tmp_path])}
    assert found == {"a/block": None, "b/block": None, "cut.json": "unreadable"}


def test_hidden_icons_and_their_aliases_are_passed_over(tmp_path):
    icons = {"block": {"body": BODY, "hidden": False}, "old": {"body": BODY, "hidden": True}}
    aliases = {
        "old-turned": {"parent": "old", "rotate": 1},
        "withdrawn": {"parent": "block", "rotate": 1, "hidden": True},
        "revived": {"parent": "old", "rotate": 2, "hidden": False},
    }
    said = []
    folder(tmp_path, [("icons.json", encoded(icons=icons, aliases=aliases))])
    assert [icon.name for icon in read_sources([tmp_path], say=said.append)] == ["block", "revived"]
    assert "marked hidden (3)" in said[0]


def test_an_alias_that_changes_nothing_is_another_name(tmp_path):
    aliases = {"house": {"parent": "home"}, "abode": {"parent": "house"}}
    (tmp_path / "a.json").write_text(json.dumps({"icons": {"home": {"body": ""}}, "aliases": aliases}))
    [icon] = read_sources([tmp_path])
    assert (icon.name, icon.other_names) == ("a/home", ("a/abode", "a/house"))

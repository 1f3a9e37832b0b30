import shutil

import pytest

from pipeline.release.write import shards
from rota import code_version
from rota_cli.main import main
from tests.pipeline.helpers import build_release, copy_icons, files_of, misses, write_svg

pytestmark = pytest.mark.slow

EACH_ICON = [
    "icons",
    "outlines",
    "filter",
    "solids",
    "fidelity",
    "targets",
    "scrambles",
    "bfs",
    "beam",
    "shortest",
    "references",
    "steps",
]


@pytest.fixture
def rebuild(tmp_path):
    """Build four icons once, then again with other settings."""
    icons = copy_icons(tmp_path / "icons", range(4))
    assert misses(build_release(tmp_path, icons, replace=True)) == dict.fromkeys(EACH_ICON, 4) | {
        "styles": 1,
        "families": 1,
        "splits": 1,
        "provenance": 1,
        "release": 1,
    }
    return lambda **settings: build_release(tmp_path, icons, replace=True, **settings)


def test_a_second_build_computes_nothing(rebuild):
    assert misses(rebuild()) == {}


def test_one_new_or_changed_icon_recomputes_one(rebuild, tmp_path):
    write_svg(tmp_path / "icons/new.svg", '<path d="M20 10H80V35H50V90H20Z"/>')
    assert misses(rebuild()) == dict.fromkeys(
        [*EACH_ICON, "styles", "families", "splits", "provenance", "release"], 1
    )
    write_svg(tmp_path / "icons/new.svg", '<path d="M20 10H80V45H50V90H20Z"/>')
    assert set(misses(rebuild()).values()) == {1}


@pytest.mark.parametrize(
    ("settings", "stages"),
    [
        ({"split": {"test_size": 1}}, ["splits"]),
        ({"filter": {"max_aspect": 3.0}}, []),
        ({"fidelity": {"min_front_iou": 0.9}}, []),
        ({"family": {"iou": 0.9}}, ["families", "splits"]),
        ({"search": {"pose_budget": 39_000}}, ["shortest"]),
        ({"seed": 1}, ["scrambles", "bfs", "beam", "shortest", "references", "steps", "splits"]),
    ],
)
def test_a_setting_recomputes_only_what_depends_on_it(rebuild, settings, stages):
    assert set(misses(rebuild(**settings))) == {*stages, "release"}


@pytest.mark.parametrize(
    ("edited", "stages"),
    [
        ("rota.search.bfs", {"bfs"}),
        ("rota.search.join", {"scrambles", "shortest"}),
        ("pipeline.stages.shapes.solids", {"solids"}),
        ("rota.envs.env", set()),
    ],
)
def test_edited_code_recomputes_only_the_stages_that_run_it(rebuild, monkeypatch, request, edited, stages):
    source = code_version._source
    monkeypatch.setattr(code_version, "_source", lambda name: source(name) + b"EDITED = 1" * (name == edited))
    for forget in (code_version.code_version.cache_clear, code_version._inspect.cache_clear):
        forget()
        request.addfinalizer(forget)
    assert set(misses(rebuild())) - {"release"} == stages


def test_damaged_cache_entries_and_release_files_are_made_again(rebuild, tmp_path):
    before = files_of(tmp_path / "release")
    for number, path in enumerate(sorted(path for path in (tmp_path / "cache").rglob("*") if path.is_file())):
        data = path.read_bytes()
        path.write_bytes([b"", data[:-1], data[:-2] + b"xx"][number % 3])
    assert misses(rebuild())["solids"] == 4
    (tmp_path / "release/meshes/part-00000.parquet").write_bytes(b"")
    (tmp_path / "release/manifest.json").write_bytes(b"{")
    assert misses(rebuild()) == {"release": 1}
    assert files_of(tmp_path / "release") == before


def test_input_order_folder_and_cache_state_change_no_byte(tmp_path):
    sources = [
        copy_icons(tmp_path / "here" / name, numbers) for name, numbers in (("a", [0, 1]), ("b", [3, 4]))
    ]
    moved = shutil.copytree(tmp_path / "here", tmp_path / "there")
    build_release(moved, moved / "b")
    one, other = build_release(tmp_path / "here", *sources), build_release(moved, moved / "b", moved / "a")
    assert files_of(one.settings["folder"]) == files_of(other.settings["folder"])


def test_shards_hold_the_same_tasks(tmp_path, monkeypatch):
    build_release(tmp_path, limit=7, out="whole")
    monkeypatch.setitem(shards.SIZES, "tasks", shards.Sizes(2, 1))
    monkeypatch.setitem(shards.SIZES, "meshes", shards.Sizes(1, 3))
    monkeypatch.setitem(shards.SIZES, "steps", shards.Sizes(4, 1))
    build_release(tmp_path, limit=7, out="sharded")
    assert sum(name.startswith(("tasks", "meshes")) for name in files_of(tmp_path / "sharded")) == 3 + 1 + 3
    assert main(["verify", "sharded"]) == main(["diff", "whole", "sharded"]) == 0

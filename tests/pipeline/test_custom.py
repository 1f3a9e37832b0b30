import re
import tomllib
import zipfile

import pytest

import rota
from pipeline.results import Outline
from rota_cli.main import main
from rota_cli.tools.summary import summarise
from tests.pipeline.helpers import build_release, copy_icons, files_of, rejects_of, with_fault, write_svg

pytestmark = pytest.mark.slow

HOOK = '<path d="M20 10H80V35H50V90H20Z"/>'
LINE_ICON = '<path d="M10 10H90V90H10V50" fill="none" stroke="black" stroke-width="5"/>'


def test_every_icon_is_a_task_or_a_reject(tmp_path):
    icons = tmp_path / "my icons"
    for name in ("a/hook.svg", "b/hook.svg", "図 形/鉤.SVG"):
        write_svg(icons / name, HOOK)
    write_svg(icons / "line.svg", LINE_ICON)
    write_svg(icons / "disc.svg", '<circle cx="50" cy="50" r="40"/>')
    (icons / "empty.svg").touch()
    build = build_release(tmp_path, icons)
    release = rota.load(tmp_path / "release")
    assert sorted(task.icon for task in release.values()) == ["a/hook", "b/hook", "図 形/鉤"]
    assert all(re.fullmatch(r"[a-z0-9-]+", task_id) for task_id in release)
    assert len({task.family for task in release.values()}) == 1
    assert len({task.scramble for task in release.values()}) == 3
    assert {(row["icon"], row["stage"]) for row in release.rejects()} == {
        ("disc", "scrambles"),
        ("empty", "outlines"),
        ("line", "filter"),
    }
    assert "1 too_round" in summarise(build)
    assert not any(str(tmp_path).encode() in data for data in files_of(release.path).values())
    assert main(["verify", str(release.path)]) == 0


def test_the_advice_admits_a_line_icon(tmp_path):
    write_svg(tmp_path / "icons/line.svg", LINE_ICON)
    with pytest.raises(rota.RotaError, match=r"(?s)No task is left.*1 sparse_in_circle") as refusal:
        build_release(tmp_path, tmp_path / "icons")
    assert not (tmp_path / "release").exists()
    settings = tomllib.loads(str(refusal.value).partition("--config:\n")[2])
    assert list(settings["filter"]) == ["min_circle_fill"]
    assert len(build_release(tmp_path, tmp_path / "icons", **settings).items("references")) == 1


def test_a_misread_becomes_a_reject(tmp_path):
    graph = with_fault("outlines", lambda outline: Outline(outline.area.convex_hull))
    write_svg(tmp_path / "icons/hook.svg", HOOK)
    write_svg(tmp_path / "icons/wedge.svg", '<path d="M10 10H90L30 90Z"/>')
    build = build_release(tmp_path, tmp_path / "icons", graph=graph)
    assert rejects_of(build) == [("hook", "fidelity", "low_fidelity")]


def test_scrambles_depend_on_the_seed_and_on_no_other_icon(tmp_path):
    def scrambles(numbers, seed):
        build = build_release(tmp_path, copy_icons(tmp_path / "icons", numbers), seed=seed, replace=True)
        return {task.task_id: task.scramble for task in rota.load(build.settings["folder"]).values()}

    few, reseeded, more = scrambles([1, 3], 0), scrambles([], 1), scrambles([0, 4], 0)
    assert few.items() < more.items()
    assert few.keys() == reseeded.keys()
    assert all(few[task_id] != reseeded[task_id] for task_id in few)


def test_many_scrambles_share_one_solid_and_one_side(tmp_path):
    build = build_release(
        tmp_path, copy_icons(tmp_path / "icons", range(10)), scramble={"per_icon": 3}, split={"test_size": 7}
    )
    release = rota.load(tmp_path / "release")
    assert release.manifest["counts"] == {"tasks": 30, "train": 24, "test": 6, "solids": 10, "rejects": 0}
    assert len({(task.solid_id, task.split) for task in release.values()}) == 10
    assert "has 6 tasks, not 7" in summarise(build)


def test_without_the_search_the_other_methods_stand_in(tmp_path):
    build_release(tmp_path, limit=6, search={"pose_budget": 0})
    rows = rota.load(tmp_path / "release").table(
        [
            "reference_length",
            "reference_method",
            "bfs_length",
            "beam_length",
            "shortest_length",
            "search_finished",
        ]
    )
    for row in rows.to_pylist():
        assert (row["shortest_length"], row["search_finished"]) == (None, False)
        assert (
            row["reference_length"]
            == row[f"{row['reference_method']}_length"]
            == min(filter(None, (row["bfs_length"], row["beam_length"])))
        )


def test_credits_reach_the_rows_and_stay_text_in_the_card(tmp_path):
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        write_svg(tmp_path / "hook.svg", HOOK)
        archive.write(tmp_path / "hook.svg", "hook.svg")
    author = "<script>x</script> | [a](b)\n# Ünal"
    assert (
        main(
            [
                "build",
                "--icons",
                "set.zip",
                "--author",
                author,
                "--license",
                'MIT"\nconfigs: x',
                "--out",
                "out",
                "--workers",
                "1",
            ]
        )
        == 0
    )
    (task,) = rota.load("out").values()
    assert (task.source, task.author.split()) == ("set", author.split())
    card = (tmp_path / "out/README.md").read_text()
    assert "Ünal" in card
    assert not any(markup in card for markup in ("<script>", "[a](b)", "\n# Ünal", "configs: x"))


@pytest.mark.parametrize(
    ("wanted", "lengths"),
    [
        ({"max_length": 3}, {1, 2, 3}),
        ({"min_length": 5, "max_length": 5}, {5}),
        ({"min_length": 7}, range(7, 49)),
    ],
)
def test_a_range_of_reference_lengths_keeps_its_icons(tmp_path, wanted, lengths):
    build_release(
        tmp_path, copy_icons(tmp_path / "icons", [0, 2, 3, 6]), reference=wanted, split={"test_size": 1}
    )
    release = rota.load(tmp_path / "release")
    assert (len(release), len(release.task_ids("test"))) == (4, 1)
    assert all(task.reference_length in lengths for task in release.values())


def test_an_icon_or_a_path_that_misses_the_range_is_a_reject(tmp_path):
    icons = copy_icons(tmp_path / "icons", [0])
    with pytest.raises(rota.RotaError, match=r"out_of_range.*None of 2 scrambles"):
        build_release(
            tmp_path,
            icons,
            reference={"min_length": 3, "draws": 2},
            scramble={"min_length": 2, "max_length": 2},
        )
    with pytest.raises(rota.RotaError, match=r"out_of_range.*outside the recipe's range"):
        build_release(tmp_path, icons, reference={"max_length": 5}, search={"pose_budget": 0})

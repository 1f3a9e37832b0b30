"""What a release holds for a reader with no code of ours, and that `rota verify` checks all of it."""

import json
import math
import shutil
from itertools import pairwise

import duckdb
import gymnasium
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rota
from pipeline.release.write import shards
from rota.release import schema
from rota.release.manifest import file_sha256
from rota.render.images import from_png, panel
from rota_cli.main import main
from tests.conftest import DATA
from tests.pipeline.helpers import build_release, copy_icons, rewrite, with_fault, write_svg

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("standalone")
    icons = copy_icons(folder / "icons", [2, 3, 5])
    write_svg(icons / "bar.svg", '<rect x="5" y="40" width="90" height="30"/>')
    write_svg(icons / "two.svg", '<path d="M0 0h40v60H0zM60 0h20v60H60z"/>')
    write_svg(icons / "wedge.svg", '<path d="M10 20L90 22V78L10 80z"/>')
    (icons / "zz-broken.svg").write_text("<svg")
    return build_release(folder, icons, filter={"thicken": 0}).settings["folder"]


@pytest.fixture
def copy(built, tmp_path):
    return shutil.copytree(built, tmp_path / "copy")


def rows_of(path, order="ALL"):
    return duckdb.sql(f"FROM '{path}' ORDER BY {order}").to_arrow_table().to_pylist()


def test_the_panel_and_the_steps_are_what_the_env_gives(built):
    env, release = gymnasium.make("rota/Align-v0", release=built, split="all"), rota.load(built)
    steps = rows_of(built / "steps/*.parquet", "task_id, step")
    for row in rows_of(built / "tasks/*.parquet", "task_id"):
        task, start = release[row["task_id"]], {"task_id": row["task_id"]}
        assert np.array_equal(from_png(row["initial_panel"]["bytes"]), panel(env.reset(options=start)[0]))
        own = [step for step in steps if step["task_id"] == task.task_id]
        assert [step["step"] for step in own] == list(range(task.reference_length + 1))
        for step, after in pairwise(own):
            action = rota.action_index(step["action"], step["angle"])
            assert env.step(action)[-1]["iou"] == after["iou"] == step["outcomes"][action]["iou"]
        for action, outcome in enumerate(own[0]["outcomes"]):
            env.reset(options=start)
            assert env.step(action)[-1]["iou"] == outcome["iou"]
        assert (own[-1]["action"], own[-1]["iou"]) == (None, task.reference_iou)
        assert (row["reference_pose_error"], row["symmetry_count"]) == (
            own[-1]["pose_error"],
            len(task.symmetries),
        )
    assert next(field.name for field in schema.TASKS if field.type == schema.IMAGE) == "initial_panel"


def test_every_icon_has_its_measures_kept_or_not(built):
    icons = {row["icon"]: row for row in rows_of(built / "icons.parquet")}
    assert [name for name, row in icons.items() if not row["kept"]] == ["bar", "two", "zz-broken"]
    measures = [icons["bar"][name] for name, _, _ in schema.MEASURE_COLUMNS]
    assert measures == pytest.approx([1, 90 * 30 / (math.pi * (45**2 + 15**2)), 1, 3])
    assert icons["two"]["largest_piece"] == pytest.approx(2 / 3)
    assert icons["wedge"]["aspect"] == pytest.approx(80 / 60)
    assert icons["zz-broken"]["aspect"] is None


def test_a_reject_has_its_picture_if_it_can_be_drawn(built):
    bar, _, broken = rows_of(built / "rejects.parquet")
    picture = from_png(bar["picture"]["bytes"])
    ink = np.argwhere((picture != picture[0, 0]).reshape(*picture.shape[:2], -1).any(axis=2))
    height, width = np.ptp(ink, axis=0) + 1
    assert width / height == pytest.approx(3, rel=0.1)
    assert broken["picture"] is None
    assert list(rota.load(built).rejects()[0]) == ["source", "icon", "stage", "reason", "detail"]


def test_each_file_describes_its_columns(built):
    for path in built.rglob("*.parquet"):
        notes = dict(
            duckdb.sql(f"SELECT decode(key), decode(value) FROM parquet_kv_metadata('{path}')").fetchall()
        )
        columns = schema.COLUMNS[schema.table_of(path.relative_to(built).as_posix())]
        assert [notes[f"description.{name}"] for name in duckdb.sql(f"FROM '{path}'").columns] == [
            c[2] for c in columns
        ]


def nudged(outcomes, name):
    return {"outcomes": [*outcomes[:-1], outcomes[-1] | {name: outcomes[-1][name] + 1e-3}]}


TASKS, STEPS = "tasks/train-00000.parquet", "steps/train-00000.parquet"


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        (TASKS, lambda row: {"initial_panel": row["initial_image"]}, "initial_panel is not"),
        (TASKS, lambda row: {"symmetry_count": row["symmetry_count"] + 1}, "symmetry_count is not"),
        (
            TASKS,
            lambda row: {"reference_pose_error": 1e-3 + row["reference_pose_error"]},
            "pose_error is wrong",
        ),
        (TASKS, lambda row: {"reference_ends_far": not row["reference_ends_far"]}, "ends_far is wrong"),
        (TASKS, lambda row: {"reference_ends_far": None}, "ends_far is wrong"),
        (STEPS, lambda row: {"iou": row["iou"] + 1e-6}, "step 0 has a wrong iou."),
        (STEPS, lambda row: {"pose_error": None}, "step 0 has a wrong pose_error."),
        (STEPS, lambda row: {"pose": row["pose"][::-1]}, "step 0 has a wrong pose."),
        (STEPS, lambda row: {"angle": 7}, "the moves of the reference path"),
        (STEPS, lambda row: {"task_id": "other"}, "is no train task"),
        (STEPS, lambda row: nudged(row["outcomes"], "iou"), "iou among its outcomes"),
        (STEPS, lambda row: nudged(row["outcomes"], "pose_error"), "pose_error among its outcomes"),
        (STEPS, lambda row: {"outcomes": row["outcomes"][::-1]}, "list of outcomes"),
        ("icons.parquet", lambda row: {"aspect": 2.9}, "do not give the filter's verdict"),
        ("icons.parquet", lambda row: {"aspect": None}, "measures are missing"),
        ("icons.parquet", lambda row: {"kept": True}, "what became of it"),
        ("icons.parquet", lambda row: {"icon": "two"}, "exactly once"),
        ("rejects.parquet", lambda row: {"picture": {"bytes": row["picture"]["bytes"][:60]}}, "no PNG file"),
    ],
)
def test_verify_finds_a_planted_fault(copy, capsys, name, change, message):
    rewrite(copy, name, change)
    assert main(["verify", str(copy)]) == 1
    assert message in capsys.readouterr().out


def test_verify_measures_a_kept_icon_again(copy, capsys):
    assert main(["verify", str(copy)]) == 0
    pq.write_table(
        pq.read_table(copy / "icons.parquet").sort_by([("kept", "descending")]), copy / "icons.parquet"
    )
    rewrite(copy, "icons.parquet", lambda row: {"box_fill": 1.02 * row["box_fill"]})
    assert main(["verify", str(copy)]) == 1
    assert "its box_fill is not the mesh's" in capsys.readouterr().out


def test_verify_misses_the_steps_if_they_are_all_gone(copy, capsys):
    shutil.rmtree(copy / "steps")
    manifest = json.loads((copy / "manifest.json").read_text())
    manifest["files"] = {name: file_sha256(copy / name) for name in manifest["files"] if "steps" not in name}
    (copy / "manifest.json").write_text(json.dumps(manifest))
    assert main(["verify", str(copy)]) == 1
    assert "its steps are missing" in capsys.readouterr().out


def test_a_task_that_is_lost_among_the_steps_stops_the_build(tmp_path):
    calls = iter(range(3))
    graph = with_fault("steps", lambda walk: walk if next(calls) else 1 / 0)
    with pytest.raises(rota.RotaError, match=r"it has no steps.*ZeroDivisionError"):
        build_release(tmp_path, limit=3, graph=graph)


@pytest.mark.parametrize("name", ["format1", "proved"])
def test_an_earlier_release_verifies_and_has_nulls_for_the_additions(name):
    assert main(["verify", str(DATA / name / "release")]) == 0
    release = rota.load(DATA / name / "release")
    assert release.table(["initial_panel"])["initial_panel"].null_count == len(release)
    assert len(release.table(["iou"], "steps")) == len(release.table(["aspect"], "icons.parquet")) == 0
    assert release[next(iter(release))].other_names == ()


@pytest.mark.parametrize("lengths", [[], [0], [6], [1, 0, 13, 2], [3] * 5])
def test_pieces_of_any_length_are_written_in_order(tmp_path, monkeypatch, lengths):
    monkeypatch.setitem(shards.SIZES, "steps", shards.Sizes(3, 2))
    numbers = iter(range(sum(lengths)))
    pieces = [
        pa.record_batch({"step": pa.array([next(numbers) for _ in range(n)], pa.int32())}) for n in lengths
    ]
    shards.write_table(tmp_path, "steps", pieces)
    files = [pq.read_table(path)["step"].to_pylist() for path in sorted(tmp_path.glob("steps/*"))]
    assert files == [list(range(start, min(start + 6, sum(lengths)))) for start in range(0, sum(lengths), 6)]

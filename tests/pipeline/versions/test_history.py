"""The tables say which version added, rejected and retired what, and `rota verify` holds them to it."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import rota
from rota.release.manifest import DEFINING_COLUMNS, digest_of_rows, file_sha256
from rota_cli.main import main
from tests.conftest import DATA
from tests.pipeline.helpers import files_of, rewrite, with_fault, write_svg
from tests.pipeline.versions.building import (
    ANY_SEED,
    build,
    draw,
    holders_of,
    quick_recipe,
    rejects_of,
    stars,
)

pytestmark = pytest.mark.slow

STORED = DATA / "private"


def bar(path, height):
    write_svg(Path(f"{path}.svg"), f'<path d="M5 5h90v{height}H25z"/>')


def rows(folder, table, *columns):
    return sorted(tuple(row.values()) for row in rota.load(folder).table(columns, table).to_pylist())


@pytest.fixture(scope="module")
def _three_versions(tmp_path_factory):
    folder = tmp_path_factory.mktemp("history")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        bar("icons/thin", 30)
        bar("icons/mended", 20)
        build("v1", stars("icons", range(4)), seed="random", test_size=1, config=quick_recipe(ANY_SEED))
        train = rota.load("v1").task_ids("train")[0]
        draw("later/icons/mended", 7)
        build("v2", "later/icons", extend="v1", exclude=[train])
        bar("more/thinner", 10)
        # This filter would have let the first reject through. No star's name begins with another's.
        build("v3", stars("more", [50]), extend="v2", config=quick_recipe("filter.max_aspect = 3.5\n"))
    return folder


@pytest.fixture
def versions(_three_versions, tmp_path):
    shutil.copytree(_three_versions, tmp_path, dirs_exist_ok=True)


def test_a_reject_stays_until_its_icon_is_given_again_and_a_rebuild_has_the_same(versions):
    assert [rows(v, "rejects.parquet", "icon", "rejected_in") for v in ("v1", "v2", "v3")] == [
        [("mended", 1), ("thin", 1)],
        [("thin", 1)],
        [("thin", 1), ("thinner", 3)],
    ]
    for table, columns in (
        ("rejects.parquet", ("icon", "detail", "picture")),
        ("icons.parquet", ("icon", "aspect")),
    ):
        first, last = ([row for row in rows(v, table, *columns) if row[0] == "thin"] for v in ("v1", "v3"))
        assert first == last and None not in first[0]
    assert main(["verify", "v3"]) == 0
    for name, parent in (("alone", None), ("with-parent", "v2")):
        build(name, "more", from_release="v3", extend=parent)
        assert files_of(Path(name)) == files_of(Path("v3"))


def test_a_held_out_copy_has_the_versions_of_its_tasks_and_no_other_history(versions):
    (test,) = (rota.load("v3")[name] for name in rota.load("v3").task_ids("test"))
    draw("late/twin", int(test.icon[5:]), turn=40)
    build("v4", stars("late", [40, 41]), extend="v3", exclude=[test.icon], test_size=1)
    build("v5", extend="v4")
    assert test.icon in rejects_of("v5")["twin"][1] and (test.icon,) in rows("v5", "retired.parquet", "icon")
    assert main(["publish", "v5", "--out", "public"]) == main(["verify", "public", "--against", "v5"]) == 0
    assert [pq.read_table(f"public/{name}.parquet").num_rows for name in ("retired", "rejects")] == [0, 0]
    assert holders_of(test.icon, "public") == []
    added = rows("public", "tasks", "task_id", "added_in")
    assert set(added) < set(rows("v5", "tasks", "task_id", "added_in")) and {n for _, n in added} == {
        1,
        2,
        3,
        4,
    }


def test_a_split_digest_changes_only_with_its_tasks_and_a_private_one_cannot_be_guessed(versions):
    assert main(["publish", "v3", "--out", "public"]) == 0
    build("reseeded", stars("late", [20]), extend="v3", seed="random")
    v1, v3, public, reseeded = map(rota.load, ("v1", "v3", "public", "reseeded"))
    assert v1.split_digest("test") == v3.split_digest("test") == reseeded.split_digest("test")
    assert v1.split_digest("train") != v3.split_digest("train") == public.split_digest("train")
    right_guess = [row for row in v3.table(DEFINING_COLUMNS).to_pylist() if row["split"] == "test"]
    assert digest_of_rows(right_guess, v3.manifest.protocol) != v3.split_digest("test")


@pytest.mark.parametrize(
    ("file", "change", "fault"),
    [
        ("tasks/test-00000.parquet", {"added_in": 3}, "its added_in cannot be 3"),
        ("tasks/test-00000.parquet", {"added_in": 0}, "its added_in cannot be 0"),
        ("rejects.parquet", {"rejected_in": 3}, "icons/thin: its rejected_in cannot be 3"),
        ("rejects.parquet", {"rejected_in": None}, "icons/thin: its rejected_in cannot be null"),
        ("retired.parquet", {"retired_in": 1}, "added in 1 and retired in 1"),
        ("retired.parquet", {"added_in": 2}, "added in 2 and retired in 2"),
        ("retired.parquet", {"retired_in": 3}, "0 train tasks were retired, but retired.parquet has 1"),
        ("retired.parquet", {"exclusion": "other"}, "version 2 does not have the exclusion"),
    ],
)
def test_a_wrong_version_is_a_fault(versions, capsys, file, change, fault):
    rewrite(Path("v3"), file, lambda row: change)
    assert main(["verify", "v3"]) == 1 and fault in capsys.readouterr().out


def test_a_wrong_or_lost_record_is_a_fault(versions, capsys):
    def faults_of(folder):
        assert main(["verify", folder]) == 1
        return capsys.readouterr().out

    rewrite(Path("v3"), "retired.parquet", lambda row: {"task_id": next(iter(rota.load("v3")))})
    assert "is still a task" in faults_of("v3")
    manifest = json.loads(Path("v2/manifest.json").read_text())
    shutil.copy("v1/retired.parquet", "v2")
    manifest["files"]["retired.parquet"] = file_sha256(Path("v2/retired.parquet"))
    Path("v2/manifest.json").write_text(json.dumps(manifest))
    assert "1 train tasks were retired, but retired.parquet has 0" in faults_of("v2")
    del manifest["files"]["retired.parquet"]
    Path("v2/manifest.json").write_text(json.dumps(manifest))
    assert "does not list retired.parquet" in faults_of("v2")


def test_earlier_digests_tell_one_earlier_version_from_another(v1, capsys):
    build("v2", extend=v1)
    build("v3", extend="v2")
    rewrite(Path("v3"), "tasks/test-00000.parquet", lambda row: {"added_in": 2})
    assert main(["verify", "v3"]) == 1 and "an added_in of up to 1 do not have" in capsys.readouterr().out


def test_each_task_of_a_solid_is_retired_with_a_record_of_its_own():
    build("v1", stars("icons", range(2)), scrambles_per_icon=2, test_size=0)
    first, second, *_ = rota.load("v1")
    with pytest.raises(rota.RotaError, match="the task is retired without a record"):
        build(
            "v2",
            extend="v1",
            exclude=[first],
            graph=with_fault("inherited", lambda it: replace(it, retired=[])),
        )
    build("v2", extend="v1", exclude=[first])
    build("v3", extend="v2", exclude=["*-0"])
    assert rows("v3", "retired.parquet", "task_id", "retired_in", "exclusion") == [
        (first, 2, first),
        (second, 3, "*-0"),
    ]


def test_a_stored_extension_gains_its_history_and_keeps_what_it_avoided_to_itself():
    stored = STORED / "release"
    build("v3", extend=str(stored), config=quick_recipe("icons.avoid = []\n"))
    build("again", stars("more", [10, 11]), from_release=str(stored))
    for folder in ("v3", "again"):
        history = rows(folder, "retired.parquet", "task_id", "icon", "added_in", "retired_in", "exclusion")
        assert history == [(None, "star-0", 1, 2, "star-0")]
        assert rows(folder, "rejects.parquet", "icon", "rejected_in") == [("star-11", 2)]
        assert [icon for icon, version in rows(folder, "tasks", "icon", "added_in") if version != 1] == [
            "star-10"
        ]
        assert rota.load(folder).split_digest("test") == rota.load(stored).split_digest("test")
    assert main(["verify", "v3"]) == 0
    assert main(["publish", "v3", "--hold-out", "none", "--out", "whole"]) == main(["verify", "whole"]) == 0
    assert rejects_of("whole") == {}


def test_a_whole_copy_of_format_1_has_an_empty_table_of_retired_tasks(release_path):
    assert main(["publish", str(release_path), "--out", "whole"]) == 0
    assert pq.read_table("whole/retired.parquet").num_rows == 0

"""Runs from before and after an extension are compared on the tasks that they share, and only on those."""

import csv
import shutil
from contextlib import chdir
from pathlib import Path

import pytest

import rota
from rota_cli.main import main
from rota_eval import read_run
from rota_eval.runs.store import write_run
from tests.conftest import DATA
from tests.pipeline.versions.building import ANY_SEED, build, quick_recipe, stars

pytestmark = pytest.mark.slow


def play(release, out, *options, policy="reference"):
    assert main(["eval", "--policy", policy, "--release", str(release), "--out", out, *options]) == 0


@pytest.fixture(scope="module")
def _played(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("across")):
        first = {"test_size": 2, "config": quick_recipe(ANY_SEED)}
        build("v1", stars("icons", range(4)), seed="random", **first)
        build("other", "icons", seed=1, **first)
        build("v2", stars("more", [10]), extend="v1")
        build("v3", stars("most", [20]), extend="v2", test_size=3)
        for name in ("v1", "v2", "v3", "other"):
            play(name, f"on-{name}", *["--split", "all"] * (name == "other"))
    return folder


@pytest.fixture
def report(_played, tmp_path, monkeypatch, capsys):
    """Report, and return the numbers of tasks in the comparisons, the page and the notices."""
    monkeypatch.chdir(shutil.copytree(_played, tmp_path / "work"))
    monkeypatch.setattr("rota_eval.report.page.write_figures", lambda *_: {})

    def run(*arguments):
        capsys.readouterr()
        assert main(["report", *map(str, arguments), "--out", "build/report"]) == 0
        rows = table("comparisons")
        tasks = [int(row["tasks"]) for row in rows if row["metric"] == "success_pct"]
        return tasks, Path("build/report/index.html").read_text(encoding="utf-8"), capsys.readouterr().err

    return run


def table(name):
    return list(csv.DictReader(Path(f"build/report/tables/{name}.csv").read_text("utf-8-sig").splitlines()))


def test_more_train_tasks_leave_the_runs_in_one_table_over_one_floor(report):
    tasks, page, notices = report("on-v1", "on-v2")
    assert tasks == [2] and "different releases" not in notices
    assert "2 test tasks of releases " in page and len(table("floor_main")) == 3
    assert len({row["player"] for row in table("floor_comparisons")}) == 2
    assert not any(task_id in page for task_id in rota.load("v1").task_ids("test"))
    shutil.rmtree("v1")
    assert "was not found" not in report("on-v1", "on-v2")[2]
    shutil.rmtree("v2")
    assert report("on-v1", "on-v2")[0] == [2]


def test_a_larger_test_split_is_compared_on_the_earlier_tasks(report):
    assert report("on-v1", "on-v3")[0] == [2]
    Path("v3").rename("moved")
    tasks, _, notices = report("on-v1", "on-v3")
    assert tasks == [] and "give the later one with --release" in notices
    assert report("on-v1", "on-v3", "--release", "moved")[0] == [2]


def test_other_tasks_under_the_same_ids_are_not_compared(report):
    assert set(rota.load("v1")) == set(rota.load("other"))
    tasks, _, notices = report("on-v1", "on-other")
    assert tasks == [] and "different releases" in notices and table("matched_states") == []


def test_a_run_keeps_its_digest_when_it_goes_on_with_a_whole_copy(report):
    assert main(["publish", "v1", "--hold-out", "none", "--out", "whole"]) == 0
    before = read_run("on-v1")
    write_run(before, before.episodes[:1])
    play("whole", "on-v1")
    after = read_run("on-v1").episodes
    assert [episode.split_digest for episode in after] == [rota.load("v1").split_digest("test")] * 2
    assert (
        after[0].started_at
        == before.episodes[0].started_at
        < before.episodes[1].started_at
        < after[1].started_at
    )


def test_a_stored_run_is_compared_after_its_release_was_extended_in_place(report):
    stored = shutil.copytree(DATA / "private", Path("stored"))
    release = str(stored / "release")
    build(release, "most", extend=release, avoid=[str(stored / "avoided")])
    play(release, "new", "--scramble-lengths", "1", "2")
    tasks, page, notices = report(stored / "run", "new")
    assert tasks == [3] and "was not found" not in notices and "star-" not in page

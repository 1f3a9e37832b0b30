"""The headline measure ranks perfect play first, from `rota eval` to the report."""

import shutil

import duckdb
import pytest

import rota
from rota.actions import apply_path, parse_path
from rota_eval import read_run
from tests.conftest import DATA
from tests.rota_eval.support import csv_rows

pytestmark = pytest.mark.slow


def test_perfect_play_gains_one_a_move_and_is_nowhere_called_worse(cli, release_path, tmp_path):
    for name in ("reference", "blind"):
        flags = "--release", release_path, "--split", "all", "--out", tmp_path / name
        assert cli("eval", "--policy", name, *flags).code == 0
    assert cli("report", tmp_path / "reference", tmp_path / "blind", "--out", tmp_path / "report").code == 0
    perfect, blind = (float(row["moves_gained"]) for row in csv_rows(tmp_path / "report", "main"))
    assert perfect == 1 and abs(blind) < 0.15
    query = "SELECT avg(moves_left_before - moves_left_after) FROM '{}/blind/steps.parquet'"
    assert duckdb.sql(query.format(tmp_path)).fetchall()[0][0] == pytest.approx(blind, abs=1e-6)
    verdicts = csv_rows(tmp_path / "report", "floor_comparisons")
    assert "worse" not in {row["verdict"] for row in verdicts if row["player"] == "reference"}
    for grouping in ("distance", "axis", "angle"):
        rows = csv_rows(tmp_path / "report", f"gain_by_{grouping}")
        assert {row["moves_gained"] for row in rows if row["player"] == "reference"} == {"1.0"}
        gained = [(int(it["moves"]), float(it["moves_gained"])) for it in rows if it["player"] == "blind"]
        mean = sum(moves * gain for moves, gain in gained) / sum(moves for moves, _ in gained)
        assert mean == pytest.approx(blind, abs=1e-5)
    assert "reference (perfect play)" in (tmp_path / "report/index.html").read_text(encoding="utf-8")


def test_the_move_beside_a_wasted_one_gains(run_policy, release, out):
    run_policy("blind")
    wasted = 0
    for episode in read_run(out).episodes:
        task = release[episode.task_id]
        for step in episode.steps:
            assert (step.better_move is None) == (step.moves_gained == 1)
            if step.better_move:
                before = apply_path(episode.actions[: step.step - 1], task.initial_pose)
                after = apply_path(parse_path(step.better_move), before)
                assert len(rota.shortest_path(task, after)) == step.moves_left_before - 1
                wasted += 1
    assert wasted > 10


def test_a_stored_run_gets_them_only_with_its_release(cli, tmp_path):
    run = shutil.copytree(DATA / "private/run", tmp_path / "far/away/run")
    assert all(episode.lacks_moves_left for episode in read_run(run).episodes)
    for flags, is_scored in (([], False), (["--release", DATA / "private/release"], True)):
        assert cli("report", run, "--floor", 0, "--out", tmp_path / "report", *flags).code == 0
        assert bool(csv_rows(tmp_path / "report", "main")[0]["moves_gained"]) == is_scored

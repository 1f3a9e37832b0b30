import shutil
import subprocess
from dataclasses import replace

import pytest

from rota_eval import read_run
from rota_eval.report import figures
from rota_eval.report.entries import make_entries
from rota_eval.report.filmstrips import filmstrips
from rota_eval.report.tables import ablations
from rota_eval.runs.store import open_run, write_run
from tests.rota_eval.report.conftest import NAME
from tests.rota_eval.support import command, csv_rows, reference_replies, snapshot

pytestmark = pytest.mark.slow


@pytest.fixture
def no_figures(monkeypatch):
    """They take most of a report's time."""
    monkeypatch.setattr("rota_eval.report.page.write_figures", lambda *arguments: [])


def test_the_main_table_keeps_other_tasks_and_the_papers_rows_apart(report):
    rows = csv_rows(report, "main")
    assert [row["source"] for row in rows] == ["measured"] * 3
    assert [row["task_set"][:4] for row in rows] == ["1: 4", "2: 2", "3: 1"]
    assert (rows[0]["player"], rows[0]["success_pct"], rows[0]["success_pct_high"]) == (
        "reference",
        "100.0",
        "100.0",
    )
    assert rows[2]["episodes"] == "1"
    human, *models = csv_rows(report, "paper")
    assert (human["player"], human["rotations"], human["rotations_low"], len(models)) == (
        "Human",
        "16.22",
        "",
        15,
    )


def test_the_other_tables(report):
    assert [
        (row["condition"], row["tasks"], row["final_iou_change"]) for row in csv_rows(report, "ablations")
    ] == [
        ("A: full", "2", ""),
        ("D: neither", "2", "0.0"),
    ]
    assert [row["states"] for row in csv_rows(report, "matched_states")][2:] == ["1"] * 4
    (cost,) = csv_rows(report, "costs")
    assert (cost["cost_usd"], cost["cost_usd_per_episode"], cost["input_tokens"]) == ("1.0", "0.5", "200")
    assert (csv_rows(report, "end_reasons")[2]["stop"], csv_rows(report, "end_reasons")[2]["error"]) == (
        "1",
        "1",
    )
    efficiency = csv_rows(report, "path_efficiency")
    assert (efficiency[0]["mean_ratio"], efficiency[0]["shortest_pct"], efficiency[2]["mean_ratio"]) == (
        "1.0",
        "100.0",
        "",
    )


def test_different_players_are_no_ablation(runs):
    assert not ablations(make_entries([runs[1], runs[2]])).rows


def test_figures_come_in_three_formats(report):
    names = {path.stem for path in (report / "figures").iterdir()}
    assert names >= {"iou_by_step", "success_by_length", "matched_states", "costs", "end_reasons"}
    for name in names:
        starts = [(report / "figures" / f"{name}.{suffix}").read_bytes()[:4] for suffix in figures.FORMATS]
        assert starts == [b"%PDF", b"<?xm", b"\x89PNG"]


def test_no_csv_cell_is_a_formula(report):
    cells = [
        cell
        for path in (report / "tables").iterdir()
        for row in csv_rows(report, path.stem)
        for cell in row.values()
    ]
    assert f"'{NAME}" in cells and "'@code" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "@", "+"))]


def test_the_floor_and_the_comparisons_have_files_of_their_own(report):
    floor = [(row["player"], row["tasks"]) for row in csv_rows(report, "floor_main")]
    names = "blind (floor)", "probe (floor)", "reference (perfect play)"
    assert floor == [(name, tasks) for tasks in "421" for name in names]
    assert csv_rows(report, "floor_angle_shares")[0]["angle_30_pct"] == "100.0"
    first = csv_rows(report, "comparisons")[0]
    assert (first["tasks"], first["metric"], first["difference"]) == ("2", "success_pct", "0.0")
    assert csv_rows(report, "overview")[2]["error_pct"] == "50.0"
    assert {row["spl"] for row in csv_rows(report, "success_by_length") if row["player"] == "reference"} == {
        "1.0"
    }


def test_a_large_run_lists_every_episode_and_pictures_a_hundred(runs, release):
    episode = runs[2].episodes[0]
    large = replace(runs[2], episodes=[replace(episode, repeat=repeat) for repeat in range(401)])
    strips = filmstrips(make_entries([large])[0], release, None)
    assert ["pictures" in strip for strip in strips] == [True] * 100 + [False] * 301


def test_without_its_release_a_run_loses_only_its_pictures(
    cli, runs, release_path, tmp_path, monkeypatch, no_figures
):
    monkeypatch.chdir(tmp_path)
    moved = write_run(replace(read_run(shutil.copytree(runs[0].path, "moved")), release_hint="gone"))
    result = cli("report", "moved", "--out", "report")
    assert result.code == 0 and "--release" in result.err
    assert "data:image/webp" not in (tmp_path / "report/index.html").read_text()
    result = cli("report", "moved", "--out", "report", "--release", release_path)
    assert result.code == 0 and "--release" not in result.err and "None of the runs" not in result.err
    assert "data:image/webp" in (tmp_path / "report/index.html").read_text()
    write_run(replace(moved, release_digest="0" * 64), [replace(e, split_digest="0") for e in moved.episodes])
    assert "None of the runs" in cli("report", "moved", "--out", "report", "--release", release_path).err


def test_a_run_with_no_episode_can_be_reported(cli, release, runs, out, tmp_path):
    open_run(out, release, "_nobody", {})
    result = cli("report", out, out, "--out", tmp_path / "report")
    assert result.code == 0 and "no finished episode" in result.err
    assert csv_rows(tmp_path / "report", "main")[0]["success_pct"] == ""


def test_the_logs_of_inspect_eval_are_reported_beside_runs(
    cli, server, runs, first_task, release_path, tmp_path, monkeypatch, no_figures
):
    server.play(*reference_replies(first_task))
    monkeypatch.setenv("LOCAL_API_KEY", "none")
    options = ["--model", "openai-api/local/m", "--model-base-url", server.url, "--max-samples", 1]
    options += ["-T", f"release={release_path}", "--limit", 2, "--log-dir", "logs", "--display", "none"]
    inspect = command("eval", "rota_eval/align", *options, module="inspect_ai._cli.main")
    subprocess.run(inspect, cwd=tmp_path, check=True, timeout=600)
    (log,) = (tmp_path / "logs").glob("*.eval")
    report = tmp_path / "report"
    assert cli("report", log.parent, log, runs[0].path, "--out", report, "--floor", 0).code == 0
    assert [(row["player"], row["protocol"]) for row in csv_rows(report, "overview")] == [
        ("openai-api/local/m", "default"),
        ("reference", ""),
    ]
    assert (csv_rows(report, "main")[0]["success_pct"], csv_rows(report, "floor_main")) == ("50.0", [])
    assert "thought 1" in (report / "index.html").read_text(encoding="utf-8")
    log.write_bytes(log.read_bytes()[:200])
    result = cli("report", log, "--out", report)
    assert result.code == 1 and log.name in result.err and "damaged" in result.err


def test_a_report_never_lands_on_other_files(cli, runs):
    before = snapshot(runs[0].path)
    result = cli("report", runs[0].path, "--out", runs[0].path)
    assert result.code == 1 and "new or empty" in result.err and snapshot(runs[0].path) == before

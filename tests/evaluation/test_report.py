import csv
import shutil
from dataclasses import replace

import pytest

from rota import STOP
from rota_eval import Decision, read_run
from rota_eval.evaluation import Plan, evaluate_policy
from rota_eval.records import record_episode
from rota_eval.report import figures
from rota_eval.report.entries import make_entries
from rota_eval.report.filmstrips import filmstrips
from rota_eval.report.page import write_report
from rota_eval.report.tables import ablations
from rota_eval.runs import open_run, write_run
from rota_eval.turns import Sight
from tests.evaluation.support import snapshot
from tests.tools import open_chromium

pytestmark = pytest.mark.slow

NAME = '=HYPERLINK("x") <b>$\\frac$ 模型'
WORDS = "</script><img src=x onerror=\"document.title='changed'\"> {{ 7 * 7 }} <!--"


@pytest.fixture(scope="module")
def runs(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    full = evaluate_policy("reference", Plan(release, "all", 4), folder / "full")
    blind = evaluate_policy("reference", Plan(release, "all", 2, sight=Sight(False, 0)), folder / "blind")
    task = release[full.episodes[0].task_id]
    decisions = [Decision(3, WORDS, rejected_replies=[WORDS]), Decision(STOP)]
    episodes = [
        record_episode(task, decisions, player=NAME, participant="@code"),
        record_episode(task, [], player=NAME, repeat=1, early_end="error", end_detail=WORDS),
    ]
    paid = [replace(e, requests=2, input_tokens=100, output_tokens=10, cost_usd=0.5) for e in episodes]
    return [full, blind, write_run(open_run(folder / "odd", release, NAME, {"prompt": WORDS}), paid)]


@pytest.fixture(scope="module")
def report(runs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    write_report(runs, folder)
    return folder


@pytest.fixture
def no_figures(monkeypatch):
    """They take most of a report's time."""
    monkeypatch.setattr("rota_eval.report.page.write_figures", lambda *arguments: [])


def table(report, name):
    with (report / "tables" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_main_table_marks_the_papers_rows(report):
    rows = table(report, "main")
    assert [row["source"] for row in rows] == ["measured"] * 3 + ["paper"] * 16
    assert (rows[0]["player"], rows[0]["success_pct"], rows[0]["success_pct_high"]) == (
        "reference",
        "100.0",
        "100.0",
    )
    assert rows[2]["episodes"] == "1"
    assert (rows[3]["player"], rows[3]["rotations"], rows[3]["rotations_low"]) == ("Human", "16.22", "")


def test_the_other_tables(report):
    assert [
        (row["condition"], row["tasks"], row["final_iou_change"]) for row in table(report, "ablations")
    ] == [
        ("A: full", "2", ""),
        ("D: neither", "2", "0.0"),
    ]
    assert [row["states"] for row in table(report, "matched_states")][2:] == ["1"] * 4
    (cost,) = table(report, "costs")
    assert (cost["cost_usd"], cost["cost_usd_per_episode"], cost["input_tokens"]) == ("1.0", "0.5", "200")
    assert (table(report, "end_reasons")[2]["stop"], table(report, "end_reasons")[2]["error"]) == ("1", "1")
    efficiency = table(report, "path_efficiency")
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
        for row in table(report, path.stem)
        for cell in row.values()
    ]
    assert f"'{NAME}" in cells and "'@code" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "@", "+"))]


def test_the_page_stands_alone_and_shows_text_as_text(report, runs, tmp_path):
    alone = shutil.copy(report / "index.html", tmp_path / "alone.html")
    with open_chromium() as browser:
        page, complaints, fetched = browser.new_page(), [], []
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("request", lambda request: fetched.append(request.url))
        page.goto(alone.as_uri())
        first = page.locator(".episode").first
        assert first.locator("li").count() == runs[0].episodes[0].rotations + 1
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        page.select_option("#run", index=2)
        assert page.locator(".words").all_text_contents() == [WORDS] * 3
        page.fill("#search", "ONERROR")
        assert page.locator(".episode").count() == 1
        assert page.locator("tr.measured td:first-child").last.inner_text() == NAME
        assert "met an error" in page.locator(".notice").first.inner_text()
        page.set_viewport_size({"width": 380, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
        assert (page.title(), complaints, fetched) == ("RoTA-Bench report", [], [alone.as_uri()])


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
    write_run(replace(moved, release_digest="0" * 64))
    assert "None of the runs" in cli("report", "moved", "--out", "report", "--release", release_path).err


def test_a_run_with_no_episode_can_be_reported(cli, release, runs, out, tmp_path):
    open_run(out, release, "_nobody", {})
    result = cli("report", out, out, "--out", tmp_path / "report")
    assert result.code == 0 and "no finished episode" in result.err
    assert table(tmp_path / "report", "main")[0]["success_pct"] == ""


def test_a_report_never_lands_on_other_files(cli, runs):
    before = snapshot(runs[0].path)
    result = cli("report", runs[0].path, "--out", runs[0].path)
    assert result.code == 1 and "new or empty" in result.err and snapshot(runs[0].path) == before

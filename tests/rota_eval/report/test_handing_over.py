"""A report on a phone, and its tables in a paper."""

import json
import re
from contextlib import closing

import pytest
from playwright.sync_api import sync_playwright

from rota_cli.main import main
from rota_eval.report.table import Column, ReportTable
from tests.rota_eval.play.pages import PHONE, SIDEWAYS, fits_the_width, opens_whole
from tests.rota_eval.support import csv_rows
from tests.tools import launch

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def report(release_path, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    assert main(["eval", "--policy", "probe", "--release", str(release_path), "--out", f"{folder}/run"]) == 0
    assert main(["report", f"{folder}/run", "--out", f"{folder}/report", "--pictures", "1"]) == 0
    return folder / "report"


def test_a_phone_shows_the_result_first_and_an_enlarged_frame_whole(report):
    spl = json.loads((report.parent / "run/summary.json").read_bytes())["spl"]
    with sync_playwright() as playwright, closing(launch(playwright, "chromium")) as browser:
        (page := browser.new_page(**PHONE)).goto((report / "index.html").as_uri())
        box = page.get_by_text(f"{spl:.3f} SPL").bounding_box()
        assert box["y"] + box["height"] < 400 and fits_the_width(page)
        (page := browser.new_page(**SIDEWAYS)).goto((report / "index.html").as_uri())
        page.locator("a.views").first.click()
        page.wait_for_selector("dialog[open]")
        assert opens_whole(page)


def test_probe_is_not_compared_with_itself(report):
    assert {row["against"] for row in csv_rows(report, "floor_comparisons")} == {"blind (floor)"}


def test_every_table_is_also_markdown_and_latex_rounded_as_on_the_page(report):
    page = (report / "index.html").read_text(encoding="utf-8")
    for table in (report / "tables").glob("*.csv"):
        for suffix in (".md", ".tex"):
            assert not re.search(r"\d\.\d{4}", table.with_suffix(suffix).read_text(encoding="utf-8")), table
    for name in ("main.md", "main.tex"):
        cells = re.findall(
            r"([-\d.]+) \((.*? to .*?)\)", (report / "tables" / name).read_text(encoding="utf-8")
        )
        assert len(cells) >= 9 and all(
            f"{value} <small>{interval}</small>" in page for value, interval in cells
        )


def test_comparisons_are_named_and_rounded_as_on_the_page(report):
    lines = (report / "tables/floor_comparisons.md").read_text(encoding="utf-8").splitlines()
    values = {cells[4].strip(): cells[5].strip() for cells in (line.split("|") for line in lines[2:])}
    assert [len(values[name].partition(".")[2]) for name in ("Success %", "SPL", "Rotations")] == [1, 3, 2]


def test_a_name_stays_text_in_markdown_and_latex(tmp_path):
    columns = [Column("player", "Player"), Column("share", "Share %", 1)]
    ReportTable("table", columns, [["[a]|<b>\n\\input{x} & $5_%", -0.26]]).write(tmp_path)
    row = (tmp_path / "table.md").read_text().splitlines()[2]
    assert row.count("|") == 3 and not set(row) & set("<[\\$") and "-0.3" in row
    latex = (tmp_path / "table.tex").read_text()
    assert r"{}[a]\textbar{}\textless{}b\textgreater{} \textbackslash{}input\textbraceleft{}x" in latex
    assert r"\& \$5\_\%" in latex and r"Share \%" in latex

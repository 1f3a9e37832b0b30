"""The report in a browser."""

import io
import re
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from rota_eval.records import END_REASONS
from rota_eval.report import figures
from rota_eval.report.charts import COLOURS, render_chart
from rota_eval.report.entries import make_entries
from rota_eval.report.layout import render_page
from rota_eval.report.table import Column, ReportTable
from rota_eval.report.tables import iou_by_step
from tests.rota_eval.report.conftest import NAME, WORDS
from tests.tools import open_chromium

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser():
    with open_chromium() as chromium:
        yield chromium


@pytest.fixture
def visit(browser, report):
    def open_page(width=1280, **options):
        page = browser.new_page(viewport={"width": width, "height": 740}, **options)
        page.goto((report / "index.html").as_uri())
        return page

    yield open_page
    for context in browser.contexts:
        context.close()


def test_the_page_stands_alone_and_shows_text_as_text(browser, report, runs, tmp_path):
    alone = shutil.copy(report / "index.html", tmp_path / "alone.html")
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
    assert NAME in page.locator("#end_reasons svg.wide text").all_text_contents()
    assert "1 (50.0%) met an error" in page.locator(".notice").first.inner_text()
    assert (page.title(), complaints, fetched) == ("RoTA-Bench report", [], [alone.as_uri()])


def test_every_link_leads_somewhere(visit, report):
    page = visit()
    for link in page.locator("a:not(.episode a)").evaluate_all(
        "links => links.map(link => link.getAttribute('href'))"
    ):
        assert page.locator(link).count() == 1 if link.startswith("#") else (report / link).is_file(), link


def test_the_floor_is_beside_every_diagnostic_and_the_paper_is_apart(visit):
    page = visit()
    floored = page.locator("section:has(tr.floor)").evaluate_all("sections => sections.map(each => each.id)")
    assert floored == [
        *("main", "gain_by_distance", "gain_by_axis", "gain_by_angle", "moves_left_by_step"),
        *("iou_by_step", "success_by_length", "path_efficiency", "end_reasons"),
        *("angle_shares", "correlations", "matched_states"),
    ]
    assert page.locator("table:has(tr.paper):has(tr.measured)").count() == 0
    assert page.locator("tr.paper").count() == 16 and not page.locator("tr.paper").first.is_visible()


@pytest.mark.parametrize("width", [320, 390, 690])
def test_on_a_small_screen_rows_keep_their_names_and_charts_can_be_read(visit, width):
    page = visit(width)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    scroller = page.locator("#main .scroll").first
    assert scroller.evaluate("box => (box.scrollLeft = 9999, box.scrollLeft)") > 0
    assert scroller.locator("td").first.bounding_box()["x"] == scroller.bounding_box()["x"]
    assert page.locator("svg:visible").count() == page.locator(".figure").count() > 5
    sizes = page.locator("svg:visible text").evaluate_all(
        """texts => texts.map(text => {
            const {a, b} = text.getScreenCTM();
            return parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
        })"""
    )
    assert min(sizes) > 10.5


def luminance(colour):
    channels = np.array(re.findall(r"\d+", colour)[:3], float) / 255
    return np.where(channels > 0.04045, ((channels + 0.055) / 1.055) ** 2.4, channels / 12.92) @ (
        0.2126,
        0.7152,
        0.0722,
    )


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_each_scheme_has_its_ground_and_all_text_stands_out_from_it(visit, scheme):
    page = visit(color_scheme=scheme)
    pairs = page.locator("p, a, td, th, small, dd, .move, #iou_by_step text").evaluate_all(
        """nodes => [...new Set(nodes.map(node => {
            let ground = node;
            const colour = () => getComputedStyle(ground).backgroundColor;
            while (colour() === "rgba(0, 0, 0, 0)") ground = ground.parentNode;
            const ink = getComputedStyle(node)[node.tagName === "text" ? "fill" : "color"];
            return `${ink}|${colour()}`;
        }))]"""
    )
    for ink, ground in (map(luminance, pair.split("|")) for pair in pairs):
        assert (ground < 0.1) == (scheme == "dark")
        assert (max(ink, ground) + 0.05) / (min(ink, ground) + 0.05) >= 4.5
    corner = Image.open(io.BytesIO(page.locator("#iou_by_step svg.wide").screenshot())).convert("L")
    assert (corner.getpixel((3, 3)) < 50) == (scheme == "dark")


def test_the_threshold_is_drawn_over_the_grid(runs, tmp_path):
    entries = make_entries(runs[2:])
    figures.write_figures(entries, {"iou_by_step": iou_by_step(entries)}, tmp_path)
    chart = np.asarray(Image.open(tmp_path / "iou_by_step.png").convert("L"))
    across = np.flatnonzero((chart[: len(chart) // 3] < 60).mean(axis=1) > 0.5)
    # The line is four pixels thick. A grid line on top of it would leave only its edges.
    assert len(across) >= 3 and np.ptp(across) == len(across) - 1


def test_back_from_a_figure_restores_the_list_with_the_filters(visit):
    page = visit()
    page.select_option("#run", index=2)
    page.select_option("#ending", "stop")
    page.fill("#search", "onerror")
    before = page.locator("#episodes").inner_text()
    page.locator("#iou_by_step").get_by_role("link", name="PNG").click()
    page.wait_for_url("**/*.png")
    page.go_back()
    assert page.locator("#episodes").inner_text() == before and "1 of 2 episodes" in before
    assert [page.input_value(f"#{name}") for name in ("ending", "search")] == ["stop", "onerror"]


@pytest.mark.parametrize("width", [360, 1280])
def test_a_frame_can_be_enlarged_and_linked_to(visit, width):
    page = visit(width)
    page.select_option("#run", index=1)
    page.locator(".episode").nth(1).locator("a.views").nth(1).click()
    dialog = page.locator("#enlarged")
    expect(dialog).to_contain_text("after 1 of")
    box = dialog.locator(".view").last.bounding_box()
    assert box["width"] > 150 and box["x"] + box["width"] <= width
    assert dialog.locator("img").last.bounding_box()["x"] == pytest.approx(box["x"] - box["width"], abs=1)
    page.keyboard.press("ArrowRight")
    expect(dialog).to_contain_text("after 2 of")

    other = visit(width)
    other.goto("about:blank")
    other.goto(page.url)
    assert other.locator("#enlarged").inner_text() == dialog.inner_text()
    assert other.input_value("#run") == page.input_value("#run")
    other.keyboard.press("Escape")
    expect(other.locator(".episode").nth(1)).to_be_in_viewport()
    other.wait_for_url(lambda url: "episode=" in url and "step=" not in url)
    other.goto(other.url + "9")
    expect(other.locator("#count")).to_contain_text("not in this report")
    page.go_back()
    expect(dialog).to_be_hidden()


def test_any_failure_leaves_out_successes_and_errors(visit):
    page = visit()
    page.select_option("#ending", label="any failure")
    assert page.locator(".episode").count() == 0
    page.select_option("#run", index=2)
    assert page.locator(".strip li:last-child .move").all_text_contents() == ["stop"]


def test_on_a_phone_a_comparison_shows_its_size_and_interval(visit):
    comparison = visit(320).locator(".comparison").first
    assert re.search(r"\(\+0.0 points; -[\d.]+ to \+[\d.]+\)", comparison.locator("summary").inner_text())
    intervals = comparison.locator("td:nth-child(2) small").all()
    assert len(intervals) > 5
    assert all(box["x"] + box["width"] <= 320 - 16 for box in (each.bounding_box() for each in intervals))


def test_an_end_reason_has_one_name_everywhere(visit):
    page = visit()
    for place in ("#end_reasons th", "#end_reasons svg.wide text", "#end_reasons dt", "#ending option"):
        assert set(END_REASONS) <= set(page.locator(place).all_text_contents())
    page.select_option("#run", index=2)
    assert page.locator(".strip li:last-child .move").all_text_contents() == ["stop", "error"]


def test_another_page_can_use_the_layout_the_table_and_the_chart(browser):
    template = """{% extends "layout.html" %}{% from "parts.html" import chart, grid %}
    {% block body %}{{ grid(table) }}{{ chart(bars, "Bars") }}{% endblock %}"""
    bars = render_chart(lambda canvas: canvas.stacked([(NAME, [1, 3])], "ab", COLOURS[:2], "%"))
    page, table = (
        browser.new_page(),
        ReportTable("t", [Column("name", "Name"), Column("x", "X", 1)], [[NAME, 2]]),
    )
    page.set_content(render_page(template, title="Other", table=table, bars=bars).decode())
    assert (page.title(), page.locator("td").all_text_contents()) == ("Other", [NAME, "2.0"])
    assert {NAME, "25", "75"} <= set(page.locator("svg:visible text").all_text_contents())

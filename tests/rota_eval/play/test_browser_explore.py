"""The layout, the lists and the replays' addresses in a browser. All play here is scripted."""

import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.pipeline.sources.test_fonts import font
from tests.rota_eval.play.pages import PHONE, button, expect_heading, first_run, fits_the_width, open_task
from tests.rota_eval.play.support import Server

pytestmark = pytest.mark.slow


def test_the_pictures_and_every_button_are_in_view_together(new_page, server, task):
    page = open_task(new_page(**PHONE), server, task)
    for width, height in [(640, 360), (568, 320), (667, 375), (844, 390), (932, 430), (360, 640), (320, 568)]:
        page.set_viewport_size({"width": width, "height": height})
        boxes = page.locator(".key, .stage img").evaluate_all(
            "nodes => nodes.map(node => node.getBoundingClientRect().toJSON())"
        )
        assert len(boxes) == 14 and fits_the_width(page)
        assert max(box["bottom"] for box in boxes) <= height, (width, height)
        assert min(min(box["width"], box["height"]) for box in boxes) >= 32, (width, height)


def test_a_filter_that_fails_to_load_shows_no_old_list(new_page, server, release):
    page = new_page()
    page.goto(f"{server.url}#/tasks")
    expect(page.locator(".tile")).to_have_count(len(release))
    page.route("**/api/tasks?*", lambda route: route.abort(), times=1)
    page.get_by_label("Split").select_option("test")
    expect(page.get_by_role("alert")).to_contain_text("could not be loaded")
    expect(page.locator("main")).not_to_contain_text(f"{len(release)} tasks")
    assert page.locator(".tile").count() == 0
    button(page, "Try again").click()
    expect(page.locator(".tile")).to_have_count(len(release.task_ids("test")))


def test_a_runs_address_names_it_and_its_errors_are_told_apart(new_page, server, task):
    page = new_page()
    page.goto(f"{server.url}#/runs")
    expect(page.get_by_role("table")).to_contain_text("2 scored, 1 in error")
    expect(page.locator("main")).to_contain_text("counts in none of the scores")
    named = page.get_by_role("link", name="recorded").get_attribute("href")
    assert named.startswith("#/runs/recorded-")
    for rest, heading in [("", "recorded scripted"), (f"/episode?episode_id={task.task_id}:1", task.icon)]:
        page.goto(f"{server.url}{named}{rest}")
        expect_heading(page, heading)


def test_iou_is_explained_wherever_it_is_shown(new_page, server, task):
    page = new_page()
    run = first_run(page, server)
    for address in [f"{run}/episode?episode_id={task.task_id}:1", run, "runs", f"tasks/{task.task_id}", ""]:
        page.goto(f"{server.url}#/{address}")
        expect(page.locator("main:not([inert])")).to_contain_text("intersection over union")
    expect(page.locator(".rules")).to_contain_text("ends after 12 moves in a row with no gain")


def test_a_glyph_is_found_by_its_ligature_and_a_reject_has_its_picture(new_page, tmp_path, monkeypatch):
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path / "dagster"))
    (icons := tmp_path / "icons").mkdir()
    (icons / "font.ttf").write_bytes(font(ligatures={"corner": "ell"}))
    (icons / "hair.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100"><path d="M5 5L95 95H94L4 5Z"/></svg>'
    )
    # In a process of its own, since Dagster cannot share this one with Playwright's event loop.
    build = ["build", "--icons", icons / "font.ttf", "--icons", icons / "hair.svg", "--workers", "1"]
    command = [sys.executable, "-m", "rota_cli", *build, "--out", "release", "--cache", "cache"]
    subprocess.run(command, cwd=tmp_path, check=True)
    with Server("--release", tmp_path / "release") as server:
        page = new_page()
        page.goto(f"{server.url}#/tasks?name=corner")
        expect(page.locator(".tile strong")).to_have_text(["ell (corner)"])
        page.goto(f"{server.url}#/rejects?name=hair")
        expect(page.get_by_role("img", name="hair")).not_to_have_js_property("naturalWidth", 0)

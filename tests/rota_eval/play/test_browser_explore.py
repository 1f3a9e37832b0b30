"""The layout, the lists and the replays' addresses in a browser. All play here is scripted."""

import subprocess
import sys

import pytest
from playwright.sync_api import expect

from rota.protocol import SUCCESS_IOU
from rota_eval.report.filmstrips import _rounded
from tests.pipeline.sources.test_fonts import font
from tests.rota_eval.play.pages import PHONE, button, expect_heading, first_run, fits_the_width, open_task
from tests.rota_eval.play.support import MARKUP, Server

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


def test_a_replay_shows_the_chosen_moves_reasoning_and_back_returns_to_it(new_page, server, task):
    page = new_page(**PHONE)
    page.goto(f"{server.url}#/{first_run(page, server)}/episode?episode_id={task.task_id}:0")
    page.get_by_role("button", name="Step 2:").click()
    for _ in range(2):
        reasoning = page.get_by_role("region", name="Reasoning")
        expect(reasoning).to_contain_text(f"1 {MARKUP}")
        expect(reasoning).to_contain_text(f"had {task.reference_length - 1} moves left, and this gained one")
        assert reasoning.bounding_box()["y"] < page.locator(".chips").bounding_box()["y"]
        page.get_by_role("link", name=task.task_id).click()
        expect(button(page, "Play this task")).to_be_visible()
        page.go_back()


def test_episodes_are_filtered_by_any_failure_and_a_wasted_move_has_a_better_one(new_page, server):
    page = new_page()
    page.goto(f"{server.url}#/{first_run(page, server)}")
    page.get_by_label("End", exact=True).select_option(label="Any failure")
    expect(page.locator("tbody .tag")).to_have_text(["Stalled"])
    page.locator("tbody a").click()
    page.get_by_role("button", name="Step 1:").click()
    expect(page.locator(".worth")).to_contain_text("Better: ")


def test_an_iou_reads_as_in_the_report_and_a_near_miss_never_as_the_threshold(new_page, server):
    page, ious = new_page(), [0.9446, 0.9444, SUCCESS_IOU, SUCCESS_IOU - 1e-4, 0.2996]
    page.goto(server.url)
    shown = page.evaluate(
        "async (ious) => ious.map((await import('/static/explore/paths.js')).iouText)", ious
    )
    assert shown == [f"{_rounded(iou):.3f}" for iou in ious] == ["0.945", "0.944", "0.900", "0.899", "0.300"]


def test_one_long_name_leaves_the_rejects_on_the_screen(new_page, server):
    page = new_page(viewport={"width": 800, "height": 600})
    reject = dict.fromkeys(("icon", "source", "detail"), "w" * 200) | {
        "stage": "outlines",
        "reason": "too_thin",
    }
    page.route(
        "**/api/rejects*", lambda it: it.fulfill(json={"total": 1, "page": 1, "pages": 1, "items": [reject]})
    )
    page.goto(f"{server.url}#/rejects")
    expect(page.locator("tbody tr")).to_have_count(1)
    assert fits_the_width(page)

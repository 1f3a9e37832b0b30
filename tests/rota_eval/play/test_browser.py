"""The pages in headless Chromium, against the real command. All play here is scripted."""

import math
import signal

import numpy as np
import pytest
from playwright.sync_api import expect

from rota.actions import DIRECTIONS, ROTATIONS, STOP, action_index, action_parts, parse_path
from rota_eval.runs.store import read_run
from tests.rota_eval.play.pages import (
    LABELS,
    PHONE,
    button,
    expect_heading,
    expect_history,
    expect_left,
    fits_the_width,
    hang,
    in_both_browsers,
    let_go,
    open_task,
    press,
)
from tests.rota_eval.play.support import MARKUP, Server, task_shown

pytestmark = pytest.mark.slow


def test_a_task_is_solved_by_clicks_on_a_phone(new_page, server, task):
    page = open_task(new_page(**PHONE), server, task)
    for control in page.locator(".key").all():
        expect(control).to_be_in_viewport(ratio=0.99)
    for direction, angle in map(action_parts, task.reference_path):
        button(page, f"{angle}°").click()
        button(page, LABELS[direction]).click()
    expect_heading(page, f"Solved in {task.reference_length} moves")
    expect(page.locator(".curve .played circle")).to_have_count(task.reference_length + 1)
    page.get_by_role("slider").fill("0")
    expect(page.locator(".score")).to_have_text([f"IoU {math.floor(task.initial_iou * 1000) / 1000:.3f}"] * 2)
    assert fits_the_width(page)


def test_another_is_solved_by_keys_faster_than_the_server_answers(new_page, server, release):
    task = max(reversed(list(release.values())), key=lambda task: task.reference_length)
    page = open_task(new_page(), server, task)
    hang(page, "/moves")
    press(page, [*task.reference_path, 0, 0])
    let_go(page)
    expect_heading(page, f"Solved in {task.reference_length} moves")
    button(page, "Play another").press("Enter")
    expect_history(page, [])


def test_a_held_key_is_one_move_and_a_lost_reply_repeats_none(new_page, server, task):
    page = open_task(new_page(), server, task)
    page.route("**/moves", lambda route: (route.fetch(), route.abort()), times=1)
    page.keyboard.press("4")
    for _ in range(5):
        page.keyboard.down("w")
    page.keyboard.up("w")
    expect_left(page, 47)
    page.keyboard.type("dd")
    button(page, "Left").dblclick()
    expect_history(page, parse_path("PITCH_POS:1 YAW_POS:1 YAW_POS:1 YAW_NEG:1 YAW_NEG:1"))


@in_both_browsers
def test_a_reload_in_mid_episode_keeps_even_the_moves_not_yet_sent(new_page, server, task):
    page = open_task(new_page(), server, task)
    press(page, task.reference_path[:2])
    expect_left(page, 46)
    hang(page, "/moves")
    press(page, task.reference_path[2:4])
    page.reload()
    expect_history(page, task.reference_path[:4])
    press(page, task.reference_path[4:])
    expect_heading(page, f"Solved in {task.reference_length} moves")


def test_a_stale_tab_plays_nothing_and_catches_up(new_page, server, task):
    first = open_task(new_page(), server, task)
    second = first.context.new_page()
    second.goto(first.url)
    expect_left(second, 48)
    press(first, [3, 11])
    expect_left(first, 46)
    press(second, [7])
    expect_history(second, [3, 11])
    expect(second.locator("#notice")).to_contain_text("another tab")


def test_each_arrow_points_where_its_rotation_moves_the_object(new_page, server):
    page = new_page()
    page.goto(server.url)
    for direction in DIRECTIONS:
        # The middle of the arrow's shaft, and the way from there to its head, about the ball's centre.
        x, y, dx, dy = page.locator(f"[data-direction={direction}]").evaluate(
            """(drawing) => {
                const centre = (part) => {
                    const box = drawing.querySelector(part).getBoundingClientRect();
                    return [box.x + box.width / 2, box.y + box.height / 2];
                };
                const [ball, shaft, head] = [".ball", ".arrow", ".head"].map(centre);
                return [shaft[0] - ball[0], shaft[1] - ball[1], head[0] - shaft[0], head[1] - shaft[1]];
            }"""
        )
        point = np.array([x, y, 0] if "ROLL" in direction else [0, 0, 1])
        moved = (ROTATIONS[action_index(direction, 1)] @ point - point)[:2]
        assert moved @ [dx, dy] > 0.8 * np.linalg.norm(moved) * math.hypot(dx, dy), direction


def test_the_gallery_filters_and_the_solid_turns(new_page, server, release, task):
    page = new_page(**PHONE)
    page.goto(f"{server.url}#/tasks")
    page.get_by_label("Split").select_option("test")
    expect(page.locator(".tile")).to_have_count(len(release.task_ids("test")))
    page.get_by_label("Split").select_option("")
    page.get_by_label("Name").fill(task.icon)
    expect(page.locator(".tile")).to_have_count(1)
    page.locator(".tile").click()
    expect_heading(page, task.icon)
    canvas = page.locator("canvas")
    before = canvas.screenshot()
    canvas.drag_to(canvas, target_position={"x": 10, "y": 10})
    assert canvas.screenshot() != before and fits_the_width(page)
    page.go_back()
    expect(page.get_by_label("Name")).to_have_value(task.icon)


def test_rejects_and_a_models_reasoning_are_shown_as_text(new_page, server):
    page = new_page(**PHONE)
    page.goto(f"{server.url}#/rejects")
    page.get_by_label("Reason").select_option(MARKUP)
    expect(page.locator("td")).to_have_text([MARKUP] * 5)
    for link in ("Runs", "recorded", MARKUP):
        page.get_by_role("link", name=link, exact=True).click()
    for step in range(2):
        button(page, "Step forward").click()
        expect(page.get_by_label("Reasoning")).to_contain_text(f"{step} {MARKUP}")
    assert page.locator("main b").count() == 0 and fits_the_width(page)


def test_a_study_by_keyboard_outlives_a_killed_server(new_page, release, release_path, tmp_path):
    out, count = tmp_path / "run", len(release.task_ids("test"))

    def give_up(page, then):
        page.keyboard.press("x")
        page.keyboard.press("Enter")
        button(page, then).press("Enter")

    with Server("--release", release_path, "--study", "--out", out, "--player", "scripted") as server:
        page = new_page()
        page.goto(server.url)
        page.get_by_label("Your code").fill(MARKUP)
        page.keyboard.press("Enter")
        button(page, "Start the practice").press("Enter")
        for number in (1, 2, 3):
            expect_heading(page, f"Practice {number} of 3")
            give_up(page, "Next task" if number < 3 else "Start the study")
        expect_heading(page, f"Task 1 of {count}")
        task = task_shown(release, page.get_by_alt_text("The object now").get_attribute("src"))
        press(page, task.reference_path[:1])
        expect_left(page, 47)

        assert server.kill() == ""
        press(page, task.reference_path[1:2])
        expect(page.locator("#notice")).to_contain_text("Trying again")
        server.start()
        expect_history(page, task.reference_path[:2])
        page.reload()
        expect_history(page, task.reference_path[:2])
        press(page, task.reference_path[2:])
        expect_heading(page, "Solved!")

        organiser, replacement = new_page(), new_page()
        organiser.goto(server.organiser_url)
        expect(organiser.get_by_role("table", name="Blocks")).to_contain_text(f"1 / {count}")
        expect(organiser.get_by_role("table", name="Participants")).to_contain_text(MARKUP)
        button(organiser, "New link").click()
        replacement.goto(organiser.get_by_label("Link", exact=True).input_value())
        button(replacement, "Next task").click()
        expect_heading(replacement, f"Task 2 of {count}")
        button(replacement, "Left").dispatch_event("click", {"detail": 2})
        for number in range(2, count + 1):
            expect_heading(replacement, f"Task {number} of {count}")
            give_up(replacement, "Next task" if number < count else "Finish")
        expect_heading(replacement, "Thank you")
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(30) == 0 and server.kill().strip().startswith("Saved.")

    played = {episode.task_id: tuple(episode.actions) for episode in read_run(out).episodes}
    assert played == dict.fromkeys(release.task_ids("test"), (STOP,)) | {task.task_id: task.reference_path}

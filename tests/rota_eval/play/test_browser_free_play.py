"""Slow connections, hasty fingers and the Back button in free play. All play here is scripted."""

import pytest
from playwright.sync_api import expect

from rota.actions import parse_path
from rota.episode import replay
from tests.rota_eval.play.pages import (
    PHONE,
    STALLING,
    button,
    click_twice,
    expect_heading,
    expect_history,
    expect_left,
    fits_the_width,
    hold,
    open_task,
    press,
)

pytestmark = pytest.mark.slow

SIX = parse_path("PITCH_POS:1 YAW_NEG:1 YAW_POS:1 ROLL_NEG:1 ROLL_POS:1 PITCH_NEG:1")


def games_started(page):
    """A list that grows by one whenever the page asks for a new game."""
    started = []
    page.on("request", lambda r: r.method == "POST" and r.url.endswith("/api/games") and started.append(r))
    return started


def let_one_through(page, held):
    while not held:
        page.wait_for_timeout(10)
    with page.expect_response("**/moves"):
        held.pop(0).continue_()


@pytest.mark.parametrize("answered_while_away", [0, 2])
def test_back_and_forward_while_moves_are_on_their_way(new_page, server, task, answered_while_away):
    page, held = open_task(new_page(), server, task), []
    page.route("**/moves", lambda route: held.append(route))
    press(page, SIX)
    page.go_back()
    expect_heading(page, task.icon)
    for _ in range(answered_while_away):
        let_one_through(page, held)
    page.go_forward()
    expect_heading(page, "Free play")
    for _ in range(len(SIX) - answered_while_away):
        let_one_through(page, held)
    expect_history(page, SIX)
    press(page, [3])
    let_one_through(page, held)
    expect_history(page, [*SIX, 3])
    assert not held and page.locator("#notice").inner_text() == ""


def test_unsent_moves_outlast_another_game_and_a_reload(new_page, server, task):
    page = open_task(new_page(), server, task)
    first = page.url
    page.evaluate(
        """(id) => {
            const send = fetch;
            window.fetch = (url, options) => (url.includes(id) ? new Promise(() => {}) : send(url, options));
        }""",
        first.rpartition("/")[2],
    )
    press(page, SIX)
    press(open_task(page, server, task), [7])
    expect_history(page, [7])
    page.reload()
    page.goto(first)
    expect_history(page, SIX)


def test_a_double_click_starts_one_game(new_page, server, task):
    page = new_page()
    started = games_started(page)
    page.goto(f"{server.url}#/tasks/{task.task_id}")
    for number, name in enumerate(["Play this task", "Try again", "Play another", "Play a random task"], 1):
        if number == 4:
            page.get_by_role("link", name="Play", exact=True).click()
        expect(button(page, name)).to_be_visible()
        release, before = hold(page, "**/api/games/*"), page.url
        # The game has been made, and the old screen stays until its pictures come.
        click_twice(page, button(page, name), lambda before=before: page.wait_for_url(lambda u: u != before))
        release()
        expect_history(page, [])
        assert len(started) == number
        button(page, "Stop").click()
        button(page, "Give up").click()
        expect_heading(page, "Given up after 0 moves")


def test_the_rest_of_a_double_click_misses_what_appears_under_it(new_page, server, task):
    page = open_task(new_page(), server, task)
    button(page, "Stop").click()
    button(page, "Give up").dispatch_event("click", {"detail": 2})
    button(page, "Cancel").click()
    press(page, task.reference_path[:-1])
    page.locator("h1").click()
    press(page, task.reference_path[-1:])
    started = games_started(page)
    button(page, "Play another").dispatch_event("click", {"detail": 2})
    page.get_by_role("link", name=task.icon).click()
    expect_heading(page, task.icon)
    assert not started


def test_one_more_enter_does_not_skip_the_end_screen(new_page, server, task):
    page = open_task(new_page(), server, task)
    started = games_started(page)
    press(page, task.reference_path)
    expect_heading(page, f"Solved in {task.reference_length} moves")
    for key in ("Enter", "Space", "Tab", "Tab"):
        page.keyboard.press(key)
    expect(button(page, "Play another")).to_be_focused()
    assert not started


def test_back_and_a_reload_return_to_the_same_place_in_the_gallery(new_page, server, release):
    page = new_page(viewport={"width": 360, "height": 400})
    page.goto(f"{server.url}#/tasks")
    page.get_by_label("Split").select_option("train")
    expect(page.locator(".tile")).to_have_count(len(release.task_ids("train")))
    last = page.locator(".tile").last
    last.scroll_into_view_if_needed()
    top = page.evaluate("scrollY")
    last.click()
    expect(button(page, "Play this task")).to_be_in_viewport()
    for come_back in (page.go_back, page.reload):
        come_back()
        expect(last).to_be_in_viewport()
        expect(last).to_be_focused()
        assert page.evaluate("scrollY") == top > 0
    page.get_by_role("link", name="Gallery").dispatch_event("click")
    expect(page.get_by_label("Split")).to_have_value("")
    assert page.evaluate("scrollY") == 0


def test_the_front_page_leads_back_to_this_browsers_games_in_progress(new_page, server, task):
    open_task(new_page(), server, task)
    page = open_task(new_page(**PHONE), server, task)
    press(page, task.reference_path)
    button(page, "Try again").click()
    expect_left(page, 48)
    press(page, SIX[:2])
    expect_left(page, 46)
    tab = page.context.new_page()
    tab.goto(server.url)
    expect(tab.get_by_role("link", name="Carry on")).to_have_text(["Carry on46 steps left"])
    assert fits_the_width(tab)
    tab.get_by_role("link", name="Carry on").click()
    expect_history(tab, SIX[:2])


def test_a_stalled_episode_is_explained_at_its_end_and_in_its_replay(new_page, server, task):
    moves = len(replay(task.solid.views, task.initial_pose, STALLING).actions)
    page = open_task(new_page(), server, task)
    press(page, STALLING)
    expect_heading(page, f"Stalled after {moves} moves")
    for _ in ("the end screen", "the replay"):
        expect(page.locator("main")).to_contain_text("12 moves in a row do not beat its best IoU")
        expect(page.locator("main")).to_contain_text("at the start." if moves == 12 else "after move 1.")
        page.goto(f"{server.url}#/runs/0/episode?episode_id={task.task_id}:1")
        expect_heading(page, task.icon)
    page.goto(f"{server.url}#/runs/0/episode?episode_id={task.task_id}:0")
    expect(page.locator("main")).to_contain_text("Solved in")
    expect(page.locator("main")).not_to_contain_text("in a row")

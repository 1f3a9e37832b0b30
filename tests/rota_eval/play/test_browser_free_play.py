"""Slow connections, hasty fingers and the Back button in free play. All play here is scripted."""

import pytest
from playwright.sync_api import expect

from rota.actions import parse_path
from rota.episode import replay
from tests.rota_eval.play.pages import (
    PHONE,
    SIDEWAYS,
    STALLING,
    button,
    click_twice,
    expect_heading,
    expect_history,
    expect_left,
    first_run,
    fits_the_width,
    hang,
    hold,
    in_both_browsers,
    let_go,
    open_task,
    opens_whole,
    press,
    wait_until,
)
from tests.rota_eval.play.support import Server

pytestmark = pytest.mark.slow

SIX = parse_path("PITCH_POS:1 YAW_NEG:1 YAW_POS:1 ROLL_NEG:1 ROLL_POS:1 PITCH_NEG:1")


def games_started(page):
    """A list that grows by one whenever the page asks for a new game."""
    started = []
    page.on("request", lambda r: r.method == "POST" and r.url.endswith("/api/games") and started.append(r))
    return started


def steps_played(page, address):
    """What the server has, asked from the page so that its cookie goes along."""
    script = "async (id) => (await (await fetch(`/api/games/${id}`)).json()).frames.length - 1"
    return page.evaluate(script, address.rpartition("/")[2])


@in_both_browsers
@pytest.mark.parametrize("answered_while_away", [0, 2])
def test_back_and_forward_while_moves_are_on_their_way(new_page, server, task, answered_while_away):
    page = open_task(new_page(), server, task)
    hang(page, "/moves")
    press(page, SIX)
    page.go_back()
    expect_heading(page, task.icon)
    page.evaluate("(count) => hanging.splice(0, count).forEach((go) => go())", answered_while_away)
    page.go_forward()
    expect_history(page, SIX[:answered_while_away])
    expect(page.locator(".pending")).to_contain_text(f"Sending {6 - answered_while_away} moves")
    page.evaluate("hanging.reverse().length")
    let_go(page)
    expect_history(page, SIX)
    press(page, [3])
    expect_history(page, [*SIX, 3])
    expect(page.locator(".pending")).to_be_hidden()
    assert page.locator("#notice").inner_text() == ""


@in_both_browsers
@pytest.mark.parametrize("leaving", ["Back and a reload", "closing the tab"])
def test_moves_that_were_lost_on_their_way_are_played_without_a_return_to_the_game(
    new_page, server, task, leaving
):
    page = open_task(new_page(), server, task)
    address = page.url
    hang(page, "/moves")
    press(page, SIX)
    if leaving == "closing the tab":
        with page.expect_event("close"):
            page.close(run_before_unload=True)
        page = page.context.new_page()
        page.goto(server.url)
    else:
        page.go_back()
        page.reload()
    expect(button(page, "Play .* task")).to_be_visible()
    wait_until(page, lambda: steps_played(page, address) == 6)


@in_both_browsers
def test_moves_on_their_way_need_no_last_word_from_their_tab(new_page, server, task):
    """A tab that crashes or is discarded gets none. This one is only left alone."""
    first = open_task(new_page(), server, task)
    hang(first, "/moves")
    press(first, SIX)
    second = first.context.new_page()
    second.goto(first.url)
    expect_history(second, SIX)
    first.bring_to_front()
    let_go(first)
    expect_history(first, SIX)
    press(first, [3])
    expect_history(first, [*SIX, 3])
    assert first.evaluate("Object.keys(localStorage)") == []


def test_every_move_has_left_the_page_before_any_is_answered(new_page, server, task):
    page, sent = open_task(new_page(), server, task), []
    page.route("**/moves", lambda route: sent.append(route.request))
    press(page, SIX)
    wait_until(page, lambda: len(sent) == 6)
    page.request.post(sent[-1].url, data=sent[-1].post_data_json)
    assert steps_played(page, page.url) == 6


@in_both_browsers
@pytest.mark.parametrize("then", [let_go, lambda page: page.reload()], ids=["they arrive", "a reload"])
def test_held_moves_are_not_played_on_another_picture(new_page, server, task, then):
    first = open_task(new_page(), server, task)
    second = first.context.new_page()
    second.goto(first.url)
    expect_left(second, 48)
    first.bring_to_front()
    hang(first, "/moves")
    press(first, SIX)
    second.bring_to_front()
    press(second, [7])
    expect_history(second, [7])
    first.bring_to_front()
    then(first)
    expect_history(first, [7])
    expect(first.locator(".pending")).to_be_hidden()
    press(first, [11])
    expect_history(first, [7, 11])


@in_both_browsers
def test_stored_moves_are_not_played_on_another_picture_after_a_reload(new_page, server, task):
    page = open_task(new_page(), server, task)
    hang(page, "/moves")
    press(page, SIX)
    form = {"step": 0, "direction": "PITCH_POS", "angle": 30}
    assert page.request.post(f"{server.url}api/games/{page.url.rpartition('/')[2]}/moves", data=form).ok
    page.reload()
    expect_left(page, 47)
    expect(page.locator(".pending")).to_be_hidden()
    press(page, [11])
    expect_history(page, [*parse_path("PITCH_POS:30"), 11])


def test_a_request_that_hangs_shows_at_once_and_then_pauses_the_controls(new_page, server, task):
    page = open_task(new_page(), server, task)
    hang(page, "/moves")
    press(page, [3])
    expect(page.locator(".pending").get_by_role("img", name="Up 1°")).to_be_in_viewport()
    page.evaluate("letPass(2000)")
    expect(page.locator("#notice")).to_contain_text("does not answer")
    for _ in range(3):
        button(page, "Up").click(force=True)
    let_go(page)
    expect(button(page, "Up")).to_be_enabled()
    press(page, [11])
    expect_history(page, [3, 11])


@in_both_browsers
def test_after_back_the_old_board_takes_no_click(new_page, server, task):
    page = open_task(new_page(), server, task)
    up = button(page, "Up").bounding_box()
    hang(page, "/api/tasks/")
    page.go_back()
    wait_until(page, lambda: page.evaluate("hanging.length"))
    page.mouse.click(up["x"] + 20, up["y"] + 20)
    assert page.locator("main").evaluate("main => main.inert")
    page.go_forward()
    expect(page.locator("main")).not_to_have_attribute("inert", "")
    press(page, [11])
    expect_history(page, [11])


def test_a_win_closes_the_question_whether_to_give_up(new_page, server, task):
    page = open_task(new_page(), server, task)
    hang(page, "/moves")
    press(page, task.reference_path)
    button(page, "Stop").click()
    expect_heading(page, "Give up this task?")
    let_go(page)
    expect(page.locator(".verdict")).to_contain_text("Solved in")
    expect(page.locator("dialog")).to_have_count(0)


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


@in_both_browsers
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
        page.goto(f"{server.url}#/{first_run(page, server)}/episode?episode_id={task.task_id}:1")
        expect_heading(page, task.icon)
    page.goto(f"{server.url}#/{first_run(page, server)}/episode?episode_id={task.task_id}:0")
    expect(page.locator("main")).to_contain_text("Solved in")
    expect(page.locator("main")).not_to_contain_text("in a row")


@in_both_browsers
@pytest.mark.parametrize("name", ["Left", "Stop"])
def test_a_press_that_began_on_an_old_picture_is_not_played(new_page, server, task, name):
    page = open_task(new_page(), server, task)
    button(page, name).hover()
    page.mouse.down()
    form = {"step": 0, "direction": "PITCH_POS", "angle": 1}
    assert page.request.post(f"{server.url}api/games/{page.url.rpartition('/')[2]}/moves", data=form).ok
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect_left(page, 47)
    page.mouse.up()
    if name == "Stop":
        button(page, "Give up").click()
    expect(page.locator("#notice")).to_contain_text("another tab")
    button(page, "Up").click()
    expect_history(page, [3, 0])


def test_after_a_restart_the_page_comes_back_and_says_why_a_game_is_lost(new_page, release_path, task):
    with Server("--release", release_path) as own:
        page = open_task(new_page(), own, task)
        other = page.context.new_page()
        other.goto(own.url)
        expect_heading(other, "Find the view that fits")
        own.kill()
        other.get_by_role("link", name="Gallery").click()
        expect(other.get_by_role("alert")).to_have_text("The server does not answer.")
        press(page, [3])
        own.start()
        expect_heading(other, "Gallery")
        expect(page.get_by_role("alert")).to_contain_text("may have been restarted")
        expect(page.locator("#notice")).not_to_contain_text("does not answer")


def test_the_history_opens_whole_on_a_phone_on_its_side(new_page, server, task):
    page = open_task(new_page(**SIDEWAYS), server, task)
    page.locator(".thumbnail").click()
    assert opens_whole(page)

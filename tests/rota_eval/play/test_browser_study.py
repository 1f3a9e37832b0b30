"""Tabs, devices and restarts in a study: nobody plays as somebody else. All play here is scripted."""

import pytest
from playwright.sync_api import expect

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
    in_both_browsers,
    press,
)
from tests.rota_eval.play.support import Server

pytestmark = pytest.mark.slow

CODES = [f"P{number:03}" for number in range(1, 60)]
UNUSED = iter(CODES)
# Without these, a tab learns of a change only when the server refuses what it sends.
UNAWARE = """
    BroadcastChannel.prototype.postMessage = () => {};
    for (const kind of ["focus", "visibilitychange"])
        addEventListener(kind, (event) => event.stopImmediatePropagation(), true);
"""


@pytest.fixture(scope="module")
def study(release_path, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    codes = folder / "codes.csv"
    rows = [f"Person {number},{code}" for number, code in enumerate(['"Lee, B"', *CODES])]
    codes.write_text("\r\n".join(["Spring study", "Name,Token", *rows]), "utf-8-sig")
    flags = ["--study", "--out", folder / "run", "--codes", codes, "--player", "scripted"]
    with Server("--release", release_path, "--codes-column", "Token", *flags) as running:
        yield running


def enter(page, code):
    page.get_by_label("Your code").fill(code)
    page.keyboard.press("Enter")


def take_part(page, study):
    """Sign in under a new code and start the first task. Returns the code."""
    page.goto(study.url)
    enter(page, code := next(UNUSED))
    button(page, "Start the practice").click()
    expect_left(page, 48)
    return code


def link_for(page, study, code):
    headers = {"Authorization": f"Bearer {study.organiser_url.partition('#')[2]}"}
    reply = page.request.post(f"{study.url}api/organiser/ticket", data={"code": code}, headers=headers)
    return f"{study.url}#{reply.json()['ticket']}"


def standing(page, study):
    return page.request.get(f"{study.url}api/study").json()


def new_tab(page, address):
    tab = page.context.new_page()
    tab.goto(address)
    return tab


def unaware(page):
    page.context.add_init_script(UNAWARE)
    return page


def test_anothers_link_asks_first_and_the_old_tab_stops(new_page, study):
    elsewhere, old = new_page(), new_page(**PHONE)
    other, own = take_part(elsewhere, study), take_part(old, study)
    link = link_for(old, study, other)
    tab = new_tab(old, link)
    expect_heading(tab, f"Switch to {other}?")
    tab.reload()
    button(tab, f"Stay as {own}").click()
    expect(tab.locator("#account")).to_contain_text(own)

    tab.goto(link)
    button(tab, f"Switch to {other}").dblclick()
    expect(tab.locator("#account")).to_contain_text(other)
    for _ in ("at once", "after a reload"):
        expect_heading(old, "This tab has stopped")
        press(old, [3])
        old.reload()
    expect_heading(old, "This tab has stopped")
    assert len(standing(tab, study)["game"]["frames"]) == 1 and fits_the_width(old)
    button(old, f"I am {other}").click()
    button(old, "Yes, carry on").click()
    expect_left(old, 48)

    used = new_tab(old, link)
    expect_heading(used, f"Carry on as {other}?")
    elsewhere.goto(link)
    expect(elsewhere.locator("main")).to_contain_text("This link has been used")


@in_both_browsers
def test_a_tab_that_did_not_sign_in_asks_who_is_there(new_page, study):
    own = new_page()
    first = take_part(own, study)
    own.reload()
    expect_left(own, 48)
    tab = new_tab(own, study.url)
    for _ in ("at once", "after a reload"):
        expect_heading(tab, f"Carry on as {first}?")
        press(tab, [3])
        tab.reload()
    button(tab, "I am someone else").click()
    enter(tab, "a slip of the finger")
    expect(tab.get_by_role("alert")).to_contain_text("not on the organiser's list")
    tab.reload()
    button(tab, f"Carry on as {first}").click()
    expect_left(tab, 48)
    press(tab, [7])
    expect_history(tab, [7])

    tab.goto(f"{study.url}static/common/logo.svg")
    tab.goto(study.url)
    button(tab, "I am someone else").click()
    enter(tab, second := next(UNUSED))
    expect(tab.locator("#account")).to_contain_text(second)
    expect_heading(own, "This tab has stopped")


@in_both_browsers
def test_a_code_entered_in_an_old_welcome_tab_never_opens_anothers_task(new_page, study):
    waiting = new_page()
    waiting.goto(study.url)
    expect_heading(waiting, "Welcome")
    first, second = take_part(waiting.context.new_page(), study), next(UNUSED)
    waiting.bring_to_front()
    enter(waiting, second)
    button(waiting, "I am someone else").click()
    expect(waiting.get_by_label("Your code")).to_have_value(second)
    waiting.reload()
    expect_heading(waiting, f"Carry on as {first}?")


def test_the_organiser_sees_who_is_missing_and_a_code_that_signed_out_is_told_what_to_do(new_page, study):
    page, organiser = new_page(), new_page(**PHONE)
    code = take_part(page, study)
    button(page, "Sign out").click()
    button(page.get_by_role("dialog"), "Sign out").click()
    enter(page, code)
    expect(page.get_by_role("alert")).to_contain_text(
        "has been signed out. If it is yours, ask the organiser"
    )
    organiser.goto(study.organiser_url)
    expect(organiser.get_by_role("row", name=code)).to_contain_text("Signed out: needs a link")
    absent = organiser.get_by_role("list", name="Not joined yet").inner_text().split()
    assert code not in absent and set(CODES[CODES.index(code) + 1 :]) <= set(absent)
    assert fits_the_width(organiser)


@pytest.mark.parametrize("lost", ["request", "reply"])
def test_a_link_is_tried_again(new_page, study, lost):
    old, new = new_page(), new_page()
    link = link_for(old, study, take_part(old, study))
    new.route("**/redeem", lambda route: (lost == "reply" and route.fetch(), route.abort()), times=1)
    new.goto(link)
    expect_left(new, 48)


@pytest.mark.parametrize("action", ["move", "next task"])
def test_a_tab_that_missed_the_switch_does_nothing_for_the_newcomer(new_page, study, action):
    elsewhere, old = new_page(), unaware(new_page())
    other, _ = take_part(elsewhere, study), take_part(old, study)
    if action == "next task":
        for page in (elsewhere, old):
            button(page, "Stop").click()
            button(page, "Give up").click()
            expect(button(page, "Next task")).to_be_visible()
    old.request.post(
        f"{study.url}api/study/redeem",
        data={
            "ticket": link_for(old, study, other).split("#")[1],
            "participant": standing(old, study)["code"],
        },
    )
    before = standing(old, study)
    button(old, "Up" if action == "move" else "Next task").click()
    expect_heading(old, "This tab has stopped")
    assert standing(old, study) == before and before["code"] == other


def test_a_stale_thank_you_signs_nobody_else_out(new_page, study):
    old = unaware(new_page())
    finished = take_part(old, study)
    for index in range(1, 30):
        if not (game := standing(old, study)["game"]):
            break
        old.request.post(
            f"{study.url}api/games/{game['id']}/moves",
            data={"step": 0, "direction": "STOP", "participant": finished},
        )
        old.request.post(f"{study.url}api/study/begin", data={"index": index, "participant": finished})
    old.reload()
    expect_heading(old, "Thank you")
    tab = new_tab(old, study.url)
    button(tab, "Carry on as").click()
    button(tab, "Sign out").click()
    enter(tab, finished)
    expect(tab.get_by_role("alert")).to_contain_text("has finished the study")
    following = take_part(tab, study)
    button(old, "Sign out").click()
    expect_heading(old, "This tab has stopped")
    assert standing(tab, study)["code"] == following


def test_a_spreadsheets_header_is_no_code_and_its_quoted_cell_is_one(new_page, study):
    page = new_page()
    page.goto(study.url)
    for text in ("Token", "Person 1"):
        enter(page, text)
        expect(page.get_by_role("alert")).to_contain_text("not on the organiser's list")
        page.reload()
    enter(page, "\N{ZERO WIDTH SPACE}lee, b\N{ZERO WIDTH SPACE}")
    expect(page.locator("#account .tag")).to_have_text("Lee, B")


def test_the_old_device_says_why_it_was_signed_out(new_page, study):
    old, new = new_page(), new_page()
    new.goto(link_for(old, study, take_part(old, study)))
    expect_left(new, 48)
    press(old, [3])
    expect(old.locator("main")).to_contain_text("opened in another browser or on another device")
    newcomer = new_tab(old, study.url)
    expect(newcomer.get_by_label("Your code")).to_be_visible()
    expect(newcomer.locator("main")).not_to_contain_text("another device")
    press(new, [7])
    expect_history(new, [7])


def test_an_early_end_is_not_explained_and_one_more_enter_does_not_skip_it(new_page, study):
    page = new_page()
    take_part(page, study)
    # Sent from the page, so that the key follows the end at once, however busy the machine is.
    page.evaluate(
        """() => new MutationObserver((_, observer) => {
            if (!document.querySelector(".verdict")) return;
            observer.disconnect();
            document.activeElement.click();
        }).observe(document.body, { childList: true, subtree: true })"""
    )
    press(page, STALLING)
    expect(page.locator(".budget")).to_contain_text("steps used")
    expect(button(page, "Next task")).to_be_focused()
    expect(page.locator(".verdict")).to_have_text("This task has endedNext task")
    assert standing(page, study)["started"] == 1
    page.keyboard.press("Enter")
    expect_heading(page, "Practice 2 of 3")


def test_a_double_click_makes_one_link(new_page, study):
    code, organiser = take_part(new_page(), study), new_page()
    organiser.goto(study.organiser_url)
    release = hold(organiser, "**/ticket")
    click_twice(organiser, button(organiser, f"New link for {code}"), lambda: None)
    release()
    page = new_page()
    page.goto(organiser.get_by_label("Link", exact=True).first.input_value())
    expect(page.locator("#account")).to_contain_text(code)
    expect(organiser.locator("dialog")).to_have_count(1)


def test_the_organisers_page_outlasts_a_restart_until_the_new_link_is_opened(new_page, study):
    organiser, old_link = new_page(), study.organiser_url
    organiser.goto(old_link)
    expect(organiser.get_by_role("table", name="Blocks")).to_be_visible()
    assert study.kill() == ""
    expect(organiser.locator("#notice")).to_contain_text("does not answer")
    study.start()
    code = take_part(new_page(), study)
    expect(organiser.get_by_role("table", name="Participants")).to_contain_text(code)
    expect(organiser.locator("#notice")).to_be_empty()

    expect_heading(new_tab(organiser, old_link), "This link does not work")
    new_tab(organiser, study.organiser_url)
    expect(organiser.locator("main")).to_contain_text("Open the link that the server printed last")


@in_both_browsers
def test_back_and_a_tab_that_was_closed_long_ago_ask_who_is_there(new_page, study):
    code = take_part(page := new_page(), study)
    page.reload()
    expect_left(page, 48)
    page.goto(f"{study.url}static/common/logo.svg")
    page.go_back()
    button(page, f"Carry on as {code}").click()
    expect_left(page, 48)
    page.add_init_script("sessionStorage.setItem('rota-left-at', Date.now() - 60000)")
    page.reload()
    expect_heading(page, f"Carry on as {code}?")


def test_a_second_link_asks_before_it_replaces_the_first(new_page, study):
    code, organiser = take_part(new_page(), study), new_page()
    first = link_for(organiser, study, code)
    organiser.goto(study.organiser_url)
    button(organiser, f"New link for {code}").click()
    button(organiser, "Cancel").click()
    (page := new_page()).goto(first)
    expect_left(page, 48)


def test_a_newcomer_hears_of_nobodys_link_and_can_always_be_someone_else(new_page, study):
    code = take_part(page := new_page(), study)
    (elsewhere := new_page()).goto(link_for(page, study, code))
    expect_left(elsewhere, 48)
    expect_heading(newcomer := new_tab(page, study.url), "Welcome")
    expect(newcomer.locator("main")).not_to_contain_text("link")

    bad_link = new_tab(elsewhere, f"{study.url}#no-such-link")
    button(bad_link, "I am someone else").click()
    enter(bad_link, next(UNUSED))
    expect_heading(elsewhere, "This tab has stopped")
    button(elsewhere, "I am someone else").click()
    expect_heading(elsewhere, "Welcome")

"""Ways to work the pages in a browser, and to check what they show."""

import re
import time

import pytest
from playwright.sync_api import expect

from rota.actions import ANGLES, DIRECTIONS, action_parts, inverse_action

KEYS = dict(zip(DIRECTIONS, "wsdaeq", strict=True))
LABELS = dict(zip(DIRECTIONS, ["Up", "Down", "Right", "Left", "Clockwise", "Anticlockwise"], strict=True))
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
SIDEWAYS = PHONE | {"viewport": {"width": 740, "height": 320}}
# One degree there and back, over and over, never improves on the best IoU after the first move.
STALLING = [3, inverse_action(3)] * 7
# A game's long timers run only when a test lets time pass, so a slow machine changes nothing.
HELD_TIMERS = """{
    const [set, clear, held] = [setTimeout, clearTimeout, new Map()];
    window.setTimeout = (action, ms, ...rest) => {
        if (!(ms >= 2000) || location.pathname === "/organiser") return set(action, ms, ...rest);
        const id = set(() => {});
        held.set(id, [ms, () => action(...rest)]);
        return id;
    };
    window.clearTimeout = (id) => (held.delete(id), clear(id));
    window.letPass = (time) => {
        for (const [id, [ms, action]] of [...held]) if (ms <= time && held.delete(id)) action();
    };
}"""

in_both_browsers = pytest.mark.parametrize("engine", ["chromium", "firefox"])


def button(page, name):
    return page.get_by_role("button", name=re.compile(f"^{name}"))


def first_run(page, server):
    """The address of the first run in the list, after the `#/`."""
    return "runs/" + page.request.get(f"{server.url}api/runs").json()["runs"][0]["id"]


def open_task(page, server, task):
    page.goto(f"{server.url}#/tasks/{task.task_id}")
    button(page, "Play this task").press("Enter")
    expect_left(page, 48)
    return page


def press(page, actions):
    for direction, angle in map(action_parts, actions):
        page.keyboard.press(str(ANGLES.index(angle) + 1))
        page.keyboard.press(KEYS[direction])


def expect_left(page, steps):
    expect(page.locator(".budget")).to_have_text(f"{steps} steps left")


def expect_history(page, actions):
    expect_left(page, 48 - len(actions))
    shown = page.locator(".thumbnail").evaluate_all("nodes => nodes.map(node => node.ariaLabel)")
    moves = enumerate(map(action_parts, actions), 1)
    assert shown == ["Start", *(f"Step {step}: {LABELS[name]} {angle}°" for step, (name, angle) in moves)]


def expect_heading(page, text):
    expect(page.get_by_role("heading", name=text, exact=True)).to_be_visible()


def fits_the_width(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def opens_whole(page):
    """Whether all of the open dialog is in the window, with nothing to scroll to."""
    return page.locator("dialog[open]").evaluate(
        "it => it.scrollHeight <= it.clientHeight + 1 && it.getBoundingClientRect().bottom <= innerHeight"
    )


def hold(page, pattern):
    """Keep back the requests that match, as a slow connection does. Returns a function that lets them go."""
    held, released = [], []
    page.route(pattern, lambda route: route.continue_() if released else held.append(route))

    def release():
        released.append(True)
        for route in held:
            route.continue_()

    return release


def hang(page, part):
    """Until the page is reloaded, requests with `part` in their address wait in it for `let_go`."""
    page.evaluate(
        """(part) => {
            const send = fetch;
            window.hanging = [];
            window.fetch = (url, options) => url.includes(part)
                ? new Promise((resolve) => hanging.push(() => resolve(send(url, options))))
                : send(url, options);
            window.letGo = () => { window.fetch = send; hanging.splice(0).forEach((go) => go()); };
        }""",
        part,
    )


def wait_until(page, condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        page.wait_for_timeout(20)


def let_go(page):
    page.evaluate("letGo()")


def click_twice(page, target, between):
    """A double click whose second half comes only after `between()`, whatever lies under the mouse then."""
    target.click()
    between()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)

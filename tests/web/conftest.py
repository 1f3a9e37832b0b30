import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


# Not for the whole session: Playwright keeps an event loop running, which other tests could not live with.
@pytest.fixture(scope="module")
def chromium():
    path = next(filter(None, map(shutil.which, _NAMES)), None)
    if path is None:
        reason = f"The browser tests need one of {', '.join(_NAMES)} on PATH."
        (pytest.fail if "CI" in os.environ else pytest.skip)(reason)
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_QUIET)
        yield browser
        browser.close()


@pytest.fixture
def new_page(chromium):
    """Makes pages with separate cookies. A script error or a breach of the page's policy fails the test."""
    contexts, problems = [], []

    def make(**options):
        context = chromium.new_context(**options)
        contexts.append(context)
        context.on("weberror", lambda error: problems.append(str(error.error)))
        context.on("console", lambda line: "Content Security" in line.text and problems.append(line.text))
        return context.new_page()

    yield make
    for context in contexts:
        context.close()
    assert problems == []

import pytest
from playwright.sync_api import expect

from tests.tools import open_chromium


# Not for the whole session: Playwright keeps an event loop running, which other tests could not live with.
@pytest.fixture(scope="module")
def chromium():
    expect.set_options(timeout=20_000)
    with open_chromium() as browser:
        yield browser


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

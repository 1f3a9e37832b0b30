"""Programs that some tests need, and that a developer's machine may lack."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def skip_unless_in_ci(reason):
    (pytest.fail if "CI" in os.environ else pytest.skip)(reason)


@contextmanager
def open_chromium():
    path = next(filter(None, map(shutil.which, _NAMES)), None)
    if path is None:
        skip_unless_in_ci(f"The browser tests need one of {', '.join(_NAMES)} on PATH.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_QUIET)
        yield browser
        browser.close()

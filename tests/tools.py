"""Programs and extras that some tests need, and that a developer's machine may lack."""

import importlib
import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

_PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox-esr", "firefox"),
}
_QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
]
_QUIET_FIREFOX = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "extensions.update.enabled": False,
    "browser.region.update.enabled": False,
}


def missing(kind, reason):
    """Skip for want of `browsers` or `extras`, or fail if ROTA_TESTS_REQUIRE names that kind.

    CI=1 does not tell: any CI service sets it, with nothing of ours installed.
    """
    if kind in os.environ.get("ROTA_TESTS_REQUIRE", ""):
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)


def import_extra(module, extra):
    """Import a module that an extra installs. Mark its tests `extras`, for `make test-extras`."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        missing("extras", f"These tests need the `{extra}` extra: {error}")


def launch(playwright, name):
    """Start the system's own Chromium or Firefox, with its background networking off."""
    path = next(filter(None, map(shutil.which, _PROGRAMS[name])), None)
    if path is None:
        missing("browsers", f"These browser tests need one of {', '.join(_PROGRAMS[name])} on PATH.")
    if name == "chromium":
        return playwright.chromium.launch(executable_path=path, args=_QUIET_CHROMIUM)
    # This channel speaks WebDriver BiDi, so it needs no patched Firefox and no driver.
    return playwright.firefox.launch(
        channel="moz-firefox", executable_path=path, firefox_user_prefs=_QUIET_FIREFOX
    )


@contextmanager
def open_chromium():
    with sync_playwright() as playwright:
        browser = launch(playwright, "chromium")
        yield browser
        browser.close()

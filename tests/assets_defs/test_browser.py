"""`rota dev` in a browser at 1280x800: its buttons work on one's own build, and the answers are in view."""

import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.assets_defs.history import SECRET, check_states, open_history
from tests.pipeline.helpers import ROTA, files_of, run_rota, write_svg
from tests.pipeline.versions.building import ANY_SEED, holders_of, quick_recipe, stars
from tests.tools import open_chromium

pytestmark = pytest.mark.slow

PATIENCE = 300


@contextmanager
def dagster_page(options):
    as_in_the_background = ["sh", "-c", 'trap "" INT; exec "$@"', "sh"]
    command = [*as_in_the_background, *ROTA, "dev", "--port", "0", *options]
    with (
        Path("errors.log").open("w") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as dev,
    ):
        try:
            address = next(line for line in dev.stdout if line.startswith("Dagster: ")).split()[1]
            assert address.startswith("http://127.0.0.1:")
            with open_chromium() as browser:
                page = browser.new_page(viewport={"width": 1280, "height": 800}, base_url=address)
                page.set_default_timeout(PATIENCE * 1000)
                page.route(lambda url: not url.startswith("http://127.0.0.1:"), lambda route: route.abort())
                yield page
        finally:
            dev.terminate()
            Path("output.log").write_text(dev.communicate(timeout=PATIENCE)[0])
    assert dev.returncode == 0


def press(page, name):
    """Press a button, and see that its run succeeds."""
    with open_history() as instance:
        earlier = instance.get_runs_count()
        for second in range(PATIENCE):
            runs = instance.get_runs()
            if len(runs) == earlier and second % 20 == 0:  # a page that is still loading drops a click
                page.get_by_role("button", name=name).first.click()
            if len(runs) > earlier and runs[0].is_finished:
                break
            time.sleep(1)
    assert len(runs) == earlier + 1 and runs[0].is_success


def test_the_buttons_work_on_a_private_build_whose_icons_are_in_view(tmp_path):
    write_svg(Path(stars("icons", range(2)), "<b>thin.svg"), '<rect y="45" width="100" height="9"/>')
    options = f"--icons icons --seed {SECRET} --config {quick_recipe(ANY_SEED)} --workers 1 --out v1".split()
    assert run_rota(tmp_path, "build", *options).returncode == 0
    release, states = files_of(Path("v1")), check_states()
    assert (states["release.no_warnings"], states["release.release_verifies"]) == ("FAILED", "SUCCEEDED")
    with dagster_page(options) as page:
        page.goto("/assets/release")
        (counts := page.get_by_text("1 rejects")).wait_for()
        expect(counts).to_be_in_viewport(ratio=1)
        page.get_by_text("[Show Markdown]").first.click()
        (row := page.get_by_role("dialog").get_by_role("row").filter(has_text="icons/<b>thin")).wait_for()
        expect(row.get_by_text("Its sides are")).to_be_in_viewport(ratio=1)
        assert row.locator("img").evaluate("image => image.naturalWidth") == 48
        page.get_by_role("button", name="Close").click()
        press(page, "Materialize")
        page.get_by_role("tab", name="Checks").click()
        press(page, "Execute all")
    assert check_states() == states and files_of(Path("v1")) == release
    assert holders_of(SECRET) == ["v1/manifest.json"]

import shutil
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cache

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from playwright.sync_api import expect, sync_playwright

import rota
from rota.episode import replay
from rota.release import schema
from rota_eval.records import Decision, record_episode
from rota_eval.runs.store import open_run, write_run
from tests.rota_eval.play.pages import HELD_TIMERS, STALLING
from tests.rota_eval.play.support import MARKUP, Server
from tests.tools import launch


# Not for the whole session: Playwright keeps an event loop running, which other tests could not live with.
@pytest.fixture(scope="module")
def browsers():
    """Gives a browser by its name, and starts it when it is first asked for."""
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright, ExitStack() as stack:
        yield cache(lambda name: stack.enter_context(closing(launch(playwright, name))))


@pytest.fixture
def engine():
    """`pages.in_both_browsers` overrides this."""
    return "chromium"


@pytest.fixture
def new_page(browsers, engine):
    """Makes pages with separate cookies. A script error or a breach of the page's policy fails the test."""
    contexts, problems = [], []

    def make(**options):
        context = browsers(engine).new_context(**options)
        context.add_init_script(HELD_TIMERS)
        contexts.append(context)
        context.on("weberror", lambda error: problems.append(str(error.error)))
        context.on("console", lambda line: "Content Security" in line.text and problems.append(line.text))
        return context.new_page()

    yield make
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture(scope="session")
def task(release):
    return next(task for task in release.values() if task.reference_length >= 5)


@pytest.fixture(scope="session")
def server(release_path, task, tmp_path_factory):
    """Free play on a release with rejects, beside a run. Both hold markup where a user's text goes."""
    folder = tmp_path_factory.mktemp("play")
    copy = shutil.copytree(release_path, folder / "release")
    rejects = [dict.fromkeys(schema.REJECTS.names[:5], text) for text in (MARKUP, "too_thin")]
    pq.write_table(pa.Table.from_pylist(rejects, schema.REJECTS), copy / schema.REJECTS_FILE)
    decisions = [Decision(action, cot=f"{i} {MARKUP}") for i, action in enumerate(task.reference_path)]
    record = replace(record_episode(task, decisions, player="scripted"), icon=MARKUP)
    stalled = [Decision(action) for action in replay(task.solid.views, task.initial_pose, STALLING).actions]
    records = [record, record_episode(task, stalled, player="scripted", repeat=1)]
    records.append(replace(record_episode(task, decisions, player="scripted", repeat=2), end_reason="error"))
    write_run(open_run(folder / "recorded", rota.load(copy), "scripted", {}), records)
    with Server("--release", copy, "--replay", folder / "recorded") as running:
        yield running


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"

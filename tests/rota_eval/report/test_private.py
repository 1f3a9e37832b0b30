"""What is made from a private release and handed on has nothing of its test split."""

import json
import shutil
import zipfile
from contextlib import chdir
from dataclasses import replace
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest

import rota
from rota_cli.main import main
from rota_eval import read_run
from rota_eval.runs.store import write_run
from tests.pipeline.versions.building import build, stars
from tests.rota_eval.play.support import Server
from tests.rota_eval.scripted import move
from tests.rota_eval.support import csv_rows, snapshot

pytestmark = pytest.mark.slow

SEED = "83920174650192837465019283746655"
THOUGHT = "it looks like a lopsided star"


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("private")):
        build("v1", stars("icons", range(101, 107)), seed=int(SEED), test_size=2)
        release = rota.load("v1")
    assert release.private and release.task_ids("test") and release.task_ids("train")
    return release


@pytest.fixture
def evaluate(cli, private, out):
    return lambda *options: cli("eval", "--release", private.path, "--out", out, *options)


@pytest.fixture
def report(cli, tmp_path):
    def run(*arguments):
        result = cli("report", *arguments, "--out", tmp_path / "report")
        assert result.code == 0, result.err
        return tmp_path / "report"

    return run


def leaks(folder, release):
    """The secrets that stand in any file's name or bytes."""
    tasks = [release[task_id] for task_id in release.task_ids("test")]
    secrets = {SEED, THOUGHT, *(name for task in tasks for name in (task.task_id, task.icon, task.solid_id))}
    files = snapshot(folder).items()
    return {word for word in secrets for name, data in files if word.encode() in name.encode() + data}


def test_a_report_has_totals_and_no_test_task_unless_asked(evaluate, report, private, out):
    assert "The release is private" in evaluate("--policy", "reference").out
    assert json.loads((out / "summary.json").read_text())["private"] is True
    shown = report(out, "--show-test-tasks")
    totals = csv_rows(shown, "main")
    assert leaks(shown, private) >= set(private.task_ids("test"))
    hidden = report(out)
    page = (hidden / "index.html").read_text()
    assert not leaks(hidden, private) and "data:image/webp" not in page and "--show-test-tasks" in page
    assert csv_rows(hidden, "main") == totals and (hidden / "figures/iou_by_step.png").exists()


def test_a_mixed_report_shows_train_tasks_and_public_runs(evaluate, run_policy, report, private, out):
    evaluate("--policy", "reference", "--split", "all")
    public = out.with_name("public")
    assert "is private" not in run_policy("blind", "--out", public).out
    folder = report(out, public)
    listed = {*private.task_ids("train"), *(episode.task_id for episode in read_run(public).episodes)}
    assert {row["task_id"] for row in csv_rows(folder, "episodes")} == listed
    assert not leaks(folder, private)


@pytest.mark.parametrize("release_is_found", [True, False])
def test_a_run_that_does_not_say_is_kept_private(evaluate, report, private, out, release_is_found):
    evaluate("--policy", "reference")
    summary = json.loads((out / "summary.json").read_text())
    del summary["private"]
    (out / "summary.json").write_text(json.dumps(summary))
    run = out if release_is_found else shutil.copytree(out, out.parent / "moved/far/run")
    assert not leaks(report(run), private)


def test_a_models_run_has_no_seed_and_its_report_no_reasoning(evaluate, report, server, private, out):
    server.script = lambda request: move("STOP", cot=THOUGHT)
    assert "The release is private" in evaluate("--model", "scripted", "--base-url", server.url).out
    assert SEED not in leaks(out, private)
    (log,) = (out / "logs").iterdir()
    with zipfile.ZipFile(log) as archive:
        assert not any(SEED.encode() in archive.read(name) for name in archive.namelist())
    run = read_run(out)
    write_run(replace(run, notes=run.notes | {"cut_requests": {run.episodes[0].episode_id: [2, 4096]}}))
    assert not leaks(report(out, log), private)


def test_a_report_of_answers_names_no_task(cli, report, server, private, out, tmp_path):
    questions = str(tmp_path / "questions")
    main(["questions", "--release", str(private.path), "--split", "test", "--count", "2", "--out", questions])
    server.script = lambda request: f"{THOUGHT}. Answer: A"
    result = cli("eval", "--questions", questions, "--model", "m", "--base-url", server.url, "--out", out)
    assert result.code == 0 and not leaks(report(out), private)


@pytest.mark.parametrize(
    "flags", [("--host", "0.0.0.0"), ("--allow-host", "lab.example.org"), ("--study", "--allow-host", "lab")]
)
def test_the_gallery_is_refused_beyond_loopback(cli, private, out, flags):
    result = cli("play", "--release", private.path, "--port", 0, "--out", out, *flags)
    assert result.code == 1 and "is private" in result.err and not out.exists()


def status(server, **headers):
    try:
        response = build_opener(ProxyHandler({})).open(Request(server.url, headers=headers))
    except HTTPError as error:
        response = error
    with response:
        return response.status


def test_a_proxy_reaches_a_study_but_not_the_gallery(private, tmp_path):
    with Server("--release", private.path, "--out", tmp_path / "free") as server:
        assert (status(server), status(server, Via="1.1 proxy")) == (200, 403)
    (codes := tmp_path / "codes.txt").write_text("K7\n")
    flags = "--study", "--codes", codes, "--allow-host", "lab.example.org", "--out", tmp_path / "study"
    with Server("--release", private.path, *flags) as server:
        assert status(server, Via="1.1 proxy", Host="lab.example.org") == 200
    assert read_run(tmp_path / "free").private and read_run(tmp_path / "study").private

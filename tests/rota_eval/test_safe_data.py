"""Exports and questions: nothing of a test split is trained on, and a private one is not made to hand on."""

import json
import shutil

import gymnasium as gym
import pyarrow.parquet as pq
import pytest

from rota_eval.questions.answers import read_answers
from tests.rota_eval.support import snapshot

pytestmark = pytest.mark.slow

SECRET = 271828182845904523536028747135
BRIEFLY = {"export": ("--limit", 2, "--history", "none"), "questions": ("--count", 1)}


@pytest.fixture
def private(release_path, tmp_path):
    folder = shutil.copytree(release_path, tmp_path / "private")
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["recipe"] |= {"name": "custom", "seed": SECRET}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


def tasks_in(folder, files="*.parquet"):
    return {task for path in folder.rglob(files) for task in pq.read_table(path)["task_id"].to_pylist()}


def test_an_export_leaves_out_a_test_tasks_family(cli, leaky_release, out):
    others = leaky_release.task_ids("train")[1:]
    export = ("export", "--release", leaky_release.path, "--out", out)
    assert cli(*export).code == 0
    assert tasks_in(out) == set(others)
    assert cli(*export, "--limit", 1).code == 0
    assert tasks_in(out) == {others[0]}
    # A trainer loads the train files of this one too.
    assert cli(*export, "--split", "all", "--limit", 2).code == 0
    assert tasks_in(out, "train-*") == {others[0]} and tasks_in(out, "test-*")


def test_train_questions_leave_out_a_test_tasks_family(cli, leaky_release, out):
    options = ("--release", leaky_release.path, "--split", "train", "--count", 2, "--out", out)
    assert cli("questions", *options).code == 0
    assert tasks_in(out) == set(leaky_release.task_ids("train")[1:3])


def test_a_held_out_copy_is_trained_on_whole(cli, release, tmp_path, out):
    copy = tmp_path / "public"
    assert (
        cli("publish", release.path, "--out", copy, "--hold-out", "test", "--allow-guessable-seed").code == 0
    )
    assert gym.make("rota/Align-v0", release=copy).unwrapped.release.training_ids() == release.task_ids(
        "train"
    )
    assert cli("export", "--release", copy, "--out", out, *BRIEFLY["export"]).code == 0


@pytest.mark.parametrize("split", ["test", "all"])
@pytest.mark.parametrize("command", BRIEFLY)
def test_a_private_test_split_gets_no_card_and_keeps_none(cli, private, out, command, split):
    # The second task is the first of the test split.
    options = (command, "--release", private, "--out", out, *BRIEFLY[command])
    assert "are private" not in cli(*options, "--split", "train").out
    assert (out / "README.md").exists()
    assert not any(str(SECRET).encode() in content for content in snapshot(out).values())
    assert "are private" in cli(*options, "--split", split).out
    assert not (out / "README.md").exists()
    assert not any(str(SECRET).encode() in content for content in snapshot(out).values())


@pytest.mark.parametrize("is_private", [False, True])
def test_answers_are_private_if_their_questions_are(
    cli, server, release_path, private, tmp_path, out, is_private
):
    folder = tmp_path / "questions"
    cli("questions", "--release", private if is_private else release_path, "--count", 1, "--out", folder)
    assert (folder / "README.md").exists() != is_private
    server.script = lambda request: "Answer: A"
    result = cli("eval", "--questions", folder, "--model", "scripted", "--base-url", server.url, "--out", out)
    assert result.code == 0 and ("is private" in result.out) == is_private
    assert read_answers(out).private == is_private

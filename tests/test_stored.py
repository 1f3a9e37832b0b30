"""What the released version wrote of a private release still opens, whole."""

import shutil

import pytest

import rota
from rota_cli.main import main
from rota_eval import read_run
from rota_eval.questions.answers import read_answers
from rota_eval.questions.dataset import QuestionSet
from rota_eval.records import with_moves_left
from tests.conftest import DATA
from tests.pipeline.helpers import files_of

pytestmark = pytest.mark.slow

STORED = DATA / "private"


def test_a_run_from_fresh_starts_replays_and_resumes(tmp_path, capsys):
    run, release = read_run(STORED / "run"), rota.load(STORED / "release")
    assert len(run.episodes) == 3 and run.scramble_lengths == (1, 2)
    for episode in run.episodes:
        task = episode.task_as_played(release[episode.task_id])
        assert task.iou(task.initial_pose) == episode.initial_iou
    again = shutil.copytree(run.path, tmp_path / "run")
    flags = f"eval --policy probe --scramble-lengths 1 2 --release {release.path} --out {again}"
    assert main(flags.split()) == 0 and capsys.readouterr().out.startswith("Nothing was left")
    assert read_run(again).episodes == [with_moves_left(episode, release) for episode in run.episodes]
    gained = {(e.started_at, e.split, e.split_digest) for e in read_run(again).episodes}
    assert gained == {(None, "test", release.split_digest("test"))}


def test_the_run_and_the_answers_are_reported_without_their_test_tasks(tmp_path):
    answers, questions = read_answers(STORED / "answers"), QuestionSet(STORED / "questions")
    assert len(answers.scored) == 8 and not answers.unanswered(questions)
    assert main(["report", str(STORED / "run"), str(STORED / "answers"), "--out", str(tmp_path)]) == 0
    written = b"".join(files_of(tmp_path).values())
    assert b"scripted" in written and b"star-" not in written

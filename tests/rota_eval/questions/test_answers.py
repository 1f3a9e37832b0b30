"""`rota eval --questions` against a scripted server, and the report of its answers."""

import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest

from rota_cli.main import main
from rota_eval.questions.answers import read_answers
from rota_eval.report.measures.statistics import clustered_share, wilson
from tests.rota_eval.scripted import chat, move, refusal
from tests.rota_eval.support import csv_rows, pngs_of, text_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def questions(release_path, tmp_path_factory):
    folder = tmp_path_factory.mktemp("questions")
    main(
        ["questions", "--release", str(release_path), "--split", "all", "--count", "3", "--out", str(folder)]
    )
    return folder


@pytest.fixture
def asked(questions):
    """The row that a request asks."""
    rows = {row["image"]["bytes"]: row for row in pq.read_table(questions / "questions.parquet").to_pylist()}
    return lambda request: rows[pngs_of(request)[0]]


@pytest.fixture
def ask(cli, server, questions, out):
    return lambda *options: cli(
        "eval",
        "--questions",
        questions,
        "--model",
        "scripted",
        "--base-url",
        server.url,
        "--out",
        out,
        *options,
    )


def test_the_first_line_says_when_no_question_was_left(ask, server):
    server.script = lambda request: "Answer: A"
    assert "Nothing was left" not in ask("--limit", 1).out
    assert ask("--limit", 1).out.startswith("Nothing was left")


def test_a_model_that_sees_but_cannot_choose_is_reported_so(
    ask, asked, cli, server, run_model, out, tmp_path
):
    def script(request):
        row = asked(request)
        wrong = "A" if row["answer"] != "A" else "B"
        replies = {"direction": f"<think>Answer: {row['answer']}</think>Answer: {wrong}", "angle": "No idea."}
        return replies.get(row["kind"], f"It turns. Answer: {row['answer']}")

    server.script = script
    result = ask("--price", 2, 10)
    assert result.code == 0 and "12 of 12 questions scored" in result.out
    first = server.requests[0]
    assert text_of(first) == asked(first)["text"] and (first["temperature"], first["seed"]) == (0, 42)
    assert len(server.requests) == 9 + 3 * 3 and ask().code == 0 and len(server.requests) == 18

    server.script = lambda request: move("STOP")
    assert run_model("--out", tmp_path / "play", "--split", "all", "--limit", 2).code == 0
    report = tmp_path / "report"
    result = cli("report", out, tmp_path / "play", "--out", report, "--floor", 0)
    assert result.code == 0 and "chose no option in 3 of 12" in result.err
    names = ("kind", "accuracy_pct", "chance_pct", "invalid_reply_pct")
    assert [[row[name][:4] for name in names] for row in csv_rows(report, "questions")] == [
        ["seei", "100.", "16.6", "0.0"],
        ["fore", "100.", "16.6", "0.0"],
        ["dire", "0.0", "50.0", "0.0"],
        ["angl", "0.0", "25.0", "100."],
    ]
    (beside,) = csv_rows(report, "questions_and_play")
    assert (beside["success_pct"], beside["seeing_pct"], beside["tasks"]) == ("0.0", "100.0", "2")
    assert float(csv_rows(report, "question_costs")[0]["cost_usd"]) == pytest.approx(18 * 0.0025)

    assert cli("report", out, "--out", report).code == 0
    page = (report / "index.html").read_text(encoding="utf-8")
    assert (
        "not clearly above chance" in page
        and 'id="episodes"' not in page
        and (report / "figures/questions.png").is_file()
    )


def test_what_is_not_the_models_answer_is_not_scored_and_is_asked_again(ask, asked, server, out):
    faults = {"seeing:0": refusal("no"), "angle:1": chat("Hm. If the answer is B, then", finish="length")}
    server.script = lambda request: faults.get(asked(request)["question_id"], asked(request)["answer"])
    result = ask("--retries", 0)
    assert result.code == 1 and "2 of 12 questions met an error" in result.err and "cut off" in result.err
    assert len(read_answers(out).scored) == 10
    faults.clear()
    assert "holds a different run: temperature" in ask("--temperature", 1).err
    assert "2 questions to ask" in ask("--dry-run").out
    result = ask("--max-tokens", 9000)
    run = read_answers(out)
    assert result.code == 0 and "raised from 8192 to 9000" in result.out and len(server.requests) == 14
    assert {answer.outcome for answer in run.scored} == {"right"} and run.answers["angle:1"].requests == 2


def test_a_kill_loses_no_answer(ask, asked, server, out, tmp_path):
    def script(request):
        if len(server.requests) == 5:
            shutil.copytree(out, tmp_path / "killed")
        return asked(request)["answer"]

    server.script = script
    assert ask("--concurrency", 1).code == 0
    assert ask("--out", tmp_path / "killed").code == 0 and len(server.requests) == 12 + 8
    assert read_answers(tmp_path / "killed").answers == read_answers(out).answers


def test_bad_input_is_named_before_anything_is_asked(ask, cli, server, questions, run_policy, out, tmp_path):
    for options in (
        ["--agent", "react"],
        ["--history", "2"],
        ["--split", "train"],
        ["--scramble-lengths", 1, 2],
    ):
        assert f"{options[0]} is for playing" in ask(*options).err
    assert "--policy is for playing" in run_policy("blind", "--questions", questions).err
    assert "no questions at" in ask("--questions", tmp_path).err
    (tmp_path / "questions.parquet").write_bytes((questions / "questions.parquet").read_bytes()[:900])
    assert "Cannot read" in ask("--questions", tmp_path).err
    assert run_policy("blind", "--limit", 1).code == 0 and "holds no answers" in ask().err
    assert not server.requests


def test_the_interval_counts_tasks_when_their_questions_agree_and_covers_the_truth():
    tasks = np.repeat(np.arange(40), 6).astype(str).tolist()
    assert clustered_share([int(task) < 10 for task in tasks], tasks) == pytest.approx(wilson(0.25, 40))
    rng, by_task, by_question = np.random.default_rng(0), 0, 0
    for _ in range(400):
        hits = (rng.random(240) < np.repeat(rng.beta(0.6, 1.4, 40), 6)).tolist()
        (_, low, high), plain = clustered_share(hits, tasks), wilson(np.mean(hits), 240)
        by_task, by_question = by_task + (low < 30 < high), by_question + (plain.low < 30 < plain.high)
    assert 0.92 < by_task / 400 < 0.98 and by_question / 400 < 0.88

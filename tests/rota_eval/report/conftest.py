"""Three runs, one with odd words in it, and their report."""

from dataclasses import replace

import pytest

from rota import STOP
from rota_eval import Decision
from rota_eval.records import record_episode
from rota_eval.report.page import write_report
from rota_eval.runs.evaluation import Plan, evaluate_policy
from rota_eval.runs.store import open_run, write_run
from rota_eval.turns import Visibility

NAME = '=HYPERLINK("x") <b>$\\frac$ 模型'
WORDS = "</script><img src=x onerror=\"document.title='changed'\"> {{ 7 * 7 }} <!--"


@pytest.fixture(scope="session")
def runs(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    full = evaluate_policy("reference", Plan(release, "all", 4), folder / "full")
    blind = evaluate_policy(
        "reference", Plan(release, "all", 2, visibility=Visibility(False, 0)), folder / "blind"
    )
    task = release[full.episodes[0].task_id]
    decisions = [Decision(3, WORDS, rejected_replies=[WORDS]), Decision(STOP)]
    episodes = [
        record_episode(task, decisions, player=NAME, participant="@code"),
        record_episode(task, [], player=NAME, repeat=1, early_end="error", end_detail=WORDS),
    ]
    paid = [replace(e, requests=2, input_tokens=100, output_tokens=10, cost_usd=0.5) for e in episodes]
    return [full, blind, write_run(open_run(folder / "odd", release, NAME, {"prompt": WORDS}), paid)]


@pytest.fixture(scope="session")
def report(runs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    write_report(runs, folder)
    return folder

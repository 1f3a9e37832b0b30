"""The leaderboard, as the server shows it and as `rota report` writes it."""

import csv

import pytest

from rota_cli.main import main
from tests.rota_eval.hosting.support import COMMITMENT, hosting
from tests.rota_eval.play.support import MARKUP
from tests.rota_eval.support import csv_rows

pytestmark = pytest.mark.slow
ODD = f"a{MARKUP}"
SOLVED = {"best": 12, "close": 11, "poor": 1, ODD: 6, "coder": 12}


@pytest.fixture(scope="module")
def board(twelve, tmp_path_factory):
    """The server's page, and the report's folder."""
    out, report = tmp_path_factory.mktemp("hosted"), tmp_path_factory.mktemp("report")
    tracks = dict.fromkeys(SOLVED, "model") | {"coder": "agent", "unfinished": "trained"}
    with hosting(twelve, out, tracks, {"poor": 2}) as entrant:
        assert "No entry is closed yet" in entrant("best").http.get("/").text
        for name, solved in SOLVED.items():
            entrant(name).score(solved)
        entrant("unfinished").solve(1)
        page = entrant("best").http.get("/").text
    assert main(["report", str(out), "--out", str(report), "--pictures", "0"]) == 0
    return page, report


def test_closed_entries_are_ranked_within_their_tracks(board):
    with (board[1] / "leaderboard/leaderboard.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(it["track"], it["entrant"], it["rank"], it["entry"]) for it in rows] == [
        ("model", "best", "1", "1 of 1"),
        ("model", "close", "2", "1 of 1"),
        ("model", ODD, "3", "1 of 1"),
        ("model", "poor", "4", "1 of 2"),
        ("agent", "coder", "1", "1 of 1"),
    ]
    assert [rows[at]["not_told_apart"] for at in (0, 4)] == ["close", ""]
    # Wilson's interval for 6 of 12.
    assert [round(float(rows[2][f"success_pct{end}"]), 1) for end in ("", "_low", "_high")] == [
        50,
        25.4,
        74.6,
    ]


def test_the_report_writes_the_servers_page_which_names_no_task(board, twelve):
    page, report = board
    assert (report / "leaderboard/index.html").read_text(encoding="utf-8") == page
    assert COMMITMENT in page and "<img" not in page and "still open" in page
    assert not [it for it in twelve.values() if it.task_id in page or it.icon in page]
    assert {row["player"] for row in csv_rows(report, "main")} == SOLVED.keys()
    for row in csv_rows(report, "floor_main")[:2]:
        assert (
            f"{float(row['spl']):.3f} <small>{float(row['spl_low']):.3f} to {float(row['spl_high']):.3f}"
            in page
        )


def test_the_report_names_the_tracks_and_the_entries_that_it_leaves_out(board):
    page = (board[1] / "index.html").read_text(encoding="utf-8")
    assert "no score yet: unfinished-1 and poor-2." in page and "Agents that may run code: coder." in page

"""`rota report`: the paper's analysis of one or more runs."""

import argparse
import sys
from pathlib import Path

import rota
from rota_cli.arguments import at_least, set_up
from rota_eval.questions.answers import holds_answers, read_answers
from rota_eval.report.page import write_report
from rota_eval.runs.hosted import HostedRun, hosted_runs, is_hosted
from rota_eval.runs.inspect_logs import find_inspect_logs, read_inspect_log
from rota_eval.runs.store import Run, read_run


def number_or_all(text: str) -> int:
    """Read an option that is a whole number, or `all` for no limit."""
    return sys.maxsize if text == "all" else at_least(0)(text)


def add_options(parser: argparse.ArgumentParser) -> None:
    set_up(
        parser,
        [
            "rota report build/runs/greedy build/runs/mine --out build/report",
            "rota report logs --release build/release --out build/report",
        ],
        run,
    )
    add = parser.add_argument
    add(
        "runs",
        nargs="+",
        type=Path,
        metavar="RUN",
        help="a folder from `rota eval`, `play` or `serve`, or a log of `inspect eval`, or a folder of logs",
    )
    add(
        "--out", type=Path, required=True, metavar="DIR", help="a new folder, or an earlier report to replace"
    )
    add(
        "--release",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="for the floor and the pictures (default: where each run was played, else build/release)",
    )
    add(
        "--pictures",
        type=number_or_all,
        metavar="N|all",
        help="episodes a run that get pictures (default: all if there are at most 400, else 100)",
    )
    add(
        "--floor",
        type=at_least(0, 1_000),
        metavar="N",
        help="times that the blind and probe baselines play each task, as the floor; 0 leaves it out "
        "(default: 2, or 1 if there are over 200 tasks)",
    )
    add(
        "--show-test-tasks",
        action="store_true",
        help="also give the names, pictures and moves of a private release's test tasks",
    )


def run(arguments: argparse.Namespace) -> None:
    """Read the runs, write their report, and print its notices."""
    releases, runs = [rota.load(folder) for folder in arguments.release], []
    answers = [read_answers(path) for path in arguments.runs if holds_answers(path)]
    hosted: dict[Path, HostedRun] = {}
    for path in (path for path in arguments.runs if not holds_answers(path)):
        entries = hosted_runs(path)
        # An open entry's score is not out yet, so it is reported only if it is named itself.
        runs += [entry.run for entry in entries if entry.closed_at] if entries else _read(path, releases)
        hosted |= {entry.run.path.resolve(): entry for entry in entries}
    hosted |= {run.path.resolve(): HostedRun(run) for run in runs if is_hosted(run)}
    options = arguments.pictures, arguments.floor, answers, arguments.show_test_tasks, list(hosted.values())
    for notice in write_report(runs, arguments.out, releases, *options):
        print(f"rota: note: {notice}", file=sys.stderr)
    print(f"Wrote {arguments.out / 'index.html'}, with tables/ and figures/ beside it.")
    if hosted:
        print(
            f"The leaderboard is {arguments.out / 'leaderboard'}, a folder that can be published by itself."
        )


def _read(path: Path, releases: list[rota.Release]) -> list[Run]:
    return [read_inspect_log(log, releases) for log in find_inspect_logs(path)] or [read_run(path)]

"""The part of a report on the answers to questions: each kind's accuracy, beside the same model's play."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from statistics import fmean
from typing import Any

from matplotlib.figure import Figure

from rota.actions import AXES
from rota_eval.questions.answers import Answer, AnswerRun
from rota_eval.questions.kinds import KINDS
from rota_eval.report import charts
from rota_eval.report.entries import NamedRun
from rota_eval.report.measures.statistics import Interval, clustered_share
from rota_eval.report.table import EPISODES, PLAYER, TASKS, Column, ReportTable
from rota_eval.report.tables import METRIC_COLUMNS
from rota_eval.runs.spending import changes_underway, totals_spent

NamedAnswers = Mapping[str, AnswerRun]

_IN_PLAY = ("success_pct", "effective_direction_pct", "best_angle_pct")
_SPENT = (
    Column("requests", "Requests", 0),
    Column("input_tokens", "Input tokens", 0),
    Column("output_tokens", "Output tokens", 0),
    Column("cost_usd", "Cost $", 2),
)


def name_answers(runs: Sequence[AnswerRun]) -> dict[str, AnswerRun]:
    """Name each run after its model, and after its folder where the model has several."""
    distinct = list({run.path.resolve(): run for run in runs}.values())
    players = Counter(run.player for run in distinct)
    return {run.player + f" [{run.path}]" * (players[run.player] > 1): run for run in distinct}


def accuracy_table(runs: NamedAnswers, by_axis: bool = False) -> ReportTable:
    """Tabulate each kind's accuracy beside chance and the floor, and mark what does not clear them."""
    rows: list[list[Any]] = []
    marks = {}
    for label, run in runs.items():
        for kind, axis in product(KINDS, AXES if by_axis else [None]):
            if not (answers := [it for it in run.scored if it.kind == kind.name and axis in (None, it.axis)]):
                continue
            accuracy = _share(answers, "given")
            floor = _share(answers, "floor_answer" if run.question_format > 1 else "overlap_answer")
            chance = fmean(100 / answer.option_count for answer in answers)
            invalid = fmean(100 * (answer.given is None) for answer in answers)
            if accuracy.low is not None and accuracy.low <= max(chance, floor.value or 0):
                marks[len(rows), 2 + by_axis] = (
                    f"not clearly above {'chance' if accuracy.low <= chance else 'the floor'}"
                )
            tasks = len({answer.task_id for answer in answers})
            asked = f"{run.settings['questions'][:8]}, format {run.question_format}"
            rows.append(
                [
                    label,
                    kind.name,
                    *[axis] * by_axis,
                    accuracy,
                    chance,
                    floor,
                    invalid,
                    len(answers),
                    tasks,
                    asked,
                ]
            )
    columns = [
        PLAYER,
        Column("kind", "Kind"),
        *[Column("axis", "Axis")] * by_axis,
        Column("accuracy_pct", "Right %", 1, True, "The share of right answers. The interval is by task."),
        Column("chance_pct", "Chance %", 1, sentence="What guessing gets."),
        Column(
            "floor_pct",
            "Floor %",
            1,
            True,
            "What the best method that treats the pictures as flat gets on the same questions.",
        ),
        Column(
            "invalid_reply_pct",
            "No letter %",
            1,
            sentence="Three replies chose no option. That counts as wrong.",
        ),
        Column("questions", "Questions", 0),
        TASKS,
        Column("set", "Set", sentence="The start of the questions' hash, and their format."),
    ]
    return ReportTable("questions" + "_by_axis" * by_axis, columns, rows, marks=marks)


def _share(answers: Sequence[Answer], column: str) -> Interval:
    hits = [getattr(answer, column) == answer.answer for answer in answers]
    return clustered_share(hits, [answer.task_id for answer in answers])


def beside_play_table(runs: NamedAnswers, entries: Sequence[NamedRun]) -> ReportTable:
    """Set a model's play beside its answers, both on the tasks that the two runs share."""
    rows = []
    for label, run in runs.items():
        for entry in entries:
            shared = entry.task_ids & {answer.task_id for answer in run.scored}
            same = entry.run.settings.get("model") == run.player and run.release_digest in entry.releases
            if not (same and shared):
                continue
            played, asked = entry.on(shared), [answer for answer in run.scored if answer.task_id in shared]
            kinds = (
                _share([answer for answer in asked if answer.kind == kind.name], "given") for kind in KINDS
            )
            rows.append(
                [
                    entry.label,
                    *map(played.metrics.get, _IN_PLAY),
                    *kinds,
                    len(shared),
                    len(played.episodes),
                    label,
                ]
            )
    columns = [
        *(PLAYER, *map(METRIC_COLUMNS.__getitem__, _IN_PLAY)),
        *(Column(f"{kind.name}_pct", f"{kind.name.capitalize()} %", 1, True) for kind in KINDS),
        *(TASKS, EPISODES, Column("answers", "Answers of")),
    ]
    return ReportTable("questions_and_play", columns, rows)


def answer_tables(runs: NamedAnswers, entries: Sequence[NamedRun]) -> dict[str, ReportTable]:
    """Make each table on answers, by name. There are none without answers."""
    spent = [
        [label, *(totals_spent(run.answers.values())[column.name] for column in _SPENT)]
        for label, run in runs.items()
    ]
    tables = (
        accuracy_table(runs),
        accuracy_table(runs, by_axis=True),
        beside_play_table(runs, entries),
        ReportTable("question_costs", [PLAYER, *_SPENT], spent),
    )
    return {table.name: table for table in tables} if runs else {}


def answer_notices(runs: NamedAnswers) -> Iterator[str]:
    """Yield what a reader must know before trusting or comparing the accuracies."""
    for label, run in runs.items():
        if (scored := len(run.scored)) < (planned := run.notes["planned_questions"]):
            yield f"{label} is unfinished: {scored} of its {planned} questions are scored."
        if run.question_format == 1:
            yield (
                f"{label} answered questions of format 1. Their floor is only the overlap of silhouettes, "
                "and other flat methods get about 75% of them right. `rota questions` makes a fairer set."
            )
        if invalid := sum(answer.given is None for answer in run.scored):
            yield f"{label} chose no option in {invalid} of {scored} questions. They count as wrong."
        yield from (f"{label}: {sentence}" for sentence in changes_underway(run.notes, "questions"))
    if len({(run.settings["questions"], run.settings["limit"]) for run in runs.values()}) > 1:
        yield "The models were asked different questions."


def draw_accuracy(table: ReportTable, canvas: charts.Canvas) -> Figure | None:
    """Draw each accuracy with its interval, over marks for chance and the floor."""
    if not (rows := table.records()):
        return None
    figure, axes = canvas.rows([f"{row['kind']}: {charts.short(row['player'], 26)}" for row in rows])
    places = range(len(rows))
    values, lows, highs = zip(*(row["accuracy_pct"] for row in rows), strict=True)
    axes.hlines(places, lows, highs, color=charts.BLUE, linewidth=1.2)
    axes.plot(values, places, "o", color=charts.BLUE, markersize=5, label="model", clip_on=False)
    axes.plot(
        [row["chance_pct"] for row in rows], places, "|", color=charts.INK, markersize=9, label="chance"
    )
    axes.plot([row["floor_pct"].value for row in rows], places, "x", color=charts.RED, label="floor")
    axes.set(xlim=(0, 100), xlabel="Right answers (%)")
    figure.legend(loc="outside upper right", ncols=3, columnspacing=1)
    return figure

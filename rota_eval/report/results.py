"""The tables that say how good a player is: its metrics, the floor under them, and its comparisons."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rota_eval.records import END_MEANINGS, end_share
from rota_eval.report.entries import NamedRun
from rota_eval.report.groups import RunGroup
from rota_eval.report.measures.comparison import UNCLEAR, WORSE, Comparison, compare, in_words
from rota_eval.report.measures.floor import Floor
from rota_eval.report.measures.paper import TEST_TASKS, paper_results
from rota_eval.report.measures.statistics import Interval, detectable_difference
from rota_eval.report.table import EPISODES, PLAYER, TASKS, Column, ReportTable
from rota_eval.report.tables import METRIC_COLUMNS
from rota_eval.runs.metrics import DEFINITIONS, METRICS, Metric

_MARKS = {WORSE: "worse than blind", UNCLEAR: "≈ blind"}
_UNPLAYED = ("invalid_reply", "error")
_COMPARABLE = Column("comparable_with_paper", "Comparable with the paper")
# Our own metrics stand last in the CSV file, where the paper's have their places.
_CSV_METRICS = sorted(METRICS, key=lambda name: name not in paper_results()["Human"])
_CSV_COLUMNS = [
    *(PLAYER, Column("source", "Source"), TASKS, EPISODES),
    *(METRIC_COLUMNS[name] for name in _CSV_METRICS),
]


@dataclass(frozen=True)
class Standing:
    """The results of one group of runs, over the floor of their tasks."""

    group: RunGroup
    floor: Floor | None
    against_blind: dict[NamedRun, Comparison]
    against_probe: dict[NamedRun, Comparison]

    @property
    def against_floor(self) -> list[Comparison]:
        """Each run against `blind`, and then against `probe`."""
        sides = (self.against_blind, self.against_probe)
        return [side[entry] for entry in self.group.entries for side in sides if entry in side]

    @property
    def table(self) -> ReportTable:
        """The runs, then perfect play and the floor, then the paper's rows if these are its tasks."""
        rows: list[list[Any]] = []
        kinds, marks = {}, {}
        for kind, label, episodes, values, flags in self._rows():
            kinds[len(rows)] = kind
            for column, name in enumerate(["player", *METRICS]):
                if flags.get(name):
                    marks[len(rows), column] = flags[name]
            rows.append([label, *(values[name] for name in METRICS), episodes])
        return ReportTable("results", [PLAYER, *METRIC_COLUMNS.values(), EPISODES], rows, kinds, marks)

    @property
    def floor_sentences(self) -> list[str]:
        """For each run, the metrics on which it is no better than blind."""
        sentences = []
        for entry, comparison in self.against_blind.items():
            lists = [
                f"{words} {names}"
                for verdict, words in ((WORSE, "worse on"), (UNCLEAR, "not clearly different on"))
                if (names := comparison.metrics_judged(verdict))
            ]
            if lists:
                sentences.append(
                    f"{entry.label} is no better than blind in places: it is {', and '.join(lists)}."
                )
        return sentences

    def _rows(self) -> Iterator[tuple[str, str, int | None, dict[str, Interval], dict[str, str]]]:
        """Each row's kind, label, episodes, values and marks."""
        with_paper = self.group.unlike_paper is None
        for entry in self.group.entries:
            findings = self.against_blind[entry].findings if entry in self.against_blind else {}
            flags = {
                name: _MARKS.get(each.verdict, "") for name, each in findings.items() if each.metric.better
            }
            if with_paper and not self.group.comparable(entry):
                flags["player"] = "not comparable with the paper"
            yield "measured", entry.label, len(entry.episodes), entry.metrics, flags
        for kind, entry in self.floor.by_kind if self.floor else ():
            yield kind, entry.label, len(entry.episodes), entry.metrics, {}
        blind = self.floor.blind.metrics if self.floor else dict.fromkeys(METRICS, Interval(None))
        for method, values in _paper_rows().items() if with_paper else ():
            flags = {
                name: _bare_mark(metric, values[name].value, blind[name].value)
                for name, metric in DEFINITIONS.items()
            }
            yield "paper", method, None, values, flags


def make_standing(group: RunGroup, floors: Mapping[str, Floor]) -> Standing:
    """Cut the floor down to a group's tasks, and compare each run with its players, but not with itself."""
    if not group.task_ids or group.ground not in floors:
        return Standing(group, None, {}, {})
    floor = floors[group.ground].on(group.task_ids)
    blind, probe = (
        {
            entry: comparison
            for entry in group.entries
            if entry.run.settings.get("policy") != player.run.player
            and (comparison := compare(entry, player))
        }
        for player in floor.entries
    )
    return Standing(group, floor, blind, probe)


def overview(groups: Sequence[RunGroup]) -> ReportTable:
    """Tabulate what each run's scores rest on: its protocol, its tasks and its unplayed episodes."""
    shares = [Column(f"{end}_pct", f"{end} %", 1, sentence=END_MEANINGS[end]) for end in _UNPLAYED]
    rows = [
        [
            entry.label,
            *(end_share(entry.run.episodes, end) for end in _UNPLAYED),
            entry.run.protocol,
            group.comparable(entry),
            len(entry.task_ids),
            len(entry.run.episodes),
        ]
        for group in groups
        for entry in group.entries
    ]
    columns = [PLAYER, *shares, Column("protocol", "Protocol"), _COMPARABLE, TASKS, EPISODES]
    alarms = {(index, column): "" for index, row in enumerate(rows) for column in (1, 2) if row[column]}
    return ReportTable("overview", columns, rows, marks=alarms)


def main_table(entries: Sequence[NamedRun], groups: Sequence[RunGroup]) -> ReportTable:
    """Put the metrics of all runs in one table, for the CSV file.

    `task_set` numbers the page's results tables. The paper's rows follow only if every run is on its tasks.
    """
    places = {entry: (number, group) for number, group in enumerate(groups, 1) for entry in group.entries}
    rows = []
    for entry in entries:
        number, group = places[entry]
        rows.append([*_csv_row(entry, "measured"), group.comparable(entry), f"{number}: {group.title}"])
    if len(groups) == 1 and groups[0].unlike_paper is None:
        rows += ([*row, None, rows[0][-1]] for row in paper_csv().rows)
    return ReportTable("main", [*_CSV_COLUMNS, _COMPARABLE, Column("task_set", "Task set")], rows)


def paper_csv() -> ReportTable:
    """Put the paper's rows in a table of their own, with the columns of the runs' CSV file."""
    rows = [
        [method, "paper", TEST_TASKS, None, *(values[name] for name in _CSV_METRICS)]
        for method, values in _paper_rows().items()
    ]
    return ReportTable("paper", _CSV_COLUMNS, rows)


def floor_table(standings: Sequence[Standing]) -> ReportTable:
    """Put the metrics of each group's floor in one table, for the CSV file."""
    rows = [
        [*_csv_row(player, kind), in_words(entry.label for entry in standing.group.entries)]
        for standing in standings
        if standing.floor
        for kind, player in standing.floor.by_kind
    ]
    return ReportTable("floor_main", [*_CSV_COLUMNS, Column("floor_of", "Floor of")], rows)


def paper_table() -> ReportTable:
    """Tabulate the paper's rows alone, for a report in which no run is on the paper's tasks."""
    rows = [[method, *values.values()] for method, values in _paper_rows().items()]
    return ReportTable(
        "paper", [PLAYER, *METRIC_COLUMNS.values()], rows, dict.fromkeys(range(len(rows)), "paper")
    )


def comparison_table(comparison: Comparison) -> ReportTable:
    """Tabulate one comparison for the page, a metric to a row."""
    rows = []
    for finding in comparison.findings.values():
        column, (interval, detectable, _) = METRIC_COLUMNS[finding.metric.name], finding.difference
        own, other, least = (column.text(Interval(x))[0] for x in (finding.own, finding.other, detectable))
        rows.append([column.heading, column.text(interval), finding.verdict, least, own, other])
    columns = [
        Column("metric", "Metric"),
        Column("difference", "Difference", 0),
        Column("verdict", "Verdict"),
        Column("detectable", "Detectable", 0),
        Column("value", comparison.own.label, 0),
        Column("against_value", comparison.other.label, 0),
    ]
    return ReportTable(
        "comparison", columns, rows, {i: "unclear" for i, row in enumerate(rows) if row[2] == UNCLEAR}
    )


def comparisons_table(name: str, comparisons: Sequence[Comparison]) -> ReportTable:
    """Put any number of comparisons in one table, for a CSV file."""
    rows = [
        [
            *(comparison.own.label, comparison.other.label, comparison.tasks, metric),
            *(finding.own, finding.other, finding.difference.interval, finding.difference.detectable),
            finding.verdict,
        ]
        for comparison in comparisons
        for metric, finding in comparison.findings.items()
    ]
    columns = [
        *(PLAYER, Column("against", "Against"), TASKS),
        Column("metric", "Metric", in_words=lambda metric: DEFINITIONS[metric].heading),
        *(Column("value", "Its value", 0), Column("against_value", "The other's", 0)),
        *(Column("difference", "Difference", 0, interval=True), Column("detectable", "Detectable", 0)),
        Column("verdict", "Verdict"),
    ]
    digits = {index: DEFINITIONS[str(row[3])].digits for index, row in enumerate(rows)}
    return ReportTable(name, columns, rows, digits=digits)


def power_sentence(tasks: int) -> str:
    """Say how large a lead in success this many tasks can detect."""
    leads = [
        f"{100 * lead:.0f} points over a player at {rate:.0%}"
        for rate in (0, 0.1, 0.5)
        if (lead := detectable_difference(tasks, rate)) is not None
    ]
    count = f"{tasks:,} task{'' if tasks == 1 else 's'}"
    if not leads:
        return f"No difference in success can be detected reliably on {count}."
    return f"{count} can detect a lead in success of about {in_words(leads)}. A smaller lead is often missed."


def _paper_rows() -> dict[str, dict[str, Interval]]:
    return {
        method: {name: Interval(values.get(name)) for name in METRICS}
        for method, values in paper_results().items()
    }


def _csv_row(entry: NamedRun, source: str) -> list[Any]:
    values = (entry.metrics[name] for name in _CSV_METRICS)
    return [entry.label, source, len(entry.task_ids), len(entry.episodes), *values]


def _bare_mark(metric: Metric, value: float | None, blind: float | None) -> str:
    """The mark of a value that has no interval."""
    if value is None or blind is None or metric.better is None:
        return ""
    if round(value - blind, metric.digits) == 0:
        return _MARKS[UNCLEAR]
    return _MARKS[WORSE] if value < blind else ""

"""The checks that need only a release's files and its table of tasks."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rota.arrays import Floats
from rota.protocol import SUCCESS_IOU
from rota.release import Release
from rota_cli.audit.findings import Finding, Status, counted
from rota_cli.audit.remedies import AuditRemedy
from rota_eval.report.charts import BLUE, ORANGE, Canvas
from rota_eval.report.measures.statistics import detectable_difference
from rota_eval.report.results import power_sentence
from rota_eval.report.table import Column, ReportTable

# In points of success, over a player that solves half of the tasks. 100 tasks detect about 20.
LARGEST_USEFUL_LEAD = 25
_RATES = (0, 10, 50)
_COLOURS = {"test": BLUE, "train": ORANGE}
_SPLIT, _TASKS = Column("split", "Split"), Column("tasks", "Tasks", 0)


def check_files(faults: Sequence[str], is_readable: bool = True) -> Finding:
    """Judge the faults that keep a release from being the one that its manifest describes."""
    skipped = "" if is_readable else " Its tables cannot be trusted, so no other check was run."
    return Finding(
        "Files",
        "fail" if faults else "pass",
        f"The release has {counted(len(faults), 'fault')}. {faults[0]}{skipped}"
        if faults
        else "The files, counts and digest agree with the manifest.",
        "These are the checks of rota verify, without its replay of every task. Any fault fails.",
        tables=[ReportTable("faults", [Column("fault", "Fault")], [[fault] for fault in faults])],
    )


def check_size(release: Release) -> Finding:
    """Work out the smallest lead in success that the test split can detect."""
    families = _by_split(release, "family").get("test", [])
    counts = {"tasks": len(families), "families": len(set(families))}
    leads = {unit: [_lead(number, rate) for rate in _RATES] for unit, number in counts.items()}
    status = size_status(counts["families"])
    verdict = power_sentence(counts["families"])
    if not families:
        verdict = "The test split is empty."
    elif counts["families"] < counts["tasks"]:
        verdict = (
            f"Look-alikes are not independent, so the {counts['tasks']:,} test tasks count as "
            f"{counts['families']:,}, one for each family. {verdict}"
        )
    columns = [Column("unit", "Counting"), Column("count", "Number", 0)]
    columns += [Column(f"lead_over_{rate}_pct", f"Lead over {rate}%", 0) for rate in _RATES]
    return Finding(
        "Size of the test split",
        status,
        verdict,
        "A lead is in points of success over a weaker player. It counts as detectable if a paired test at "
        "the 5% level finds it four times in five, when the two players fail independently. The verdict "
        f"counts families. It warns if the lead over a player at 50% exceeds {LARGEST_USEFUL_LEAD} points, "
        "and fails if even a perfect player's lead would be missed.",
        tables=[ReportTable("detectable", columns, [[unit, counts[unit], *leads[unit]] for unit in counts])],
        remedy=None if status == "pass" else AuditRemedy("enlarge the test split", enlarge=True),
    )


def size_status(families: int) -> Status:
    """Judge a test split of so many families."""
    lead = _lead(families, _RATES[-1])
    return "fail" if lead is None else "warning" if lead > LARGEST_USEFUL_LEAD else "pass"


def families_to_add(families: int) -> int:
    """Aim at a tenth more families than would pass, since some of the new icons may look alike."""
    enough = next(number for number in count(1) if size_status(number) == "pass")
    return enough + enough // 10 - families


def check_difficulty(release: Release) -> Finding:
    """Describe the reference lengths and the starting IoUs of each split."""
    lengths, ious = _by_split(release, "reference_length"), _by_split(release, "initial_iou")
    columns = [_SPLIT, _TASKS]
    measures: dict[str, Callable[[list[Any]], Any]] = {"min": min, "mean": _mean, "max": max}
    for name, heading, digits in (
        ("length", "length", (0, 2, 0)),
        ("initial_iou", "starting IoU", (3, 3, 3)),
    ):
        for measure, word, places in zip(measures, ("Least", "Mean", "Greatest"), digits, strict=True):
            columns.append(Column(f"{measure}_{name}", f"{word} {heading}", places))
    rows = [
        [
            split,
            len(lengths[split]),
            *(of(values[split]) for values in (lengths, ious) for of in measures.values()),
        ]
        for split in lengths
    ]
    tallies = {split: Counter(lengths.get(split, [])) for split in _COLOURS}
    every_length = range(min(map(min, lengths.values())), max(map(max, lengths.values())) + 1)
    by_length = ReportTable(
        "lengths",
        [Column("length", "Reference length", 0), *(Column(s, f"{s.title()} tasks", 0) for s in tallies)],
        [[length, *(tally[length] for tally in tallies.values())] for length in every_length],
    )
    length_bins = np.arange(every_length.start - 0.5, every_length.stop)
    iou_bins = np.arange(min(map(min, ious.values())) // 0.05 * 0.05, SUCCESS_IOU + 0.01, 0.05)
    return Finding(
        "Lengths and starting IoU",
        "note",
        " ".join(_describe_split(split, lengths[split], ious[split]) for split in lengths),
        "A task's length is the number of rotations in its reference path. Success takes an IoU of "
        f"{SUCCESS_IOU:.2f}. A release may be easy or hard on purpose, so these figures are not judged.",
        tables=[ReportTable("splits", columns, rows), by_length],
        charts={
            "Reference lengths by split": partial(_histogram, lengths, length_bins, "Reference length"),
            "Starting IoU by split": partial(_histogram, ious, iou_bins, "Starting IoU"),
        },
    )


def check_proofs(release: Release) -> Finding:
    """Count the reference paths that are proved to be shortest."""
    proofs, finished = _by_split(release, "proof"), _by_split(release, "search_finished")
    kinds = ("proved", "undecided", None)
    rows = [
        [s, len(found), *map(found.count, kinds), finished[s].count(False)] for s, found in proofs.items()
    ]
    proved, undecided = (sum(found.count(kind) for found in proofs.values()) for kind in kinds[:2])
    verdict = f"Proved shortest: {proved:,} of {counted(len(release), 'reference path')}"
    test = proofs.get("test", [])
    open_cases = zip(_by_split(release, "task_id").get("test", []), test, strict=True)
    retire = [task_id for task_id, proof in open_cases if proof == "undecided"]
    status: Status = "warning" if retire else "pass" if proved else "note"
    if proved or undecided:
        verdict += f", and {test.count('proved'):,} of the {len(test):,} in the test split."
    else:
        verdict += ". No proof was run, so each is the shortest that the searches found. Build with --prove."
    columns = [
        _SPLIT,
        _TASKS,
        Column("proved", "Proved", 0),
        Column("undecided", "Undecided", 0),
        Column("not_run", "No proof run", 0),
        Column("search_unfinished", "Search stopped at its limit", 0),
    ]
    return Finding(
        "Shortest paths",
        status,
        verdict,
        "SPL compares a player's path with the reference path, so a reference that is too long flatters the "
        "player. The counts are those that the release records. It is a warning if the prover left a test "
        "task undecided; a larger proof.work_budget in the recipe may decide it.",
        {"proved": proved, "undecided": undecided},
        [ReportTable("splits", columns, rows)],
        remedy=AuditRemedy("retire the undecided test tasks", retire=retire) if retire else None,
    )


def _by_split(release: Release, column: str) -> dict[str, list[Any]]:
    """A column's values in each split that has tasks, the test split first."""
    table, values = release.table(["split", column]), dict[str, list[Any]]()
    for split, value in zip(table["split"].to_pylist(), table[column].to_pylist(), strict=True):
        values.setdefault(split, []).append(value)
    return dict(sorted(values.items()))


def _lead(tasks: int, rate_pct: int) -> float | None:
    lead = detectable_difference(tasks, rate_pct / 100)
    return None if lead is None else 100 * lead


def _mean(values: list[Any]) -> float:
    return float(np.mean(values))


def _describe_split(split: str, lengths: list[int], ious: list[float]) -> str:
    span = counted(max(lengths), "rotation")
    if min(lengths) < max(lengths):
        span = f"{min(lengths)} to {span} (mean {_mean(lengths):.2f})"
    return f"{split.title()} tasks take {span}, from a mean IoU of {_mean(ious):.3f}."


def _histogram(values: dict[str, list[Any]], bins: Floats, label: str, canvas: Canvas) -> Figure:
    figure, axes = canvas.plot()
    axes.hist(
        list(values.values()),
        bins.tolist(),
        weights=[[100 / len(found)] * len(found) for found in values.values()],
        color=[_COLOURS[split] for split in values],
        label=list(values),
        rwidth=0.8,
    )
    axes.set(xlabel=label, ylabel="Share of the split (%)")
    if bins[-1] > 1:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    figure.legend(loc="outside upper right", ncols=2)
    return figure

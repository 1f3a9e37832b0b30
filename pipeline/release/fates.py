"""What became of each icon of a release, and which icons differ from an earlier one's, for a page to show."""

import glob
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from pipeline.engine.description import Cell, Sheet
from pipeline.release.stored import stored_rows
from rota.release import Release, schema

# Dagster's history stores each picture in every run, so a long list would swell it.
ICONS_LISTED = 100

_COLUMNS = ("task_id", "source", "icon", "icon_sha256", "split", "reference_length")
_HEADINGS = ("Picture", "Icon", "Fate", "Details")

Row = dict[str, Any]


def icon_fates(release: Release) -> Sheet:
    """A row for each icon, the rejects first. Of a large release only those, and the query for the rest."""
    kept = _tasks_by_icon(release)
    retired = release.table(["icon"], schema.RETIRED_FILE).num_rows
    total = len(kept) + len(release.rejects()) + retired
    rows = list(islice(_lost(release), ICONS_LISTED))
    if total <= ICONS_LISTED:
        rows += [
            (_picture(release, tasks), name, "kept", "; ".join(map(_described, tasks)))
            for name, tasks in kept.items()
        ]
        return Sheet(_HEADINGS, rows)
    note = f"{total - len(rows):,} of the {total:,} icons are not listed here. DuckDB gives the fate of each:"
    return Sheet(_HEADINGS, rows, (note,), _query(release, retired > 0))


def icon_changes(old: Release, new: Release, since: str, remarks: Iterable[str]) -> Sheet:
    """The icons that were removed, redrawn and added. `since` says what `old` is to `new`."""
    before, after = _tasks_by_icon(old), _tasks_by_icon(new)
    kinds = {
        "removed": [name for name in before if name not in after],
        "redrawn": [
            name
            for name in after
            if name in before and before[name][0]["icon_sha256"] != after[name][0]["icon_sha256"]
        ],
        "added": [name for name in after if name not in before],
    }
    total = sum(map(len, kinds.values()))
    most = total if total <= ICONS_LISTED else ICONS_LISTED // len(kinds)
    rows = [
        (name, kind, _picture(old, before.get(name)), _picture(new, after.get(name)))
        for kind, names in kinds.items()
        for name in names[:most]
    ]
    counts = ", ".join(f"{len(names):,} {kind}" for kind, names in kinds.items())
    notes = [f"Icons since {since} ({old.digest[:12]}): {counts}.", *remarks]
    if len(rows) < total:
        notes.append("Only the first of each kind are listed.")
    return Sheet(("Icon", "Change", "Before", "Now"), rows, tuple(notes))


def _tasks_by_icon(release: Release) -> dict[str, list[Row]]:
    tasks = defaultdict(list)
    for row in release.table(_COLUMNS).sort_by("task_id").to_pylist():
        tasks[_name(row)].append(row)
    return dict(sorted(tasks.items()))


def _lost(release: Release) -> Iterator[tuple[Cell, ...]]:
    for row in stored_rows(release, schema.REJECTS_FILE):
        picture = row["picture"]["bytes"] if row.get("picture") else ""
        yield picture, _name(row), "rejected", f"At {row['stage']}, as {row['reason']}: {row['detail']}"
    for row in stored_rows(release, schema.RETIRED_FILE):
        yield row["target_image"]["bytes"], _name(row), "retired", f"Its tasks were in {row['split']}."


def _name(row: Row) -> str:
    return f"{row['source']}/{row['icon']}"


def _picture(release: Release, tasks: list[Row] | None) -> Cell:
    return release.icon_png(tasks[0]["task_id"]) if tasks else ""


def _described(task: Row) -> str:
    return f"{task['split']}, path length {task['reference_length']}, task {task['task_id']}"


def _query(release: Release, has_retired: bool) -> str:
    folder = glob.escape(release.path.as_posix()).replace("'", "''")
    parts = [
        ("'kept' AS fate, task_id, split, reference_length", f"{schema.TASKS_FOLDER}/*.parquet"),
        ("'rejected' AS fate, stage, reason, detail", schema.REJECTS_FILE),
        *[("'retired' AS fate, split", schema.RETIRED_FILE)] * has_retired,
    ]
    selects = (f"SELECT source, icon, {columns}\nFROM '{folder}/{files}'" for columns, files in parts)
    return "\nUNION ALL BY NAME\n".join(selects) + "\nORDER BY source, icon"

"""What became of the tasks from one release to another, and what kind of version that makes."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import chain

import duckdb
import pyarrow as pa

from pipeline.release.stored import stored_batches, stored_columns
from rota.release import Release, schema
from rota.release.manifest import damaged

# A change to one of these changes what a player sees, or how it is scored. The rest describe a task.
PLAYED_COLUMNS = frozenset(
    {
        "solid_id",
        "icon_sha256",
        "scramble",
        "initial_pose",
        "reference_length",
        "vertices",
        "faces",
        "symmetries",
    }
)
# The last digits of an angle depend on the machine.
_PORTABLE = {
    "reference_pose_error": "round(reference_pose_error, 4)",
    "pose_error": "round(pose_error, 4)",
    "outcomes": "[(o.action, o.angle, o.iou, round(o.pose_error, 4)) for o in outcomes]",
}

_REASONS = {
    "major": "tasks were retired, moved or changed, so earlier scores may not carry over",
    "minor": "tasks were only added, and every earlier task is played as before",
    "patch": "the same tasks are played as before",
}


@dataclass(frozen=True)
class Totals:
    """Numbers of tasks. `added` and `retired` are by split, and `moved` is by the split that they went to.

    A task that both moved and changed counts under each. `changed_in_play` is a part of `changed`.
    """

    added: dict[str, int]
    retired: dict[str, int]
    moved: dict[str, int]
    changed: int
    changed_in_play: int
    same_protocol: bool

    @property
    def version(self) -> str:
        """Which part of MAJOR.MINOR.PATCH has to go up."""
        if any([*self.retired.values(), *self.moved.values(), self.changed_in_play, not self.same_protocol]):
            return "major"
        return "minor" if any(self.added.values()) else "patch"

    def lines(self) -> list[str]:
        """The totals and the kind of version, as `rota diff` and the card give them."""
        added, retired = (
            _total(counts, f"{counts['train']:,} train, {counts['test']:,} test")
            for counts in (self.added, self.retired)
        )
        ways = f"{self.moved['train']:,} from test to train, {self.moved['test']:,} from train to test"
        described = self.changed - self.changed_in_play
        changed = f"{self.changed:,}" + (
            f" ({described:,} only in how they are described)" if described else ""
        )
        reason = _REASONS[self.version] if self.same_protocol else "the protocol changed"
        return [
            f"Added: {added}",
            f"Retired: {retired}",
            f"Moved: {_total(self.moved, ways)}",
            f"Changed: {changed}",
            f"This is a {self.version} version: {reason}.",
        ]

    def in_short(self) -> str:
        """The same in one paragraph."""
        *counts, verdict = self.lines()
        return f"Tasks {'; '.join(counts).lower()}. {verdict}"


@dataclass(frozen=True)
class Changes:
    """The tasks that differ, by id: the split of each that came or went, and the columns of the others."""

    added: dict[str, str]
    retired: dict[str, str]
    columns: dict[str, list[str]]
    totals: Totals


def compare(old: Release, new: Release) -> Changes:
    """Compare two releases task by task. A column that one was written without is no change."""
    before, after = ({t: split for split in schema.SPLITS for t in r.task_ids(split)} for r in (old, new))
    added = {task_id: after[task_id] for task_id in new if task_id not in old}
    retired = {task_id: before[task_id] for task_id in old if task_id not in new}
    columns = _changes_by_task(old, new)
    moved = {task_id: after[task_id] for task_id, names in columns.items() if "split" in names}
    tallies = (Counter(tasks.values()) for tasks in (added, retired, moved))
    by_split = [{split: tally[split] for split in schema.SPLITS} for tally in tallies]
    totals = Totals(
        added=by_split[0],
        retired=by_split[1],
        moved=by_split[2],
        changed=sum(names != ["split"] for names in columns.values()),
        changed_in_play=sum(not PLAYED_COLUMNS.isdisjoint(names) for names in columns.values()),
        same_protocol=old.manifest.protocol == new.manifest.protocol,
    )
    return Changes(added, retired, columns, totals)


def changed_columns(old: Release, new: Release, table: str, key: str) -> dict[str, list[str]]:
    """Name the columns that differ, for each value of `key` that is in both. `key` is an SQL expression."""
    earlier, later = stored_columns(old, table), stored_columns(new, table)
    if not (earlier and later):
        return {}
    # To be without `proof` says that no proof was run, which can be compared.
    names = [
        name for name in schema.TABLES[table].names if name == "proof" or (name in earlier and name in later)
    ]
    before, after = (_hashes(release, table, key, names) for release in (old, new))
    return {
        each: [name for name, one, other in zip(names, hashes, after[each], strict=True) if one != other]
        for each, hashes in before.items()
        if after.get(each, hashes) != hashes
    }


def _hashes(release: Release, table: str, key: str, names: list[str]) -> dict[str, list[int]]:
    """A hash of each column for each key. The rows are streamed, so that a large release fits in memory."""
    stored, batches = stored_columns(release, table), stored_batches(release, table, 64)
    if (first := next(batches, None)) is None:
        return {}
    values = [_PORTABLE.get(name, f'"{name}"') if name in stored else "NULL" for name in names]
    place = "step" if "step" in stored else "0"
    sums = ", ".join(f"sum(hash(hash({place}, {value})))" for value in values)
    with duckdb.connect(config={"threads": 1}) as database:
        database.register("stored", pa.RecordBatchReader.from_batches(first.schema, chain([first], batches)))
        try:
            rows = database.execute(f"SELECT {key}, {sums} FROM stored GROUP BY 1").fetchall()
        except duckdb.Error as error:
            raise damaged(release.path / table, "it cannot be read") from error
    return {each: hashes for each, *hashes in rows if each is not None}


def _changes_by_task(old: Release, new: Release) -> dict[str, list[str]]:
    columns = defaultdict(list, changed_columns(old, new, schema.TASKS_FOLDER, "task_id"))
    solids = changed_columns(old, new, schema.MESHES_FOLDER, "solid_id")
    for solid_id, names in changed_columns(old, new, schema.ICONS_FILE, "solid_id").items():
        solids.setdefault(solid_id, []).extend(name for name in names if name not in schema.TASKS.names)
    for task in new.table(["task_id", "solid_id"]).to_pylist():
        if solids.get(task["solid_id"]) and task["task_id"] in old:
            columns[task["task_id"]] += solids[task["solid_id"]]
    for task_id in changed_columns(old, new, schema.STEPS_FOLDER, "task_id"):
        columns[task_id].append(schema.STEPS_FOLDER)
    return dict(sorted(columns.items()))


def _total(counts: dict[str, int], parts: str) -> str:
    return f"{sum(counts.values()):,} ({parts})" if any(counts.values()) else "0"

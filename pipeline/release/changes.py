"""What became of the tasks from one release to another, and what kind of version that makes."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import duckdb
import pyarrow as pa

from pipeline.release.stored import stored_batches, stored_columns
from rota.release import Release, schema

# A change to one of these changes what a player sees, or how it is scored. The rest describe a task.
PLAYED_COLUMNS = frozenset(
    {"icon_sha256", "scramble", "initial_pose", "reference_length", "vertices", "faces", "symmetries"}
)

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
    columns = defaultdict(list)
    for task_id, column in (*_changed_cells(old, new), *_changed_solids(old, new)):
        columns[task_id].append(column)
    moved = {task_id: after[task_id] for task_id, names in columns.items() if "split" in names}
    tallies = (Counter(tasks.values()) for tasks in (added, retired, moved))
    by_split = [{split: tally[split] for split in schema.SPLITS} for tally in tallies]
    totals = Totals(
        added=by_split[0],
        retired=by_split[1],
        moved=by_split[2],
        changed=sum(names != ["split"] for names in columns.values()),
        changed_in_play=sum(not PLAYED_COLUMNS.isdisjoint(names) for names in columns.values()),
        same_protocol=old.manifest["protocol"] == new.manifest["protocol"],
    )
    return Changes(added, retired, dict(sorted(columns.items())), totals)


def solid_hashes(release: Release) -> dict[str, dict[str, str]]:
    """For each solid, a hash of each of its columns."""
    return {
        solid_id: {
            name: hashlib.sha256(_content(batch[name][row])).hexdigest()
            for name in batch.column_names
            if name != "solid_id"
        }
        for batch in stored_batches(release, schema.MESHES_FOLDER, schema.MESHES, 16)
        for row, solid_id in enumerate(batch["solid_id"].to_pylist())
    }


def _total(counts: dict[str, int], parts: str) -> str:
    return f"{sum(counts.values()):,} ({parts})" if any(counts.values()) else "0"


def _changed_cells(old: Release, new: Release) -> Iterator[tuple[str, str]]:
    earlier, later = (stored_columns(release, schema.TASKS_FOLDER, schema.TASKS) for release in (old, new))
    # To be without `proof` says that no proof was run, which can be compared.
    names = [name for name in schema.TASKS.names if name == "proof" or (name in earlier and name in later)]
    query = (
        "SELECT task_id FROM earlier JOIN later USING (task_id) "
        "WHERE earlier.value IS DISTINCT FROM later.value"
    )
    with duckdb.connect() as database:
        for column in names:  # one at a time, so that a large release fits in memory
            if column != "task_id":
                for name, release in (("earlier", old), ("later", new)):
                    values = release.table(["task_id", column]).rename_columns(["task_id", "value"])
                    database.register(name, values)
                yield from ((task_id, column) for (task_id,) in database.execute(query).fetchall())


def _changed_solids(old: Release, new: Release) -> Iterator[tuple[str, str]]:
    before, after = solid_hashes(old), solid_hashes(new)
    earlier, later = (
        {row["task_id"]: row["solid_id"] for row in release.table(["task_id", "solid_id"]).to_pylist()}
        for release in (old, new)
    )
    for task_id in earlier.keys() & later.keys():
        one, other = before.get(earlier[task_id]), after.get(later[task_id])
        if one is None or other is None:
            yield task_id, "vertices"
        else:
            yield from ((task_id, name) for name, value in one.items() if other.get(name, value) != value)


def _content(cell: pa.Scalar) -> bytes:
    if cell.type == schema.IMAGE:
        return bytes(cell["bytes"].as_py())
    if pa.types.is_list(cell.type):
        return bytes(cell.values.flatten().to_numpy().tobytes())
    return repr(cell.as_py()).encode()

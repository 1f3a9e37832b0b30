"""The reader of a release folder."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from rota.release import schema
from rota.release.manifest import DEFINING_COLUMNS, damaged, read_manifest, split_digest
from rota.release.parquet import read_columns, reading
from rota.release.solid_store import SolidStore
from rota.task import Task

DEFAULT_RELEASE = "build/release"

_TASK_FIELDS = [name for name in Task.__dataclass_fields__ if name in schema.TASKS.names]
_REJECT_FIELDS = ["source", "icon", "stage", "reason", "detail"]


class Release(Mapping[str, Task]):
    """A mapping from task id to `Task`, in the order of the ids.

    It has its `path`, its `manifest`, and its `digest`. It is `private` if it has a secret seed.
    """

    def __init__(self, path: str | os.PathLike[str] = DEFAULT_RELEASE) -> None:
        self.path = Path(path).absolute()
        self.manifest = read_manifest(Path(path))
        self.digest, self.private = self.manifest.digest, self.manifest.private
        for name in self.manifest.tables:
            if not (self.path / name).is_file():
                raise damaged(self.path / name, "the file is missing")
        self._solids = SolidStore(self.path, self.manifest.files)
        self._table = self.table(_TASK_FIELDS)
        self._rows = dict(
            sorted((task_id, row) for row, task_id in enumerate(self._table["task_id"].to_pylist()))
        )
        if len(self._rows) != self.manifest.counts.get("tasks"):
            raise damaged(
                self.path / schema.TASKS_FOLDER, "it does not hold the tasks that the manifest counts"
            )
        self._tasks: dict[str, Task] = {}
        self._split_digests: dict[str, str] = {}

    def task_ids(self, split: str | None = None) -> list[str]:
        """List the ids of `train`, of `test`, or of `all` tasks, in order. None also means all."""
        if split not in (*schema.SPLITS, "all", None):
            raise ValueError(f"split is 'train', 'test' or 'all', not {split!r}")
        splits = self._table["split"].to_pylist()
        return [task_id for task_id, row in self._rows.items() if split in (None, "all", splits[row])]

    def training_ids(self) -> list[str]:
        """List the tasks to train on, in order: those of `train` that share no family with a test task."""
        splits, families = (self._table[name].to_pylist() for name in ("split", "family"))
        tested = {family for split, family in zip(splits, families, strict=True) if split == "test"}
        return [task_id for task_id, row in self._rows.items() if families[row] not in tested]

    def split_digest(self, split: str) -> str:
        """A hash of the tasks of `train` or `test`, which later versions keep until those change."""
        if split not in schema.SPLITS:
            raise ValueError(f"split is 'train' or 'test', not {split!r}")
        if split not in self._split_digests:
            rows = [
                row
                for row in self.table([*DEFINING_COLUMNS, "added_in"]).to_pylist()
                if row["split"] == split
            ]
            with reading(self.path / schema.TASKS_FOLDER):
                self._split_digests[split] = split_digest(self.manifest, split, rows)
        return self._split_digests[split]

    def table(self, columns: Sequence[str], name: str = schema.TASKS_FOLDER) -> pa.Table:
        """These columns of `tasks/`, or of the table `name`, such as "steps", in the files' order.

        A table that an earlier release lacks has no rows, and a column that it lacks is all nulls.
        """
        if name not in schema.TABLES:
            raise ValueError(f"a release's tables are {', '.join(schema.TABLES)}, not {name!r}")
        known = schema.TABLES[name]
        files = sorted(file for file in self.manifest.files if schema.table_of(file) == name)
        with reading(self.path / name):
            parts = [read_columns(self.path / file, columns, name) for file in files]
            return pa.concat_tables(parts or [known.empty_table().select(list(columns))])

    def rejects(self) -> list[dict[str, str]]:
        """The rows of rejects.parquet, each with its source, icon, stage, reason and detail."""
        return list(read_columns(self.path / schema.REJECTS_FILE, _REJECT_FIELDS).to_pylist())

    def icon_png(self, task_id: str) -> bytes:
        """A picture of the icon that the task was made from."""
        return self._solids.icon_png(self[task_id].solid_id)

    def __getitem__(self, task_id: str) -> Task:
        if task_id not in self._tasks:
            if task_id not in self._rows:
                raise KeyError(f"{self.path} has no task {task_id!r}; its first is {next(iter(self))!r}")
            with reading(self.path / schema.TASKS_FOLDER):
                self._tasks[task_id] = self._make_task(
                    self._table.slice(self._rows[task_id], 1).to_pylist()[0]
                )
        return self._tasks[task_id]

    def _make_task(self, row: dict[str, Any]) -> Task:
        row["initial_pose"] = np.array(row["initial_pose"], np.float64).reshape(3, 3)
        row["initial_pose"].flags.writeable = False
        for name in ("scramble", "reference_path"):
            row[name] = schema.decode_path(row[name])
        row["other_names"] = tuple(row["other_names"] or ())
        return Task(**row, _load_solid=self._solids.solid)

    def __contains__(self, task_id: object) -> bool:
        return task_id in self._rows

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def __reduce__(self) -> tuple[Any, ...]:
        return Release, (self.path,)

    def __repr__(self) -> str:
        return f"<Release of {len(self)} tasks at {self.path}>"


def load(path: str | os.PathLike[str] = DEFAULT_RELEASE) -> Release:
    """Open a release folder. Raises `ReleaseError` if it is missing, damaged or of a newer format."""
    return Release(path)

"""The choice of tasks for work that is too slow for all of a large release."""

import hashlib
import heapq
from dataclasses import dataclass
from typing import Any

from rota.release import Release
from rota_cli.audit.findings import counted


@dataclass(frozen=True)
class Sample:
    """Some or all of the tasks of a split, which has `total` tasks."""

    split: str
    task_ids: list[str]
    total: int

    @property
    def words(self) -> str:
        """The sample as it stands in a sentence, such as "a sample of 100 of the 500 test tasks"."""
        whole = f"the {counted(self.total, f'{self.split} task')}"
        return whole if len(self.task_ids) == self.total else f"a sample of {len(self.task_ids):,} of {whole}"

    def as_data(self) -> dict[str, Any]:
        """Return the sample as the JSON file holds it."""
        return {"split": self.split, "of": self.total, "task_ids": self.task_ids}


def draw_sample(release: Release, size: int, split: str | None = None) -> Sample:
    """Take up to `size` tasks of a split: by default of the test split or, if that is empty, of train.

    The tasks with the lowest hashes are taken, so the choice is repeatable and owes nothing to their names.
    """
    split = split or ("test" if release.task_ids("test") else "train")
    task_ids = release.task_ids(split)
    chosen = heapq.nsmallest(
        size, task_ids, key=lambda name: hashlib.sha256(f"audit:{name}".encode()).digest()
    )
    return Sample(split, sorted(chosen), len(task_ids))

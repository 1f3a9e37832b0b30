"""How a study cuts the test split into blocks, and what it offers for practice."""

import math
from collections.abc import Sequence
from itertools import groupby

from rota.release import Release
from rota.task import Task

BLOCK_SIZE = 20
PRACTICE_TASKS = 3


def make_blocks(tasks: Sequence[Task]) -> list[list[str]]:
    """Cut tasks into the fewest blocks of at most 20, and return each block's task ids.

    The blocks' sizes differ by at most one, and so do their numbers of tasks of each reference length.
    """
    blocks: list[list[Task]] = [[] for _ in range(math.ceil(len(tasks) / BLOCK_SIZE))]
    ordered = sorted(tasks, key=lambda t: (-t.reference_length, t.published_length or 0, t.task_id))
    for _, group in groupby(ordered, key=lambda task: task.reference_length):
        stratum = list(group)
        for first in range(0, len(stratum), len(blocks)):
            blocks.sort(key=lambda block: (len(block), sum(task.reference_length for task in block)))
            for block, task in zip(blocks, stratum[first : first + len(blocks)], strict=False):
                block.append(task)
    return sorted(sorted(task.task_id for task in block) for block in blocks)


def choose_practice(release: Release) -> list[str]:
    """Return the ids of the practice tasks, easiest first.

    They come from the easier half of the train split. None shares a family with a test task or with another.
    """
    rows = release.table(["task_id", "family", "reference_length", "initial_iou"]).to_pylist()
    rows.sort(key=lambda row: (row["reference_length"], -row["initial_iou"], row["task_id"]))
    allowed, taken = set(release.training_ids()), set()
    candidates = []
    for row in rows:
        if row["task_id"] in allowed and row["family"] not in taken:
            taken.add(row["family"])
            candidates.append(row["task_id"])
    stride = max(1, len(candidates) // (2 * PRACTICE_TASKS))
    return candidates[::stride][:PRACTICE_TASKS]

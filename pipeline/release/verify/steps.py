"""Check `steps/` against the meshes. It shares no code with the stage that computes the steps."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from pipeline.release.stored import stored_rows
from pipeline.release.verify.faults import DEGREE_ROUNDING, ROUNDING, named_faults
from rota.actions import ROTATION_COUNT, ROTATIONS, action_parts, apply_path, compose
from rota.arrays import Floats
from rota.progress import progress
from rota.release import Release, schema
from rota.task import Task

Row = dict[str, Any]

_EVERY_MOVE = [action_parts(action) for action in range(ROTATION_COUNT)]


def step_faults(release: Release) -> list[str]:
    """Walk each reference path, and compare every stored step. An earlier release has none to check."""
    faults, seen = [], Counter[str]()
    stored = (
        (split, row) for split in schema.SPLITS for row in stored_rows(release, schema.STEPS_FOLDER, split)
    )
    tasks = groupby(stored, lambda row: (row[0], row[1]["task_id"]))
    for (file_split, task_id), rows in progress(tasks, "steps", len(release)):
        seen[task_id] += 1
        if task_id not in release or release[task_id].split != file_split:
            faults.append(f"{task_id}: it has steps in a {file_split} file, but is no {file_split} task.")
        else:
            faults += named_faults(task_id, _path_faults(release[task_id], [row for _, row in rows]))
    if seen or release.table(["symmetry_count"])["symmetry_count"].null_count < len(release):
        faults += [
            f"{task_id}: its steps are missing or repeated." for task_id in release if seen[task_id] != 1
        ]
    return faults


def _path_faults(task: Task, rows: Sequence[Row]) -> Iterator[str]:
    moves = [*map(action_parts, task.reference_path), (None, None)]
    if [(row["step"], (row["action"], row["angle"])) for row in rows] != list(enumerate(moves)):
        yield "its steps do not have the moves of the reference path."
        return
    for step, row in enumerate(rows):
        pose = apply_path(task.reference_path[:step], task.initial_pose)
        wrong = [] if _agree(row["pose"], pose.ravel(), ROUNDING) else ["pose"]
        wrong += _wrong_scores(task, [row], pose[None])
        if [(move["action"], move["angle"]) for move in row["outcomes"]] != _EVERY_MOVE:
            wrong.append("list of outcomes")
        else:
            after = _wrong_scores(task, row["outcomes"], compose(ROTATIONS, pose))
            wrong += [f"{name} among its outcomes" for name in after]
        yield from (f"step {step} has a wrong {name}." for name in wrong)


def _wrong_scores(task: Task, rows: Sequence[Row], poses: Floats) -> list[str]:
    scores = ("iou", task.iou(poses), ROUNDING), ("pose_error", task.pose_error(poses), DEGREE_ROUNDING)
    return [name for name, fresh, slack in scores if not _agree([row[name] for row in rows], fresh, slack)]


def _agree(stored: Sequence[float], fresh: Floats, slack: float) -> bool:
    return len(stored) == len(fresh) and bool(np.abs(np.array(stored, float) - fresh).max() < slack)

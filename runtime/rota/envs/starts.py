"""How an env chooses the task and the pose that an episode starts with."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rota.actions import apply_path
from rota.arrays import Floats
from rota.errors import RotaError
from rota.limits import MAX_SCRAMBLE_LENGTH
from rota.poses import as_pose, nearest_rotations
from rota.release import Release
from rota.scramble import draw_scramble
from rota.task import Task

_TASK_DRAWS = 100


class StartRequest(NamedTuple):
    """What a reset asks for. None stands for any task of the split, and for the task's own scramble."""

    task_id: str | None
    scramble_lengths: tuple[int, int] | None
    pose: Floats | None = None


class Starts:
    """What an env draws from: the tasks of a split or a list, with their own scrambles or fresh ones."""

    def __init__(
        self,
        release: str | os.PathLike[str] | Release,
        split: str | None,
        task_ids: Sequence[str] | None,
        scramble_lengths: tuple[int, int] | None,
    ) -> None:
        self.release = release if isinstance(release, Release) else Release(release)
        self.usual = StartRequest(None, _checked_lengths(scramble_lengths))
        self._task_ids = self.release.training_ids() if split == "train" else self.release.task_ids(split)
        if task_ids is not None:
            if isinstance(task_ids, str) or not len(task_ids):
                raise ValueError(f"task_ids is a list of one or more task ids, not {task_ids!r}")
            self._task_ids = [self.release[task_id].task_id for task_id in task_ids]
        if not self._task_ids:
            raise RotaError(
                f"{self.release.path} has no {split} tasks. Pass split='all' to use all its tasks."
            )

    def read_options(self, options: Mapping[str, Any] | None) -> StartRequest:
        """Check the `options` of a reset, and fill in what they leave out."""
        chosen = self.usual._asdict() | dict(options or {})
        if unknown := sorted(set(chosen) - set(StartRequest._fields)):
            raise ValueError(f"unknown reset options {unknown}; there are task_id, scramble_lengths and pose")
        if (options or {}).get("scramble_lengths") is not None and chosen["pose"] is not None:
            raise ValueError("a reset takes a pose or scramble_lengths, not both")
        pose = None if chosen["pose"] is None else nearest_rotations(chosen["pose"])
        return StartRequest(chosen["task_id"], _checked_lengths(chosen["scramble_lengths"]), pose)

    def draw(self, random: np.random.Generator, request: StartRequest) -> tuple[Task, Floats]:
        """Draw a task and its starting pose. A solid that every scramble leaves solved is passed over."""

        def below(count: int) -> int:
            return int(random.integers(count))

        task_id, lengths, pose = request
        for _ in range(_TASK_DRAWS):
            task = self.release[self._task_ids[below(len(self._task_ids))] if task_id is None else task_id]
            if pose is not None:
                return task, as_pose(pose)
            if lengths is None:
                return task, task.initial_pose
            scramble = draw_scramble(task.solid.views, below, lengths)
            if scramble is not None:
                return task, apply_path(scramble)
        raise RotaError(
            f"{task.task_id} is too round: every scramble of {lengths} rotations leaves it solved."
        )


def _checked_lengths(lengths: Any) -> tuple[int, int] | None:
    if lengths is None:
        return None
    is_pair = np.shape(lengths) == (2,) and all(isinstance(length, int | np.integer) for length in lengths)
    if not is_pair or not 1 <= lengths[0] <= lengths[1] <= MAX_SCRAMBLE_LENGTH:
        raise ValueError(
            "scramble_lengths is (shortest, longest), both whole numbers of at least 1 "
            f"and at most {MAX_SCRAMBLE_LENGTH:,}, not {lengths!r}"
        )
    return int(lengths[0]), int(lengths[1])

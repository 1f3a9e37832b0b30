"""Follows a solid through an episode, and knows how many moves a shortest path from there would take.

Every move can be undone, so that number changes by at most one. The last pose thus leaves two lengths to
search, and any path of such a length will do.
"""

from typing import NamedTuple

import numpy as np

from rota.actions import ROTATIONS, STOP, compose, inverse_action
from rota.arrays import Bytes, Floats
from rota.protocol import SUCCESS_IOU
from rota.search.exhaustive import POSE_BUDGET
from rota.search.goal_map import recent_goal_map
from rota.search.join import find_candidates
from rota.search.poses import end_poses
from rota.search.quaternions import from_matrix
from rota.task import Task

# Ruling out one length more would take seconds a pose.
LONGEST_SEARCH = 10

# Where paths abound, the first few candidates hold one. Listing them all would be most of the cost.
_CANDIDATE_LIMITS = (64, 4096, 4 * POSE_BUDGET)
_FIRST_BATCH = 2
_POSE_DIGITS = 9

Path = tuple[int, ...]


class Distance(NamedTuple):
    """No path has fewer than `least` moves. `path` is the shortest one that is known, if any."""

    least: int
    path: Path | None

    @property
    def moves(self) -> int | None:
        """The moves left, or None if the search gave up."""
        return self.least if self.path is not None and len(self.path) == self.least else None


class MovesLeft:
    """The `distance` of a task's solid from success, as it is turned from `pose`."""

    def __init__(self, task: Task, pose: Floats) -> None:
        self._views, self._pose = task.solid.views, pose
        self._visited: dict[bytes, Distance] = {}
        is_known = task.search_finished and np.array_equal(pose, task.initial_pose)
        self.distance = self._measure(task.reference_length if is_known else 0, [task.reference_path])

    def step(self, action: int) -> Distance:
        """Follow one action, and return the distance after it."""
        if action != STOP:
            self._pose = compose(ROTATIONS[action], self._pose)
            least, path = self.distance
            self.distance = self._measure(
                max(least - 1, 0), _guesses(path, action) if path is not None else []
            )
        return self.distance

    def move_to(self, pose: Floats) -> Distance:
        """Follow to any pose, for a caller that cannot be sure which actions led there."""
        is_next = np.abs(compose(ROTATIONS, self._pose) - pose).max(axis=(1, 2)) < 10**-_POSE_DIGITS
        if is_next.any():
            return self.step(int(is_next.argmax()))
        self._pose = pose
        self.distance = self._measure(0, [])
        return self.distance

    def _measure(self, least: int, guesses: list[Path]) -> Distance:
        # Adding zero makes -0.0 the same bytes as 0.0.
        key = (self._pose.round(_POSE_DIGITS) + 0.0).tobytes()
        if key not in self._visited:
            self._visited[key] = self._search(least, guesses)
        return self._visited[key]

    def _search(self, least: int, guesses: list[Path]) -> Distance:
        tries = (np.array([guess], np.uint8) for guess in [()] * (least == 0) + guesses)
        path = next((found for paths in tries if (found := self._first_success(paths)) is not None), None)
        for length in range(max(least, 1), LONGEST_SEARCH + 1 if path is None else len(path)):
            shorter, is_finished = self._path_of(length) if length <= LONGEST_SEARCH else (None, False)
            if shorter or not is_finished:
                return Distance(length, shorter or path)
        return Distance(max(least, LONGEST_SEARCH + 1) if path is None else len(path), path)

    def _path_of(self, length: int) -> tuple[Path | None, bool]:
        """Any path of this length, and whether the search came to an end."""
        goals, start = recent_goal_map(self._views), from_matrix(self._pose)
        for limit in _CANDIDATE_LIMITS:
            paths, _, is_complete = find_candidates(goals, start, length, limit)
            can_rule_out = is_complete and len(paths) <= POSE_BUDGET
            # Where too many are left to rule out, only the most hopeful are worth rendering.
            if path := self._first_success(paths if can_rule_out else paths[: limit // 16]):
                return path, True
            if is_complete:
                break
        return None, can_rule_out

    def _first_success(self, paths: Bytes) -> Path | None:
        done = 0
        while len(batch := paths[done : 2 * done + _FIRST_BATCH]):
            scores = self._views.iou(end_poses(self._pose, batch))
            if scores[best := scores.argmax()] >= SUCCESS_IOU:
                return tuple(batch[best].tolist())
            done += len(batch)
        return None


def _guesses(path: Path, action: int) -> list[Path]:
    """Paths that may still succeed after this action, the shortest first. The last one undoes it."""
    undo = (inverse_action(action), *path)
    if action not in path:
        return [path, undo]
    place = path.index(action)
    return [path[:place] + path[place + 1 :], undo]

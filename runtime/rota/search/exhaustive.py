"""Searches all sequences of the 24 rotations, by increasing length, where the goal map has hope."""

from dataclasses import dataclass

import numpy as np

from rota.arrays import Bytes, Floats
from rota.protocol import SUCCESS_IOU
from rota.render.silhouette import Silhouettes
from rota.search.goal_map import GoalMap
from rota.search.join import Candidates, find_candidates
from rota.search.poses import end_poses
from rota.search.quaternions import from_matrix

POSE_BUDGET = 40_000
# Under the stagnation limit, so no path found here can stagnate. Each length costs 19 times the last.
MAX_LENGTH = 11

_CANDIDATE_LIMIT = 2_000_000
_FIRST_BATCH = 16


@dataclass(frozen=True)
class SearchResult:
    """The path that a search found, if any, and how many poses it rendered.

    `finished` is true if every length up to the path's, or else up to the bound, was searched to its end.
    """

    path: tuple[int, ...] | None
    finished: bool
    poses_scored: int


def search(
    views: Silhouettes, goals: GoalMap, pose: Floats, bound: int = MAX_LENGTH, budget: int = POSE_BUDGET
) -> SearchResult:
    """Find the shortest path of at most `bound` moves from an unsolved pose, rendering up to `budget` poses.

    Of equally short paths it gives the one of highest IoU. `goals` is `map_goals(views)`. That map is an
    estimate, so only `pipeline.proof.prove` makes it certain that no path is shorter.
    """
    start, scored, finished = from_matrix(pose), 0, True
    for length in range(1, min(bound, MAX_LENGTH) + 1):
        if scored >= budget:
            return SearchResult(None, False, scored)
        candidates = find_candidates(goals, start, length, _CANDIDATE_LIMIT)
        # Half is kept back, so that a length with too many near misses still leaves a longer path to find.
        scores, exhausted = _score(views, pose, candidates, (budget - scored + 1) // 2)
        scored, finished = scored + len(scores), finished and exhausted and candidates.complete
        if path := _best(candidates.paths, scores):
            return SearchResult(path, finished, scored)
    return SearchResult(None, finished and bound <= MAX_LENGTH, scored)


def _score(views: Silhouettes, pose: Floats, candidates: Candidates, allowance: int) -> tuple[Floats, bool]:
    """Render the most hopeful candidates until the rest cannot win, and say whether it got that far."""
    scores = np.empty(0)
    while (hopeful := int((candidates.ceilings >= scores.max(initial=SUCCESS_IOU)).sum())) > len(scores):
        if len(scores) == allowance:
            return scores, False
        end = min(max(_FIRST_BATCH, 3 * len(scores) // 2), hopeful, allowance)
        scores = np.concatenate([scores, views.iou(end_poses(pose, candidates.paths[len(scores) : end]))])
    return scores, True


def _best(paths: Bytes, scores: Floats) -> tuple[int, ...] | None:
    if not len(scores) or scores.max() < SUCCESS_IOU:
        return None
    return min(tuple(path) for path in paths[np.flatnonzero(scores == scores.max())].tolist())

"""The diagnostics of how a player moves. Each takes scored episodes."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from rota.actions import ANGLES
from rota.protocol import MAX_DECISIONS
from rota_eval.records import SAME_DEGREES, EpisodeRecord, StepRecord
from rota_eval.report.measures.statistics import Interval, spearman

Episodes = Sequence[EpisodeRecord]
States = dict[tuple[str, bytes], list[str]]

MOVE_CLASSES = ("UC", "DC", "UF", "DF")


def _rotations(episodes: Episodes) -> list[tuple[str, StepRecord]]:
    return [
        (episode.task_id, step) for episode in episodes for step in episode.steps if step.action != "STOP"
    ]


def mean_iou_by_step(episodes: Episodes) -> list[float]:
    """Return the mean IoU after 0 to 48 steps, with each episode's final IoU carried forward."""
    curves = np.empty((len(episodes), MAX_DECISIONS + 1))
    for curve, episode in zip(curves, episodes, strict=True):
        curve[:] = episode.final_iou
        curve[: len(episode.steps) + 1] = [episode.initial_iou, *(step.iou_after for step in episode.steps)]
    return list(curves.mean(axis=0).tolist())


def by_reference_length(episodes: Episodes) -> dict[int, list[EpisodeRecord]]:
    """Group the episodes by the length of their task's reference path, shortest first."""
    groups = defaultdict(list)
    for episode in episodes:
        groups[episode.reference_length].append(episode)
    return dict(sorted(groups.items()))


def path_ratios(episodes: Episodes) -> list[float]:
    """Return each success's rotations divided by the length of its reference path."""
    return [episode.rotations / episode.reference_length for episode in episodes if episode.success]


def angle_shares(episodes: Episodes) -> list[float | None]:
    """Return the percentage of rotations by 30, 10, 5 and 1 degrees."""
    counts = Counter(step.angle for _, step in _rotations(episodes))
    return [100 * counts[angle] / counts.total() if counts else None for angle in ANGLES]


def angle_correlations(episodes: Episodes) -> tuple[Interval, Interval]:
    """Correlate the angle chosen with the IoU, and with the pose error, before the move, by rank."""
    rotations = _rotations(episodes)
    task_ids, angles = [task_id for task_id, _ in rotations], [step.angle for _, step in rotations]
    # Rounded, so that one pose reached in two ways is a tie.
    errors = [round(step.pose_error_before, 5) for _, step in rotations]
    ious = [step.iou_before for _, step in rotations]
    return spearman(angles, ious, task_ids), spearman(angles, errors, task_ids)


def move_class(step: StepRecord) -> str:
    """Class a move by IoU (Up or Down) and pose (Closer or Farther). No change is down, or farther."""
    closer = step.pose_error_after < step.pose_error_before - SAME_DEGREES
    return ("U" if step.iou_after > step.iou_before else "D") + ("C" if closer else "F")


def states_of(episodes: Episodes) -> States:
    """Return the class of each rotation, by the task and pose that it was made from."""
    rotations = _rotations(episodes)
    poses = np.rint(np.array([step.pose_before for _, step in rotations]) * 1e6).astype(np.int32)
    states: States = defaultdict(list)
    for (task_id, step), pose in zip(rotations, poses, strict=True):
        states[task_id, pose.tobytes()].append(move_class(step))
    return dict(states)


def matched_classes(own: States, other: States) -> tuple[int, Counter[str]]:
    """Count the states that both players moved from, and the classes of the first one's moves there."""
    shared = own.keys() & other.keys()
    return len(shared), Counter(name for state in shared for name in own[state])

"""Tasks that succeed at a pose far from every listed symmetry.

Success takes an IoU of 0.90, but a symmetry takes 0.98. So a nearly symmetric icon can succeed upside down,
where the pose error counts a winning move as a wrong one.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from rota.actions import apply_path
from rota.arrays import Floats
from rota.progress import progress
from rota.protocol import SUCCESS_IOU, SYMMETRY_IOU
from rota.release import Release
from rota.release.schema import FAR_DEGREES
from rota.search.goal_map import map_goals
from rota.search.polar import rolled_poses
from rota.task import Task
from rota_cli.audit.findings import Card, Finding, Status
from rota_cli.audit.pictures import MOST_CARDS, thumbnail_pair
from rota_cli.audit.remedies import AuditRemedy
from rota_cli.audit.samples import Sample
from rota_eval.report.table import Column, ReportTable

_ROLLS = rolled_poses(np.repeat([0, 1], 360), np.tile(np.arange(360) / 360, 2))
_NUDGES = Rotation.from_rotvec(
    [sign * size * axis for size in (4, 1, 0.25) for sign in (1, -1) for axis in np.eye(3)], degrees=True
).as_matrix()
_STARTS, _MOST_NUDGES = 3, 12
_COLUMNS = (
    Column("task_id", "Task"),
    Column("icon", "Icon"),
    Column("reference_ends_far", "Reference ends far"),
    Column("reference_pose_error", "Pose error at its end °", 1),
    Column("far_iou", "Best IoU far away", 3),
    Column("far_pose_error", "Pose error there °", 1),
)


class _Row(NamedTuple):
    task_id: str
    icon: str
    reference_ends_far: bool
    reference_pose_error: float
    far_iou: float
    far_pose_error: float


def check_far_successes(release: Release, sample: Sample) -> Finding:
    """Find the tasks whose reference path ends far from every symmetry, and those that can succeed there."""
    rows, poses = [], {}
    for task_id in progress(sample.task_ids, "far poses"):
        task = release[task_id]
        if (pose := find_far_success(task)) is not None:
            error = float(task.pose_error(apply_path(task.reference_path, task.initial_pose)))
            far = float(task.iou(pose)), float(task.pose_error(pose))
            rows.append(_Row(task_id, task.icon, error > FAR_DEGREES, error, *far))
            poses[task_id] = pose
    rows.sort(key=lambda row: not row.reference_ends_far)
    misjudged = [row.task_id for row in rows if row.reference_ends_far]
    ending_far = len(misjudged)
    status: Status = "warning" if ending_far else "note" if rows else "pass"
    verdict = f"No success far from every listed symmetry was found in {sample.words}."
    if rows:
        verdict = (
            f"Among {sample.words}, {len(rows):,} can succeed far from every listed symmetry, and the "
            f"reference path does so in {ending_far:,}. This distorts their pose diagnostics, but not "
            "success or SPL."
        )
    cards = []
    one_a_solid = {release[row.task_id].solid_id: row for row in rows}
    for row in list(one_a_solid.values())[:MOST_CARDS]:
        picture = thumbnail_pair(*map(release[row.task_id].silhouette, (np.eye(3), poses[row.task_id])))
        cards.append(Card(picture, [row.icon, f"IoU {row.far_iou:.3f} at {row.far_pose_error:.1f}°"]))
    return Finding(
        "Successes far from a symmetry",
        status,
        verdict,
        f"Success takes an IoU of {SUCCESS_IOU:.2f}, but a listed symmetry takes {SYMMETRY_IOU:.2f}. A "
        "nearly symmetric icon can therefore succeed where its pose error is large, and the direction and "
        f"angle metrics then count good moves as bad. Far means over {FAR_DEGREES}°, the largest move. It "
        "is a warning if a reference path ends there, because the best play is then misjudged. Each "
        "picture shows a target and its far success.",
        {"sample": sample.as_data(), "reference_ends_far": ending_far, "can_succeed_far": len(rows)},
        [ReportTable("tasks", _COLUMNS, rows)],
        cards=cards,
        remedy=AuditRemedy("retire the tasks whose path ends far", retire=misjudged) if misjudged else None,
    )


def find_far_success(task: Task) -> Floats | None:
    """Look for a pose that succeeds far from every listed symmetry, and return the best one that is found.

    The search climbs from the reference path's end, from the best rolls of the front and back views, and from
    the best places in the goal map. What it returns was rendered, but it can miss a success.
    """
    hopeful = Rotation.from_quat(map_goals(task.solid.views).centres, scalar_first=True).as_matrix()
    best, best_iou = None, SUCCESS_IOU
    for poses in (apply_path(task.reference_path, task.initial_pose)[None], _ROLLS, hopeful):
        for start, start_iou in _best_far(task, poses, _STARTS):
            pose, iou = _climb(task, start, start_iou)
            if iou >= best_iou:
                best, best_iou = pose, iou
    return best


def _climb(task: Task, pose: Floats, iou: float) -> tuple[Floats, float]:
    for _ in range(_MOST_NUDGES):
        nudged = _best_far(task, _NUDGES @ pose, 1)
        if not nudged or nudged[0][1] <= iou:
            break
        pose, iou = nudged[0]
    return pose, iou


def _best_far(task: Task, poses: Floats, count: int) -> list[tuple[Floats, float]]:
    """Of the poses that are far from every symmetry, those of highest IoU, each with its IoU."""
    far = poses[task.pose_error(poses) > FAR_DEGREES]
    ious = task.iou(far) if len(far) else np.empty(0)
    return [(far[row], float(ious[row])) for row in np.argsort(-ious, kind="stable")[:count]]

"""The slow examinations of a release, on all cores. Each returns a sentence and the faults."""

from collections import Counter
from collections.abc import Callable
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from typing import Any

from pipeline.engine.workers import CRASHED, Workers, map_items
from pipeline.proof import WORK_BUDGET, Proof, prove
from pipeline.stages.paths.raycast import DEPTH_TOLERANCE, raycast_faults, raycast_task
from rota.actions import format_path
from rota.progress import progress
from rota.release import Release
from rota.task import Task

_open_release = cache(Release)


def raycast_release(release: Release) -> tuple[str, list[str]]:
    """Render three poses of every task again by rays."""
    results, faults = _for_each_task(release, "raycast", _raycast)
    faults += [f"{name}: {fault}" for name, figures in results.items() for fault in raycast_faults(*figures)]
    iou, depths = map(min, zip((1.0, 1.0), *results.values(), strict=True))
    worst = f"silhouette IoU {iou:.4f}; {depths:.2%} of depths within {DEPTH_TOLERANCE} units"
    return f"Rays against our renderer, at worst: {worst}.", faults


def prove_release(release: Release) -> tuple[str, list[str]]:
    """Derive each task's proof again. A shorter path is a fault, and so is a claim that is not confirmed."""
    budget = max(WORK_BUDGET, release.manifest.recipe["proof"].get("work_budget", 0))
    results, faults = _for_each_task(release, "proofs", partial(_prove, budget))
    for row in release.table(["task_id", "proof"]).to_pylist():
        if (proof := results.get(row["task_id"])) and proof.path:
            faults.append(f"{row['task_id']}: refuted by the shorter path {format_path(proof.path)}.")
        elif proof and row["proof"] == "proved" != proof.status:
            faults.append(f"{row['task_id']}: it is stored as proved, but comes out {proof.status}.")
    counts = Counter(proof.status for proof in results.values())
    rest = f"{counts['refuted']} refuted, {counts['undecided']} undecided"
    return f"{counts['proved']} of {len(release)} paths proved shortest; {rest}.", faults


def _raycast(task: Task) -> tuple[float, float]:
    return raycast_task(task.solid.views, task.scramble, task.reference_path)


def _prove(budget: int, task: Task) -> Proof:
    return prove(task.solid.views, task.initial_pose, task.reference_length, budget)


def _on_task(function: Callable[[Task], Any], folder: Path, task_id: str) -> Any:
    return function(_open_release(folder)[task_id])


def _for_each_task(
    release: Release, name: str, function: Callable[[Task], Any]
) -> tuple[dict[str, Any], list[str]]:
    with closing(Workers()) as workers:
        found = map_items(workers, partial(_on_task, function, release.path), ((t, t) for t in release), 4)
        results = dict(sorted(progress(found, name, len(release))))
    crashes = [f"{task_id}: it crashed a worker." for task_id, result in results.items() if result is CRASHED]
    return {task_id: result for task_id, result in results.items() if result is not CRASHED}, crashes

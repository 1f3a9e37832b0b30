"""The ray-cast audit of a release, on all cores."""

from contextlib import closing
from functools import cache, partial
from pathlib import Path

from pipeline.engine.workers import CRASHED, Workers, map_items
from pipeline.stages import raycast_audit as audit
from rota.progress import progress
from rota.release import Release

_open_release = cache(Release)


def _audit(folder: Path, task_id: str) -> tuple[float, float]:
    task = _open_release(folder)[task_id]
    return audit.audit_task(task.solid.views, task.scramble, task.reference_path)


def audit_release(release: Release) -> tuple[str, list[str]]:
    """Audit every task. Return a sentence with the worst figures, and the faults."""
    faults, worst_iou, worst_depth = [], 1.0, 1.0
    with closing(Workers()) as workers:
        results = map_items(workers, partial(_audit, release.path), ((name, name) for name in release), 4)
        for task_id, result in progress(results, "raycast", len(release)):
            if result is CRASHED:
                faults.append(f"{task_id}: Open3D crashed on it.")
                continue
            worst_iou, worst_depth = min(worst_iou, result[0]), min(worst_depth, result[1])
            faults += [f"{task_id}: {fault}" for fault in audit.audit_faults(*result)]
    sentence = (
        f"Rays against our renderer, at worst: silhouette IoU {worst_iou:.4f}; "
        f"{worst_depth:.2%} of depths within {audit.DEPTH_TOLERANCE} units."
    )
    return sentence, sorted(faults)

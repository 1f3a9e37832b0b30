"""Checks of the split against the release that is being extended, or made again."""

from collections.abc import Iterator

import numpy as np

from pipeline.engine.stage import check
from pipeline.engine.tables import Items
from pipeline.look_alikes.shapes import shapes_on
from pipeline.release.stored import stored_batches
from pipeline.results import Scramble, Solid, Splits, Target
from pipeline.stages.tasks.twins import look_alikes_among
from pipeline.versions.parent import Parent
from pipeline.versions.rebuild import Original
from rota.release import schema
from rota.release.manifest import PROTOCOL_SETTINGS, task_digest


@check()
def earlier_tasks_are_kept(
    splits: Splits, solids: Items[Solid], scrambles: Items[Scramble], parent: Parent | None
) -> Iterator[str]:
    """Each task of the earlier release is retired, or has the id, solid, scramble and side stored there."""
    if not parent:
        return
    for task_id in parent.tasks:
        task = parent.release[task_id]
        if (task_id in splits) != (task_id in parent.kept):
            yield f"{task_id}: this earlier task is {'not retired' if task_id in splits else 'lost'}."
        elif task_id not in splits:
            continue
        elif splits[task_id] != task.split:
            yield f"{task_id}: it has moved from {task.split} to {splits[task_id]}."
        elif (scrambles.origin(task_id).id, scrambles[task_id].path) != (task.solid_id, task.scramble):
            yield f"{task_id}: its scramble or its solid's id has changed."
    for meshes in stored_batches(parent.release, schema.MESHES_FOLDER, 16):
        for row, name in enumerate(meshes["solid_id"].to_pylist()):
            if name in parent.solids and name in solids.table.rows:
                solid = solids[name]
                stored = (meshes[column][row].values.flatten() for column in ("vertices", "faces"))
                if not all(map(np.array_equal, stored, (solid.vertices.ravel(), solid.faces.ravel()))):
                    yield f"{name}: its solid has changed."


@check()
def no_look_alike_changes_side(
    splits: Splits,
    solids: Items[Solid],
    targets: Items[Target],
    scrambles: Items[Scramble],
    parent: Parent | None,
    family_iou: float,
) -> Iterator[str]:
    """Compared afresh, no new task looks like a kept or retired one of the earlier release's other side."""
    if not parent:
        return
    for side, other in (("train", "test"), ("test", "train")):
        new = {scrambles.origin(task) for task in splits if splits[task] == side and task not in parent.tasks}
        shapes = shapes_on(other, parent) if new else []
        for icon, alike in look_alikes_among(shapes, sorted(new), solids, targets, family_iou):
            yield f"{icon.title} is in {side}, but looks like {alike[0].described}."


@check()
def rebuilt_tasks_are_the_same(
    splits: Splits, scrambles: Items[Scramble], original: Original | None
) -> Iterator[str]:
    """With `--from`, the tasks have the digest of the release that is being made again."""
    tasks = (
        (name, scrambles.origin(name).sha256, side, scrambles[name].path) for name, side in splits.items()
    )
    if original and task_digest(tasks, PROTOCOL_SETTINGS) != original.manifest["digest"]:
        yield f"The same icons and recipe no longer give the tasks of {original.folder}: the digest differs."
        yield from original.other_libraries()

"""The states along each reference path."""

from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from pipeline.engine.stage import check, stage
from pipeline.engine.tables import Items
from pipeline.geometry.views import views_of
from pipeline.results import Moves, Reference, Scramble, Solid, Target, Walk
from rota.actions import ROTATIONS, apply_path, compose
from rota.arrays import Floats
from rota.render.images import panel, to_png
from rota.render.shading import shaded_view
from rota.render.silhouette import unpack
from rota.task import LoadedSolid


@stage()
def steps(solids: Solid, targets: Target, scrambles: Scramble, references: Reference) -> Walk:
    """A task's first panel, each state of its reference path, and where every move from there leads."""
    solid = LoadedSolid(views_of(solids), targets.symmetries)
    return walk_along(references.path, solid, apply_path(scrambles.path))


def walk_along(path: Moves, solid: LoadedSolid, start: Floats) -> Walk:
    """Draw the panel at `start`, and score each state of the path and its 24 neighbours."""
    poses = np.array(list(accumulate(path, lambda pose, move: apply_path([move], pose), initial=start)))
    scored = np.concatenate([poses[:, None], compose(ROTATIONS, poses[:, None])], axis=1)
    ious = solid.views.iou(scored.reshape(-1, 3, 3)).reshape(len(poses), -1)
    first_views = {
        "target": unpack(solid.views.target),
        "shaded": shaded_view(solid.mesh, start),
        "current": unpack(solid.views.render(start)[0][0]),
    }
    return Walk(to_png(panel(first_views)), poses, ious, solid.pose_error(scored))


@check()
def every_task_has_steps(steps: Items[Walk], references: Items[Reference]) -> Iterator[str]:
    """No task is lost here, after its path was found."""
    for task_id in sorted(set(references) - set(steps)):
        yield f"{task_id}: it has no steps. {steps.table.refusals[references.origin(task_id).id].why}"

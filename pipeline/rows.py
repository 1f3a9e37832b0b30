"""A finished build as the rows of the release's tables."""

from typing import Any

import pyarrow as pa

from pipeline.build import Build
from pipeline.references import METHODS
from rota import schema
from rota.actions import apply_path


def _image(png: bytes, name: str) -> dict[str, Any]:
    return {"bytes": png, "path": f"{name}.png"}


def task_row(build: Build, task_id: str) -> dict[str, Any]:
    task = build.planned[task_id]
    icon, target = build.icons[task.solid_id], build.targets[task.solid_id]
    start, reference = build.scrambles[task_id].note, build.references[task_id].note
    return {
        "task_id": task_id,
        "split": build.splits[task_id],
        "solid_id": task.solid_id,
        "source": icon.source,
        "icon": icon.name,
        "author": icon.author,
        "license": icon.license,
        "family": build.families[task.solid_id],
        "scramble": schema.encode_path(start.path),
        "initial_pose": apply_path(start.path).ravel().tolist(),
        "initial_iou": start.iou,
        "reference_path": schema.encode_path(reference.path),
        "reference_length": len(reference.path),
        "reference_iou": reference.iou,
        "reference_method": reference.method,
        **{f"{method}_length": length for method, length in zip(METHODS, reference.lengths, strict=True)},
        "search_finished": build.shortest[task_id].note.finished,
        "published_length": task.published_length,
        "front_iou": build.fidelity[task.solid_id].note,
        "target_pixels": target.note["pixels"],
        "icon_sha256": icon.sha256,
        "target_image": _image(build.cache.load(target).png, f"{task_id}-target"),
        "initial_image": _image(build.cache.load(build.scrambles[task_id]).png, f"{task_id}-initial"),
    }


def mesh_row(build: Build, solid_id: str) -> pa.Table:
    solid, target, fidelity = (
        build.cache.load(stage[solid_id]) for stage in (build.solids, build.targets, build.fidelity)
    )
    lists = [
        pa.ListArray.from_arrays(
            [0, len(values)], pa.FixedSizeListArray.from_arrays(values.ravel(), values[0].size)
        )
        for values in (solid.vertices, solid.faces, target.symmetries)
    ]
    return pa.table([[solid_id], *lists, [_image(fidelity.icon_png, solid_id)]], schema=schema.MESHES)

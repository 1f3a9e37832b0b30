"""What goes into a release, and its rows in the release's tables."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from pipeline.engine.tables import Items
from pipeline.results import (
    METHODS,
    Families,
    Fidelity,
    FilteredOut,
    FilterMeasures,
    Found,
    Moves,
    Provenance,
    Reference,
    Scramble,
    Solid,
    Splits,
    Target,
    Walk,
)
from rota.actions import ROTATION_COUNT, apply_path
from rota.release import schema

_EVERY_MOVE = pa.array(schema.encode_path(range(ROTATION_COUNT)), schema.PATH.value_type)


@dataclass(frozen=True)
class Contents:
    """The results that a release is written from, each under the name of its stage, and the recipe."""

    icons: Items[bytes]
    filtered_outlines: Items[FilterMeasures] | None
    solids: Items[Solid]
    fidelity: Items[Fidelity]
    targets: Items[Target]
    scrambles: Items[Scramble]
    shortest: Items[Found]
    references: Items[Reference]
    steps: Items[Walk]
    families: Families
    splits: Splits
    provenance: Provenance
    recipe: dict[str, Any]

    def task_ids(self, split: str) -> list[str]:
        """The tasks of `train` or `test`, in order."""
        return [task_id for task_id, side in self.splits.items() if side == split]

    def reject_rows(self, pictures: Mapping[str, bytes]) -> Iterator[dict[str, Any]]:
        """The rows of rejects.parquet, given the pictures of those icons that have one."""
        for icon, stage, why in self.references.table.rejects:
            yield {
                "source": icon.source,
                "icon": icon.name,
                "stage": stage,
                "reason": why.reason,
                "detail": why.detail,
                "other_names": list(icon.other_names),
                "picture": _image(png, icon.id) if (png := pictures.get(icon.id)) else None,
            }

    def icon_rows(self) -> Iterator[dict[str, Any]]:
        """The rows of icons.parquet."""
        table, passed = self.references.table, self.filtered_outlines or dict[str, FilterMeasures]()
        refusals = {icon: why for icon, _, why in table.rejects}
        icons = [*map(self.solids.origin, table.icon_ids), *refusals]
        for icon in sorted(icons, key=lambda icon: (icon.source, icon.name)):
            why = refusals.get(icon)
            measures = why.measures if isinstance(why, FilteredOut) else passed.get(icon.id)
            yield {
                "source": icon.source,
                "icon": icon.name,
                "solid_id": None if why else icon.id,
                "kept": not why,
                **(asdict(measures) if measures else {}),
            }

    def task_row(self, task_id: str) -> dict[str, Any]:
        """A row of `tasks/`."""
        icon = self.references.origin(task_id)
        target, start, reference = self.targets[icon.id], self.scrambles[task_id], self.references[task_id]
        walk = self.steps[task_id]
        last_error = float(walk.pose_errors[-1, 0])
        return {
            "task_id": task_id,
            "initial_panel": _image(walk.png, f"{task_id}-panel"),
            "split": self.splits[task_id],
            "solid_id": icon.id,
            "source": icon.source,
            "icon": icon.name,
            "author": icon.author,
            "license": icon.license,
            "family": self.families[icon.id],
            "scramble": schema.encode_path(start.path),
            "initial_pose": apply_path(start.path).ravel().tolist(),
            "initial_iou": start.iou,
            "reference_path": schema.encode_path(reference.path),
            "reference_length": len(reference.path),
            "reference_iou": reference.iou,
            "reference_method": reference.method,
            **{f"{method}_length": length for method, length in zip(METHODS, reference.lengths, strict=True)},
            "search_finished": self.shortest[task_id].finished,
            "published_length": start.published_length,
            "front_iou": self.fidelity[icon.id].front_iou,
            "target_pixels": target.pixels,
            "icon_sha256": icon.sha256,
            "target_image": _image(target.png, f"{task_id}-target"),
            "initial_image": _image(start.png, f"{task_id}-initial"),
            "proof": reference.proof,
            "symmetry_count": len(target.symmetries),
            "reference_pose_error": last_error,
            "reference_ends_far": last_error > schema.FAR_DEGREES,
            "other_names": list(icon.other_names),
            "added_in": self.provenance.added_in.get(task_id, self.provenance.version),
        }

    def step_rows(self, task_id: str) -> pa.Table:
        """A task's rows of `steps/`."""
        return step_rows(task_id, self.references[task_id].path, self.steps[task_id])

    def mesh_row(self, solid_id: str) -> pa.Table:
        """A row of `meshes/`, as a table of its own."""
        solid = self.solids[solid_id]
        lists = [
            pa.ListArray.from_arrays(
                [0, len(values)], pa.FixedSizeListArray.from_arrays(values.ravel(), values[0].size)
            )
            for values in (solid.vertices, solid.faces, self.targets[solid_id].symmetries)
        ]
        picture = _image(self.fidelity[solid_id].png, solid_id)
        return pa.table([[solid_id], *lists, [picture]], schema=schema.MESHES)


def step_rows(task_id: str, path: Moves, walk: Walk) -> pa.Table:
    """Make the rows of `steps/` for one reference path."""
    numbers = np.arange(len(walk.poses), dtype=np.int32)
    offsets = np.arange(len(walk.poses) + 1, dtype=np.int32)
    every_move = pa.concat_arrays([_EVERY_MOVE] * len(numbers)).flatten()
    scores = walk.ious[:, 1:].ravel(), walk.pose_errors[:, 1:].ravel()
    outcomes = pa.StructArray.from_arrays([*every_move, *scores], fields=list(schema.OUTCOMES.value_type))
    action, angle = pa.array([*schema.encode_path(path), None], _EVERY_MOVE.type).flatten()
    columns = {
        "task_id": [task_id] * len(numbers),
        "step": numbers,
        "pose": pa.ListArray.from_arrays(9 * offsets, walk.poses.ravel()),
        "iou": walk.ious[:, 0],
        "pose_error": walk.pose_errors[:, 0],
        "action": action,
        "angle": angle,
        "outcomes": pa.ListArray.from_arrays(ROTATION_COUNT * offsets, outcomes),
    }
    return pa.table(columns, schema=schema.TABLES[schema.STEPS_FOLDER])


def _image(png: bytes, name: str) -> dict[str, Any]:
    return {"bytes": png, "path": f"{name}.png"}

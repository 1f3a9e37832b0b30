"""What goes into a release, and its rows. A new column is one line in the schema, and one in a row here.

An inherited row is copied as it is stored, so new libraries cannot change it.
"""

import heapq
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa

from pipeline.engine.tables import Items, Origin
from pipeline.release.inheritance import Inheritance
from pipeline.release.stored import stored_batches, stored_rows
from pipeline.results import (
    METHODS,
    Completed,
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
from rota.release.manifest import PROTOCOL_SETTINGS, task_digest

Row = dict[str, Any]

_EVERY_MOVE = pa.array(schema.encode_path(range(ROTATION_COUNT)), schema.PATH.value_type)


@dataclass(frozen=True)
class Contents:
    """The results that a release is written from, each under the name of its stage or setting."""

    inherited: Inheritance
    completed: Items[Completed]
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
    libraries: dict[str, str | None]

    def task_rows(self, split: str) -> Iterator[Row]:
        """The rows of `tasks/` for one split, in the order of their ids."""
        stored = (row for batch in self._stored(schema.TASKS_FOLDER, split) for row in batch.to_pylist())
        kept = (self._inherited_row(row) for row in stored if row["task_id"] in self.inherited.kept)
        new = (self._task_row(task_id) for task_id in self.references if self.splits[task_id] == split)
        return heapq.merge(kept, new, key=itemgetter("task_id"))

    def _task_row(self, task_id: str) -> Row:
        icon = self.references.origin(task_id)
        target, start, reference = self.targets[icon.id], self.scrambles[task_id], self.references[task_id]
        return {
            "task_id": task_id,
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
            **_path_columns(task_id, reference.path, reference.proof, self.steps[task_id]),
            "reference_method": reference.method,
            **{f"{method}_length": length for method, length in zip(METHODS, reference.lengths, strict=True)},
            "search_finished": self.shortest[task_id].finished,
            "published_length": start.published_length,
            "front_iou": self.fidelity[icon.id].front_iou,
            "target_pixels": target.pixels,
            "icon_sha256": icon.sha256,
            "target_image": _image(target.png, f"{task_id}-target"),
            "initial_image": _image(start.png, f"{task_id}-initial"),
            "symmetry_count": len(target.symmetries),
            "other_names": list(icon.other_names),
            "added_in": self.inherited.version,
        }

    def _inherited_row(self, row: Row) -> Row:
        """Only its family's name can change. It gains what its format lacked, and a proof if one is asked."""
        task_id, task = row["task_id"], self.inherited.kept[row["task_id"]]
        row |= {"family": self.families[task.icon.id], "added_in": task.added_in}
        if self.completed:
            path, proof, walk = self.completed[task.icon.id].tasks[task_id]
            row |= {"reference_method": "proof"} if len(path) < row["reference_length"] else {}
            row |= _path_columns(task_id, path, proof, walk)
            row["symmetry_count"] = len(self.inherited.release[task_id].symmetries)
            row["other_names"] = list(task.icon.other_names)
        return row if self.recipe["proof"]["enabled"] else row | {"proof": None}

    def step_rows(self, split: str) -> Iterator[pa.Table]:
        """The rows of `steps/` for one split, a task at a time."""

        def rows_of(task_id: str) -> pa.Table:
            if task_id not in self.inherited.kept:
                return step_rows(task_id, self.references[task_id].path, self.steps[task_id])
            path, _, walk = self.completed[self.inherited.kept[task_id].icon.id].tasks[task_id]
            return step_rows(task_id, path, walk)

        copied = {} if self.completed else self.inherited.kept
        new = (rows_of(name) for name, side in self.splits.items() if side == split and name not in copied)
        return self._merged(schema.STEPS_FOLDER, split, copied, new)

    def mesh_rows(self) -> Iterator[pa.Table]:
        """The rows of `meshes/`, each as a table of its own."""
        new = map(self._mesh_row, sorted(self.references.table.icon_ids))
        return self._merged(schema.MESHES_FOLDER, "", self.inherited.solids, new)

    def _mesh_row(self, solid_id: str) -> pa.Table:
        solid = self.solids[solid_id]
        lists = [
            pa.ListArray.from_arrays(
                [0, len(values)], pa.FixedSizeListArray.from_arrays(values.ravel(), values[0].size)
            )
            for values in (solid.vertices, solid.faces, self.targets[solid_id].symmetries)
        ]
        picture = _image(self.fidelity[solid_id].png, solid_id)
        return pa.table([[solid_id], *lists, [picture]], schema=schema.MESHES)

    def earlier_rejects(self) -> dict[tuple[str, str], int]:
        """The version of each inherited reject, by source and name. An icon given again is judged again."""
        if not self.inherited:
            return {}
        parent, table = self.inherited.release, self.references.table
        given = [*map(self.solids.origin, table.icon_ids), *(reject.origin for reject in table.rejects)]
        judged = {(icon.source, icon.name) for icon in given}
        rows = parent.table(["source", "icon", "rejected_in"], schema.REJECTS_FILE).to_pylist()
        # A release without that column holds only its own rejects.
        return {
            _name(row): row["rejected_in"] or parent.manifest.version
            for row in rows
            if _name(row) not in judged
        }

    def reject_rows(self, pictures: Mapping[str, bytes]) -> Iterator[Row]:
        """The rows of rejects.parquet, given the pictures of those new rejects that have one."""
        if earlier := self.earlier_rejects():
            stored = stored_rows(self.inherited.release, schema.REJECTS_FILE)
            yield from (row | {"rejected_in": earlier[_name(row)]} for row in stored if _name(row) in earlier)
        for icon, stage, why in self.references.table.rejects:
            yield {
                "source": icon.source,
                "icon": icon.name,
                "stage": stage,
                "reason": why.reason,
                "detail": why.detail,
                "other_names": list(icon.other_names),
                "picture": _image(png, icon.id) if (png := pictures.get(icon.id)) else None,
                "rejected_in": self.inherited.version,
            }

    def icon_rows(self) -> list[Row]:
        """The rows of icons.parquet. An inherited task keeps its measures unless the filter has changed."""
        table, passed = self.references.table, self.filtered_outlines or dict[str, FilterMeasures]()
        rows = [_icon_row(self.solids.origin(name), True, passed.get(name)) for name in table.icon_ids]
        for icon, _, why in table.rejects:
            rows.append(
                _icon_row(icon, False, why.measures if isinstance(why, FilteredOut) else passed.get(icon.id))
            )
        stored = {_name(row): row for batch in self._stored(schema.ICONS_FILE) for row in batch.to_pylist()}
        for source, name in self.earlier_rejects():
            rows.append(stored.get((source, name)) or {"source": source, "icon": name, "kept": False})
        if self.inherited and self.inherited.release.manifest.recipe["filter"] != self.recipe["filter"]:
            stored = {}
        for icon in (task.icon for task in self.inherited.solids.values()):
            rows.append(stored.get((icon.source, icon.name)) or _icon_row(icon, True, None))
        return sorted(rows, key=_name)

    def _stored(self, table: str, split: str = "") -> Iterable[pa.RecordBatch]:
        return stored_batches(self.inherited.release, table, 256, split) if self.inherited else ()

    def _merged(
        self, table: str, split: str, copied: Mapping[str, object], new: Iterable[pa.Table]
    ) -> Iterator[pa.Table]:
        """Put the stored rows that are `copied` among the new ones. The first column has the ids."""

        def kept() -> Iterator[pa.Table]:
            for batch in self._stored(table, split) if copied else ():
                rows, start = pa.table(batch).cast(schema.TABLES[table]), 0
                for name, group in groupby(rows[0].to_pylist()):
                    count = len(list(group))
                    yield from [rows.slice(start, count)] * (name in copied)
                    start += count

        return heapq.merge(kept(), new, key=lambda rows: rows[0][0].as_py())


def digest_of(splits: Splits, inherited: Inheritance, scrambles: Items[Scramble]) -> str:
    """The digest of a build's tasks."""
    kept = ((name, task.icon.sha256, splits[name], task.scramble) for name, task in inherited.kept.items())
    new = (
        (n, scrambles.origin(n).sha256, splits[n], scrambles[n].path)
        for n in splits
        if n not in inherited.kept
    )
    return task_digest([*kept, *new], PROTOCOL_SETTINGS)


def _path_columns(task_id: str, path: Moves, proof: str | None, walk: Walk) -> Row:
    last_error = float(walk.pose_errors[-1, 0])
    return {
        "initial_panel": _image(walk.png, f"{task_id}-panel"),
        "reference_path": schema.encode_path(path),
        "reference_length": len(path),
        "reference_iou": float(walk.ious[-1, 0]),
        "proof": proof,
        "reference_pose_error": last_error,
        "reference_ends_far": last_error > schema.FAR_DEGREES,
    }


def _name(row: Row) -> tuple[str, str]:
    return row["source"], row["icon"]


def _icon_row(icon: Origin, kept: bool, measures: FilterMeasures | None) -> Row:
    names = {"source": icon.source, "icon": icon.name, "solid_id": icon.id if kept else None}
    return {**names, "kept": kept, **(asdict(measures) if measures else {})}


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


def _image(png: bytes, name: str) -> Row:
    return {"bytes": png, "path": f"{name}.png"}

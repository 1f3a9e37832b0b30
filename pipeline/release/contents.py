"""What goes into a release, and its rows in the release's tables."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from pipeline.engine.tables import Items
from pipeline.results import METHODS, Families, Fidelity, Found, Reference, Scramble, Solid, Splits, Target
from rota.actions import apply_path
from rota.release import schema


@dataclass(frozen=True)
class Contents:
    """The results that a release is written from, each under the name of its stage, and the recipe."""

    icons: Items[bytes]
    solids: Items[Solid]
    fidelity: Items[Fidelity]
    targets: Items[Target]
    scrambles: Items[Scramble]
    shortest: Items[Found]
    references: Items[Reference]
    families: Families
    splits: Splits
    recipe: dict[str, Any]

    def task_ids(self, split: str) -> list[str]:
        """The tasks of `train` or `test`, in order."""
        return [task_id for task_id, side in self.splits.items() if side == split]

    def reject_rows(self) -> list[dict[str, str]]:
        """The rows of rejects.parquet."""
        rejects = self.references.table.rejects
        rows = ((icon.source, icon.name, stage, why.reason, why.detail) for icon, stage, why in rejects)
        return [dict(zip(schema.REJECTS.names, row, strict=True)) for row in rows]

    def task_row(self, task_id: str) -> dict[str, Any]:
        """A row of `tasks/`."""
        icon = self.icons.origin(self.references.origin(task_id).id)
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
        }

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


def _image(png: bytes, name: str) -> dict[str, Any]:
    return {"bytes": png, "path": f"{name}.png"}

"""The shapes of another release, among which to look for a new icon's twins."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.compute as pc

from pipeline.look_alikes.by_shape import Gallery, full_size, packed
from pipeline.sources.roster import SOURCE
from pipeline.versions.parent import Parent
from rota.arrays import Words
from rota.progress import progress
from rota.release import Release, schema
from rota.render.images import from_png, to_png
from rota.render.silhouette import unpack
from rota.search.polar import signatures


class KnownShape(NamedTuple):
    """An icon of another release. `target` gives its silhouette at full size."""

    id: str
    source: str
    name: str
    described: str
    family: str
    target: Callable[[], Words]


def gallery_of(shapes: Sequence[KnownShape], iou: float) -> Gallery:
    """Index some shapes by their places in the sequence."""
    each = (signatures(shape.target()[None]) for shape in progress(shapes, "earlier shapes"))
    return Gallery(each, lambda row: shapes[row].target(), iou)


def shape_from_png(png: bytes) -> Words:
    """Read a stored silhouette."""
    return packed(from_png(png))


def release_shapes(release: Release, task_ids: Collection[str]) -> Iterator[KnownShape]:
    """The solids of these tasks, each once, in the order in which they are stored."""
    columns = ["solid_id", "task_id", "source", "icon", "split", "family", "target_image"]
    rows = release.table(columns).sort_by([("task_id", "descending")]).to_pylist()
    for name, row in sorted({row["solid_id"]: row for row in rows if row["task_id"] in task_ids}.items()):
        described = f"{row['source']}/{row['icon']} ({row['split']} task {row['task_id']})"
        target: Callable[[], Words] = partial(shape_from_png, row["target_image"]["bytes"])
        if row["source"] == SOURCE:  # only the published recipe leaves a solid small
            target = partial(_enlarged_target, release, row["task_id"])
        yield KnownShape(name, row["source"], row["icon"], described, row["family"], target)


def avoided_rows(digest: str, folder: Path) -> list[dict[str, Any]]:
    """The rows of avoided.parquet for one release. `folder` has that release, or one that avoids it."""
    release, columns = Release(folder), schema.TABLES[schema.AVOIDED_FILE].names
    recorded = release.table(columns, schema.AVOIDED_FILE).filter(pc.field("release") == digest)
    if len(recorded) or release.digest != digest:
        return list(recorded.to_pylist())
    return [
        dict(zip(columns, (digest, shape.id, shape.source, shape.name, _image_of(shape)), strict=True))
        for shape in release_shapes(release, release)
    ]


def _image_of(shape: KnownShape) -> dict[str, Any]:
    return {"bytes": to_png(unpack(shape.target())), "path": f"{shape.id}.png"}


def recorded_shape(row: Mapping[str, Any], remark: str = "") -> KnownShape:
    """The shape of a row of retired.parquet or avoided.parquet."""
    name, source, icon = row["solid_id"], row["source"], row["icon"]
    target = partial(shape_from_png, row["target_image"]["bytes"])
    return KnownShape(name, source, icon, f"{source}/{icon}{remark}", name, target)


def shapes_on(side: str, parent: Parent) -> list[KnownShape]:
    """The parent's kept and retired shapes of one side. A family that is on both counts as test."""
    families = (
        family for family in parent.families if ("test" in parent.sides_of(family)) == (side == "test")
    )
    solids = {name for family in families for name in family}
    kept = {task_id for task_id, task in parent.kept.items() if task.icon.id in solids}
    retired = (
        recorded_shape(row, f" (retired from {side})") for row in parent.retired if row["split"] == side
    )
    return [*release_shapes(parent.release, kept), *retired]


def _enlarged_target(release: Release, task_id: str) -> Words:
    return full_size(release[task_id].solid.views).target

"""An icon as the matcher sees it, and the shapes of a release, of its records and of the published icons."""

import hashlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np

from pipeline.engine.tables import Origin
from pipeline.geometry.solid import build_solid
from pipeline.geometry.views import views_of
from pipeline.look_alikes.style_names import Name
from pipeline.sources.roster import SOURCE, PublishedTask, read_roster
from pipeline.svg import read_outline
from rota.arrays import Words
from rota.protocol import OUTLINE_RADIUS
from rota.release import Release, schema
from rota.render.images import from_png, to_png
from rota.render.mesh import Mesh
from rota.render.silhouette import Silhouettes, unpack

ORIGIN_COLUMNS = ("solid_id", "source", "icon", "author", "license", "icon_sha256")


@dataclass(frozen=True, eq=False)
class Shape:
    """An icon's target. `png` gives it at full size, and `solid` is needed to match it with others."""

    icon: Origin
    png: Callable[[], bytes] | None = None
    solid: Callable[[], Silhouettes] | None = None
    family: str | None = None
    split: str | None = None
    task_ids: list[str] = field(default_factory=list)

    @property
    def name(self) -> Name:
        """Its source and name."""
        return self.icon.source, self.icon.name

    @property
    def described(self) -> str:
        """Its source and name, and where it stands in its release."""
        place = f"{self.split} task {self.task_ids[0]}" if self.task_ids else f"retired from {self.split}"
        return f"{self.icon.source}/{self.icon.name}" + (f" ({place})" if self.split else "")

    def views(self) -> Silhouettes:
        """The solid at full size. Only its front and back hold good."""
        assert self.solid is not None
        return _full_size(self.solid())

    def target(self) -> Words:
        """The silhouette at full size, in the renderer's bits."""
        if self.png is None:
            return self.views().target
        return np.packbits(from_png(self.png()) > 0, bitorder="little").view(np.uint64)

    def target_png(self) -> bytes:
        """The silhouette at full size, as a PNG file."""
        return self.png() if self.png else to_png(unpack(self.target()))

    def as_record(self) -> dict[str, Any]:
        """What retired.parquet and avoided.parquet keep of it."""
        picture = {"bytes": self.target_png(), "path": f"{self.icon.id}.png"}
        return dict(zip(ORIGIN_COLUMNS, self.icon, strict=False)) | {
            "split": self.split,
            "target_image": picture,
        }


def task_shape(
    icon: Origin, png: Callable[[], bytes], solid: Callable[[], Silhouettes], **rest: Any
) -> Shape:
    """The shape of a task's solid. Only the published recipe leaves a solid small, and so its target too."""
    return Shape(icon, None if icon.source == SOURCE else png, solid, **rest)


def origin_of(row: Mapping[str, Any]) -> Origin:
    """The icon that a stored row comes from."""
    return Origin._make([*map(row.get, ORIGIN_COLUMNS), tuple(row.get("other_names") or ())])


def release_shapes(release: Release, task_ids: Collection[str] | None = None) -> list[Shape]:
    """The solids of these tasks or of all, once for each split that they are in, as the meshes are stored."""
    table = release.table([*ORIGIN_COLUMNS, "split", "task_id", "family", "target_image"])
    shapes: dict[tuple[str, str], Shape] = {}
    for row in table.sort_by([(name, "ascending") for name in ("solid_id", "task_id")]).to_pylist():
        if task_ids is None or row["task_id"] in task_ids:
            png, solid = (
                partial(bytes, row["target_image"]["bytes"]),
                partial(_stored_views, release, row["task_id"]),
            )
            shape = task_shape(origin_of(row), png, solid, family=row["family"], split=row["split"])
            shapes.setdefault((row["solid_id"], row["split"]), shape).task_ids.append(row["task_id"])
    return list(shapes.values())


def stored_records(release: Release, table: str) -> list[dict[str, Any]]:
    """The rows of retired.parquet or avoided.parquet."""
    return list(release.table(schema.TABLES[table].names, table).to_pylist())


def names_in(release: Release) -> set[Name]:
    """The icons that a release has, has retired or was given. Its rejects show its styles too."""
    rows = [*release.table(["source", "icon"]).to_pylist(), *stored_records(release, schema.RETIRED_FILE)]
    return {(row["source"], row["icon"]) for row in (*rows, *release.rejects())}


def recorded_shape(row: Mapping[str, Any]) -> Shape:
    """The shape of a row of retired.parquet or avoided.parquet."""
    return Shape(origin_of(row), partial(bytes, row["target_image"]["bytes"]), split=row.get("split"))


def published_shapes() -> list[Shape]:
    """The published icons. Their targets are made from the SVG files, so no release is needed."""
    return [
        Shape(
            Origin(
                t.task_id,
                SOURCE,
                t.icon,
                t.author,
                t.license,
                hashlib.sha256(t.file.read_bytes()).hexdigest(),
            ),
            partial(_published_png, t),
            task_ids=[t.task_id],
        )
        for t in read_roster().values()
    ]


@cache
def _published_png(task: PublishedTask) -> bytes:
    solid = build_solid(read_outline(task.file.read_bytes()), shrink_only=False)
    return to_png(unpack(views_of(solid).target))


def _stored_views(release: Release, task_id: str) -> Silhouettes:
    return release[task_id].solid.views


def _full_size(views: Silhouettes) -> Silhouettes:
    growth = OUTLINE_RADIUS / float(np.linalg.norm(views.mesh.vertices[:, :2], axis=1).max())
    if growth < 1.001:
        return views
    # Flattened, so that it stays inside the sphere.
    return Silhouettes(Mesh(views.mesh.vertices * (growth, growth, 0.1), views.mesh.faces))

"""Finds the icons that are copies or look-alikes of others, by their files and by their shapes."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from pipeline.config.recipe import FamilySettings
from pipeline.geometry.views import views_of
from pipeline.look_alikes.by_shape import Gallery, full_size
from pipeline.sources.roster import PublishedTask, read_roster
from pipeline.stages.shapes.solids import build_solid
from pipeline.svg import read_outline
from rota.progress import progress
from rota.release import Release
from rota.render.silhouette import Silhouettes
from rota.search.polar import Signatures, signatures

# The default of a build. A release's own setting is not used, because a lax one is what the audit must catch.
LOOK_ALIKE_IOU = FamilySettings().iou


@dataclass(frozen=True)
class SplitIcon:
    """An icon in one split of a release, with the tasks that were made from it. `load` gives its solid."""

    icon: str
    split: str | None
    task_ids: list[str]
    sha256: str
    credit: tuple[str | None, str | None]
    load: Callable[[], Silhouettes] = field(repr=False)

    def views(self) -> Silhouettes:
        """Return the solid at full size, which is good for front and back views only."""
        return full_size(self.load())


@dataclass(frozen=True)
class Match:
    """An icon and one that it repeats. `iou` is that of their targets when turned or mirrored to fit."""

    own: SplitIcon
    other: SplitIcon
    iou: float

    @property
    def same_file(self) -> bool:
        """Whether the two icons have the same bytes."""
        return self.own.sha256 == self.other.sha256


def release_shapes(release: Release) -> list[SplitIcon]:
    """List the icons of a release, in the order in which their meshes are stored."""
    columns = ["solid_id", "split", "task_id", "icon", "icon_sha256", "author", "license"]
    shapes: dict[tuple[str, str], SplitIcon] = {}
    for row in release.table(columns).sort_by([(name, "ascending") for name in columns[:3]]).to_pylist():
        load, credit = partial(_stored_views, release, row["task_id"]), (row["author"], row["license"])
        shape = SplitIcon(row["icon"], row["split"], [], row["icon_sha256"], credit, load)
        shapes.setdefault((row["solid_id"], row["split"]), shape).task_ids.append(row["task_id"])
    return list(shapes.values())


def published_shapes() -> list[SplitIcon]:
    """List the published icons. Their solids are made from the SVG files, so no release is needed."""
    return [
        SplitIcon(
            task.icon,
            None,
            [task.task_id],
            hashlib.sha256(task.file.read_bytes()).hexdigest(),
            (task.author, task.license),
            partial(_built_views, task),
        )
        for task in read_roster().values()
    ]


class ShapeIndex:
    """Finds matches between lists of shapes. It keeps the signatures of those that it has searched."""

    def __init__(self) -> None:
        self._signatures: dict[str, Signatures] = {}

    def matches(self, own: Sequence[SplitIcon], others: Sequence[SplitIcon]) -> list[Match]:
        """Give a match among `others` for each of `own` that has one."""
        by_file = {shape.sha256: shape for shape in others}
        found = [Match(shape, by_file[shape.sha256], 1.0) for shape in own if shape.sha256 in by_file]
        if by_file and (rest := [shape for shape in own if shape.sha256 not in by_file]):
            distinct = list(by_file.values())
            each = map(self._signature, progress(distinct, "shapes"))
            gallery = Gallery(each, lambda row: distinct[row].views().target, LOOK_ALIKE_IOU)
            for shape in progress(rest, "matches"):
                if close := next(gallery.matches(shape.views()), None):
                    found.append(Match(shape, distinct[close[0]], close[1]))
        return found

    def _signature(self, shape: SplitIcon) -> Signatures:
        if shape.sha256 not in self._signatures:
            self._signatures[shape.sha256] = signatures(shape.views().target[None])
        return self._signatures[shape.sha256]


def _stored_views(release: Release, task_id: str) -> Silhouettes:
    return release[task_id].solid.views


def _built_views(task: PublishedTask) -> Silhouettes:
    return views_of(build_solid(read_outline(task.file.read_bytes()), shrink_only=False))

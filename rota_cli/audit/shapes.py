"""Finds the icons that are copies or look-alikes of others, by their files and by their shapes."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial

import numpy as np

from pipeline.look_alikes import best_iou, group_families
from pipeline.recipe import FamilySettings
from pipeline.sources.roster import PublishedTask, read_roster
from pipeline.stages.solids import OUTLINE_RADIUS, build_solid
from pipeline.stages.views import views_of
from pipeline.svg import read_outline
from rota.arrays import Ints
from rota.progress import progress
from rota.release import Release
from rota.render.mesh import Mesh
from rota.render.silhouette import Silhouettes
from rota.search.polar import Signatures, iou_by_roll, signatures, with_peak_allowance

# The default of a build. A release's own setting is not used, because a lax one is what the audit must catch.
LOOK_ALIKE_IOU = FamilySettings().iou
_ESTIMATE_MARGIN = 0.025
_AT_ONCE = 32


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
        """Return the solid at full size, which is good for front and back views only.

        The published release leaves small icons small, and other releases enlarge them.
        """
        views = self.load()
        growth = OUTLINE_RADIUS / float(np.linalg.norm(views.mesh.vertices[:, :2], axis=1).max())
        if growth < 1.001:
            return views
        # Flattened, so that it stays inside the sphere.
        return Silhouettes(Mesh(views.mesh.vertices * (growth, growth, 0.1), views.mesh.faces))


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
    """Groups shapes into families once, so that a match is sought only within a family."""

    def __init__(self, shapes: Iterable[SplitIcon]) -> None:
        by_file: dict[str, SplitIcon] = {}
        for shape in shapes:
            by_file.setdefault(shape.sha256, shape)
        distinct = list(by_file.values())
        self._rows = {sha256: row for row, sha256 in enumerate(by_file)}
        self._views = lru_cache(64)(lambda row: distinct[row].views())
        self._signatures = [signatures(shape.views().target[None]) for shape in progress(distinct, "shapes")]
        self._areas = np.concatenate([signature.areas for signature in self._signatures])
        self._families, _ = group_families(self._signatures, self._views, LOOK_ALIKE_IOU)

    def matches(self, own: Sequence[SplitIcon], others: Sequence[SplitIcon]) -> list[Match]:
        """Give a match among `others` for each of `own` that has one. All must be in the index.

        A family can be a chain whose ends are unlike, so each match is measured directly.
        """
        by_row = {self._rows[shape.sha256]: shape for shape in others}
        by_family = defaultdict(list)
        for row in by_row:
            by_family[self._families[row]].append(row)
        found = []
        for shape in progress(own, "matches") if len(own) > 1000 else own:
            row = self._rows[shape.sha256]
            if row in by_row:
                found.append(Match(shape, by_row[row], 1.0))
            elif close := self._look_alike(row, np.array(by_family[self._families[row]], np.int64)):
                found.append(Match(shape, by_row[close[0]], close[1]))
        return found

    def _look_alike(self, row: int, relatives: Ints) -> tuple[int, float] | None:
        """The relatives nearest in area are tried first, so that a huge family is seldom searched whole."""
        areas, area, least = self._areas[relatives], self._areas[row], LOOK_ALIKE_IOU - _ESTIMATE_MARGIN
        ratios = np.minimum(areas, area) / np.maximum(areas, area)
        queue = relatives[np.argsort(-ratios, kind="stable")][: np.count_nonzero(ratios >= least)].tolist()
        for start in range(0, len(queue), _AT_ONCE):
            batch = queue[start : start + _AT_ONCE]
            words = np.concatenate([self._signatures[other].words for other in batch])
            estimates = iou_by_roll(Signatures(words, self._areas[batch]), self._signatures[row])
            ceilings = with_peak_allowance(estimates)
            for place in np.argsort(-estimates.max(axis=(1, 2)), kind="stable"):
                if ceilings[place].max() >= least:
                    iou = best_iou(self._views(batch[place]), self._views(row).target, ceilings[place])
                    if iou >= LOOK_ALIKE_IOU:
                        return batch[place], iou
        return None


def _stored_views(release: Release, task_id: str) -> Silhouettes:
    return release[task_id].solid.views


def _built_views(task: PublishedTask) -> Silhouettes:
    return views_of(build_solid(read_outline(task.file.read_bytes()), shrink_only=False))

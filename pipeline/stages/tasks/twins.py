"""New icons that look like those of another release: one to avoid, or the one that is being extended."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from pipeline.engine.cache import pack, unpack
from pipeline.engine.calls import fingerprint
from pipeline.engine.run import BuildRun
from pipeline.engine.stage import check, stage
from pipeline.engine.tables import Items, Origin
from pipeline.geometry.views import views_of
from pipeline.look_alikes.by_size import pairs_at_two_sizes
from pipeline.look_alikes.shapes import (
    KnownShape,
    avoided_rows,
    gallery_of,
    recorded_shape,
    shape_from_png,
    shapes_on,
)
from pipeline.rejection import Rejection
from pipeline.results import Solid, Target, Twins
from pipeline.sources.roster import SOURCE, read_roster
from pipeline.stages.shapes.solids import build_solid
from pipeline.svg import read_outline
from pipeline.versions.naming import PUBLISHED
from pipeline.versions.parent import Parent
from pipeline.versions.rebuild import Original
from rota.code_version import code_version
from rota.progress import progress
from rota.render import silhouette
from rota.render.images import to_png


def _rejections(result: Twins) -> Iterator[tuple[Origin, Rejection]]:
    for reason, details in (("avoided", result.avoided), ("looks_like_test", result.of_test)):
        yield from ((icon, Rejection(reason, detail)) for icon, detail in details.items())


def _figures(result: Twins) -> dict[str, int]:
    return {"rows": len(result.avoided) + len(result.of_test), "alike_in_train": len(result.of_train)}


@stage(when="has_other_releases", rejections=_rejections, figures=_figures)
def twins(
    solids: Items[Solid],
    targets: Items[Target],
    avoid: dict[str, Path | None],
    parent: Parent | None,
    original: Original | None,
    family_iou: float,
    run: BuildRun,
) -> Twins:
    """Rejects the look-alikes of a release to avoid, and those of the earlier release's test tasks."""
    new = {name: targets.origin(name) for name in targets if not (parent and name in parent.solids)}
    avoided = {new[name]: why for name, why in original.avoided.items() if name in new} if original else {}
    of_test, of_train = {}, {}

    def look_alikes(shapes: Sequence[KnownShape]) -> Iterator[tuple[Origin, list[KnownShape]]]:
        left = [icon for icon in new.values() if icon not in avoided and icon not in of_test]
        return look_alikes_among(shapes, left, solids, targets, family_iou)

    for release, shapes in _avoided_shapes(avoid if new and not original else {}, run):
        for icon, alike in look_alikes(shapes):
            avoided[icon] = f"It looks like {alike[0].described} of {release}, which --avoid names."
    if parent and new:
        for icon, alike in look_alikes(shapes_on("test", parent)):
            of_test[icon] = f"It looks like {alike[0].described}, and would give the test split away."
        for icon, alike in look_alikes(shapes_on("train", parent)):
            of_train[icon.id] = sorted(shape.id for shape in alike)
    return Twins(dict(sorted(avoided.items())), of_test, of_train)


def look_alikes_among(
    shapes: Sequence[KnownShape],
    icons: Sequence[Origin],
    solids: Mapping[str, Solid],
    targets: Mapping[str, Target],
    iou: float,
) -> Iterator[tuple[Origin, list[KnownShape]]]:
    """Yield each icon that has look-alikes among `shapes`, with one of each family, the likeliest first."""
    if not (shapes and icons):
        return
    gallery, families = gallery_of(shapes, iou), [shape.family for shape in shapes]
    at_other_sizes = _at_other_sizes(shapes, icons, targets)
    for icon in progress(icons, "twins"):
        rows = [row for row, _ in gallery.matches(views_of(solids[icon.id]), families)]
        if alike := [shapes[row] for row in rows] + at_other_sizes[icon.id]:
            yield icon, alike


def _at_other_sizes(
    shapes: Sequence[KnownShape], icons: Sequence[Origin], targets: Mapping[str, Target]
) -> dict[str, list[KnownShape]]:
    known = {f"known {shape.id}": shape for shape in shapes}  # an avoided release may have the same ids
    names = {key: (it.source, it.name) for key, it in (known | {icon.id: icon for icon in icons}).items()}

    def png_of(key: str) -> bytes:
        return to_png(silhouette.unpack(known[key].target())) if key in known else targets[key].png

    found = defaultdict(list)
    for pair in pairs_at_two_sizes(names, png_of):
        one, other = sorted(pair, key=known.__contains__)
        if one not in known and other in known:
            found[one].append(known[other])
    return found


def _avoided_shapes(
    avoid: Mapping[str, Path | None], run: BuildRun
) -> Iterator[tuple[str, list[KnownShape]]]:
    for name, folder in avoid.items():
        if folder:
            yield f"the release {name[:12]}", list(map(recorded_shape, avoided_rows(name, folder)))
        else:
            yield f"the {PUBLISHED} release", _published_shapes(run)


def _published_shapes(run: BuildRun) -> list[KnownShape]:
    """They are made from the SVG files, so no release is needed, and then kept in the cache."""
    tasks = read_roster().values()
    place = "twins", fingerprint((code_version(__name__), list(tasks)))
    if not (stored := run.cache.read(*place)):
        outlines = (read_outline(task.file.read_bytes()) for task in progress(tasks, "published shapes"))
        fronts = (views_of(build_solid(outline, shrink_only=False)).target for outline in outlines)
        stored = run.cache.write(*place, pack([to_png(silhouette.unpack(front)) for front in fronts]))
    return [
        KnownShape(t.task_id, SOURCE, t.icon, f"{SOURCE}/{t.icon}", t.task_id, partial(shape_from_png, png))
        for t, png in zip(tasks, unpack(stored), strict=True)
    ]


@check()
def no_avoided_icon_goes_on(
    twins: Twins | None,
    solids: Items[Solid],
    targets: Items[Target],
    avoid: dict[str, Path | None],
    parent: Parent | None,
    family_iou: float,
    run: BuildRun,
) -> Iterator[str]:
    """Compared afresh, no new icon that was let through looks like one of a release to avoid."""
    gone = {icon.id for icon, _ in _rejections(twins)} if twins else set()
    left = [
        targets.origin(name)
        for name in targets
        if name not in gone and not (parent and name in parent.solids)
    ]
    for release, shapes in _avoided_shapes(avoid if left else {}, run):
        for icon, alike in look_alikes_among(shapes, left, solids, targets, family_iou):
            yield f"{icon.title} looks like {alike[0].described} of {release}, but is no reject."

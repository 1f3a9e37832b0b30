"""New icons that look like those of another release: one to avoid, or the one that is being extended."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from pipeline.engine.cache import Cache, pack, unpack
from pipeline.engine.calls import fingerprint
from pipeline.engine.run import BuildRun
from pipeline.engine.stage import check, stage
from pipeline.engine.tables import Items, Origin
from pipeline.geometry.views import views_of
from pipeline.look_alikes.matcher import look_alikes
from pipeline.look_alikes.shapes import (
    Shape,
    published_shapes,
    recorded_shape,
    release_shapes,
    stored_records,
    task_shape,
)
from pipeline.rejection import Rejection
from pipeline.release.inheritance import Inheritance
from pipeline.results import Solid, Styles, Target, Twins
from pipeline.sources.roster import PUBLISHED
from pipeline.versions.rebuild import Original
from rota.code_version import code_version
from rota.progress import progress
from rota.release import Release, schema


def _rejections(result: Twins) -> Iterator[tuple[Origin, Rejection]]:
    for reason, details in (("avoided", result.avoided), ("looks_like_test", result.of_test)):
        yield from ((icon, Rejection(reason, detail)) for icon, detail in details.items())


def _figures(result: Twins) -> dict[str, int]:
    return {"rows": len(result.avoided) + len(result.of_test), "alike_in_train": len(result.of_train)}


@stage(when="has_other_releases", rejections=_rejections, figures=_figures)
def twins(
    inherited: Inheritance,
    solids: Items[Solid],
    targets: Items[Target],
    styles: Styles,
    avoid: dict[str, Path | None],
    original: Original | None,
    family_iou: float,
    run: BuildRun,
) -> Twins:
    """Rejects the look-alikes of a release to avoid, and those of the earlier release's test tasks."""
    # A rebuild takes these verdicts from the manifest.
    verdicts = original.manifest.avoided_icons if original else {}
    avoided = {targets.origin(name): verdicts[name] for name in targets if name in verdicts}
    of_test, of_train = dict[Origin, str](), defaultdict(list)

    def left() -> list[Shape]:
        names = (
            name for name in targets if (icon := targets.origin(name)) not in avoided and icon not in of_test
        )
        return new_shapes(names, solids, targets)

    for release, shapes in _avoided_shapes(avoid if targets and not original else {}, run.cache):
        for own, other, _ in look_alikes(left(), shapes, family_iou, styles):
            avoided[own.icon] = f"It looks like {other.described} of {release}, which --avoid names."
    if targets:
        for own, other, _ in look_alikes(left(), inherited.shapes_on("test"), family_iou, styles):
            of_test[own.icon] = f"It looks like {other.described}, and would give the test split away."
        for own, other, _ in look_alikes(left(), inherited.shapes_on("train"), family_iou, styles, most=None):
            of_train[own.icon.id].append(other.icon.id)
    return Twins(dict(sorted(avoided.items())), of_test, dict(of_train))


def new_shapes(names: Iterable[str], solids: Items[Solid], targets: Items[Target]) -> list[Shape]:
    """The shapes of some of this build's own solids."""

    def shape(name: str) -> Shape:
        return task_shape(targets.origin(name), lambda: targets[name].png, lambda: views_of(solids[name]))

    return list(map(shape, names))


def avoided_rows(digest: str, folder: Path) -> list[dict[str, Any]]:
    """The rows of avoided.parquet for one release. `folder` has that release, or one that avoids it."""
    release = Release(folder)
    recorded = [row for row in stored_records(release, schema.AVOIDED_FILE) if row["release"] == digest]
    return recorded or [
        shape.as_record() | {"release": digest, "split": None} for shape in release_shapes(release)
    ]


def _avoided_shapes(avoid: Mapping[str, Path | None], cache: Cache) -> Iterator[tuple[str, list[Shape]]]:
    for name, folder in avoid.items():
        if folder:
            yield f"the release {name[:12]}", list(map(recorded_shape, avoided_rows(name, folder)))
        else:
            yield f"the {PUBLISHED} release", _cached(published_shapes(), cache)


def _cached(shapes: list[Shape], cache: Cache) -> list[Shape]:
    place = "twins", fingerprint((code_version(__name__), [shape.icon for shape in shapes]))
    if not (stored := cache.read(*place)):
        stored = cache.write(*place, pack([shape.target_png() for shape in progress(shapes, "published")]))
    return [replace(it, png=partial(bytes, png)) for it, png in zip(shapes, unpack(stored), strict=True)]


@check()
def no_avoided_icon_goes_on(
    twins: Twins | None,
    solids: Items[Solid],
    targets: Items[Target],
    styles: Styles,
    avoid: dict[str, Path | None],
    family_iou: float,
    run: BuildRun,
) -> Iterator[str]:
    """Compared afresh, no new icon that was let through looks like one of a release to avoid."""
    gone = {icon.id for icon, _ in _rejections(twins)} if twins else set()
    left = new_shapes((name for name in targets if name not in gone), solids, targets)
    for release, shapes in _avoided_shapes(avoid if left else {}, run.cache):
        for own, other, _ in look_alikes(left, shapes, family_iou, styles):
            yield f"{own.icon.title} looks like {other.described} of {release}, but is no reject."

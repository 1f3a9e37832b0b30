"""Check icons.parquet and the rejects' pictures.

A kept icon is measured again on a slice of its mesh. A release holds no outline of a reject, so there the
stored measures must give the very reason and sentence that rejects.parquet has.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import manifold3d
import numpy as np
import shapely

from pipeline.geometry.filter import judge, measure
from pipeline.release.stored import stored_rows
from pipeline.release.verify.faults import named_faults
from pipeline.results import FilterMeasures
from rota.progress import progress
from rota.release import Release, schema
from rota.render.images import from_png
from rota.task import Task

Row = dict[str, Any]

# A mesh has float32 vertices, and thickening rounds a corner by where the outline's points happen to lie.
_SLACK, _GAP_SLACK = 0.005, 1e-3


def icon_faults(release: Release) -> list[str]:
    """Check that each icon is listed once, with the filter's true measures, and that each picture opens."""
    faults = []
    for row in stored_rows(release, schema.REJECTS_FILE):
        faults += named_faults("/".join(_name(row)), _picture_faults(row))
    if schema.ICONS_FILE not in release.manifest.files:
        return faults
    tasks = {(task.source, task.icon): task for task in release.values()}
    stored = release.table(
        ["source", "icon", "stage", "reason", "detail", "rejected_in"], schema.REJECTS_FILE
    )
    rejects = {_name(row): row for row in stored.to_pylist()}
    listed = Counter[tuple[str, str]]()
    for row in progress(stored_rows(release, schema.ICONS_FILE), "icons", len(tasks) + len(rejects)):
        listed[name := _name(row)] += 1
        faults += named_faults("/".join(name), _faults_of(row, tasks.get(name), rejects.get(name), release))
    lost = (name for name in (*tasks, *rejects) if listed[name] != 1)
    return faults + [f"{'/'.join(name)}: it is not in {schema.ICONS_FILE} exactly once." for name in lost]


def _name(row: Row) -> tuple[str, str]:
    return str(row["source"]), str(row["icon"])


def _picture_faults(reject: Row) -> Iterator[str]:
    try:
        if reject.get("picture"):
            from_png(reject["picture"]["bytes"])
    except (OSError, SyntaxError):
        yield "its picture is no PNG file."


def _faults_of(row: Row, task: Task | None, reject: Row | None, release: Release) -> Iterator[str]:
    if not (task or reject) or (row["kept"], row["solid_id"]) != (bool(task), task and task.solid_id):
        yield f"{schema.ICONS_FILE} does not agree with the tasks and rejects on what became of it."
        return
    manifest, values = release.manifest, [row[name] for name, _, _ in schema.MEASURE_COLUMNS]
    # A reject was judged by the filter of its own version.
    judged_in = next(
        (it for it in manifest.lineage if reject and it.version == reject["rejected_in"]), manifest
    )
    refusal = (reject["reason"], reject["detail"]) if reject and reject["stage"] == "filter" else None
    if None in values:
        # The published recipe has no filter, and an inherited icon did not pass through this one.
        # Format 1 kept no measures, so the rejects that come from it have none.
        may_inherit = manifest.changes or manifest.held_out
        if (refusal and judged_in is manifest) or (task and not manifest.is_published and not may_inherit):
            yield "the filter's measures are missing."
        return
    measures, settings = FilterMeasures(*values), judged_in.recipe["filter"]
    verdict = judge(measures, settings)
    if (verdict and (verdict.reason, verdict.detail)) != refusal:
        yield "its measures do not give the filter's verdict."
    if task:
        yield from (f"its {name} is not the mesh's." for name in _wrong_measures(measures, task, settings))


def _wrong_measures(stored: FilterMeasures, task: Task, settings: Row) -> list[str]:
    outline, wrong = _outline_of(task), set(asdict(stored))
    join_gap = settings["join_gap"]
    # Two pieces that lie just `join_gap` apart may be joined in the mesh and not in the icon, or the reverse.
    for gap in (join_gap, join_gap + _GAP_SLACK, max(0, join_gap - _GAP_SLACK)):
        fresh = measure(outline, settings["thicken"], gap)
        wrong = {n for n in wrong if not np.isclose(getattr(stored, n), getattr(fresh, n), _SLACK, 0)}
        if not wrong:
            break
    return sorted(wrong)


def _outline_of(task: Task) -> shapely.MultiPolygon:
    """The icon's outline at the solid's scale, which no measure depends on."""
    mesh = manifold3d.Mesh(np.array(task.vertices), task.faces.astype(np.uint32))
    pieces = [piece.to_polygons() for piece in manifold3d.Manifold(mesh).slice(0).decompose()]
    if not pieces:
        raise ValueError("its mesh is no closed solid.")
    polygons = [shapely.Polygon(shell, holes) for shell, *holes in pieces]
    return shapely.MultiPolygon(
        shapely.get_parts(shapely.make_valid(polygons, method="structure", keep_collapsed=False)).tolist()
    )

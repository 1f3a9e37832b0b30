"""What a release records of where it comes from."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pipeline.engine.stage import check, stage
from pipeline.engine.tables import Items
from pipeline.look_alikes.shapes import avoided_rows
from pipeline.results import Provenance, Twins
from pipeline.versions.parent import Parent
from pipeline.versions.profile import Profile
from pipeline.versions.rebuild import Original, icon_mark
from rota.release import schema
from rota.release.manifest import version_of


@stage(figures=lambda record: {"retired_solids": len(record.retired)})
def provenance(
    icons: Items[bytes],
    twins: Twins | None,
    custom: bool,
    avoid: dict[str, Path | None],
    parent: Parent | None,
    original: Original | None,
    like: Profile | None,
    split_like: str | None,
) -> Provenance:
    """The icons that went in, the release that this one extends, and the test split that it aims at."""
    entries: dict[str, Any] = {}
    if custom:
        marks = defaultdict[str, dict[str, str]](dict)
        given = [*map(icons.origin, icons), *(reject.origin for reject in icons.table.rejects)]
        for icon in sorted(given, key=lambda icon: (icon.source, icon.name)):
            marks[icon.source][icon.name] = icon_mark(icon)
        avoided = {icon.id: why for icon, why in twins.avoided.items()} if twins else {}
        entries["inputs"] = {"icons": dict(marks), "avoided": avoided}
    if like and split_like:
        entries["like"] = like.as_entry(split_like)
    shapes = [row for name, folder in avoid.items() if folder for row in avoided_rows(name, folder)]
    if not parent:
        return Provenance(entries, 1, {}, shapes, [])
    version = version_of(original.manifest) if original else version_of(parent.manifest) + 1
    return Provenance(entries, version, parent.added_in, shapes, parent.retired)


@check()
def retired_solids_are_remembered(provenance: Provenance, parent: Parent | None) -> Iterator[str]:
    """Each solid of an earlier version has a task, or is recorded as retired."""
    if parent:
        earlier = parent.release.table(["solid_id"], schema.RETIRED_FILE)["solid_id"].to_pylist()
        gone = {*earlier, *(task.icon.id for task in parent.tasks.values())} - set(parent.solids)
        for name in sorted(gone - {row["solid_id"] for row in provenance.retired}):
            yield f"{name}: it is retired without a record, so a look-alike could change sides."

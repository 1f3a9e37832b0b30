"""What a release records of where it comes from."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from pipeline.engine.stage import stage
from pipeline.engine.tables import Items
from pipeline.results import Provenance, Styles, Twins
from pipeline.stages.tasks.twins import avoided_rows
from pipeline.versions.profile import Profile
from pipeline.versions.rebuild import icon_mark


@stage(figures=lambda record: {"avoided_solids": len(record.avoided)})
def provenance(
    icons: Items[bytes],
    styles: Styles,
    twins: Twins | None,
    custom: bool,
    avoid: dict[str, Path | None],
    like: Profile | None,
    split_like: str | None,
) -> Provenance:
    """The icons that went in, the shapes that later versions avoid, and the test split that it aims at."""
    entries: dict[str, Any] = {}
    if custom:
        marks = defaultdict[str, dict[str, str]](dict)
        given = [*map(icons.origin, icons), *(reject.origin for reject in icons.table.rejects)]
        for icon in sorted(given, key=lambda icon: (icon.source, icon.name)):
            marks[icon.source][icon.name] = icon_mark(icon)
        avoided = {icon.id: why for icon, why in twins.avoided.items()} if twins else {}
        entries["inputs"] = {"icons": dict(marks), "avoided": avoided}
        if not styles.as_before:
            entries["inputs"]["styles"] = list(styles.words)
    if like and split_like:
        entries["like"] = like.as_entry(split_like)
    return Provenance(
        entries, [row for name, folder in avoid.items() if folder for row in avoided_rows(name, folder)]
    )

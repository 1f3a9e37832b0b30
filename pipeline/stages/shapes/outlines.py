"""From an icon's file to its outline."""

from collections.abc import Iterator
from statistics import median

from shapely import count_coordinates, is_valid_reason

from pipeline.engine.stage import check, stage
from pipeline.results import Outline
from pipeline.sources.kinds import drawing_of


@stage(figures=lambda rows: {"median_points": median(count_coordinates(row.area) for row in rows.values())})
def outlines(icons: bytes, icons_leave_out_text: bool) -> Outline:
    """Each icon's painted area as polygons, with curves flattened to a tolerance."""
    return Outline(drawing_of(icons, icons_leave_out_text).outline())


@check()
def outlines_are_valid(outlines: Outline) -> Iterator[str]:
    """GEOS finds every stored outline a valid set of polygons: no self-intersection is left."""
    if not outlines.area.is_valid:
        yield f"the outline is not valid: {is_valid_reason(outlines.area)}."

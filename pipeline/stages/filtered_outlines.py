"""The protocol's filter."""

from dataclasses import astuple, dataclass
from math import ceil, floor, pi
from typing import TYPE_CHECKING, Annotated

import numpy as np
import shapely

from pipeline.engine.stage import stage
from pipeline.rejection import Rejection, Remedy
from pipeline.results import Outline

if TYPE_CHECKING:
    from pipeline.recipe import FilterSettings

# For each field of FilterMeasures: the setting that limits it, the reject code, and how to say it.
_RULES = (
    ("min_largest_piece", "disconnected", "Its largest piece holds {:.1%} of its area"),
    ("min_circle_fill", "sparse_in_circle", "It fills {:.1%} of its enclosing circle"),
    ("min_box_fill", "sparse_in_box", "It fills {:.1%} of its bounding box"),
    ("max_aspect", "elongated", "Its sides are {:.2f} to 1"),
)


@dataclass(frozen=True)
class FilterMeasures:
    """What the filter measures of an outline, once thickened. The solid is made of the outline itself."""

    largest_piece: Annotated[float, "The share of the area that its largest piece holds."]
    circle_fill: Annotated[float, "The share of its enclosing circle that it fills."]
    box_fill: Annotated[float, "The share of its bounding box that it fills."]
    aspect: Annotated[float, "The longer side of that box over the shorter."]


def judge(result: FilterMeasures, filter: "FilterSettings") -> Rejection | None:
    """Refuse a shape that breaks a rule. The code is that of the first, and the detail names them all."""
    broken = []
    for (name, code, words), value in zip(_RULES, astuple(result), strict=True):
        limit, is_least = getattr(filter, name), name.startswith("min")
        if value < limit if is_least else value > limit:
            remedy = Remedy(f"filter.{name}", limit, (floor if is_least else ceil)(value * 100) / 100)
            broken.append((code, f"{words.format(value)}, but filter.{name} is {limit:g}.", remedy))
    if not broken:
        return None
    codes, sentences, remedies = zip(*broken, strict=True)
    return Rejection(codes[0], " ".join(sentences), remedies)


@stage(label="filter", when="custom", find_rejection=judge)
def filtered_outlines(outlines: Outline, filter_thicken: float, filter_join_gap: float) -> FilterMeasures:
    """The outlines that are in one piece, solid enough and not too long. The published roster skips this."""
    from scipy.sparse import coo_array, csgraph

    area = outlines.area
    if filter_thicken:
        area = area.buffer(
            filter_thicken * np.ptp(np.reshape(area.bounds, (2, 2)), axis=0).max(), quad_segs=4
        )
    left, top, right, bottom = area.bounds
    longer, shorter = max(right - left, bottom - top), min(right - left, bottom - top)
    pieces = shapely.get_parts(area)
    near = shapely.STRtree(pieces).query(pieces, predicate="dwithin", distance=filter_join_gap * longer)
    links = coo_array((np.ones(near.shape[1]), tuple(near)), shape=(len(pieces), len(pieces)))
    group_areas = np.bincount(csgraph.connected_components(links, directed=False)[1], shapely.area(pieces))
    return FilterMeasures(
        float(group_areas.max() / group_areas.sum()),
        float(area.area / (pi * shapely.minimum_bounding_radius(area.convex_hull) ** 2)),
        float(area.area / (longer * shorter)),
        float(longer / shorter),
    )

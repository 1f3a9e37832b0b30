"""The protocol's filter: what it measures of an outline, and its verdict."""

from collections.abc import Mapping
from dataclasses import astuple
from math import ceil, floor, pi

import numpy as np
import shapely

from pipeline.rejection import Rejection, Remedy
from pipeline.results import FilteredOut, FilterMeasures

# For each field of FilterMeasures: the setting that limits it, the reject code, and how to say it.
_RULES = (
    ("min_largest_piece", "disconnected", "Its largest piece holds {:.1%} of its area"),
    ("min_circle_fill", "sparse_in_circle", "It fills {:.1%} of its enclosing circle"),
    ("min_box_fill", "sparse_in_box", "It fills {:.1%} of its bounding box"),
    ("max_aspect", "elongated", "Its sides are {:.2f} to 1"),
)


def judge(result: FilterMeasures, limits: Mapping[str, float]) -> Rejection | None:
    """Refuse a shape that breaks a rule. The code is that of the first, and the detail names them all."""
    broken = []
    for (name, code, words), value in zip(_RULES, astuple(result), strict=True):
        limit, is_least = limits[name], name.startswith("min")
        if value < limit if is_least else value > limit:
            remedy = Remedy(f"filter.{name}", limit, (floor if is_least else ceil)(value * 100) / 100)
            broken.append((code, f"{words.format(value)}, but filter.{name} is {limit:g}.", remedy))
    if not broken:
        return None
    codes, sentences, remedies = zip(*broken, strict=True)
    return FilteredOut(codes[0], " ".join(sentences), remedies, result)


def measure(area: shapely.MultiPolygon, thicken: float, join_gap: float) -> FilterMeasures:
    """Thicken an outline and measure it. `thicken` and `join_gap` are shares of its longer side."""
    from scipy.sparse import coo_array, csgraph

    if thicken:
        area = area.buffer(thicken * np.ptp(np.reshape(area.bounds, (2, 2)), axis=0).max(), quad_segs=4)
    left, top, right, bottom = area.bounds
    longer, shorter = max(right - left, bottom - top), min(right - left, bottom - top)
    pieces = shapely.get_parts(area)
    near = shapely.STRtree(pieces).query(pieces, predicate="dwithin", distance=join_gap * longer)
    links = coo_array((np.ones(near.shape[1]), tuple(near)), shape=(len(pieces), len(pieces)))
    group_areas = np.bincount(csgraph.connected_components(links, directed=False)[1], shapely.area(pieces))
    return FilterMeasures(
        float(group_areas.max() / group_areas.sum()),
        float(area.area / (pi * shapely.minimum_bounding_radius(area.convex_hull) ** 2)),
        float(area.area / (longer * shorter)),
        float(longer / shorter),
    )

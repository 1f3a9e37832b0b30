"""What the protocol's filter measures of an outline."""

import math

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from pipeline.outlines import Outline


def measure_shape(outline: Outline, join_gap: float) -> dict[str, float]:
    """The figures that the filter's thresholds apply to, by the name of their setting."""
    area = outline.area
    left, top, right, bottom = area.bounds
    longer, shorter = max(right - left, bottom - top), min(right - left, bottom - top)
    pieces = shapely.get_parts(area)
    near = shapely.STRtree(pieces).query(pieces, predicate="dwithin", distance=join_gap * longer)
    links = coo_array((np.ones(near.shape[1]), tuple(near)), shape=(len(pieces), len(pieces)))
    group_areas = np.bincount(connected_components(links, directed=False)[1], shapely.area(pieces))
    return {
        "min_largest_piece": float(group_areas.max() / group_areas.sum()),
        "min_circle_fill": float(
            area.area / (math.pi * shapely.minimum_bounding_radius(area.convex_hull) ** 2)
        ),
        "min_box_fill": float(area.area / (longer * shorter)),
        "max_aspect": float(longer / shorter),
    }

"""The stage that applies the protocol's filter."""

from typing import TYPE_CHECKING

from pipeline.engine.stage import stage
from pipeline.geometry.filter import judge, measure
from pipeline.rejection import Rejection
from pipeline.results import FilterMeasures, Outline

if TYPE_CHECKING:
    from pipeline.config.recipe import FilterSettings


def find_rejection(result: FilterMeasures, filter: "FilterSettings") -> Rejection | None:
    """Judge an outline's measures by the recipe's limits."""
    return judge(result, dict(filter))


@stage(label="filter", when="custom", find_rejection=find_rejection)
def filtered_outlines(outlines: Outline, filter_thicken: float, filter_join_gap: float) -> FilterMeasures:
    """The outlines that are in one piece, solid enough and not too long. The published roster skips this."""
    return measure(outlines.area, filter_thicken, filter_join_gap)

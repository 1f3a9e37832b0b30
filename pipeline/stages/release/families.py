"""Groups of look-alikes, which stay on one side of the split."""

from collections import Counter
from collections.abc import Iterable, Sequence

from pipeline.engine.stage import Passed, stage
from pipeline.engine.tables import Items
from pipeline.look_alikes.matcher import group_look_alikes
from pipeline.release.inheritance import Inheritance
from pipeline.results import Families, Solid, Styles, Target, Twins
from pipeline.stages.tasks.twins import new_shapes


@stage(figures=lambda of: {"families": len(set(of.values())), "largest": max(Counter(of.values()).values())})
def families(
    inherited: Inheritance,
    solids: Items[Solid],
    targets: Items[Target],
    styles: Styles,
    twins: Twins | None,
    references: Passed,
    family_iou: float,
) -> Families:
    """Groups of solids that look alike, each named after its lowest id."""
    pairs = group_look_alikes(new_shapes(targets, solids, targets), family_iou, styles)
    # Earlier families stand as they are stored, so that new code cannot join two sides.
    groups = [[one.icon.id, other.icon.id] for one, other in pairs] + inherited.families
    groups += ([name, *twins.of_train[name]] for name in targets if twins and name in twins.of_train)
    return _joined(sorted([*targets, *inherited.solids]), groups)


def _joined(names: Sequence[str], groups: Iterable[Sequence[str]]) -> Families:
    """Join groups that share a member. One that is not among `names`, such as a retired one, joins none."""
    from scipy.cluster.hierarchy import DisjointSet

    sets = DisjointSet(names)
    for first, *others in groups:
        for other in (other for other in others if other in sets):
            sets.merge(first, other)
    lowest: dict[str, str] = {}
    return {name: lowest.setdefault(sets[name], name) for name in names}

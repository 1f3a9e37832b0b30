"""Groups of look-alikes, which stay on one side of the split."""

from collections import Counter
from collections.abc import Iterable, Sequence

from pipeline.engine.stage import Passed, stage
from pipeline.engine.tables import Items
from pipeline.geometry.views import views_of
from pipeline.look_alikes.by_shape import group_families
from pipeline.look_alikes.by_size import pairs_at_two_sizes
from pipeline.results import Families, Solid, Target, Twins
from pipeline.versions.parent import Parent


@stage(figures=lambda of: {"families": len(set(of.values())), "largest": max(Counter(of.values()).values())})
def families(
    solids: Items[Solid],
    targets: Items[Target],
    twins: Twins | None,
    references: Passed,
    family_iou: float,
    custom: bool,
    parent: Parent | None,
) -> Families:
    """Groups of solids whose targets look alike when turned or mirrored, each named after its lowest id."""
    new = [name for name in targets if not (parent and name in parent.solids)]
    each = (targets[name].signature for name in new)
    firsts, _ = group_families(each, lambda index: views_of(solids[new[index]]), family_iou)
    groups: list[Sequence[str]] = [(name, new[first]) for name, first in zip(new, firsts, strict=True)]
    if custom:
        names = {icon.id: (icon.source, icon.name) for icon in map(targets.origin, new)}
        groups += pairs_at_two_sizes(names, lambda name: targets[name].png)
    if parent and twins:
        # Earlier families stand as they are stored, so that new code cannot join two sides.
        groups += parent.families
        groups += ([name, *alike] for name, alike in twins.of_train.items() if name in targets.table.rows)
    return _joined(list(targets), groups)


def _joined(names: Sequence[str], groups: Iterable[Sequence[str]]) -> Families:
    """Join groups that share a member. One that is not among `names`, such as a retired one, joins none."""
    from scipy.cluster.hierarchy import DisjointSet

    sets = DisjointSet(names)
    for first, *others in groups:
        for other in (other for other in others if other in sets):
            sets.merge(first, other)
    lowest: dict[str, str] = {}
    return {name: lowest.setdefault(sets[name], name) for name in names}

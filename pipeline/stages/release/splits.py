"""The test split: stratified by path length, with each family on one side."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from pipeline.engine.stage import stage
from pipeline.engine.tables import Items
from pipeline.look_alikes.matcher import reaching_outside
from pipeline.release.inheritance import Inheritance
from pipeline.results import Families, Reference, Scramble, Solid, Splits, Styles, Target, Traits, Twins
from pipeline.sources.roster import SPLIT_SEED, TEST_SIZE, Roster
from pipeline.stages.tasks.twins import new_shapes
from pipeline.versions.profile import Profile, swap_toward
from rota.errors import RotaError

if TYPE_CHECKING:
    from pipeline.config.recipe import SplitSettings

Lengths = tuple[int, ...]

# Enough choice for any test size, and few enough for the solver to answer at once.
_MOST_KINDS_TO_WEIGH = 400
_SOLVER_NODES = 2000


@stage(figures=lambda sides: {split: list(sides.values()).count(split) for split in ("train", "test")})
def splits(
    solids: Items[Solid],
    targets: Items[Target],
    styles: Styles,
    twins: Twins | None,
    scrambles: Items[Scramble],
    references: Items[Reference],
    families: Families,
    roster: Roster | None,
    seed: int,
    split: "SplitSettings",
    inherited: Inheritance,
    like: Profile | None,
    family_iou: float,
) -> Splits:
    """The test split, stratified by path length. In a new release each family stays on one side."""
    if roster:
        lengths = {task.task_id: task.length for task in roster.values()}
        size = TEST_SIZE if split.test_size is None else split.test_size
        test = choose_test_tasks(
            lengths, {task: task for task in lengths}, size, SPLIT_SEED, split.min_length
        )
        return {task_id: "test" if task_id in test else "train" for task_id in references}
    groups = {task_id: families[references.origin(task_id).id] for task_id in references}
    settled = set(map(families.get, [*inherited.solids, *(twins.of_train if twins else ())]))
    lengths = {task_id: len(references[task_id].path) for task_id in groups if groups[task_id] not in settled}
    kept, size = inherited.test_ids, wanted_test_size(split.test_size, len(groups), inherited)
    most = len(kept) + sum(length >= split.min_length for length in lengths.values())
    if split.test_size is not None and inherited and size > most:
        raise RotaError(too_large(size, most, split.min_length, inherited))
    places = (min(size, most) if split.test_size is None else size) - len(kept)

    def choose(barred: set[str]) -> set[str]:
        test = {*kept, *choose_test_tasks(lengths, groups, places, str(seed), split.min_length, barred)}
        if not like:
            return test
        members = defaultdict(list)
        for task_id in (task_id for task_id in lengths if groups[task_id] not in barred):
            members[groups[task_id]].append(task_id)
        free = [
            tasks for tasks in members.values() if min(map(lengths.__getitem__, tasks)) >= split.min_length
        ]
        traits = traits_of(test.union(*free), inherited, targets, scrambles, references)
        return swap_toward(like, test, free, traits, str(seed))

    # The grouping may have missed a pair, so a family is compared with all the rest before it goes to test.
    new = new_shapes((name for name in targets if name in families), solids, targets)
    shapes = {shape.icon.id: replace(shape, family=families[shape.icon.id]) for shape in new}
    reaches_outside, barred = reaching_outside(list(shapes.values()), family_iou), set[str]()
    test = choose(barred)
    while not styles.as_before and (
        leaky := {groups[task] for task in test - kept if reaches_outside(shapes[references.origin(task).id])}
    ):
        test = choose(barred := barred | leaky)
    return {name: "test" if name in test else "train" for name in sorted([*references, *inherited.kept])}


def traits_of(
    task_ids: Iterable[str],
    inherited: Inheritance,
    targets: Items[Target],
    scrambles: Items[Scramble],
    references: Items[Reference],
) -> dict[str, Traits]:
    """What `--like` looks at in each of these tasks."""
    return {
        name: inherited.kept[name].traits
        if name in inherited.kept
        else Traits(
            len(references[name].path),
            len(targets[references.origin(name).id].symmetries) > 1,
            scrambles[name].iou,
        )
        for name in task_ids
    }


def too_large(size: int, most: int, min_length: int, inherited: Inheritance) -> str:
    """Say why a test split cannot have this size."""
    kept = (
        f"{len(inherited.test_ids)} are kept, and a new one must look like no train task. "
        if inherited
        else ""
    )
    return (
        f"A test split of {size} is impossible: at most {most} tasks could go there, with a path of at least "
        f"{min_length} rotations (split.min_length). {kept}Ask for at most --test-size {most}, or add icons."
    )


def wanted_test_size(asked: int | None, task_count: int, inherited: Inheritance) -> int:
    """The size of a custom test split: as asked, or as inherited, or else 15% and at most 100."""
    usual = len(inherited.test_ids) if inherited else min(100, task_count * 15 // 100)
    return usual if asked is None else asked


def hamilton_quotas(strata: Mapping[int, int], size: int) -> dict[int, int]:
    """Share `size` places among the strata by largest remainder, ties to the shorter length."""
    total = sum(strata.values())
    quotas = {length: size * count // total for length, count in strata.items()}
    by_remainder = sorted(strata, key=lambda length: (-(size * strata[length] % total), length))
    for length in by_remainder[: size - sum(quotas.values())]:
        quotas[length] += 1
    return quotas


def choose_test_tasks(
    lengths: Mapping[str, int],
    families: Mapping[str, str],
    size: int,
    seed: str,
    min_length: int,
    barred: Collection[str] = (),
) -> set[str]:
    """Choose `size` task ids, or fewer if whole families cannot add up to that. None is of a `barred` one.

    Families are taken in the order of their first task's hash while they fit the quotas. With no
    look-alikes that is exactly the protocol's rule.
    """
    strata = Counter(length for length in lengths.values() if length >= min_length)
    if size > strata.total():
        raise RotaError(
            f"A test split of {size} is impossible: of {len(lengths)} tasks, {strata.total()} have a path of "
            f"at least {min_length} rotations (split.min_length). "
            f"Ask for at most --test-size {strata.total()}, or add icons."
        )
    if not size:
        return set()
    members = defaultdict(list)
    for task_id in sorted(lengths):
        members[families[task_id]].append(task_id)
    queue = sorted(members.values(), key=lambda tasks: hashlib.sha256(f"{seed}:{tasks[0]}".encode()).digest())

    # Families with the same lengths are interchangeable, so only how many of each kind is left to decide.
    kinds: dict[Lengths, list[list[str]]] = defaultdict(list)
    taken: Counter[Lengths] = Counter()
    quotas = hamilton_quotas(strata, size)
    free = Counter(quotas)
    for tasks in queue:
        kind = tuple(sorted(lengths[task_id] for task_id in tasks))
        if kind[0] >= min_length and len(kind) <= size and families[tasks[0]] not in barred:
            kinds[kind].append(tasks)
            if Counter(kind) <= free:
                free -= Counter(kind)
                taken[kind] += 1
    if free.total() and kinds:
        taken = _nearest_fit({kind: len(found) for kind, found in kinds.items()}, taken, quotas)
    return {task_id for kind, count in taken.items() for tasks in kinds[kind][:count] for task_id in tasks}


def _nearest_fit(
    available: dict[Lengths, int], taken: Counter[Lengths], quotas: dict[int, int]
) -> Counter[Lengths]:
    """Fill as many places as can be; then stray least from the quotas; then change `taken` least."""
    from scipy import optimize

    kinds = [kind for rank, kind in enumerate(available) if rank < _MOST_KINDS_TO_WEIGH or taken[kind]]
    strata = sorted(quotas)
    per_stratum = np.array([[kind.count(length) for kind in kinds] for length in strata])
    sizes, held = per_stratum.sum(axis=0), np.array([taken[kind] for kind in kinds])
    free = np.array([quotas[length] for length in strata]) - per_stratum @ held
    places = sum(quotas.values())
    # Unknowns: families added and dropped, by kind; then places over and under quota, by stratum.
    stray_cost, ones, eye = 2 * places + 1, np.ones(len(strata)), np.eye(len(strata))
    fill_value = (2 * places + 1) * stray_cost
    net_size = np.concatenate([sizes, -sizes, 0 * ones, 0 * ones])
    result = optimize.milp(
        np.concatenate([np.ones(2 * len(kinds)), stray_cost * ones, stray_cost * ones])
        - fill_value * net_size,
        integrality=1,
        bounds=optimize.Bounds(
            0,
            np.concatenate([[available[kind] for kind in kinds] - held, held, places * ones, places * ones]),
        ),
        constraints=[
            optimize.LinearConstraint(np.hstack([per_stratum, -per_stratum, -eye, eye]), free, free),
            optimize.LinearConstraint(net_size, 0, free.sum()),
        ],
        options={"node_limit": _SOLVER_NODES, "mip_rel_gap": 0},
    )
    if result.x is None:
        return taken
    added, dropped = np.rint(result.x[: 2 * len(kinds)]).astype(int).reshape(2, -1)
    return Counter(dict(zip(kinds, (held + added - dropped).tolist(), strict=True)))

"""The test split: stratified by path length, with each family on one side."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from pipeline.engine.stage import check, stage, warning
from pipeline.engine.tables import Items
from pipeline.release.verify import leakage_faults
from pipeline.results import Families, Reference, Splits
from pipeline.sources.roster import SPLIT_SEED, TEST_SIZE, Roster
from rota.errors import RotaError

if TYPE_CHECKING:
    from pipeline.recipe import SplitSettings

Lengths = tuple[int, ...]

# Enough choice for any test size, and few enough for the solver to answer at once.
_MOST_KINDS_TO_WEIGH = 400
_SOLVER_NODES = 2000


@stage(figures=lambda sides: {split: list(sides.values()).count(split) for split in ("train", "test")})
def splits(
    references: Items[Reference], families: Families, roster: Roster | None, seed: int, split: "SplitSettings"
) -> Splits:
    """The test split, stratified by path length. In a new release each family stays on one side."""
    if roster:
        lengths = {task.task_id: task.length for task in roster.values()}
        size = TEST_SIZE if split.test_size is None else split.test_size
        groups, order = {task_id: task_id for task_id in lengths}, SPLIT_SEED
    else:
        lengths = {task_id: len(reference.path) for task_id, reference in references.items()}
        size = wanted_test_size(split.test_size, len(lengths))
        if split.test_size is None:
            size = min(size, sum(length >= split.min_length for length in lengths.values()))
        groups, order = {task_id: families[references.origin(task_id).id] for task_id in lengths}, str(seed)
    test = choose_test_tasks(lengths, groups, size, order, split.min_length)
    return {task_id: "test" if task_id in test else "train" for task_id in references}


@check()
def split_is_sound(
    splits: Splits,
    references: Items[Reference],
    families: Families,
    roster: Roster | None,
    split: "SplitSettings",
) -> Iterator[str]:
    """Each task has a side, test tasks are long enough and as many as asked, and no new family is split."""
    if list(splits) != list(references) or not set(splits.values()) <= {"train", "test"}:
        yield "Not every task is in exactly one of train and test."
        return
    test = [task_id for task_id, side in splits.items() if side == "test"]
    for task_id in test:
        length = roster[references.origin(task_id).name].length if roster else len(references[task_id].path)
        if length < split.min_length:
            yield f"{task_id}: a test task of only {length} rotations."
    asked = TEST_SIZE if split.test_size is None else split.test_size
    if len(test) > asked or (roster and len(splits) == len(roster) and len(test) != asked):
        yield f"The test split has {len(test)} tasks, not {asked}."
    if not roster:
        yield from leakage_faults((families[references.origin(task).id] for task in splits), splits.values())


@warning()
def split_is_as_large_as_asked(splits: Splits, custom: bool, split: "SplitSettings") -> Iterator[str]:
    """Whole families filled the test split."""
    size, wanted = list(splits.values()).count("test"), wanted_test_size(split.test_size, len(splits))
    if custom and size < wanted:
        yield (
            f"The test split has {size} tasks, not {wanted}: a family goes there whole or not at all, "
            f"and only if all its paths have split.min_length ({split.min_length}) rotations."
        )


def wanted_test_size(asked: int | None, task_count: int) -> int:
    """The size that a new release's test split should have: as asked, or else 15% and at most 100."""
    return min(100, task_count * 15 // 100) if asked is None else asked


def hamilton_quotas(strata: Mapping[int, int], size: int) -> dict[int, int]:
    """Share `size` places among the strata by largest remainder, ties to the shorter length."""
    total = sum(strata.values())
    quotas = {length: size * count // total for length, count in strata.items()}
    by_remainder = sorted(strata, key=lambda length: (-(size * strata[length] % total), length))
    for length in by_remainder[: size - sum(quotas.values())]:
        quotas[length] += 1
    return quotas


def choose_test_tasks(
    lengths: Mapping[str, int], families: Mapping[str, str], size: int, seed: str, min_length: int
) -> set[str]:
    """Choose `size` task ids, or fewer if whole families cannot add up to that.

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
        if kind[0] >= min_length and len(kind) <= size:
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

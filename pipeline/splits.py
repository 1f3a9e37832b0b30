"""The test split: stratified by path length, with each family on one side."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np
from scipy import optimize

from rota.errors import RotaError

Lengths = tuple[int, ...]

# Enough choice for any test size, and few enough for the solver to answer at once.
_MOST_KINDS_TO_WEIGH = 400
_SOLVER_NODES = 2000


def default_test_size(task_count: int) -> int:
    return min(100, task_count * 15 // 100)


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
    """At most `size` task ids: fewer only if whole families cannot add up to it.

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

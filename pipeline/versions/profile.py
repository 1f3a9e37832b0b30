"""`--like`: what a test split is like, and the choice of one that is like another."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from math import fsum
from typing import Any, Self

import numpy as np

from pipeline.results import Traits
from rota.arrays import Ints
from rota.protocol import MAX_DECISIONS
from rota.release import Release
from rota.release.manifest import Manifest

LENGTH_TOLERANCE, SHARE_TOLERANCE, IOU_TOLERANCE = 0.1, 0.05, 0.02

# Whole numbers make the choice the same on every machine. A task counts as this many.
_UNIT = 1000
_SYMMETRY_WEIGHT, _IOU_WEIGHT = 2, 10
_ROUNDS, _CANDIDATES_AT_ONCE = 20, 4096


@dataclass(frozen=True)
class Profile:
    """A test split's tasks by reference length, its share of symmetric solids and its mean starting IoU."""

    lengths: dict[int, int]
    symmetric: float
    initial_iou: float

    @classmethod
    def of(cls, tasks: Iterable[Traits]) -> Self:
        """Sum up some tasks."""
        tasks = list(tasks)
        count, lengths = len(tasks) or 1, Counter(task.length for task in tasks)
        symmetric, iou = sum(task.is_symmetric for task in tasks), fsum(task.initial_iou for task in tasks)
        return cls(dict(sorted(lengths.items())), round(symmetric / count, 4), round(iou / count, 4))

    @property
    def tasks(self) -> int:
        """The size of the split."""
        return sum(self.lengths.values())

    @property
    def mean_length(self) -> float:
        """The mean of the reference lengths."""
        return sum(length * count for length, count in self.lengths.items()) / (self.tasks or 1)

    def share_of(self, length: int) -> float:
        """The share of the tasks whose reference path has this length."""
        return self.lengths.get(length, 0) / (self.tasks or 1)

    def as_entry(self, name: str) -> dict[str, Any]:
        """The manifest's `like`, for the release that is recorded under this name."""
        lengths = {str(length): count for length, count in self.lengths.items()}
        return {"digest": name, "tasks": self.tasks, **asdict(self), "lengths": lengths}


# pipeline/published.py compares this with every full build of the published recipe.
PUBLISHED_PROFILE = Profile({4: 15, 5: 24, 6: 32, 7: 21, 8: 6, 9: 2}, 0.27, 0.4798)


def profile_of(release: Release) -> Profile:
    """Measure a release's test split."""
    tasks = map(release.__getitem__, release.task_ids("test"))
    return Profile.of(Traits(t.reference_length, len(t.symmetries) > 1, t.initial_iou) for t in tasks)


def aimed_at(manifest: Manifest) -> Profile | None:
    """The profile that a release's test split was chosen to match, if any."""
    if not (like := manifest.like):
        return None
    lengths = {int(length): count for length, count in like["lengths"].items()}
    return Profile(lengths, like["symmetric"], like["initial_iou"])


def comparison(got: Profile, aim: Profile) -> list[tuple[str, str, str]]:
    """Rows of a measure, this test split's value and the other's."""
    return [
        ("tasks", str(got.tasks), str(aim.tasks)),
        ("mean reference length", f"{got.mean_length:.2f}", f"{aim.mean_length:.2f}"),
        *(
            (f"paths of {length} moves", f"{got.share_of(length):.0%}", f"{aim.share_of(length):.0%}")
            for length in sorted(got.lengths | aim.lengths)
        ),
        ("symmetric solids", f"{got.symmetric:.0%}", f"{aim.symmetric:.0%}"),
        ("mean starting IoU", f"{got.initial_iou:.3f}", f"{aim.initial_iou:.3f}"),
    ]


def shortfalls(got: Profile, aim: Profile) -> list[str]:
    """Say where the icons did not suffice. A miss that one task could explain is none."""
    if not got.tasks:
        return []
    one_task, found = 1 / got.tasks, []
    if abs(got.mean_length - aim.mean_length) > max(LENGTH_TOLERANCE, one_task):
        kind = "long" if got.mean_length < aim.mean_length else "short"
        found.append(f"too few {kind} paths (mean length {got.mean_length:.2f}, not {aim.mean_length:.2f})")
    for length in aim.lengths:
        if (aimed := aim.share_of(length)) - (share := got.share_of(length)) > max(SHARE_TOLERANCE, one_task):
            found.append(f"too few paths of {length} moves ({share:.0%}, not {aimed:.0%})")
    if abs(got.symmetric - aim.symmetric) > max(SHARE_TOLERANCE, one_task):
        kind = "symmetric" if got.symmetric < aim.symmetric else "asymmetric"
        found.append(f"too few {kind} solids ({got.symmetric:.0%} are symmetric, not {aim.symmetric:.0%})")
    if abs(got.initial_iou - aim.initial_iou) > IOU_TOLERANCE:
        kind = "high" if got.initial_iou < aim.initial_iou else "low"
        found.append(f"too few starts of {kind} IoU (mean {got.initial_iou:.3f}, not {aim.initial_iou:.3f})")
    return [f"The icons did not suffice for --like: they gave {lack}." for lack in found]


def swap_toward(
    aim: Profile, test: set[str], families: Sequence[Sequence[str]], traits: Mapping[str, Traits], seed: str
) -> set[str]:
    """Swap `families` of the test split for others of their size, while that brings it nearer to `aim`.

    The first swap that helps is taken, in the order of the seed's hashes. The best one would favour extreme
    tasks, and give away to anyone who has the icons which of them are in the test split.
    """
    if not families:
        return test
    families = sorted(families, key=lambda tasks: hashlib.sha256(f"{seed}:like:{tasks[0]}".encode()).digest())
    vectors = np.array([sum(_vector(Profile.of([traits[task]])) for task in tasks) for tasks in families])
    sizes, chosen = np.array(list(map(len, families))), np.array([tasks[0] in test for tasks in families])
    fixed = test.difference(*families)
    error = sum(_vector(Profile.of([traits[task]])) for task in test) - _vector(aim, len(test))
    for _ in range(_ROUNDS):
        before = chosen.copy()
        for leaving in np.flatnonzero(before):
            others = np.flatnonzero(~chosen & (sizes == sizes[leaving]))
            others = np.roll(others, -np.searchsorted(others, leaving))[:_CANDIDATES_AT_ONCE]
            errors = error - vectors[leaving] + vectors[others]
            for first in np.flatnonzero((errors**2).sum(axis=1) < (error**2).sum())[:1]:
                chosen[leaving], chosen[others[first]], error = False, True, errors[first]
        if (chosen == before).all():
            break
    return fixed.union(*(families[index] for index in np.flatnonzero(chosen)))


def _vector(profile: Profile, tasks: int = 1) -> Ints:
    """The weighted totals of this many tasks that have the profile."""
    shares = [profile.share_of(length) for length in range(MAX_DECISIONS + 1)]
    means = profile.mean_length, _SYMMETRY_WEIGHT * profile.symmetric, _IOU_WEIGHT * profile.initial_iou
    return np.asarray(np.rint(_UNIT * tasks * np.array([*shares, *means])), np.int64)

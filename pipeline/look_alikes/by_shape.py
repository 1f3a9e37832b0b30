"""Look-alikes: solids whose targets reach a given IoU when turned or mirrored.

Turning a picture moves no area between rings about its centre, and changes no ring's Fourier
magnitudes. Two pictures differ by at least as much as those do. So a k-d tree over the rings finds the
few pairs that could match, polar signatures thin them out, and the renderer decides the close cases.
The likeliest pairs go first, and none is looked at inside a family, so a crowd of look-alikes is cheap.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import lru_cache

import numpy as np

from rota.arrays import Floats32, Ints, Words
from rota.progress import progress
from rota.render.silhouette import Silhouettes
from rota.search.polar import ROLLS, Signatures, iou_by_roll, rolled_poses, signatures, with_peak_allowance

_BANDS = 8
_HARMONICS = 8
# How far a signature's estimate may be from the rendered IoU.
_MARGIN = 0.025
# A pair whose estimate falls short by more than this is seldom a match.
_LIKELY_MARGIN = 0.005
_ROLLS_TO_RENDER = 8
_PAIRS_AT_ONCE = 8
_BETWEEN_ROLLS = np.array([0, -0.25, 0.25, 0.5])


class _Rings:
    """The signatures of some targets, indexed by what turning does not change."""

    def __init__(self, each: Iterable[Signatures], iou: float) -> None:
        from scipy.spatial import KDTree

        singles = list(each)
        words = np.array([single.words[0] for single in singles], np.uint64).reshape(-1, ROLLS)
        self.signatures = Signatures(words, np.array([single.areas[0] for single in singles], np.float32))
        self._spectra = np.array(list(map(_spectrum, words)), np.float32).reshape(-1, _HARMONICS, _BANDS)
        self._tree, self._iou = KDTree(self._spectra[:, 0]), iou

    def near(self, one: Signatures, select: Callable[[Ints], Ints] = lambda rows: rows) -> Ints:
        """The rows that could match `one`, the likeliest first. `select` drops rows early."""
        spectrum, most_difference = _spectrum(one.words[0]), one.areas[0] * (1 / (self._iou - _MARGIN) - 1)
        near = select(np.array(self._tree.query_ball_point(spectrum[0], most_difference, p=1), np.int64))
        least_difference = np.abs(self._spectra[near] - spectrum).max(axis=1).sum(axis=1)
        return near[np.argsort(least_difference, kind="stable")][
            : (least_difference <= most_difference).sum()
        ]


class Gallery:
    """Targets among which to find a solid's look-alikes. `target_of` is called only for close cases."""

    def __init__(self, each: Iterable[Signatures], target_of: Callable[[int], Words], iou: float) -> None:
        self._rings, self._target_of, self._iou = _Rings(each, iou), lru_cache(256)(target_of), iou

    def matches(
        self, views: Silhouettes, groups: Sequence[Hashable], known: Iterable[Hashable] = ()
    ) -> Iterator[tuple[int, float]]:
        """Yield the index and IoU of one look-alike in each group but the `known`, the likeliest first."""
        own, found = signatures(views.target[None]), set(known)
        for row in self._rings.near(own).tolist():
            if (group := groups[row]) in found:
                continue
            ceilings = with_peak_allowance(iou_by_roll(own, self._rings.signatures.take([row])))[0]
            is_hopeful = ceilings.max() >= self._iou - _MARGIN
            if is_hopeful and (iou := best_iou(views, self._target_of(row), ceilings)) >= self._iou:
                found.add(group)
                yield row, iou


def group_families(
    each: Iterable[Signatures],
    load_views: Callable[[int], Silhouettes],
    iou: float,
    known: Iterable[tuple[int, int]] = (),
    is_thorough: bool = True,
) -> tuple[list[int], int]:
    """Return the lowest index in each solid's family, and the number of pairs that were compared.

    The `known` pairs are joined first. Unless it `is_thorough`, a solid meets only its likeliest strangers.
    """
    rings, views, compared = _Rings(each, iou), lru_cache(256)(load_views), 0
    everyone, count = rings.signatures, len(rings.signatures.areas)
    family, members = np.arange(count), {one: [one] for one in range(count)}

    def join(one: int, other: int) -> None:
        if family[one] != family[other]:
            smaller, larger = sorted(family[[one, other]], key=lambda name: len(members[name]))
            family[members[smaller]] = larger
            members[larger] += members.pop(smaller)

    def later_strangers(rows: Ints) -> Ints:
        return rows.compress((rows > one) & (family[rows] != family[one]))

    for pair in known:
        join(*pair)
    least_peak = 0 if is_thorough else iou - _LIKELY_MARGIN
    for one in progress(range(count), "families"):
        near = rings.near(everyone.take([one]), later_strangers)[: None if is_thorough else _PAIRS_AT_ONCE]
        while len(near := later_strangers(near)):
            others, near = near[:_PAIRS_AT_ONCE], near[_PAIRS_AT_ONCE:]
            compared += len(others)
            estimates = iou_by_roll(everyone.take(others), everyone.take([one]))
            ceilings, peaks = with_peak_allowance(estimates), estimates.max(axis=(1, 2))
            hopeful = np.flatnonzero((ceilings.max(axis=(1, 2)) >= iou - _MARGIN) & (peaks >= least_peak))
            for at in hopeful[np.argsort(-peaks[hopeful], kind="stable")]:
                if family[other := others[at]] == family[one]:
                    continue
                is_sure = peaks[at] >= iou + _MARGIN
                if is_sure or best_iou(views(other), views(one).target, ceilings[at]) >= iou:
                    join(one, other)
                elif not is_thorough:
                    break
    lowest: dict[int, int] = {}
    return [lowest.setdefault(name, one) for one, name in enumerate(family.tolist())], compared


def best_iou(turned: Silhouettes, target: Words, ceilings: Floats32) -> float:
    """Render a solid at the rolls whose `ceilings` are highest, and return its best IoU with `target`."""
    sides, rolls = np.divmod(np.argsort(-ceilings, axis=None, kind="stable")[:_ROLLS_TO_RENDER], ROLLS)
    turns = (rolls[:, None] + _BETWEEN_ROLLS).ravel() / ROLLS
    pictures, _ = turned.render(rolled_poses(np.repeat(sides, len(_BETWEEN_ROLLS)), turns))
    shared, either = (np.bitwise_count(bits).sum(axis=1) for bits in (pictures & target, pictures | target))
    return float((shared / either).max())


def _spectrum(words: Words) -> Floats32:
    """(harmonic, band): the magnitudes about each band of 8 rings."""
    coverage = np.bitwise_count(words.view(np.uint8)).reshape(ROLLS, _BANDS)
    return np.asarray(np.abs(np.fft.rfft(coverage, axis=0)[:_HARMONICS]), np.float32)

"""Groups of look-alikes: solids whose targets reach a given IoU when turned or mirrored.

Turning a picture moves no area between rings about its centre, and changes no ring's Fourier
magnitudes. Two pictures differ by at least as much as those do. So a k-d tree over the rings finds the
few pairs that could match, polar signatures thin them out, and the renderer decides the close cases.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache

import numpy as np

from pipeline.engine.stage import Passed, stage
from pipeline.engine.tables import Items
from pipeline.results import Families, Solid, Target
from pipeline.stages.views import views_of
from rota.arrays import Floats32, Words
from rota.progress import progress
from rota.search.polar import ROLLS, Signatures, iou_by_roll, rolled_poses, with_peak_allowance
from rota.silhouette import Silhouettes

_BANDS = 8
_HARMONICS = 8
# How far a signature's estimate may be from the rendered IoU.
_MARGIN = 0.025
_ROLLS_TO_RENDER = 8
_BETWEEN_ROLLS = np.array([0, -0.25, 0.25, 0.5])


@stage(figures=lambda of: {"families": len(set(of.values())), "largest": max(Counter(of.values()).values())})
def families(solids: Items[Solid], targets: Items[Target], references: Passed, family_iou: float) -> Families:
    """Groups of solids whose targets look alike when turned or mirrored, each named after its lowest id."""
    names, each = list(targets), (target.signature for target in targets.values())
    firsts, _ = group_families(each, lambda index: views_of(solids[names[index]]), family_iou)
    return {name: names[first] for name, first in zip(names, firsts, strict=True)}


def _spectrum(words: Words) -> Floats32:
    """(harmonic, band): the magnitudes about each band of 8 rings."""
    coverage = np.bitwise_count(words.view(np.uint8)).reshape(ROLLS, _BANDS)
    return np.asarray(np.abs(np.fft.rfft(coverage, axis=0)[:_HARMONICS]), np.float32)


def group_families(
    each: Iterable[Signatures], load_views: Callable[[int], Silhouettes], iou: float
) -> tuple[list[int], int]:
    """Return the lowest index in each solid's family, and the number of pairs that were compared."""
    from scipy.cluster.hierarchy import DisjointSet
    from scipy.spatial import KDTree

    singles = list(each)
    everyone = Signatures(
        np.concatenate([s.words for s in singles]), np.concatenate([s.areas for s in singles])
    )
    del singles
    spectra = np.array([_spectrum(words) for words in everyone.words])
    tree, groups, views = KDTree(spectra[:, 0]), DisjointSet(range(len(spectra))), lru_cache(64)(load_views)
    compared = 0
    for one in progress(range(len(spectra)), "families"):
        spectrum = spectra[one]
        most_difference = everyone.areas[one] * (1 / (iou - _MARGIN) - 1)
        near = np.array(
            tree.query_ball_point(spectrum[0], most_difference, p=1, return_sorted=True), np.int64
        )
        near = near[near > one]
        near = near[np.abs(spectra[near] - spectrum).sum(axis=2).max(axis=1) <= most_difference]
        others = [other for other in near.tolist() if not groups.connected(one, other)]
        if not others:
            continue
        compared += len(others)
        estimates = iou_by_roll(everyone.take(others), everyone.take([one]))
        ceilings = with_peak_allowance(estimates)
        for row in np.flatnonzero(ceilings.max(axis=(1, 2)) >= iou - _MARGIN):
            other = others[row]
            if not groups.connected(one, other) and (
                estimates[row].max() >= iou + _MARGIN
                or _best_iou(views(other), views(one).target, ceilings[row]) >= iou
            ):
                groups.merge(one, other)
    lowest: dict[int, int] = {}
    return [lowest.setdefault(groups[one], one) for one in range(len(spectra))], compared


def _best_iou(turned: Silhouettes, target: Words, ceilings: Floats32) -> float:
    sides, rolls = np.divmod(np.argsort(-ceilings, axis=None, kind="stable")[:_ROLLS_TO_RENDER], ROLLS)
    turns = (rolls[:, None] + _BETWEEN_ROLLS).ravel() / ROLLS
    pictures, _ = turned.render(rolled_poses(np.repeat(sides, len(_BETWEEN_ROLLS)), turns))
    shared, either = (np.bitwise_count(bits).sum(axis=1) for bits in (pictures & target, pictures | target))
    return float((shared / either).max())

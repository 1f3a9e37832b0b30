"""Groups of look-alikes: solids whose targets reach a given IoU when turned or mirrored.

Turning a picture moves no area between rings about its centre, and changes no ring's Fourier
magnitudes. Two pictures differ by at least as much as those do. So a k-d tree over the rings finds the
few pairs that could match, polar signatures thin them out, and the renderer decides the close cases.
The likeliest pairs go first, and none is looked at inside a family, so a crowd of look-alikes is cheap.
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
from rota.render.silhouette import Silhouettes
from rota.search.polar import ROLLS, Signatures, iou_by_roll, rolled_poses, with_peak_allowance

_BANDS = 8
_HARMONICS = 8
# How far a signature's estimate may be from the rendered IoU.
_MARGIN = 0.025
_ROLLS_TO_RENDER = 8
_PAIRS_AT_ONCE = 8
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
    from scipy.spatial import KDTree

    singles = list(each)
    everyone = Signatures(
        np.concatenate([s.words for s in singles]), np.concatenate([s.areas for s in singles])
    )
    del singles
    spectra = np.array([_spectrum(words) for words in everyone.words])
    tree, views, compared = KDTree(spectra[:, 0]), lru_cache(256)(load_views), 0
    family, members = np.arange(len(spectra)), {one: [one] for one in range(len(spectra))}
    for one in progress(range(len(spectra)), "families"):
        most_difference = everyone.areas[one] * (1 / (iou - _MARGIN) - 1)
        near = np.array(tree.query_ball_point(spectra[one, 0], most_difference, p=1), np.int64)
        near = near[(near > one) & (family[near] != family[one])]
        least_difference = np.abs(spectra[near] - spectra[one]).max(axis=1).sum(axis=1)
        near = near[np.argsort(least_difference)][: (least_difference <= most_difference).sum()]
        while len(near := near[family[near] != family[one]]):
            others, near = near[:_PAIRS_AT_ONCE], near[_PAIRS_AT_ONCE:]
            compared += len(others)
            estimates = iou_by_roll(everyone.take(others), everyone.take([one]))
            for other, estimate, ceilings in zip(
                others, estimates, with_peak_allowance(estimates), strict=True
            ):
                if family[other] == family[one] or ceilings.max() < iou - _MARGIN:
                    continue
                if (
                    estimate.max() >= iou + _MARGIN
                    or best_iou(views(other), views(one).target, ceilings) >= iou
                ):
                    smaller, larger = sorted(family[[one, other]], key=lambda name: len(members[name]))
                    family[members[smaller]] = larger
                    members[larger] += members.pop(smaller)
    lowest: dict[int, int] = {}
    return [lowest.setdefault(name, one) for one, name in enumerate(family.tolist())], compared


def best_iou(turned: Silhouettes, target: Words, ceilings: Floats32) -> float:
    """Render a solid at the rolls whose `ceilings` are highest, and return its best IoU with `target`."""
    sides, rolls = np.divmod(np.argsort(-ceilings, axis=None, kind="stable")[:_ROLLS_TO_RENDER], ROLLS)
    turns = (rolls[:, None] + _BETWEEN_ROLLS).ravel() / ROLLS
    pictures, _ = turned.render(rolled_poses(np.repeat(sides, len(_BETWEEN_ROLLS)), turns))
    shared, either = (np.bitwise_count(bits).sum(axis=1) for bits in (pictures & target, pictures | target))
    return float((shared / either).max())

"""What a solid's front view gives: the target picture, the symmetries and a signature for families."""

from dataclasses import dataclass

import numpy as np

from pipeline.views import HasMesh, views_of
from rota.arrays import Floats, Words
from rota.images import to_png
from rota.protocol import SYMMETRY_IOU
from rota.search.polar import ROLLS, Signatures, iou_by_roll, rolled_poses, signatures, with_peak_allowance
from rota.silhouette import Silhouettes, unpack

_HALF_DEGREES = 720
_ESTIMATE_MARGIN = 0.05


@dataclass(frozen=True)
class Target:
    bits: Words
    png: bytes
    signature: Signatures
    symmetries: Floats

    def note(self) -> dict[str, int]:
        return {"pixels": int(np.bitwise_count(self.bits).sum()), "symmetries": len(self.symmetries)}


def make_target(solid: HasMesh) -> Target:
    views = views_of(solid)
    signature = signatures(views.target[None])
    return Target(views.target, to_png(unpack(views.target)), signature, find_symmetries(views, signature))


def find_symmetries(views: Silhouettes, signature: Signatures) -> Floats:
    """The local maxima of IoU >= 0.98 among the rolls of the front and back views, the identity first."""
    steps = np.arange(_HALF_DEGREES)
    estimates = with_peak_allowance(iou_by_roll(signature, signature))[0]
    hopeful = (
        estimates[:, np.rint(steps * ROLLS / _HALF_DEGREES).astype(int) % ROLLS]
        >= SYMMETRY_IOU - _ESTIMATE_MARGIN
    )
    sides, rolls = np.nonzero(hopeful)
    scores = np.zeros((2, _HALF_DEGREES))
    scores[sides, rolls] = views.iou(rolled_poses(sides, rolls / _HALF_DEGREES))
    # Of a level stretch, only the first step counts.
    peaks = (scores >= SYMMETRY_IOU) & (scores > np.roll(scores, 1, 1)) & (scores >= np.roll(scores, -1, 1))
    peaks[0, 0] = True
    sides, rolls = np.nonzero(peaks)
    return rolled_poses(sides, rolls / _HALF_DEGREES)

"""What a solid's front view gives: the target picture and the symmetries."""

import numpy as np

from pipeline.engine.stage import Passed, stage
from pipeline.geometry.views import views_of
from pipeline.results import Solid, Target
from rota.arrays import Floats
from rota.protocol import SYMMETRY_IOU
from rota.render.images import to_png
from rota.render.silhouette import Silhouettes, unpack
from rota.search.polar import ROLLS, Signatures, iou_by_roll, rolled_poses, signatures, with_peak_allowance

_HALF_DEGREES = 720
_ESTIMATE_MARGIN = 0.05


@stage(figures=lambda rows: {"symmetric_solids": sum(len(row.symmetries) > 1 for row in rows.values())})
def targets(solids: Solid, fidelity: Passed) -> Target:
    """Each solid's target silhouette and symmetries."""
    views = views_of(solids)
    signature, pixels = signatures(views.target[None]), int(np.bitwise_count(views.target).sum())
    return Target(to_png(unpack(views.target)), pixels, find_symmetries(views, signature))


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

"""How near a pose is to the target, by each measure that a fair reader could have in mind."""

import numpy as np
from scipy.spatial.transform import Rotation

from rota.arrays import Floats
from rota.protocol import SUCCESS_IOU
from rota.render.silhouette import Silhouettes
from rota.search.goal_map import map_goals

# Nobody can tell a pose that only just fails from one that only just succeeds.
NEAR_MISS = 0.02
# Small turns, 4 degrees apart, which sample each region where the solid might match.
_GRID = np.radians(np.mgrid[-24:25:4, -24:25:4, -24:25:4].reshape(3, -1).T)
# An icon's solid takes some hundreds. A ball takes millions, and has no one way to its target.
_MOST_SAMPLES = 100_000


def goal_sets(views: Silhouettes, symmetries: Floats) -> list[Floats]:
    """Return three readings of "the target": the symmetries, every success, and the near misses too.

    Successes include those far from any symmetry, where another side of the solid casts a like silhouette.
    A solid that nearly matches at most poses gets none.
    """
    balls = map_goals(views, margin=NEAR_MISS)
    centres = Rotation.from_quat(balls.centres, scalar_first=True).as_matrix()
    nudges = Rotation.from_rotvec(_GRID).as_matrix()
    reach = np.linalg.norm(_GRID, axis=1)
    if np.count_nonzero(reach <= balls.radii[:, None]) > _MOST_SAMPLES:
        return []
    poses = np.concatenate(
        [nudges[reach <= r] @ centre for centre, r in zip(centres, balls.radii, strict=True)]
    )
    ious = views.iou(poses)
    wider = (np.concatenate([symmetries, poses[ious >= SUCCESS_IOU - slack]]) for slack in (0, NEAR_MISS))
    return [symmetries, *wider]

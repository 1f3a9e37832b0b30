"""The paper's beam search: ranked by IoU, steered by the rotation that remains."""

from collections import Counter

import numpy as np

from rota.actions import ANGLES, ROTATIONS, compose
from rota.arrays import Floats, Ints
from rota.episode import replay
from rota.protocol import SUCCESS_IOU
from rota.search.quaternions import MOVES, first_of_each, from_matrix, multiply
from rota.silhouette import Silhouettes

PAPER_WIDTH = 256
DEPTH = 16

_BUCKET_DEGREES = 10
_STATES_A_BUCKET = 4


def beam_search(views: Silhouettes, pose: Floats, width: int, depth: int = DEPTH) -> tuple[int, ...] | None:
    """The first path that succeeds under the episode's rules, or None."""
    poses, rotations, paths = pose[None], from_matrix(pose)[None], np.empty((1, 0), np.int64)
    for _ in range(depth):
        nearest = np.abs(np.abs(_remaining_angles(poses))[:, :, None] - ANGLES).argmin(axis=2)
        moves = (len(ANGLES) * np.arange(6) + np.repeat(nearest, 2, axis=1)).ravel()
        parents = np.repeat(np.arange(len(poses)), 6)
        rotations = multiply(MOVES[moves], rotations[parents])
        distinct = first_of_each(rotations)
        moves, parents, rotations = moves[distinct], parents[distinct], rotations[distinct]
        poses, paths = compose(ROTATIONS[moves], poses[parents]), np.column_stack([paths[parents], moves])
        scores = views.iou(poses)
        ranked = np.argsort(-scores, kind="stable")
        for row in ranked[scores[ranked] >= SUCCESS_IOU]:
            if (episode := replay(views, pose, paths[row].tolist())).success:
                return tuple(episode.actions)
        kept = ranked[_diverse(_remaining_angles(poses[ranked]), width)]
        poses, rotations, paths = poses[kept], rotations[kept], paths[kept]
    return None


def _remaining_angles(poses: Floats) -> Floats:
    """Degrees about x, y and z, where the rotation back to the target is Rz Ry Rx."""
    x = np.arctan2(poses[:, 1, 2], poses[:, 2, 2])
    y = np.arcsin(np.clip(-poses[:, 0, 2], -1, 1))
    z = np.arctan2(poses[:, 0, 1], poses[:, 0, 0])
    locked = np.abs(poses[:, 0, 2]) > 1 - 1e-12
    x, z = np.where(locked, np.arctan2(-poses[:, 2, 1], poses[:, 1, 1]), x), np.where(locked, 0, z)
    # Scrambles land exactly on ties, which the last bit of a CPU's arctangent must not decide.
    angles: Floats = np.round(np.degrees(np.stack([x, y, z], axis=1)), 4)
    return angles


def _diverse(ranked_angles: Floats, width: int) -> Ints:
    """The best few of each bucket, then the best of the rest."""
    taken: Counter[tuple[float, ...]] = Counter()
    crowded = []
    for bucket in map(tuple, np.rint(ranked_angles / _BUCKET_DEGREES).tolist()):
        taken[bucket] += 1
        crowded.append(taken[bucket] > _STATES_A_BUCKET)
    return np.argsort(crowded, kind="stable")[:width]

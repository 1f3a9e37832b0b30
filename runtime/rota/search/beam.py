"""The paper's beam search. It ranks poses by IoU, and picks moves by the rotation that remains."""

from collections import Counter

import numpy as np

from rota.actions import ANGLES, COARSE_ACTIONS, ROTATIONS, compose
from rota.arrays import Floats, Ints
from rota.episode import replay
from rota.protocol import SUCCESS_IOU
from rota.render.silhouette import Silhouettes
from rota.search.poses import Scorer
from rota.search.quaternions import MOVES, first_of_each, from_matrix, multiply

PAPER_WIDTH = 256
DEPTH = 16

_BUCKET_DEGREES = 10
_STATES_A_BUCKET = 4
_FIRST_MOVES = np.array(COARSE_ACTIONS)


def beam_search(views: Silhouettes, pose: Floats, width: int, depth: int = DEPTH) -> tuple[int, ...] | None:
    """Return the first path that succeeds under the episode's rules, or None if `depth` moves give none.

    Each step tries six moves from each of the `width` poses that it kept. The path need not be shortest.
    """
    poses, rotations, paths = pose[None], from_matrix(pose)[None], np.empty((1, 0), np.int64)
    # A narrow beam often swings between the same few poses.
    scorer = Scorer(views)
    for _ in range(depth):
        nearest = np.abs(np.abs(_remaining_angles(poses))[:, :, None] - ANGLES).argmin(axis=2)
        moves = (_FIRST_MOVES + nearest.repeat(2, axis=1)).ravel()
        rotations = multiply(MOVES[moves], rotations.repeat(len(_FIRST_MOVES), axis=0))
        distinct = first_of_each(rotations)
        moves, parents, rotations = moves[distinct], distinct // len(_FIRST_MOVES), rotations[distinct]
        poses = compose(ROTATIONS[moves], poses[parents])
        paths = np.concatenate([paths[parents], moves[:, None]], axis=1)
        scores = scorer.iou(poses)
        ranked = (-scores).argsort(kind="stable")
        for row in ranked[scores[ranked] >= SUCCESS_IOU]:
            if (episode := replay(views, pose, paths[row].tolist())).success:
                return tuple(episode.actions)
        if width > _STATES_A_BUCKET:
            ranked = ranked[_diverse(_remaining_angles(poses[ranked]), width)]
        kept = ranked[:width]
        poses, rotations, paths = poses[kept], rotations[kept], paths[kept]
    return None


def _remaining_angles(poses: Floats) -> Floats:
    """Give the degrees about x, y and z, where the rotation back to the target is Rz Ry Rx."""
    angles = np.empty((len(poses), 3))
    angles[:, 0] = np.arctan2(poses[:, 1, 2], poses[:, 2, 2])
    angles[:, 1] = np.arcsin(np.minimum(np.maximum(-poses[:, 0, 2], -1), 1))
    angles[:, 2] = np.arctan2(poses[:, 0, 1], poses[:, 0, 0])
    if (locked := np.abs(poses[:, 0, 2]) > 1 - 1e-12).any():
        angles[locked, 0], angles[locked, 2] = np.arctan2(-poses[locked, 2, 1], poses[locked, 1, 1]), 0
    # Scrambles land exactly on ties, which the last bit of a CPU's arctangent must not decide.
    return np.degrees(angles).round(4)


def _diverse(ranked_angles: Floats, width: int) -> Ints:
    """Choose the best few poses of each bucket, then the best of the rest."""
    taken: Counter[tuple[float, ...]] = Counter()
    crowded = []
    for bucket in map(tuple, np.rint(ranked_angles / _BUCKET_DEGREES).tolist()):
        taken[bucket] += 1
        crowded.append(taken[bucket] > _STATES_A_BUCKET)
    return np.argsort(crowded, kind="stable")[:width]

"""Where the solid stands now, judged from the pictures of this turn and a few earlier ones."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from rota.actions import ROTATIONS
from rota.arrays import Bytes, Floats, Words
from rota.render.shading import shaded_view
from rota.render.silhouette import Silhouettes
from rota.search.polar import ROLLS, iou_by_roll, rolled_poses, signatures
from rota_eval.players.geometry.clues import WALL, Clues, read_clues
from rota_eval.players.geometry.fitting import fit_poses
from rota_eval.players.geometry.replica import Replica
from rota_eval.turns import Turn

_GLIMPSES = 4
_CLUES = 1200
_ENOUGH_WALL_CLUES = 100
_FINALISTS = 4
_SAME_POSE_DEGREES = 4

_TILT_DEGREES = (1, 3, 6, 10, 15, 21, 28, 35, 42, 49, 56, 63, 70, 77, 84, 90)
_AZIMUTHS = 24
_OUTLINE_MATCHES = 100
_CLIMB_DEGREES = (4, 2, 2, 1, 1, 0.5, 0.5)
_TURNS_A_GUESS = 8
_MIRROR = np.diag([1.0, 1.0, -1.0])


@dataclass(frozen=True, eq=False)
class Glimpse:
    """The pictures of one turn. `back` is the rotation from the present pose to the pose that they show."""

    pictures: Mapping[str, Bytes]
    back: Floats


def locate(replica: Replica, turn: Turn) -> Floats:
    """Estimate the present pose, as a rotation matrix. Of poses that look the same it gives any one."""
    glimpses = _recall(turn)
    if "shaded" in turn.observation:
        # Not the turn's own generator, so that the same turn always gets the same answer.
        clues = _gather_clues(glimpses, np.random.default_rng(turn.frame.number))
        finalists = _distinct(fit_poses(replica.distance, clues))
        if np.count_nonzero(clues.kinds == WALL) < _ENOUGH_WALL_CLUES:
            # From nearly in front the walls are hidden, and the silhouette tells the tilt better.
            climbed = np.array([_climb(replica.views, glimpses, pose) for pose in finalists])
            finalists = np.concatenate([finalists, climbed, _MIRROR @ climbed @ _MIRROR])
        errors = [_shading_error(replica.views, glimpses, pose) for pose in finalists]
    else:
        matches = _match_silhouette(replica.views, turn.observation["current"])
        matches = matches[np.argsort(_silhouette_errors(replica.views, glimpses, matches), kind="stable")]
        finalists = np.array([_climb(replica.views, glimpses, pose) for pose in _distinct(matches)])
        errors = _silhouette_errors(replica.views, glimpses, finalists).tolist()
    best: Floats = finalists[np.argmin(errors)]
    if "shaded" not in turn.observation and not turn.history:
        return _guess_tilt(best, turn.steps_used)
    return best


def _guess_tilt(pose: Floats, steps_used: int) -> Floats:
    """One silhouette cannot tell a tilt from its opposite, so choose between the two by a rule.

    A guess that changed with every turn would undo its own moves. This one holds for a few turns.
    """
    leans_right = pose[0, 2] + pose[1, 2] / 2 > 0
    return pose if leans_right == (steps_used // _TURNS_A_GUESS % 2 == 0) else _MIRROR @ pose @ _MIRROR


def _recall(turn: Turn) -> list[Glimpse]:
    """This turn, the oldest in the history and a few between, as far apart as may be."""
    glimpses = [Glimpse(turn.observation, np.eye(3))]
    for frame, decision in reversed(turn.history):
        glimpses.append(Glimpse(frame.observation, ROTATIONS[decision.action].T @ glimpses[-1].back))
    chosen = np.linspace(0, len(glimpses) - 1, min(len(glimpses), _GLIMPSES))
    return [glimpses[round(index)] for index in chosen]


def _gather_clues(glimpses: list[Glimpse], rng: np.random.Generator) -> Clues:
    """The clues of all the glimpses, moved to where they are now, in random order."""
    parts = [read_clues(glimpse.pictures["shaded"], _CLUES // len(glimpses), rng) for glimpse in glimpses]
    points = np.concatenate([part.points @ seen.back for part, seen in zip(parts, glimpses, strict=True)])
    order = rng.permutation(len(points))
    return Clues(points[order], np.concatenate([part.kinds for part in parts])[order])


def _distinct(poses: Floats) -> Floats:
    """The first few poses, leaving out any that nearly repeats an earlier one."""
    kept: list[Floats] = []
    while len(poses) and len(kept) < _FINALISTS:
        kept.append(poses[0])
        traces = np.einsum("nij,ij->n", poses, poses[0])
        poses = poses[traces < 1 + 2 * np.cos(np.radians(_SAME_POSE_DEGREES))]
    return np.array(kept)


def _shading_error(views: Silhouettes, glimpses: list[Glimpse], pose: Floats) -> float:
    """How much the shaded views would differ from those seen, if the solid stood in this pose."""
    return sum(
        int(
            np.abs(shaded_view(views.mesh, seen.back @ pose) - seen.pictures["shaded"].astype(np.int16)).sum()
        )
        for seen in glimpses
    )


def _packed(silhouette: Bytes) -> Words:
    return np.packbits(silhouette, bitorder="little").view(np.uint64)


def _silhouette_errors(views: Silhouettes, glimpses: list[Glimpse], poses: Floats) -> Floats:
    """For each pose, in how many pixels the silhouettes would differ from those seen."""
    errors = np.zeros(len(poses))
    for seen in glimpses:
        pictures, _ = views.render(seen.back @ poses)
        errors += np.bitwise_count(pictures ^ _packed(seen.pictures["current"])).sum(axis=1)
    return errors


def _match_silhouette(views: Silhouettes, current: Bytes) -> Floats:
    """Poses whose silhouettes resemble this one. Each tilt is drawn once, and compared at every roll."""
    tilts, azimuths = np.meshgrid(np.radians(_TILT_DEGREES), np.pi * np.arange(_AZIMUTHS) / _AZIMUTHS)
    vectors = np.stack([tilts * np.cos(azimuths), tilts * np.sin(azimuths), 0 * tilts], axis=-1)
    tilted = Rotation.from_rotvec(vectors.reshape(-1, 3)).as_matrix()
    scores = iou_by_roll(signatures(views.render(tilted)[0]), signatures(_packed(current)[None]))
    peaks = np.where((scores >= np.roll(scores, 1, -1)) & (scores >= np.roll(scores, -1, -1)), scores, 0)
    best = np.argsort(-peaks, axis=None, kind="stable")[:_OUTLINE_MATCHES]
    tilt, side, roll = np.unravel_index(best, scores.shape)
    rolled = rolled_poses(side, roll / ROLLS)
    # The solid is its own mirror image in z, so the opposite tilt gives the same silhouette.
    return np.concatenate([rolled @ tilted[tilt], rolled @ tilted[tilt].transpose(0, 2, 1)])


def _climb(views: Silhouettes, glimpses: list[Glimpse], pose: Floats) -> Floats:
    """Nudge a pose about each axis, by less and less, toward the silhouettes that were seen."""
    directions = np.concatenate([np.zeros((1, 3)), np.eye(3), -np.eye(3)])
    for degrees in _CLIMB_DEGREES:
        nudged = Rotation.from_rotvec(degrees * directions, degrees=True).as_matrix() @ pose
        pose = nudged[_silhouette_errors(views, glimpses, nudged).argmin()]
    return pose

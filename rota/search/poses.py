"""The poses at the ends of many paths at once."""

from rota.actions import ROTATIONS, compose
from rota.arrays import Bytes, Floats


def end_poses(pose: Floats, paths: Bytes) -> Floats:
    """Where each of (N, length) paths takes `pose`, to the last bit as in an episode."""
    for moves in paths.T:
        pose = compose(ROTATIONS[moves], pose)
    return pose

"""A solid's front view against resvg's picture of the icon's own file."""

from dataclasses import dataclass

import numpy as np

from pipeline.solids import BuiltSolid
from pipeline.svg import front_iou, picture_png
from rota.arrays import Floats

_PICTURE_SIZE = 256


@dataclass(frozen=True)
class Fidelity:
    front_iou: float
    icon_png: bytes

    def note(self) -> float:
        return self.front_iou


def front_edges(solid: BuiltSolid) -> Floats:
    """The directed edges around the mesh's front faces, (N, 2, 2), in the icon's canvas."""
    points = solid.vertices[:, :2].astype(np.float64) / solid.scale + solid.centre
    a, b, c = (points[corner] for corner in solid.faces.T)
    front = solid.faces[(b - a)[:, 0] * (c - a)[:, 1] > (b - a)[:, 1] * (c - a)[:, 0]].astype(np.int64)
    tails, heads = front.ravel(), front[:, [1, 2, 0]].ravel()
    inner = np.isin(tails * len(points) + heads, heads * len(points) + tails)
    return np.stack([points[tails[~inner]], points[heads[~inner]]], axis=1)


def check_fidelity(data: bytes, solid: BuiltSolid) -> Fidelity:
    return Fidelity(front_iou(data, front_edges(solid)), picture_png(data, _PICTURE_SIZE))

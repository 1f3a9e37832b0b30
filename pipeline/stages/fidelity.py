"""A solid's front view against an independent picture of the icon's own file."""

import numpy as np

from pipeline.engine.stage import stage
from pipeline.rejection import Rejection
from pipeline.results import Fidelity, Solid
from pipeline.sources.kinds import drawing_of
from rota.arrays import Floats

_PICTURE_SIZE = 256


def front_edges(solid: Solid) -> Floats:
    """The directed edges around the mesh's front faces, (N, 2, 2), in the icon's canvas."""
    points = solid.vertices[:, :2].astype(np.float64) / solid.scale + solid.centre
    a, b, c = (points[corner] for corner in solid.faces.T)
    front = solid.faces[(b - a)[:, 0] * (c - a)[:, 1] > (b - a)[:, 1] * (c - a)[:, 0]].astype(np.int64)
    tails, heads = front.ravel(), front[:, [1, 2, 0]].ravel()
    inner = np.isin(tails * len(points) + heads, heads * len(points) + tails)
    return np.stack([points[tails[~inner]], points[heads[~inner]]], axis=1)


def _judge(result: Fidelity, fidelity_min_front_iou: float) -> Rejection | None:
    if result.front_iou >= fidelity_min_front_iou:
        return None
    return Rejection(
        "low_fidelity",
        f"Its solid agrees with the picture of the file at IoU {result.front_iou:.3f}, but "
        f"fidelity.min_front_iou is {fidelity_min_front_iou:g}. The file may use a feature that was misread; "
        "flatten it to plain filled paths.",
    )


@stage(
    find_rejection=_judge,
    figures=lambda rows: {"lowest_front_iou": min(row.front_iou for row in rows.values())},
)
def fidelity(icons: bytes, solids: Solid, icons_leave_out_text: bool = False) -> Fidelity:
    """The solids whose front view matches a picture of their own file: resvg's, FreeType's or the bitmap."""
    drawing = drawing_of(icons, icons_leave_out_text)
    return Fidelity(drawing.front_iou(front_edges(solids)), drawing.png(_PICTURE_SIZE))

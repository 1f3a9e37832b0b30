"""A solid's front view against an independent picture of the icon's own file."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from pipeline.engine.stage import stage
from pipeline.picture.edges import SIDE
from pipeline.rejection import Rejection
from pipeline.results import Fidelity, Solid
from pipeline.sources.kinds import drawing_of
from rota.arrays import Floats


@dataclass(frozen=True)
class AdvisedFidelity(Fidelity):
    """How well a solid matches its icon, and what would help if it does not."""

    advice: Annotated[str, "What to do about a low IoU, for this kind of file."]


def front_edges(solid: Solid) -> Floats:
    """The directed edges around the mesh's front faces, (N, 2, 2), in the icon's canvas."""
    points = solid.vertices[:, :2].astype(np.float64) / solid.scale + solid.centre
    a, b, c = (points[corner] for corner in solid.faces.T)
    front = solid.faces[(b - a)[:, 0] * (c - a)[:, 1] > (b - a)[:, 1] * (c - a)[:, 0]].astype(np.int64)
    tails, heads = front.ravel(), front[:, [1, 2, 0]].ravel()
    there, back = tails * len(points) + heads, np.sort(heads * len(points) + tails)
    inner = back[np.searchsorted(back, there) % max(1, len(back))] == there
    return np.stack([points[tails[~inner]], points[heads[~inner]]], axis=1)


def _judge(result: AdvisedFidelity, fidelity_min_front_iou: float) -> Rejection | None:
    if result.front_iou >= fidelity_min_front_iou:
        return None
    return Rejection(
        "low_fidelity",
        f"Its solid agrees with the picture of the file at IoU {result.front_iou:.3f}, but "
        f"fidelity.min_front_iou is {fidelity_min_front_iou:g}. {result.advice}",
    )


@stage(
    find_rejection=_judge,
    figures=lambda rows: {"lowest_front_iou": min(row.front_iou for row in rows.values())},
)
def fidelity(icons: bytes, solids: Solid, icons_leave_out_text: bool = False) -> Fidelity:
    """The solids whose front view matches a picture of their own file: resvg's, FreeType's or the bitmap."""
    drawing = drawing_of(icons, icons_leave_out_text)
    edges = front_edges(solids)
    drawing.check_edges(edges)
    return AdvisedFidelity(drawing.front_iou(edges), drawing.png(SIDE), drawing.advice)

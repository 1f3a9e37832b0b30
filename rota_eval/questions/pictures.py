"""The picture of a question, and the answer that plain overlap of its silhouettes suggests."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from rota.arrays import Bytes, Floats
from rota.protocol import BACKGROUND, IMAGE_CENTRE, IMAGE_SIZE
from rota.render.images import VIEWS, panel
from rota.task import Task

CAPTION_HEIGHT = 32
_CAPTION_GREY = 60
_CLEAR_CHANGE = 16


def panel_at(task: Task, pose: Floats) -> Bytes:
    """Draw the benchmark's panel of the solid in this pose."""
    return panel_of([task.silhouette(np.eye(3)), task.shaded(pose), task.silhouette(pose)])


def panel_of(views: Sequence[Bytes]) -> Bytes:
    """Put three views in a row as wide as a panel."""
    return panel(dict(zip(VIEWS, views, strict=True)))


def captioned(row: Bytes, captions: Sequence[str]) -> Bytes:
    """Write the captions over a row of views, spread evenly."""
    width = row.shape[1]
    strip = Image.new("L", (width, CAPTION_HEIGHT), _CAPTION_GREY)
    for place, caption in enumerate(captions):
        centre = (place + 0.5) * width / len(captions), CAPTION_HEIGHT / 2
        ImageDraw.Draw(strip).text(centre, caption, 255, anchor="mm", font_size=26)
    return np.vstack([np.asarray(strip), row])


def changed_share(one: Bytes, other: Bytes) -> float:
    """Return the share of the solid's pixels in which two shaded views clearly differ."""
    changed = np.maximum(one, other) - np.minimum(one, other) >= _CLEAR_CHANGE
    return float(np.count_nonzero(changed) / np.count_nonzero(np.maximum(one, other) > BACKGROUND))


def flat_overlap(before: Bytes, rotation: Floats, after: Bytes) -> float:
    """Return the IoU of two silhouettes, once the first is rotated as if it were a flat card.

    A roll turns the card and a tilt squeezes it, so this knows nothing of depth.
    """
    (a, b), (c, d) = rotation[:2, :2].tolist()
    area = a * d - b * c
    if math.isclose(area, 0, abs_tol=1e-9):  # the card is seen edge on
        return 0.0
    centre = IMAGE_CENTRE + 0.5
    a, b, c, d = d / area, -b / area, -c / area, a / area
    back = (a, b, centre * (1 - a - b), c, d, centre * (1 - c - d))
    moved = np.asarray(Image.fromarray(before).transform((IMAGE_SIZE,) * 2, Image.Transform.AFFINE, back))
    return float(np.count_nonzero(moved & after) / np.count_nonzero(moved | after))

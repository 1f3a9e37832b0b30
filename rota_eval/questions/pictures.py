"""The picture of a question."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from rota.arrays import Bytes, Floats
from rota.protocol import BACKGROUND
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

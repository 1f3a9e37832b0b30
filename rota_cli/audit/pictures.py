"""The small pictures of an audit's page, and its contact sheets."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from rota.arrays import Bytes
from rota.progress import progress
from rota.release import Release
from rota_cli.audit.findings import Card, counted
from rota_cli.audit.samples import Sample
from rota_eval.report.filmstrips import image_url

# Of one finding. Its table lists the rest.
MOST_CARDS = 24
# The part of a view that the solid can reach.
_REACH = (slice(16, 304), slice(16, 304))


@dataclass(frozen=True)
class Sheet:
    """The contact sheet of a split: a card for each task of the sample."""

    sample: Sample
    cards: list[Card]


def thumbnail_pair(left: Bytes, right: Bytes) -> str:
    """Shrink two views to 96 pixels each, and return them as one data URL."""
    pair = Image.fromarray(np.hstack([left[_REACH], right[_REACH]])).reduce(3)
    return image_url(pair, "webp", quality=60, method=2)


def contact_sheet(release: Release, sample: Sample) -> Sheet:
    """Draw each task's target beside the shaded view of its start, the shortest tasks first."""
    cards = []
    for task_id in progress(sample.task_ids, f"{sample.split} sheet"):
        task = release[task_id]
        picture = thumbnail_pair(task.silhouette(np.eye(3)), task.shaded(task.initial_pose))
        facts = f"{counted(task.reference_length, 'rotation')}, IoU {task.initial_iou:.2f}"
        cards.append((task.reference_length, Card(picture, [task.icon, task_id, facts])))
    return Sheet(sample, [card for _, card in sorted(cards, key=lambda each: each[0])])

"""Each episode as data for the page's script: its moves, its reasoning, and two strips of small pictures."""

import io
from typing import Any

import numpy as np
from PIL import Image

from rota.actions import format_path
from rota.progress import progress
from rota.protocol import SUCCESS_IOU
from rota.release import Release
from rota.render.images import data_url
from rota.task import Task
from rota_eval.records import EpisodeRecord
from rota_eval.report.entries import NamedRun

# Every third pixel of the part of a view that the solid can reach: 96 by 96.
_THUMBNAIL = (slice(17, 305, 3), slice(17, 305, 3))
# Neither silhouette, the target only, the current one only, and both.
_OVERLAY_COLOURS = (18, 18, 18, 0, 114, 178, 230, 159, 0, 255, 255, 255)
_ALL_UP_TO, _OTHERWISE = 400, 100


def filmstrips(entry: NamedRun, release: Release | None, pictures: int | None) -> list[dict[str, Any]]:
    """Describe each episode for the page. The first `pictures` get pictures, first repeats first."""
    episodes = sorted(entry.run.episodes, key=lambda episode: episode.repeat)
    if pictures is None:
        pictures = len(episodes) if len(episodes) <= _ALL_UP_TO else _OTHERWISE
    strips = [_describe(episode) for episode in episodes]
    if release is not None:
        for index in progress(range(min(pictures, len(episodes))), "filmstrips"):
            strips[index]["pictures"] = _pictures(release[episodes[index].task_id], episodes[index])
    return strips


def _describe(episode: EpisodeRecord) -> dict[str, Any]:
    steps = episode.steps
    return {
        "id": episode.episode_id,
        "icon": episode.icon,
        "end": episode.end_reason,
        "detail": episode.end_detail,
        "rotations": episode.rotations,
        "reference": episode.reference_length,
        "moves": format_path(episode.actions),
        "ious": [_rounded(iou) for iou in (episode.initial_iou, *(step.iou_after for step in steps))],
        "errors": [round(step.pose_error_before) for step in steps[:1]]
        + [round(s.pose_error_after) for s in steps],
        "left": [step.moves_left_before for step in steps[:1]] + [step.moves_left_after for step in steps],
        "better": {step.step: step.better_move for step in steps if step.better_move},
        "cots": {step.step: step.cot for step in steps if step.cot},
        "rejected": {step.step: step.rejected_replies for step in steps if step.rejected_replies},
    }


def _rounded(iou: float) -> float:
    """As in `rota play`: a near miss must never read as the threshold."""
    return round(iou if iou >= SUCCESS_IOU else min(iou, SUCCESS_IOU - 0.001), 3)


def _pictures(task: Task, episode: EpisodeRecord) -> list[str]:
    """The shaded views side by side, and likewise the silhouettes laid over the target."""
    poses = [
        episode.task_as_played(task).initial_pose,
        *(np.reshape(step.pose_after, (3, 3)) for step in episode.steps),
    ]
    target = task.silhouette(np.eye(3))[_THUMBNAIL] & 1
    overlay = Image.fromarray(np.hstack([task.silhouette(pose)[_THUMBNAIL] & 2 | target for pose in poses]))
    overlay.putpalette(_OVERLAY_COLOURS)
    shaded = Image.fromarray(np.hstack([task.shaded(pose)[_THUMBNAIL] for pose in poses]))
    return [image_url(shaded, "webp", quality=45, method=2), image_url(overlay, "png")]


def image_url(image: Image.Image, kind: str, **options: int) -> str:
    """Encode a picture in this format, such as "png", as a data URL for a page."""
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return data_url(buffer.getvalue(), f"image/{kind}")

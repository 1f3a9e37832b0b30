"""A task for people to look at: one picture, and the solid as a file for 3D programs."""

from pathlib import Path

import matplotlib
import numpy as np
import trimesh
from PIL import Image, ImageDraw, ImageFont

from rota.actions import format_path
from rota.episode import Episode
from rota.protocol import IMAGE_SIZE
from rota.render.images import panel
from rota.task import Task

_PAPER, _INK, _FAINT = (12, 12, 12), (235, 235, 235), (165, 165, 165)
# Pixel colours by 2 * target + current.
_OVERLAY = np.array([(0, 0, 0), (230, 159, 0), (60, 130, 220), (255, 255, 255)], np.uint8)
# Pillow's own font lacks the accents and scripts of users' names.
_FONT = Path(matplotlib.get_data_path()) / "fonts/ttf/DejaVuSans.ttf"
_MARGIN, _GAP, _CAPTION = 16, 6, 48


def task_picture(task: Task) -> Image.Image:
    """The first panel, and below it the reference path step by step."""
    episode = Episode(task.solid.views, task.initial_pose)
    first = Image.fromarray(panel(episode.observation()))
    states = len(task.reference_path) + 1
    across = states if states in (7, 8) else 6
    pitch = (first.width + _GAP) // across
    tile = pitch - _GAP
    rows, row_height = -(-states // across), 2 * tile + _CAPTION
    picture = Image.new("RGB", (first.width + 2 * _MARGIN, 442 + rows * row_height), _PAPER)
    draw = ImageDraw.Draw(picture)

    def write(x: int, y: int, text: str, size: int = 15, colour: tuple[int, int, int] = _INK) -> None:
        draw.text((_MARGIN + x, y), text, colour, ImageFont.truetype(_FONT, size))

    credit = f" by {task.author}" if task.author else ""
    write(0, 12, " ".join(f"{task.task_id} ({task.split}): {task.icon}{credit}".split()), 20)
    for column, name in enumerate(("Target", "Shaded view", "Current silhouette")):
        write(column * (IMAGE_SIZE + _GAP), 48, name, colour=_FAINT)
    picture.paste(first, (_MARGIN, 70))
    write(0, 406, f"Reference path, {task.reference_length} rotations", 18)
    write(326, 409, "White: both. Blue: target only. Orange: current only.", colour=_FAINT)
    for step, action in enumerate((None, *task.reference_path)):
        if action is not None:
            episode.step(action)
        views = episode.observation()
        x, y = step % across * pitch, 438 + step // across * row_height
        overlay = _OVERLAY[2 * (views["target"] > 0) + (views["current"] > 0)]
        for offset, view in ((0, views["shaded"]), (tile, overlay)):
            picture.paste(
                Image.fromarray(view).resize((tile, tile), Image.Resampling.LANCZOS),
                (_MARGIN + x, y + offset),
            )
        write(x, y + 2 * tile + 4, "Start" if action is None else f"{step}. {format_path([action])}", 12)
        write(x, y + 2 * tile + 23, f"IoU {episode.iou:.3f}", 12, _FAINT)
    return picture


def solid_file(task: Task, file_type: str) -> bytes:
    """GLB or STL. Other programs have y up, so y is flipped and the faces are rewound."""
    mesh = trimesh.Trimesh(task.vertices * (1, -1, 1), task.faces[:, ::-1].copy(), process=False)
    return bytes(mesh.export(file_type=file_type))

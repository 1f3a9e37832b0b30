"""The floor of the questions: how far one gets by treating the pictures as flat.

It spins, squeezes and slides them, and takes simple statistics. A small network weighs those cues. It has no
model of the solid, and never sees a pose. `benchmarks/questions/fit_floor.py` fits it on train solids.
"""

import json
import math
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from PIL import Image

from rota.arrays import Bytes, Floats
from rota.protocol import BACKGROUND, GREY_PER_X, IMAGE_CENTRE, IMAGE_SIZE, MIDDLE_GREY, SHADED_SCALE

WEIGHTS_FILE = "flat.json"

_SHRINK = 4
_SIDE = IMAGE_SIZE // _SHRINK
_ACROSS = (np.arange(_SIDE) + 0.5) / (_SIDE / 2) - 1
_SLIDES = range(-4, 21, 2)  # small pixels, along the way that the near side goes
_BANDS = 5
# Quarter turns of a picture, after which the near side of the solid moves to the right.
_TO_THE_RIGHT = {"YAW_POS": 0, "PITCH_NEG": 1, "YAW_NEG": 2, "PITCH_POS": 3}


class FlatView(NamedTuple):
    """One option: the pictures before its move, those that should follow it, and the move."""

    silhouette: Bytes
    shaded: Bytes
    later_silhouette: Bytes
    later_shaded: Bytes | None
    direction: str
    degrees: int

    def moved(self, picture: Image.Image) -> Image.Image:
        """Move a picture as a flat card: a roll turns it, and a tilt squeezes it."""
        angle = math.radians(self.degrees) * (1 if self.direction.endswith("POS") else -1)
        cosine, sine = math.cos(angle), math.sin(angle)
        wider = 1 / max(cosine, 1e-3)
        a, b, c, d = {"P": (1, 0, 0, wider), "Y": (wider, 0, 0, 1), "R": (cosine, sine, -sine, cosine)}[
            self.direction[0]
        ]
        centre = (IMAGE_CENTRE + 0.5) * picture.width / IMAGE_SIZE
        back = (a, b, centre * (1 - a - b), c, d, centre * (1 - c - d))
        return picture.transform(picture.size, Image.Transform.AFFINE, back)

    @property
    def overlap(self) -> float:
        """The IoU of the moved silhouette with the later one."""
        moved, later = np.asarray(self.moved(Image.fromarray(self.silhouette))), self.later_silhouette
        return float(np.count_nonzero(moved & later) / np.count_nonzero(moved | later))


def floor_choice(kind: str, views: Sequence[FlatView]) -> int:
    """Return the place of the option that the cues favour."""
    return int(scores_of(np.array([cues_of(view) for view in views]), _weights()[kind]).argmax())


def scores_of(cues: Floats, weights: Sequence[Floats]) -> Floats:
    """Score (..., cues) with a network of one hidden layer."""
    first, bias, second = weights
    scores: Floats = np.tanh(cues @ first + bias) @ second
    return scores


@cache
def _weights() -> dict[str, list[Floats]]:
    stored = json.loads(files("rota_eval.questions").joinpath(WEIGHTS_FILE).read_bytes())
    return {kind: [np.array(layer, np.float64) for layer in layers] for kind, layers in stored.items()}


def cues_of(view: FlatView) -> Floats:
    """All that the floor knows of an option. Rolls and tilts fill different halves."""
    is_roll, turns = view.direction not in _TO_THE_RIGHT, _TO_THE_RIGHT.get(view.direction, 0)

    def facing(picture: Floats, is_moved: bool = False) -> Floats:
        return np.rot90(np.asarray(view.moved(Image.fromarray(picture))) if is_moved else picture, turns)

    old, new = _small(view.silhouette / 255), _small(view.later_silhouette / 255)
    grey = _evenly_lit(view.shaded)
    cues = [view.overlap, view.degrees / 90, _likeness(old, new), _likeness(old[:, ::-1], new)]
    cues += [*_statistics(facing(old)), *_statistics(facing(new)), *_statistics(facing(old) * facing(new))]
    cues += [
        *_statistics(facing(grey)),
        *_statistics(facing(grey) ** 4),
        *_slid(facing(old, True), facing(new)),
    ]
    if view.later_shaded is not None:
        later = _evenly_lit(view.later_shaded)
        cues += [*_statistics(facing(later)), *_statistics(facing(later) ** 4)]
        cues += [*_slid(facing(grey, True), facing(later)), *_slid(facing(grey), facing(later))]
        cues += _brightening(facing(grey, True), facing(later))
    return np.outer([is_roll, not is_roll], cues).ravel()


def _small(picture: Floats) -> Floats:
    return np.asarray(Image.fromarray(picture.astype(np.float32)).reduce(_SHRINK))


def _evenly_lit(shaded: Bytes) -> Floats:
    """The light comes a little from the right, which would make the directions unlike."""
    slant = (np.arange(IMAGE_SIZE) - IMAGE_CENTRE) * GREY_PER_X / SHADED_SCALE
    return _small(np.where(shaded > BACKGROUND, (shaded - slant).clip(1) / (2 * MIDDLE_GREY), 0))


def _likeness(one: Floats, other: Floats) -> float:
    return float(np.minimum(one, other).sum() / max(np.maximum(one, other).sum(), 1))


def _slid(one: Floats, other: Floats) -> list[float]:
    """How alike two pictures are after each slide, and at best."""
    each = [_likeness(np.roll(one, pixels, axis=1), other) for pixels in _SLIDES]
    return [*each, max(each)]


def _statistics(picture: Floats) -> list[float]:
    """Its mean over the solid and over all, and its centre and spread along the move and across it."""
    total = max(float(picture.sum()), 1e-6)
    found = [total / max(int(np.count_nonzero(picture)), 1), total / _SIDE**2]
    for profile in (picture.sum(axis=0), picture.sum(axis=1)):
        centre = float(profile @ _ACROSS) / total
        found += [centre, math.sqrt(profile @ (_ACROSS - centre) ** 2 / total)]
    return found


def _brightening(old: Floats, new: Floats) -> list[float]:
    """How much brighter the solid gets in each band across the move."""
    shared = (old > 0) & (new > 0)
    sums, counts = (it.reshape(_SIDE, _BANDS, -1).sum(axis=(0, 2)) for it in ((new - old) * shared, shared))
    return list((sums / (counts + 1)).tolist())

"""A task's starting pose: pinned by the roster, or drawn from a seed."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

import numpy as np

from pipeline.rejection import Rejection
from pipeline.views import HasMesh, views_of
from rota.actions import apply_path, inverse_path
from rota.images import to_png
from rota.scramble import draw_scramble
from rota.silhouette import unpack


@dataclass(frozen=True)
class Draw:
    """`identity` is the seed, source, icon and scramble index, so that no other icon affects this one."""

    identity: tuple[int, str, str, int]
    lengths: tuple[int, int]
    draws: int
    max_iou: float


@dataclass(frozen=True, slots=True)
class Start:
    path: tuple[int, ...]
    iou: float


@dataclass(frozen=True)
class Scramble:
    start: Start
    png: bytes

    def note(self) -> Start:
        return self.start


def _hashed_numbers(identity: tuple[int, str, str, int]) -> Callable[[int], int]:
    """Uniform draws from SHA-256, which, unlike NumPy's methods, never changes between versions."""
    counter = count()

    def below(limit: int) -> int:
        text = json.dumps(["scramble", *identity, next(counter)])
        return int.from_bytes(hashlib.sha256(text.encode()).digest()) % limit

    return below


def make_scramble(solid: HasMesh, choice: Draw | tuple[int, ...]) -> Scramble:
    views = views_of(solid)
    if isinstance(choice, Draw):
        path = draw_scramble(
            views, _hashed_numbers(choice.identity), choice.lengths, choice.draws, choice.max_iou
        )
        if path is None:
            raise Rejection(
                "too_round",
                f"It is too round: {choice.draws} scrambles all began at IoU >= {choice.max_iou:g}.",
            )
    else:
        path = choice
    pictures, scores = views.render(apply_path(path))
    return Scramble(Start(path, float(scores[0])), to_png(unpack(pictures[0])))


def inverse_restores_identity(path: tuple[int, ...]) -> bool:
    return bool(np.abs(apply_path(inverse_path(path), apply_path(path)) - np.eye(3)).max() < 1e-9)

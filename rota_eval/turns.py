"""What a player that is being evaluated gets to see."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from rota.arrays import Bytes
from rota.errors import RotaError
from rota.render.images import panel, to_png
from rota_eval.records import Decision

FEEDBACK_MODES = ("none", "threshold", "iou")


@dataclass(frozen=True)
class Visibility:
    """The switches on what a player sees. `history` counts earlier turns; None is all of them."""

    shaded: bool = True
    history: int | None = None
    feedback: str = "none"

    def __post_init__(self) -> None:
        if self.feedback not in FEEDBACK_MODES:
            raise RotaError(f"feedback is one of {', '.join(FEEDBACK_MODES)}, not {self.feedback!r}.")
        if self.history is not None and (type(self.history) is not int or self.history < 0):
            raise RotaError(f"history is a number of turns, or null for all of them, not {self.history!r}.")


@dataclass(frozen=True, eq=False)
class Frame:
    """The views at the start of turn `number`, which counts from 1."""

    number: int
    observation: Mapping[str, Bytes]

    @cached_property
    def png(self) -> bytes:
        """The panel as a grey PNG file, which is how a model gets it by default."""
        return picture_file(panel(self.observation))

    @cached_property
    def rgb_png(self) -> bytes:
        """The panel as a PNG file of three equal channels, which is how the paper's authors send it."""
        return picture_file(panel(self.observation), rgb=True)


def picture_file(picture: Bytes, rgb: bool = False) -> bytes:
    """Return a grey picture as a PNG file, with one channel or with three equal ones."""
    return to_png(np.dstack([picture] * 3) if rgb else picture)


@dataclass(frozen=True, eq=False)
class Turn:
    """One decision to make.

    `history` holds each earlier frame with the decision made on it, oldest first. `threshold` and `iou` are
    None unless feedback is on. `rng` is seeded by the run's seed, the task and the repeat.
    """

    frame: Frame
    history: Sequence[tuple[Frame, Decision]]
    steps_left: int
    threshold: float | None
    iou: float | None
    rng: np.random.Generator

    @property
    def observation(self) -> Mapping[str, Bytes]:
        """`target`, `current` and, unless it is switched off, `shaded`: each (320, 320) uint8."""
        return self.frame.observation

    @property
    def steps_used(self) -> int:
        """How many decisions came before this one."""
        return self.frame.number - 1


class Player(Protocol):
    """A player is a function, or a callable object, that takes a turn and returns its move.

    The move is an action index, or a `Decision` if there is reasoning to record.
    """

    def __call__(self, turn: Turn, /) -> int | Decision: ...

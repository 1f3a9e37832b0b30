"""Colours."""

import numpy as np

from pipeline.svg.model import Colour, Floats, Points


class Solid:
    def __init__(self, colour: Colour, opacity: float = 1.0) -> None:
        self._colour = np.array([*colour[:3], 1.0]) * (colour[3] * opacity)

    def at(self, points: Points) -> Floats:
        return self._colour

    def cuts(self, around: Points) -> list[Points]:
        return []

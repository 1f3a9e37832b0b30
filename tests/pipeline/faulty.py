"""Stand-ins for native libraries that misbehave. Worker processes import them by name."""

import os
import signal
from pathlib import Path

import shapely

from pipeline.engine.stage import Passed
from pipeline.results import Outline, Solid
from pipeline.stages.shapes.solids import solids


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def solid_that_crashes_on_triangles(outlines: Outline, filtered_outlines: Passed) -> Solid:
    if shapely.count_coordinates(outlines.area) == 4:
        die()
    return solids(outlines, None, published=False)


def solid_that_raises_on_triangles(outlines: Outline, filtered_outlines: Passed) -> Solid:
    if shapely.count_coordinates(outlines.area) == 4:
        raise ZeroDivisionError("a bug")
    return solids(outlines, None, published=False)


def square_after_one_crash(item):
    marker, number = item
    if number == 7 and not Path(marker).exists():
        Path(marker).touch()
        die()
    return number**2

"""Stand-ins for native libraries that misbehave. Worker processes import them by name."""

import os
import signal
from pathlib import Path

from pipeline.solids import make_solid


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def solid_that_crashes_on_triangles(outline, shrink_only):
    if outline.note()["points"] == 4:
        die()
    return make_solid(outline, shrink_only)


def solid_that_raises_on_triangles(outline, shrink_only):
    if outline.note()["points"] == 4:
        raise ZeroDivisionError("a bug")
    return make_solid(outline, shrink_only)


def square_after_one_crash(item):
    marker, number = item
    if number == 7 and not Path(marker).exists():
        Path(marker).touch()
        die()
    return number**2

"""Compiling the searches ahead of time, so that it is done once and not by every worker."""

import shapely

from pipeline.results import Found, Scramble
from pipeline.stages.paths.shortest import shortest
from pipeline.stages.solids import build_solid


def compile_kernels() -> None:
    """Search a small box, which fills numba's cache on disk."""
    box, known = build_solid(shapely.box(0, 0, 3, 2), shrink_only=False), Found((4,))
    shortest(box, Scramble((0,), 0.0, b"", None), known, known, search_max_length=1, search_pose_budget=1)

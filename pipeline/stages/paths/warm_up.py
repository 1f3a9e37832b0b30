"""Compiling the kernels ahead of time, so that it is done once and not by every worker."""

import numpy as np
import shapely

from pipeline.geometry.solid import build_solid
from pipeline.geometry.views import views_of
from pipeline.proof import prove
from pipeline.results import Found, Scramble
from pipeline.stages.paths.shortest import shortest
from rota.render.shading import shaded_view


def compile_kernels(with_prover: bool = False) -> None:
    """Work on a small box in the order of the stages, which fills numba's cache on disk."""
    box, known = build_solid(shapely.box(0, 0, 3, 2), shrink_only=False), Found((4,))
    shortest(box, Scramble((0,), 0.0, b"", None), known, known, search_max_length=1, search_pose_budget=1)
    if with_prover:
        prove(views_of(box), np.eye(3), length=2)
    shaded_view(views_of(box).mesh, np.eye(3))

"""Solids and tasks for tests."""

from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from pipeline.geometry.solid import build_solid
from pipeline.geometry.views import views_of
from pipeline.sources import roster
from pipeline.svg import read_outline


@cache
def published_solid(icon):
    return build_solid(read_outline((roster.ICON_FOLDER / f"{icon}.svg").read_bytes()), shrink_only=True)


def published_views(icon):
    return views_of(published_solid(icon))


def views_of_area(area):
    return views_of(build_solid(area, shrink_only=False))


def random_poses(count, seed):
    return Rotation.random(count, rng=np.random.default_rng(seed)).as_matrix()

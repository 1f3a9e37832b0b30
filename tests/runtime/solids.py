"""Solids that strain the search and the proof, and a search by brute force to compare them with."""

from functools import cache

import numpy as np
import shapely
from scipy.spatial import ConvexHull

from rota.actions import ROTATIONS
from rota.render.mesh import Mesh
from rota.render.silhouette import Silhouettes
from tests.shapes import published_views, views_of_area


def convex_hull(seed):
    """No prism, and not its own mirror image in depth."""
    points = np.random.default_rng(seed).normal(size=(14, 3))
    points *= 27 / np.linalg.norm(points, axis=1, keepdims=True)
    hull = ConvexHull(points)
    a, b, c = points[hull.simplices].transpose(1, 0, 2)
    outward = (np.cross(b - a, c - a) * hull.equations[:, :3]).sum(axis=1) > 0
    return Silhouettes(Mesh(points, np.where(outward[:, None], hull.simplices, hull.simplices[:, ::-1])))


def changed(views, vertices=lambda v: v, faces=lambda f: f):
    return Silhouettes(Mesh(vertices(views.mesh.vertices), faces(views.mesh.faces)))


SOLIDS = {
    "thin": lambda: published_views("lorc/needle-jaws"),
    "hairline": lambda: views_of_area(shapely.LineString([(0, 0), (9, 1), (3, 8), (4, 3)]).buffer(0.03)),
    "holed": lambda: published_views("aussiesim/card-6-spades"),
    "nearly round": lambda: views_of_area(shapely.Point(0, 0).buffer(10, 64) - shapely.box(-2, -1, 7, 3)),
    "comb": lambda: views_of_area(shapely.union_all([shapely.box(i, 0, i + 0.8, 20) for i in range(20)])),
    # The rest are not made as the protocol makes solids.
    "hull": lambda: convex_hull(0),
    "flattened": lambda: changed(solid("holed"), vertices=lambda v: v * (1, 1, 0.6)),
    "half": lambda: changed(solid("holed"), vertices=lambda v: np.maximum(v, (-30, -30, 2))),
    "leaning": lambda: changed(solid("thin"), vertices=lambda v: v @ ROTATIONS[2].T),
    "inside out": lambda: changed(solid("holed"), faces=lambda f: f[:, ::-1]),
}


@cache
def solid(name):
    return SOLIDS[name]()


@cache
def all_sequences(length):
    """Each distinct rotation that a sequence of this length makes, found without the search's tables."""
    if length == 0:
        return np.eye(3)[None]
    products = (ROTATIONS[:, None] @ all_sequences(length - 1)).reshape(-1, 3, 3)
    return products[np.unique(products.round(9).reshape(-1, 9) + 0.0, axis=0, return_index=True)[1]]


def brute_force(views, pose, longest=4):
    for length in range(1, longest + 1):
        if (best := views.iou(all_sequences(length) @ pose).max()) >= 0.9:
            return length, best
    return None

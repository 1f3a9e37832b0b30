from functools import cache

import numpy as np
import pytest
import shapely
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from rota.actions import ROTATIONS
from rota.episode import replay
from rota.mesh import Mesh
from rota.proof import bound, prove
from rota.proof.cells import DETAILS, FINEST, ROWS, tilts_of
from rota.proof.outline import outline_of
from rota.silhouette import Silhouettes
from tests.shapes import published_views, views_of_area

pytestmark = pytest.mark.slow

HALF_TURN = np.diag([-1.0, 1.0, -1.0])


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
    "hull": lambda: convex_hull(0),
    "flattened": lambda: changed(solid("holed"), vertices=lambda v: v * (1, 1, 0.6)),
    "half": lambda: changed(solid("holed"), vertices=lambda v: np.maximum(v, (-30, -30, 2))),
    "leaning": lambda: changed(solid("thin"), vertices=lambda v: v @ ROTATIONS[2].T),
    "inside out": lambda: changed(solid("holed"), faces=lambda f: f[:, ::-1]),
}


@cache
def solid(name):
    return SOLIDS[name]()


def poses_at(tilts, turns, sides):
    """Built with SciPy from the description in docs/search.md, and not with the prover's own code."""
    tilt = Rotation.from_quat(np.column_stack([tilts, np.zeros(len(tilts)), np.ones(len(tilts))]))
    poses = (Rotation.from_rotvec(turns[:, None] * (0, 0, 2 * np.pi)) * tilt).as_matrix()
    return np.where(sides[:, None, None] == 1, HALF_TURN @ poses, poses)


def headroom(views, level, squares=12, poses=60):
    """Bound minus true IoU, for poses in random cells. Most are near the front, and half are at corners."""
    random, detail, outline = np.random.default_rng(level), DETAILS[level], outline_of(views.mesh)
    side = 1 / (ROWS << level)
    low = (
        np.floor(random.uniform(-0.7, 0.7, (squares, 2)) * np.geomspace(0.02, 1, squares)[:, None] / side)
        * side
    )
    limit = bound.Bound(outline, outline.clearances(detail.map_side), views.target, detail)
    ceilings = limit.ceilings(*tilts_of(low, low + side), np.ones((squares, 2, detail.rolls), bool), 0.0)
    square, sides = np.repeat(np.arange(squares), poses), random.integers(2, size=squares * poses)
    rolls = random.integers(detail.rolls, size=len(square)) * random.integers(2, size=len(square))
    within = random.random((len(square), 3))
    within[::2] = within[::2].round()
    tilts = (low[square] + side * within[:, :2]) * random.choice([-1, 1], (len(square), 1))
    return ceilings[square, sides, rolls] - views.iou(
        poses_at(tilts, (rolls + within[:, 2]) / detail.rolls, sides)
    )


@pytest.mark.parametrize("name", SOLIDS)
def test_the_bound_is_never_below_the_true_iou(name):
    for level in range(len(DETAILS)):
        assert headroom(solid(name), level).min() >= 0


@pytest.mark.parametrize("name", ["holed", "nearly round"])
def test_the_finest_bound_is_close_to_the_true_iou(name):
    assert np.median(headroom(solid(name), FINEST)) < 0.08


def test_a_path_one_move_longer_is_refuted_and_the_reference_is_proved(release):
    for task in release.values():
        views, pose, length = task.solid.views, task.initial_pose, task.reference_length
        assert prove(views, pose, length).status == "proved"
        proof = prove(views, pose, length + 1)
        episode = replay(views, pose, proof.path)
        assert (proof.status, episode.success, episode.rotations) == ("refuted", True, length)
        assert episode.iou >= task.reference_iou

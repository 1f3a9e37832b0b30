from collections import Counter

import numpy as np
import pytest
import shapely

import rota
from pipeline.geometry.solid import build_solid
from pipeline.rejection import Rejection
from pipeline.results import Found, Scramble
from pipeline.stages.paths.references import references
from pipeline.stages.tasks.scrambles import Draw, _hashed_numbers, scrambles
from rota.actions import COARSE_ACTIONS, ROTATIONS, apply_path, inverse_action, inverse_path
from rota.scramble import draw_scramble
from rota.search.bfs import bfs_path
from tests.shapes import published_solid, published_views

LEAF = "delapouite/chestnut-leaf"


@pytest.mark.slow
def test_scrambles_follow_the_protocols_rule():
    views = published_views(LEAF)
    paths = [draw_scramble(views, _hashed_numbers((seed, "source", "icon", 0))) for seed in range(1100)]
    lengths = Counter(map(len, paths))
    assert sorted(lengths) == list(range(6, 17))
    assert 65 < min(lengths.values()) <= max(lengths.values()) < 135
    assert {action for path in paths for action in path} == set(COARSE_ACTIONS)
    assert not any(b == inverse_action(a) for path in paths for a, b in zip(path, path[1:], strict=False))  # noqa: RUF007
    assert views.iou([apply_path(path) for path in paths]).max() < 0.9


def test_a_disc_is_too_round():
    with pytest.raises(Rejection, match="too round: 20 scrambles"):
        disc = build_solid(shapely.Point(0, 0).buffer(9), False)
        scrambles(Draw((0, "a", "b", 0), (6, 16), 20, 0.9, (1, 48, 1)), disc, None, None)


def test_bfs_equals_a_plain_breadth_first_search():
    def key(pose):
        return (pose.round(7) + 0.0).tobytes()

    distances, frontier = {key(np.eye(3)): 0}, [np.eye(3)]
    for depth in range(1, 7):
        children = (ROTATIONS[action] @ pose for pose in frontier for action in COARSE_ACTIONS)
        frontier = [
            pose for pose in children if key(pose) not in distances and distances.setdefault(key(pose), depth)
        ]
    shortened = 0
    for scramble in np.random.default_rng(0).choice(COARSE_ACTIONS, (150, 8)).tolist():
        pose, path = apply_path(scramble), bfs_path(tuple(scramble))
        assert np.allclose(apply_path(path, pose), np.eye(3))
        assert len(path) == distances.get(key(pose), 8)
        shortened += len(path) < 8
    assert shortened > 50


def test_bfs_meets_in_the_middle_on_long_scrambles():
    # A quarter turn about x carries y onto z, so the first seven moves are one roll.
    scramble = rota.parse_path("PITCH_POS " * 3 + "YAW_POS " + "PITCH_NEG " * 3 + "YAW_POS PITCH_POS " * 5)
    path = bfs_path(tuple(scramble))
    assert len(path) <= 11
    assert np.allclose(apply_path(path, apply_path(scramble)), np.eye(3))


def choose_reference(solid, scramble, *paths):
    return references(solid, Scramble(scramble, 0.0, b"", None), *map(Found, paths), None)


def test_a_reference_is_cut_at_its_first_success_and_failures_are_passed_over():
    scramble = tuple(rota.parse_path("YAW_POS PITCH_POS"))
    overshoot = (*inverse_path(scramble), 0, 4)
    reference = choose_reference(published_solid(LEAF), scramble, None, (0,), overshoot)
    assert (reference.path, reference.method, reference.lengths) == (overshoot[:2], "bfs", (None, None, 2))
    stagnating = (*[3, 7] * 7, *inverse_path(scramble))
    with pytest.raises(Rejection, match="No path"):
        choose_reference(published_solid(LEAF), scramble, None, None, stagnating)

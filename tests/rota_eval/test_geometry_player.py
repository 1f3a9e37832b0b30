"""The solver from pixels: each step against the true solid and pose, and what it may know."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import shapely

from rota.actions import STOP
from rota.episode import Episode
from rota.protocol import SPHERE_RADIUS
from rota.render.images import VIEWS
from rota.render.shading import shaded_view
from rota.render.silhouette import unpack
from rota_eval.game import Game
from rota_eval.players.geometry import play, player
from rota_eval.players.geometry.clues import INSIDE, OUTSIDE, WALL, read_clues
from rota_eval.players.geometry.locating import locate
from rota_eval.players.geometry.replica import rebuild
from rota_eval.players.policies import load_fair_policy
from rota_eval.turns import Frame, Turn, Visibility
from tests.shapes import random_poses, views_of_area

pytestmark = pytest.mark.slow

# Its enclosing circle has its centre at the origin and a radius of 27.44, so the build does not move it.
CORNERS = 27.44 * np.array([[1, 0], [-0.6, 0.8], [-0.1, 0.1], [-0.8, -0.6], [0.3, -0.6]])
DART = shapely.Polygon(CORNERS, [[(5, -5), (14, -3), (6, 4)]])

# Plays the panels that a model would get, in a process that never opens a release.
FROM_PANELS = """
import pickle, sys
from rota.render.images import VIEWS, from_png
from rota_eval import Decision, Turn
from rota_eval.players.geometry import play
from rota_eval.turns import Frame

history = []
for number, png in enumerate(pickle.load(sys.stdin.buffer), 1):
    frame = Frame(number, {name: from_png(png)[:, 326 * i :][:, :320] for i, name in enumerate(VIEWS)})
    action = play(Turn(frame, tuple(history), 49 - number, None, None, None)).action
    history.append((frame, Decision(action)))
    print(action)
"""


def played(task, visibility=None):
    game, turns = Game(task, visibility or Visibility()), []
    while not game.over:
        turns.append(game.turn())
        game.play(play(turns[-1]))
    return game, turns


def first_turn(observation):
    return Turn(Frame(1, observation), (), 48, None, None, np.random.default_rng(0))


def degrees_between(one, other):
    return np.degrees(np.arccos(min((np.sum(one * other) - 1) / 2, 1)))


@pytest.fixture(scope="module")
def tasks(release):
    return [release[task_id] for task_id in release.task_ids("train")]


@pytest.fixture(scope="module")
def dart():
    return views_of_area(shapely.MultiPolygon([DART]))


def test_the_replica_scores_poses_as_the_true_solid_does(tasks):
    poses = random_poses(50, seed=1)
    for task in tasks:
        replica = rebuild(task.silhouette(np.eye(3)))
        errors = np.abs(replica.views.iou(poses) - task.iou(poses))
        # The target's margin fills the narrowest slits, which leaves an intricate icon a little off.
        assert errors.max() < 0.025
        assert errors.mean() < 0.01


@pytest.mark.parametrize("width", [0.05, 0.2, 0.5])
def test_the_replica_keeps_hairlines(width):
    spokes = shapely.MultiLineString([[(0, 0), corner] for corner in CORNERS])
    target = unpack(views_of_area(shapely.MultiPolygon([spokes.buffer(width / 2)])).target)
    copy = unpack(rebuild(target).views.target)
    assert (copy & target).sum() / (copy | target).sum() > 0.9


def test_clues_lie_where_they_claim_to(dart):
    found = {WALL: [], INSIDE: [], OUTSIDE: []}
    for pose in random_poses(10, seed=2):
        clues = read_clues(shaded_view(dart.mesh, pose), 400, np.random.default_rng(0))
        assert np.linalg.norm(clues.points, axis=1).max() < SPHERE_RADIUS + 1
        points = shapely.points((clues.points @ pose)[:, :2])
        signed = shapely.distance(points, DART.boundary) * np.where(shapely.contains(DART, points), -1, 1)
        for kind, distances in found.items():
            distances.extend(signed[clues.kinds == kind])
    assert np.percentile(np.abs(found[WALL]), 95) < 0.15
    assert np.percentile(found[INSIDE], 99) < 0.15
    assert np.percentile(found[OUTSIDE], 1) > 0


def test_one_shaded_view_gives_the_pose(dart):
    replica = rebuild(unpack(dart.target))
    for pose in random_poses(20, seed=3):
        assert degrees_between(locate(replica, first_turn(Episode(dart, pose).observation())), pose) < 1


def test_it_takes_nearly_shortest_paths(tasks):
    for task in tasks:
        game, _ = played(task)
        assert game.episode.success
        assert len(game.decisions) <= task.reference_length + 1


@pytest.mark.parametrize(
    "visibility", [Visibility(history=0), Visibility(history=1), Visibility(shaded=False)], ids=str
)
def test_it_does_without_history_or_the_shaded_view(tasks, visibility):
    assert all(played(task, visibility)[0].episode.success for task in tasks[:2])


def test_with_neither_it_tries_a_tilt_and_its_opposite(dart):
    replica, mirror = rebuild(unpack(dart.target)), np.diag([1, 1, -1])
    (pose,) = random_poses(1, seed=4)
    pictures = Episode(dart, pose).observation()
    del pictures["shaded"]
    guesses = [locate(replica, replace(first_turn(pictures), frame=Frame(n, pictures))) for n in (1, 2, 9)]
    assert np.array_equal(guesses[0], guesses[1])
    for twin in (pose, mirror @ pose @ mirror):
        assert min(degrees_between(guess, twin) for guess in guesses) < 3


def test_it_gets_there_when_the_search_finds_no_plan(tasks, monkeypatch):
    monkeypatch.setattr(player, "_LONGEST_PLAN", 1)
    game, _ = played(tasks[0])
    assert game.episode.success
    assert game.decisions[0].cot.startswith("No short plan")


def test_the_panels_alone_give_the_same_moves(tasks, tmp_path):
    game, turns = played(tasks[0], Visibility(feedback="iou"))
    panels = pickle.dumps([turn.frame.png for turn in turns])
    result = subprocess.run(
        [sys.executable, "-c", FROM_PANELS], input=panels, cwd=tmp_path, capture_output=True, check=False
    )
    assert result.returncode == 0, result.stderr.decode()
    assert [int(word) for word in result.stdout.split()] == game.episode.actions


def test_the_policy_asks_the_game_for_nothing_but_turns(tasks):
    game, decide = Game(tasks[0], Visibility()), load_fair_policy("geometry")

    class OnlyTurns:
        turn = game.turn

    while not game.over:
        game.play(decide(OnlyTurns()))
    assert game.episode.success


def test_turns_can_be_played_in_any_order_on_any_thread(tasks):
    games, turns = zip(*(played(task) for task in tasks[:3]), strict=True)
    decisions = [decision for game in games for decision in game.decisions]
    turns = [turn for episode in turns for turn in episode]
    order = np.random.default_rng(5).permutation(len(turns))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(play, [turns[i] for i in order])) == [decisions[i] for i in order]


def test_it_gives_up_on_a_blank_target():
    assert play(first_turn(dict.fromkeys(VIEWS, np.zeros((320, 320), np.uint8)))).action == STOP


@pytest.mark.parametrize("views", [("shaded", "current"), ("current",)])
@pytest.mark.parametrize("grey", [0, 255])
def test_views_that_show_nothing_still_get_a_move(dart, views, grey):
    blank = dict.fromkeys(views, np.full((320, 320), grey, np.uint8))
    assert 0 <= play(first_turn({"target": unpack(dart.target), **blank})).action < STOP

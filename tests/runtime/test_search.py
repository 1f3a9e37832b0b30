import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import rota
from pipeline.proof import prove
from pipeline.sources import roster
from rota.actions import apply_path
from rota.episode import replay
from rota.search import tables
from rota.search.beam import beam_search
from rota.search.exhaustive import search
from rota.search.goal_map import map_goals
from rota.search.join import find_candidates
from rota.search.prism import measure_prism
from rota.search.quaternions import from_matrix
from tests.runtime.solids import all_sequences, brute_force, convex_hull, solid
from tests.shapes import published_views, random_poses

pytestmark = pytest.mark.slow


def published_start(task_id):
    task = next(task for task in roster.read_roster().values() if task.task_id == task_id)
    return published_views(task.icon), apply_path(task.scramble)


@pytest.mark.parametrize(
    ("icon", "starts"),
    [
        (
            "delapouite/chestnut-leaf",
            ["YAW_POS:10 PITCH_NEG:30 ROLL_POS:30 YAW_POS:30", "ROLL_NEG:10 YAW_POS:5"],
        ),
        # Symmetric: the nearest goal is not the identity.
        (
            "delapouite/heptagram",
            ["ROLL_POS " * 3 + "YAW_POS:30 PITCH_POS:10 PITCH_POS:5", "YAW_NEG " * 5 + "PITCH_POS:10"],
        ),
        # Thin: a goal region of about a degree.
        (
            "lorc/needle-jaws",
            ["ROLL_POS:30 PITCH_NEG:5 YAW_POS:10 PITCH_NEG:1", "YAW_POS:1 PITCH_POS:10 ROLL_NEG:5"],
        ),
        # Nearly round: near misses everywhere.
        ("lorc/oat", ["YAW_POS PITCH_POS YAW_POS ROLL_POS ROLL_POS", "PITCH_POS:30 ROLL_POS:30 YAW_NEG:10"]),
    ],
)
def test_the_search_and_the_proof_equal_brute_force_up_to_four_moves(icon, starts):
    views = published_views(icon)
    goals = map_goals(views)
    nudge = Rotation.from_rotvec([0.3, -0.2, 0.4], degrees=True).as_matrix()
    for pose in (nudge @ apply_path(rota.parse_path(start)) for start in starts):
        assert views.iou(pose)[0] < 0.9
        result, proof = search(views, goals, pose, bound=4), prove(views, pose, 5)
        expected = brute_force(views, pose)
        assert result.finished
        assert proof.status == ("refuted" if expected else "proved")
        for path in (result.path, proof.path):
            assert (path and (len(path), replay(views, pose, path).iou)) == pytest.approx(expected, abs=1e-4)


def test_only_a_prism_cut_by_the_sphere_is_taken_for_its_own_mirror_image():
    for name in ("thin", "hairline", "holed", "nearly round", "comb"):
        assert measure_prism(solid(name).mesh).mirrored_in_depth
    for name in ("hull", "half", "leaning"):
        assert not measure_prism(solid(name).mesh).mirrored_in_depth


def missed_successes(views):
    """How many poses near the front and back views succeed, though the map gives them no hope."""
    goals, random = map_goals(views), np.random.default_rng(0)
    turns = np.column_stack([random.uniform(-15, 15, 1500), 180 * random.integers(2, size=1500)])
    nudges = Rotation.from_rotvec(random.normal(size=(len(turns), 3)) * (0.2, 0.2, 0))
    poses = (nudges * Rotation.from_euler("zy", turns, degrees=True)).as_matrix()
    scores = views.iou(poses)
    narrowest = [row for row in np.argsort(scores) if scores[row] >= 0.9][:60]
    starts = (from_matrix(apply_path([4], poses[row])) for row in narrowest)
    assert len(narrowest) > 20
    return sum(0 not in find_candidates(goals, start, 1, limit=10_000).paths for start in starts)


def test_the_map_is_right_for_solids_that_are_not_mirrored_in_depth(monkeypatch):
    solids = [convex_hull(seed) for seed in range(3)]
    assert [missed_successes(views) for views in solids] == [0, 0, 0]
    monkeypatch.setattr("rota.search.prism.Prism.mirrored_in_depth", True)
    assert all(missed_successes(views) for views in solids)


def test_the_tables_hold_every_distinct_rotation_with_a_path_to_it():
    assert [len(tables.every_rotation(length).paths) for length in range(1, 4)] == [24, 462, 8784]
    distinct = np.unique(
        np.concatenate([all_sequences(n) for n in range(5)]).round(9).reshape(-1, 9) + 0.0, axis=0
    )
    assert sum(len(tables.every_rotation(length).paths) for length in range(5)) == len(distinct)
    for table in (tables.every_rotation(4), tables.classes(5)):
        for row in np.random.default_rng(0).integers(len(table.paths), size=200):
            expected = Rotation.from_quat(table.rotations[row], scalar_first=True).as_matrix()
            assert np.allclose(apply_path(table.paths[row]), expected)


@pytest.mark.parametrize("length", [5, 6, 7])
def test_the_join_finds_a_planted_path_of_any_length(length):
    views, random = published_views("lorc/needle-jaws"), np.random.default_rng(length)
    goals = map_goals(views)
    for planted in random.integers(24, size=(8, length)):
        pose = apply_path(planted).T
        result = search(views, goals, pose, bound=length)
        assert len(result.path) <= length
        if len(result.path) == length:
            assert replay(views, pose, result.path).iou == 1
    assert not find_candidates(goals, from_matrix(np.eye(3)), length, limit=3).complete


def test_the_map_leaves_out_no_successful_pose():
    for icon in ("aussiesim/card-6-spades", "sbed/flake", "lorc/oat"):
        views = published_views(icon)
        goals = map_goals(views)
        rolls = Rotation.from_euler(
            "zy", [[roll, flip] for roll in range(0, 360, 3) for flip in (0, 180)] * 12, degrees=True
        )
        turned = Rotation.from_rotvec(np.random.default_rng(0).normal(size=(len(rolls), 3)) * 0.04) * rolls
        solved = turned[views.iou(turned.as_matrix()) >= 0.9].as_quat(scalar_first=True)
        assert len(solved) > 20
        assert (np.abs(solved @ goals.centres.T) >= np.cos(goals.radii / 2)).any(axis=1).all()


def test_a_task_labelled_16_takes_6():
    views, pose = published_start("single_00228")
    result = search(views, map_goals(views), pose)
    known = rota.parse_path("ROLL_NEG:30 YAW_POS:30 ROLL_NEG:5 ROLL_NEG:30 YAW_POS:5 PITCH_NEG:30")
    assert len(result.path) == 6
    assert replay(views, pose, result.path).iou >= replay(views, pose, known).iou >= 0.9


def test_a_spent_budget_is_reported_and_never_exceeded():
    views, pose = published_start("single_00098")
    for budget in (0, 1, 200):
        result = search(views, map_goals(views), pose, bound=6, budget=budget)
        assert not result.finished
        assert result.poses_scored <= budget
    assert replay(views, pose, result.path).success


@pytest.mark.parametrize(("task_id", "published"), [("single_00000", 5), ("single_00002", 3)])
def test_the_256_wide_beam_finds_the_papers_lengths(task_id, published):
    assert len(beam_search(*published_start(task_id), width=256)) == published


def test_the_teacher_leads_to_success_from_any_pose(release):
    for task, pose in zip(release.values(), random_poses(12, seed=5), strict=True):
        path = rota.shortest_path(task, pose)
        episode = replay(task.solid.views, pose, path)
        assert (episode.success, episode.rotations) == (True, len(path))
        assert len(rota.shortest_path(task, apply_path(path[:1], pose))) == len(path) - 1
        assert rota.shortest_path(task, episode.pose) == []
        assert len(rota.shortest_path(task)) == task.reference_length


def test_the_teacher_falls_back_on_the_beam(release):
    task = release["single_00002"]
    assert replay(task.solid.views, task.initial_pose, rota.shortest_path(task, budget=0)).success

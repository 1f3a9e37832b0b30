import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from pipeline.proof import Proof, prove, prover, rings
from pipeline.proof.bound import Bound
from pipeline.proof.cells import DETAILS, FINEST, ROWS, Cells, tilts_of
from pipeline.proof.outline import outline_of
from pipeline.proof.sequences import as_pairs, cells_of, list_sequences, paths_of
from rota.actions import ROTATIONS, apply_path, parse_path
from rota.episode import replay
from rota.search.poses import Scorer, end_poses
from rota.search.quaternions import MOVES, from_matrix, multiply
from tests.runtime.solids import SOLIDS, brute_force, solid
from tests.shapes import random_poses

pytestmark = pytest.mark.slow

HALF_TURN = np.diag([-1.0, 1.0, -1.0])


def draw_cells(level, count):
    """Random cells, most of them near the front view, and a pose in each. Half of the poses are at corners.

    The poses are built with SciPy from the description in the manual, not with the prover's code.
    """
    random, side, steps = np.random.default_rng(level), 1 / (ROWS << level), DETAILS[level].rolls
    low = (
        np.floor(random.uniform(-0.7, 0.7, (count, 2)) * np.geomspace(0.02, 1, count)[:, None] / side) * side
    )
    sides, rolls = random.integers(2, size=count), random.integers(steps, size=count)
    rolls[::3] = 0
    within = random.random((count, 3))
    within[::2] = within[::2].round()
    uv = (low + side * within[:, :2]) * random.choice([-1, 1], (count, 1))
    tilt = Rotation.from_quat(np.column_stack([uv, np.zeros(count), np.ones(count)]))
    roll = Rotation.from_rotvec((rolls + within[:, 2])[:, None] * (0, 0, 2 * np.pi / steps))
    poses = (roll * tilt).as_matrix()
    poses[sides == 1] = HALF_TURN @ poses[sides == 1]
    return *tilts_of(low, low + side), sides, rolls, poses


def full_ceilings(bound, tilts, spreads, level):
    return bound.ceilings(tilts, spreads, np.ones((len(tilts), 2, DETAILS[level].rolls), bool), enough=0.0)


def headroom(views, level):
    """The bound less the true IoU, for a pose in each of some cells."""
    outline, detail = outline_of(views.mesh), DETAILS[level]
    tilts, spreads, sides, rolls, poses = draw_cells(level, 128 >> level)
    bound = Bound(outline, outline.clearances(detail.map_side), views.target, detail)
    return full_ceilings(bound, tilts, spreads, level)[np.arange(len(poses)), sides, rolls] - views.iou(poses)


def cells_with_a_wrong_pixel(views, level, outline=None, shrink_spreads=1.0):
    """Take a pose's own picture as the target. If the bound misjudges a single pixel, it falls below 1."""
    outline, detail, wrong = outline or outline_of(views.mesh), DETAILS[level], 0
    clearances = outline.clearances(detail.map_side)
    for tilt, spread, side, roll, pose in zip(*draw_cells(level, 16), strict=True):
        bound = Bound(outline, clearances, views.render(pose)[0][0], detail)
        wrong += full_ceilings(bound, tilt[None], spread[None] * shrink_spreads, level)[0, side, roll] < 1
    return wrong


@pytest.mark.parametrize("name", SOLIDS)
def test_the_bound_is_never_below_the_true_iou_and_misjudges_no_pixel(name):
    for level in range(len(DETAILS)):
        assert headroom(solid(name), level).min() >= 0
        assert cells_with_a_wrong_pixel(solid(name), level) == 0


@pytest.mark.parametrize("name", ["holed", "nearly round"])
def test_the_finest_bound_is_close_to_the_true_iou(name):
    assert np.median(headroom(solid(name), FINEST)) < 0.06


def test_a_bound_that_forgets_the_size_of_its_cell_is_caught():
    assert cells_with_a_wrong_pixel(solid("holed"), 0, shrink_spreads=0.0)


@pytest.mark.parametrize("name", ["flattened", "half", "hull"])
def test_a_bound_that_takes_every_mesh_for_a_prism_in_the_sphere_is_caught(name):
    trusting = replace(outline_of(solid(name).mesh), inner_radius=139.5)
    assert cells_with_a_wrong_pixel(solid(name), 1, trusting)


@pytest.mark.parametrize(("name", "value"), [("SETS_WITHIN", 4.0), ("BLANK_BEYOND", 1.0)])
def test_a_bound_with_the_wrong_margin_is_caught(monkeypatch, name, value):
    monkeypatch.setattr(rings, name, value)
    monkeypatch.setattr("pipeline.proof.bound.rings_of", rings.rings_of.__wrapped__)
    assert cells_with_a_wrong_pixel(solid("holed"), FINEST)


def test_the_margin_is_what_the_bound_takes_it_for():
    """Checked against the protocol's words: squares of half-side 0.4, spread over a disc of 13 pixels."""
    disc = np.array([(x, y) for x in range(-2, 3) for y in range(-2, 3) if x * x + y * y <= 4])
    angles = np.linspace(0, 2 * np.pi, 720)[:, None, None]
    radii = np.linspace(0, rings.SETS_WITHIN, 61)[:, None]
    centres = (radii * np.concatenate([np.cos(angles), np.sin(angles)], axis=2)).reshape(-1, 2)
    centres = np.concatenate([centres, rings.CORNERS])
    gaps = np.linalg.norm(np.maximum(np.abs(centres[:, None] - disc) - 0.4, 0), axis=2).min(axis=1)
    assert gaps.max() + 0.05 < rings.SPOT
    # Closing sets no pixel that one more step of dilation would not.
    assert np.hypot(2 + 1 + 0.4, 0.4) + 0.05 < rings.BLANK_BEYOND


def refined_cells(views, seed):
    """Cells of all levels side by side."""
    cells, random = Cells(views), np.random.default_rng(seed)
    for level in range(FINEST):
        ours = cells.levels == level
        cells.split(ours & (random.random(len(ours)) < 12 / max(ours.sum(), 1)))
    return cells


def listed(cells, pose, length, shrink_balls=1.0):
    centres, radii, blocks = cells.balls()
    balls = (centres, radii * shrink_balls, blocks)
    listing = list_sequences(from_matrix(pose), length, balls, cells.lookup, 10**10, 10**6)
    assert listing.complete
    return listing.codes


@pytest.mark.parametrize("name", ["thin", "holed", "nearly round"])
def test_no_successful_pose_is_ruled_out(name):
    turns = [[roll, flip] for roll in range(0, 360, 45) for flip in (0, 180)] * 250
    nudges = (
        np.random.default_rng(0).normal(size=(len(turns), 3)) * np.geomspace(0.002, 0.2, len(turns))[:, None]
    )
    poses = Rotation.from_rotvec(nudges) * Rotation.from_euler("zy", turns, degrees=True)
    solved = solid(name).iou(poses.as_matrix()) >= 0.9
    owners = cells_of(as_pairs(poses.as_quat(scalar_first=True)), refined_cells(solid(name), 0).lookup)
    assert solved.sum() > 40
    assert (owners[solved] >= 0).all()
    assert (owners < 0).any()


@pytest.mark.parametrize("length", [1, 3, 5])
def test_the_listing_has_each_sequence_that_ends_in_a_live_cell_once(length):
    # No round angles, so that no sequence ends on the very border of a cell.
    cells, pose = refined_cells(solid("holed"), 1), Rotation.from_rotvec([0.01, 0.52, 0.09]).as_matrix()
    expected = []
    for first, ends in enumerate(multiply(MOVES, from_matrix(pose))[:, None]):
        for _ in range(length - 1):
            ends = multiply(MOVES, ends[:, None]).reshape(-1, 4)
        expected.append(first * len(ends) + np.flatnonzero(cells_of(as_pairs(ends), cells.lookup) >= 0))
    assert sum(map(len, expected))
    assert np.array_equal(np.sort(listed(cells, pose, length)), np.concatenate(expected))


def test_the_listing_finds_planted_paths_at_the_edge_of_its_reach():
    cells, random = Cells(solid("thin")), np.random.default_rng(0)
    for _ in range(FINEST):
        cells.split(cells.levels < FINEST)
    # Moves of 30 degrees that never turn back go farthest, where the listing drops most prefixes.
    for length in (6, 6, 7, 7, 8):
        planted = random.choice(random.integers(2, size=3) * 4 + (0, 8, 16), length)
        code = np.polyval(planted, 24)
        assert paths_of(np.array([code]), length).tolist() == [planted.tolist()]
        assert code in listed(cells, apply_path(planted).T, length)
    assert code not in listed(cells, apply_path(planted).T, length, shrink_balls=0.1)


def test_sequences_share_a_render_only_if_the_renderer_cannot_tell_them_apart():
    views, paths = solid("thin"), paths_of(np.arange(24**2), 2)
    poses, scorer = end_poses(ROTATIONS[0], paths), Scorer(views)
    assert all(np.array_equal(poses[i], replay(views, ROTATIONS[0], paths[i]).pose) for i in (200, 333))
    assert np.array_equal(scorer.iou(poses), views.iou(poses))
    assert 462 < scorer.renders < len(poses)
    before = scorer.renders
    scorer.iou(Rotation.from_rotvec([1e-6, 0, 0]).as_matrix() @ poses[:1])
    assert scorer.renders == before + 1


@pytest.mark.parametrize("name", SOLIDS)
def test_it_agrees_with_brute_force_on_any_kind_of_mesh(name):
    """To three moves. tests/runtime/test_search.py goes to four."""
    views = solid(name)
    for path in ("YAW_POS:30 ROLL_POS:30 PITCH_NEG:10", "YAW_POS YAW_POS PITCH_POS ROLL_NEG"):
        pose = apply_path(parse_path(path))
        proof, expected = prove(views, pose, 4), brute_force(views, pose, longest=3)
        assert proof.status == ("refuted" if expected else "proved")
        found = proof.path and (len(proof.path), replay(views, pose, proof.path).iou)
        assert found == pytest.approx(expected, abs=1e-4)


def test_a_reference_is_proved_and_one_move_longer_is_refuted(release):
    for task in list(release.values())[:7]:
        views, pose, length = task.solid.views, task.initial_pose, task.reference_length
        assert prove(views, pose, length).status == "proved"
        if length < 9:
            proof = prove(views, pose, length + 1)
            episode = replay(views, pose, proof.path)
            assert (proof.status, episode.success, episode.rotations) == ("refuted", True, length)
            assert episode.iou >= task.reference_iou


def test_a_far_too_long_path_is_refuted_by_a_shortest_one(release):
    task = release["single_00002"]
    proof = prove(task.solid.views, task.initial_pose, 40)
    assert len(proof.path) == task.reference_length
    assert pickle.loads(pickle.dumps(proof)) == proof


def test_the_work_is_the_same_everywhere(release):
    """A change to the prover may change these numbers. A change of CPU may not."""
    tasks = [release[f"single_0000{i}"] for i in (0, 3, 5)]
    work = [prove(t.solid.views, t.initial_pose, t.reference_length).work for t in tasks]
    assert work == [2644, 2857, 2031]


def test_a_proof_that_runs_out_of_work_is_undecided_and_keeps_to_its_budget(release):
    task = release["single_00003"]
    claim = (task.solid.views, task.initial_pose, task.reference_length)
    for budget in (0, 1999, 2000, 2001, 2040):
        proof = prove(*claim, budget)
        assert (proof.status, proof.path) == ("undecided", None)
        assert proof.work <= budget
    # However little work is allowed, a false claim is never proved.
    for budget in range(2000, 6000, 500):
        assert prove(*claim[:2], task.reference_length + 1, budget).status != "proved"


def test_a_proof_that_runs_out_of_room_is_undecided(release, monkeypatch):
    monkeypatch.setattr(prover, "_MOST_LISTED", 0)
    task = release["single_00000"]
    assert prove(task.solid.views, task.initial_pose, task.reference_length + 1).status == "undecided"


def test_a_start_must_be_a_rotation():
    assert prove(solid("thin"), random_poses(1, seed=0)[0], 1) == Proof("proved", None, 0)
    for start in (np.eye(3) * 1.001, -np.eye(3), np.eye(4)):
        with pytest.raises(ValueError, match="rotation matrix"):
            prove(solid("thin"), start, 3)

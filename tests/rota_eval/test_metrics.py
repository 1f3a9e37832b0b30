"""Each metric on cases worked out by hand. The bar's pose error is the sum of its rolls."""

import numpy as np
import pytest
import trimesh
from pytest import approx
from scipy import stats
from scipy.spatial.transform import Rotation

from rota.actions import apply_path, parse_path
from rota.render.mesh import Mesh
from rota_eval.coverage import surface_coverage
from rota_eval.records import Decision, judge_angle, record_episode
from rota_eval.report.measures import analysis
from rota_eval.report.measures.statistics import metric_intervals, paired_change, spearman, wilson
from rota_eval.runs.metrics import summarise
from tests.rota_eval.support import box_task, played

ROLLED_40 = "ROLL_POS:30 ROLL_POS:10"


@pytest.fixture(scope="module")
def episodes():
    return [
        # Errors 40, 30, 35, 5, 0. Only the second move has a wrong direction; the first could have been 30.
        played(ROLLED_40, "ROLL_NEG:10 ROLL_POS:5 ROLL_NEG:30 ROLL_NEG:5", "a"),
        # Errors 10, 20: the right direction, but 30 overshoots where 10 would have left nothing.
        played("ROLL_POS:10", "ROLL_NEG:30 STOP", "b"),
    ]


def test_steps_hold_the_pose_errors_and_verdicts(episodes):
    steps = episodes[0].steps
    assert [step.pose_error_before for step in steps] == approx([40, 30, 35, 5])
    assert [step.pose_error_after for step in steps] == approx([30, 35, 5, 0], abs=1e-5)
    assert [step.effective_direction for step in steps] == [True, False, True, True]
    assert [step.angle_gap_deg for step in steps] == [20, None, 0, 0]
    stop = episodes[1].steps[-1]
    assert (stop.action, stop.angle, stop.effective_direction) == ("STOP", 0, None)
    assert stop.pose_after == stop.pose_before


def test_the_main_metrics_pool_rotations_and_leave_out_errors(episodes):
    failed = played(ROLLED_40, "ROLL_POS:30", "c", early_end="error")
    summary = summarise([*episodes, failed])
    assert summary.pop("moves_gained") is None  # their moves left were not searched
    assert summary == approx(
        {
            "success_pct": 50,
            "spl": (2 / 4 + 0) / 2,
            "final_iou": (1 + episodes[1].steps[0].iou_after) / 2,
            "rotations": 2.5,
            "surface_coverage_pct": 100 * 440 / 1528,
            "effective_direction_pct": 80,
            "best_angle_pct": 50,
            "angle_gap_deg": (20 + 20) / 4,
            "angle_loss_deg": (20 + 20) / 4,
        },
        rel=3e-3,
    )
    assert set(summarise([failed]).values()) == {None}


def test_a_path_shorter_than_the_reference_scores_an_spl_of_one():
    episode = played("ROLL_POS:5 ROLL_POS:5", "ROLL_NEG:10")
    assert (episode.rotations, episode.reference_length, summarise([episode])["spl"]) == (1, 2, 1)


def test_either_of_two_equally_good_angles_is_best():
    # 20 degrees off: 30 and 10 both leave 10.
    errors = [10, 10, 15, 19]
    assert [judge_angle(action, 20, errors) for action in range(4)] == [
        (True, 0, 0),
        (True, 0, 0),
        (True, 5, 5),
        (True, 9, 9),
    ]


def test_pose_error_goes_to_the_nearest_symmetry():
    task = box_task("ROLL_POS " * 4, symmetries=np.array([np.eye(3), np.diag([-1.0, -1, 1])]))
    record = record_episode(
        task, [Decision(action) for action in parse_path("ROLL_POS ROLL_POS")], player="p"
    )
    assert [step.pose_error_before for step in record.steps] == approx([60, 30])
    assert summarise([record])["best_angle_pct"] == 100


@pytest.mark.parametrize(
    ("views", "area"),
    [([""], 440), (["YAW_POS"], 440 + 60), (["YAW_POS", "YAW_NEG"], 440 + 120), (["YAW_POS PITCH_POS"], 764)],
)
def test_coverage_of_a_box_is_the_area_of_the_faces_in_view(views, area):
    poses = np.array([apply_path(parse_path(view)) for view in views])
    assert surface_coverage(box_task("").solid.mesh, poses) == approx(area / 1528, abs=0.003)


def test_coverage_leaves_out_what_is_hidden():
    plate, cover = trimesh.creation.box((30, 30, 2)), trimesh.creation.box((10, 10, 2))
    both = trimesh.util.concatenate([plate, cover.apply_translation((0, 0, 8))])
    assert surface_coverage(Mesh(both.vertices, both.faces), np.eye(3)[None]) == approx(
        900 / both.area, abs=0.006
    )


def test_coverage_of_real_solids_agrees_with_casting_rays(release):
    for seed, task_id in enumerate(list(release)[:3]):
        task, pose = release[task_id], Rotation.random(random_state=seed).as_matrix()
        mesh = trimesh.Trimesh(task.vertices @ pose.T, task.faces, process=False)
        points, faces = trimesh.sample.sample_surface(mesh, 1500, seed=seed)
        points = points[mesh.face_normals[faces, 2] > 0]
        front = mesh.triangles[mesh.face_normals[:, 2] > 1e-6]
        to_weights = np.linalg.inv(np.concatenate([front[..., :2], np.ones((len(front), 3, 1))], axis=2))
        seen = 0
        for x, y, z in points:
            weights = x * to_weights[:, 0] + y * to_weights[:, 1] + to_weights[:, 2]
            over = (weights >= 0).all(axis=1)
            seen += not ((weights[over] * front[over, :, 2]).sum(axis=1) > z + 1e-3).any()
        assert surface_coverage(task.solid.mesh, pose[None]) == approx(seen / 1500, abs=0.03)


def test_mean_iou_carries_the_final_iou_forward(episodes):
    curve, (solved, stopped) = analysis.mean_iou_by_step(episodes), episodes
    assert len(curve) == 49
    assert curve[0] == approx((solved.initial_iou + stopped.initial_iou) / 2)
    assert curve[3] == approx((solved.steps[2].iou_after + stopped.final_iou) / 2)
    assert curve[4:] == approx([(1 + stopped.final_iou) / 2] * 45)


def test_lengths_ratios_and_angle_shares(episodes):
    assert analysis.by_reference_length(episodes) == {1: [episodes[1]], 2: [episodes[0]]}
    assert analysis.path_ratios(episodes) == [2]
    assert analysis.angle_shares(episodes) == [40, 20, 40, 0]


def test_the_four_classes_of_a_move():
    # Past a quarter turn, the bar's outline improves as its pose gets worse.
    cases = {
        "UC": (1, "ROLL_NEG:10"),
        "DF": (1, "ROLL_POS:10"),
        "UF": (5, "ROLL_POS:10"),
        "DC": (5, "ROLL_NEG:10"),
    }
    for name, (rolls, move) in cases.items():
        assert analysis.move_class(played("ROLL_POS " * rolls, f"{move} STOP").steps[0]) == name


def test_states_match_by_task_and_pose_whatever_the_way_there():
    one = analysis.states_of([played(ROLLED_40, "ROLL_NEG:10 ROLL_NEG:10 STOP")])
    other = analysis.states_of(
        [
            played(ROLLED_40, "ROLL_NEG:5 ROLL_NEG:5 ROLL_POS:1 STOP"),
            played(ROLLED_40, "ROLL_POS:1 STOP", "another task"),
        ]
    )
    assert analysis.matched_classes(one, other) == (2, {"UC": 2})
    assert analysis.matched_classes(other, one) == (2, {"UC": 1, "DF": 1})


def test_a_player_that_slows_down_near_the_target_correlates_perfectly():
    episode = played("ROLL_POS:30 ROLL_POS:10 ROLL_POS:5", "ROLL_NEG:30 ROLL_NEG:10 ROLL_NEG:5")
    assert [interval.value for interval in analysis.angle_correlations([episode])] == approx([-1, 1])


def test_spearman_and_its_interval_agree_with_scipy():
    rng = np.random.default_rng(0)
    x = rng.choice([1, 5, 10, 30], 300)
    y = (x / 30 + rng.normal(size=300)).round(1)
    ours = spearman(x.tolist(), y.tolist(), [str(n) for n in range(300)])
    theirs = [stats.spearmanr(x[rows], y[rows]).statistic for rows in rng.integers(300, size=(400, 300))]
    assert ours.value == approx(stats.spearmanr(x, y).statistic)
    assert ours[1:] == approx(np.percentile(theirs, [2.5, 97.5]), abs=0.025)
    assert spearman([30, 30], [0.1, 0.2], ["a", "b"]).value is None


@pytest.mark.parametrize(("successes", "count"), [(0, 100), (17, 100), (30, 30), (1, 2)])
def test_wilson_agrees_with_scipy(successes, count):
    theirs = stats.binomtest(successes, count).proportion_ci(method="wilson")
    assert wilson(successes / count, count)[1:] == approx([100 * theirs.low, 100 * theirs.high], abs=1e-9)


def test_intervals_resample_tasks_so_that_repeats_do_not_narrow_them(episodes):
    intervals = metric_intervals(episodes)
    assert intervals["rotations"] == (2.5, 1, 4)
    for name, interval in metric_intervals(episodes * 10).items():
        assert interval == approx(intervals[name])


def test_a_change_is_paired_by_task(episodes):
    longer = [
        played(ROLLED_40, "ROLL_POS:1 " * 6 + "STOP", "a"),
        played("ROLL_POS:10", "ROLL_POS:1 " * 3 + "STOP", "b"),
    ]
    assert paired_change("rotations", episodes, longer) == (2, 2, 2)

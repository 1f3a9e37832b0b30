"""Each check is shown a release with the fault that it looks for, and one without."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import rota
from pipeline.engine.tables import Origin
from pipeline.look_alikes.matcher import look_alikes
from pipeline.look_alikes.shapes import Shape, release_shapes
from pipeline.release.verify.tasks import table_faults
from pipeline.results import Styles
from rota.actions import apply_path, parse_path
from rota.release import schema
from rota.render.mesh import Mesh
from rota.render.silhouette import Silhouettes
from rota_cli.audit.contents import check_difficulty, check_files, check_proofs, check_size
from rota_cli.audit.far_successes import check_far_successes, find_far_success
from rota_cli.audit.overlap import check_overlaps
from rota_cli.audit.players import check_players
from rota_cli.audit.samples import Sample, draw_sample
from rota_eval.players.policies import BASELINES
from tests.rota_cli.audit.conftest import COPIED, ODD_NAME, SMALL

pytestmark = pytest.mark.slow


def in_test(*icons):
    return lambda row: [row | {"split": "test" if row["icon"] in icons else "train"}]


def copies(count, **changes):
    """Make `count` test tasks of each task. Each change is a function of the row and the copy's number."""
    return lambda row: [
        row
        | {"task_id": f"{row['task_id']}-{n}", "split": "test"}
        | {name: change(row, n) for name, change in changes.items()}
        for n in range(count)
    ]


def pairs(finding):
    return {(row["icon"], row["other_icon"], row["same_file"]) for row in finding.as_data()["matches"]}


def test_copies_and_look_alikes_in_the_test_split_fail(own_path, edited, few_published):
    found, _ = check_overlaps(edited(own_path, in_test("flag", "copy", "turned")), None)
    assert pairs(found["look_alikes"]) == {("flag", ODD_NAME, False)}
    assert pairs(found["published"]) == {("copy", COPIED, True), ("turned", SMALL, False)}
    assert [finding.status for finding in found.values()] == ["fail", "fail"]


def test_copies_in_the_train_split_are_only_listed(own_path, edited, few_published):
    found, _ = check_overlaps(edited(own_path, in_test("wedge")), None)
    assert [finding.status for finding in found.values()] == ["pass", "pass"]
    assert found["published"].figures == {"test_tasks": 0, "train_tasks": 2}


@pytest.mark.parametrize(("others", "status"), [(18, "fail"), (19, "warning")])
def test_up_to_one_seen_task_in_twenty_is_a_warning(own_path, edited, few_published, others, status):
    counts = {"wedge": others, "copy": 1}
    release = edited(own_path, lambda row: copies(counts.get(row["icon"], 0))(row))
    assert check_overlaps(release, None)[0]["published"].status == status


def test_another_release_is_searched_by_file_and_by_shape(own_path, edited, few_published):
    own = edited(own_path, lambda row: [] if row["icon"] == ODD_NAME else in_test("flag", "wedge")(row))
    other = edited(own_path, lambda row: [row] if row["icon"] in (ODD_NAME, "wedge") else [])
    found = check_overlaps(own, other)[0]["against"]
    assert pairs(found) == {("flag", ODD_NAME, False), ("wedge", "wedge", True)}
    assert found.status == "fail"


def test_a_test_task_that_stayed_is_told_from_one_that_leaked(own_path, edited, few_published):
    earlier = edited(own_path, in_test("wedge", "notched", "copy"))
    assert check_overlaps(earlier, earlier)[0]["against"].status == "pass"
    found = check_overlaps(edited(own_path, in_test("wedge", "notched", "turned")), earlier)[0]["against"]
    counts = {"stayed_in_test": 2, "leaked_into_train": 1, "leaked_into_test": 1, "test_tasks": 3}
    assert found.status == "fail" and counts.items() <= found.figures.items()
    leaks = [(row["icon"], row["other_split"], row["split"]) for row in found.as_data()["leaks"]]
    assert leaks == [("turned", "train", "test"), ("copy", "test", "train")]


def test_a_look_alike_leaks_but_not_one_that_the_earlier_version_had(own_path, edited, few_published):
    both = edited(own_path, in_test("flag"))
    earlier = edited(own_path, lambda row: [] if row["icon"] == ODD_NAME else in_test("flag")(row))
    assert check_overlaps(both, earlier)[0]["against"].figures["leaked_into_train"] == 1
    assert check_overlaps(both, both)[0]["against"].status == "pass"


def stretched(shape, x, y):
    mesh = shape.solid().mesh
    views = Silhouettes(Mesh(mesh.vertices * (x, y, 1), mesh.faces))
    return Shape(Origin(name=f"stretched {x} {y}", sha256=f"{x} {y}"), solid=lambda: views)


def test_size_does_not_hide_a_copy_and_a_chain_makes_none(own_path):
    shape = next(shape for shape in release_shapes(rota.load(own_path)) if shape.icon.name == "notched")
    small, chain = stretched(shape, 0.7, 0.7), [stretched(shape, 1, 0.96**n) for n in range(1, 5)]
    assert look_alikes([shape], [small], 0.95, Styles())[0].iou > 0.99
    assert all(
        look_alikes([one], [other], 0.95, Styles())
        for one, other in zip([shape, *chain], chain, strict=False)
    )
    assert not look_alikes([shape], chain[-1:], 0.95, Styles())


def test_far_successes_agree_with_a_dense_grid(own_path):
    release = rota.load(own_path)
    tilts = [(0, 0), *((x, y) for x in (-2, 2) for y in (-2, 2))]
    angles = [(roll, x, y + back) for roll in range(0, 360, 2) for x, y in tilts for back in (0, 180)]
    grid, found = Rotation.from_euler("zxy", angles, degrees=True).as_matrix(), {}
    for task in release.values():
        pose = find_far_success(task)
        found[task.icon] = pose is not None
        assert found[task.icon] == ((task.iou(grid) >= 0.9) & (task.pose_error(grid) > 30)).any()
        assert pose is None or (task.iou(pose) >= 0.9 and task.pose_error(pose) > 30)
    assert found["notched"] and not found["wedge"]


@pytest.mark.parametrize(
    ("icon", "start", "status"),
    [("wedge", "ROLL_POS", "pass"), ("notched", "ROLL_POS", "note"), ("notched", "ROLL_POS " * 7, "warning")],
)
def test_a_reference_that_ends_upside_down_is_a_warning(own_path, edited, icon, start, status):
    change = {
        "initial_pose": apply_path(parse_path(start)).ravel().tolist(),
        "reference_path": schema.encode_path(parse_path("ROLL_NEG")),
    }
    release = edited(own_path, lambda row: [row | change] if row["icon"] == icon else [])
    assert check_far_successes(release, draw_sample(release, 1)).status == status


@pytest.mark.parametrize(
    ("player", "stand_in", "words"),
    [("blind", "reference", "Luck"), ("probe", "reference", "Trial"), ("geometry", "blind", "not suffice")],
)
def test_an_easy_floor_or_a_low_ceiling_is_a_warning(release, monkeypatch, player, stand_in, words):
    sample = Sample("test", release.task_ids("test"), 2)
    sound = {"blind": BASELINES["blind"], "probe": BASELINES["blind"], "geometry": BASELINES["reference"]}
    for name, policy in sound.items():
        monkeypatch.setitem(BASELINES, name, policy)
    assert check_players(release, sample).status == "pass"
    monkeypatch.setitem(BASELINES, player, BASELINES[stand_in])
    found = check_players(release, sample)
    assert found.status == "warning" and words in found.verdict


@pytest.mark.parametrize(("each", "status"), [(1, "fail"), (3, "warning"), (10, "pass")])
def test_the_size_is_judged_by_families(release_path, edited, each, status):
    release = edited(release_path, copies(10, family=lambda row, n: f"{row['family']}{n % each}"))
    found = check_size(release)
    by_tasks, by_families = found.as_data()["detectable"]
    assert (found.status, by_tasks["count"], by_families["count"]) == (status, 120, 12 * each)
    # The textbook figure for two proportions near a half.
    assert by_tasks["lead_over_50_pct"] == pytest.approx(280 * np.sqrt(0.5 / 120), rel=0.03)


def test_proofs_are_counted_where_a_release_has_them(release, own_path, edited):
    assert (check_proofs(release).status, check_proofs(release).figures["proved"]) == ("note", 0)
    proved = check_proofs(edited(own_path, copies(2, proof=lambda row, n: "proved")))
    mixed = check_proofs(edited(own_path, copies(2, proof=lambda row, n: ("proved", "undecided")[n])))
    assert (proved.status, proved.figures) == ("pass", {"proved": 12, "undecided": 0})
    assert (mixed.status, mixed.figures) == ("warning", {"proved": 6, "undecided": 6})


def test_lengths_and_ious_are_those_of_the_tasks(release):
    data = check_difficulty(release).as_data()
    for row in data["splits"]:
        tasks = [release[task_id] for task_id in release.task_ids(row["split"])]
        lengths = [task.reference_length for task in tasks]
        assert row["mean_length"] == pytest.approx(np.mean(lengths))
        assert row["max_initial_iou"] == max(task.initial_iou for task in tasks)
        assert sorted(lengths) == [n["length"] for n in data["lengths"] for _ in range(n[row["split"]])]


def test_an_edited_release_fails(release, release_path, edited):
    assert check_files(table_faults(release)).status == "pass"
    assert check_files(table_faults(edited(release_path, in_test()))).status == "fail"


def test_a_sample_is_stated_and_repeatable(release):
    sample = draw_sample(release, 4, "train")
    assert sample.words == "a sample of 4 of the 10 train tasks"
    assert set(sample.task_ids) < set(draw_sample(release, 5, "train").task_ids)
    assert draw_sample(release, 4).words == "the 2 test tasks"

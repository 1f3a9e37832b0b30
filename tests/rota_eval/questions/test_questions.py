"""`rota questions`: every answer is worked out anew from the stored poses, and the set is fair."""

import importlib.util
import re
from collections import Counter
from pathlib import Path

import duckdb
import numpy as np
import pyarrow.parquet as pq
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from rota.poses import pose_error
from rota.render.images import from_png
from rota.render.mesh import Mesh
from rota.render.silhouette import Silhouettes
from rota_cli.main import main
from rota_eval.prompting.prompts import EFFECTS, system_prompt
from rota_eval.questions.dataset import COLUMNS
from rota_eval.questions.kinds import KINDS, OptionMove, QuestionChoice, Subject
from rota_eval.questions.letters import read_letter
from rota_eval.questions.nearness import goal_sets
from rota_eval.turns import Visibility
from tests.rota_eval.support import box_task, snapshot

ROOT = Path(__file__).parents[3]
pytestmark = pytest.mark.slow


def load(path):
    spec = importlib.util.spec_from_file_location("loaded", ROOT / path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


@pytest.fixture(scope="module")
def fairness():
    return load("benchmarks/questions/fairness.py")


@pytest.fixture(scope="module")
def folder(release_path, tmp_path_factory):
    out = tmp_path_factory.mktemp("questions")
    main(["questions", "--release", str(release_path), "--split", "all", "--count", "24", "--out", str(out)])
    return out


@pytest.fixture(scope="module")
def rows(folder, fairness):
    return fairness.by_kind(folder)


def right(row):
    return "ABCDEF".index(row["answer"])


def turned(words, pose):
    """The pose after the move that these words name, by SciPy."""
    axis, sign, degrees = re.search(r"(PITCH|YAW|ROLL)_(POS|NEG)\D+(\d+)", words).groups()
    angle = int(degrees) * (1 if sign == "POS" else -1)
    return Rotation.from_euler({"PITCH": "x", "YAW": "y", "ROLL": "z"}[axis], angle, True).as_matrix() @ pose


def outcomes(row):
    """The pose, and the pose after each option, going by the words that a model reads."""
    pose, question = np.reshape(row["pose"], (3, 3)), row["text"].partition("The picture shows")[2]
    lead = question.partition("\n")[0] if row["kind"] == "angle" else ""
    if row["kind"] == "foreseeing":
        return pose, np.reshape(row["option_poses"], (-1, 3, 3))
    after = np.array([turned(lead + each, pose) for each in row["options"]])
    assert np.allclose(after.reshape(-1, 9), row["option_poses"])
    return pose, after


def same(one, other):
    return np.abs(one.astype(int) - other).mean() < 0.05


def test_only_the_right_move_gives_the_view_that_is_shown(rows, release, fairness):
    for row in rows["seeing"] + rows["foreseeing"]:
        task, (pose, after), views = release[row["task_id"]], outcomes(row), fairness.cells(row)
        assert same(views[0], task.silhouette(np.eye(3))) and same(views[1], task.shaded(pose))
        if row["kind"] == "seeing":
            fits = [same(views[4], task.shaded(each)) for each in after]
        else:
            asked = task.shaded(turned(row["text"].partition("follows the move")[2], pose))
            fits = [same(view, asked) for view in views[3:]]
        assert np.flatnonzero(fits).tolist() == [right(row)]


def test_only_the_right_move_comes_nearer_to_a_symmetry_and_to_any_success(rows, release):
    """Successes are found by brute force here: random poses all over, and many near the front and back."""
    rng = np.random.default_rng(0)
    for task_id in sorted({row["task_id"] for row in rows["angle"]})[:6]:
        task = release[task_id]
        rolls = Rotation.from_rotvec(rng.uniform(-np.pi, np.pi, (20_000, 1)) * [0, 0, 1])
        sides = Rotation.from_rotvec(np.pi * rng.integers(2, size=(20_000, 1)) * [0, 1, 0])
        tilted = Rotation.from_rotvec(rng.normal(0, 0.06, (20_000, 3))) * rolls * sides
        poses = np.concatenate(
            [task.symmetries, tilted.as_matrix(), Rotation.random(10_000, rng).as_matrix()]
        )
        successes = Rotation.from_matrix(poses[task.iou(poses) >= 0.9])
        for row in (row for row in rows["direction"] + rows["angle"] if row["task_id"] == task_id):
            pose, after = outcomes(row)
            assert task.iou(pose) < 0.9
            for goals, margin in ((Rotation.from_matrix(task.symmetries), 3), (successes, 0)):
                now, *then = (
                    np.degrees((Rotation.from_matrix(each) * goals.inv()).magnitude().min())
                    for each in (pose, *after)
                )
                best = then.pop(right(row))
                assert best < now and best + margin < min(then)


def test_a_success_far_from_any_symmetry_can_rule_a_question_out():
    """The bar matches its target after a half turn, which this task does not list as a symmetry."""
    subject = Subject(box_task("ROLL_POS:30"))
    choice = QuestionChoice([OptionMove("ROLL_POS", 10), OptionMove("ROLL_NEG", 10)], 0)
    near, far = (OptionMove("ROLL_POS", degrees).rotation for degrees in (40, 140))
    assert pose_error(far, subject.goals[0]) == pytest.approx(140)
    assert [subject.is_clear(near, choice, right) for right in (0, 1)] == [False, True]
    assert [subject.is_clear(far, choice, right) for right in (0, 1)] == [False, False]


def test_letters_are_balanced_and_a_direction_has_only_its_opposite_beside_it(rows):
    for each in rows.values():
        assert list(Counter(row["answer"] for row in each).values()) == [24 // len(each[0]["options"])] * len(
            each[0]["options"]
        )
    for row in rows["direction"]:
        one, other = row["options"]
        assert one != other and one[:3] == other[:3]
    assert {row["options"][right(row)] for row in rows["angle"]} == {f"{n} degrees" for n in (10, 30, 60, 90)}


def test_the_pictures_are_enough_to_answer(rows, fairness):
    sample = [row for each in rows.values() for row in each[::4]]
    shown = [{name: row[name] for name in ("kind", "image", "text", "options")} for row in sample]
    assert [fairness.solve(row) for row in shown] == [row["answer"] for row in sample]


def test_the_measure_of_shortcuts_notices_a_planted_one(rows, fairness):
    train, test = rows["foreseeing"][::2], rows["foreseeing"][1::2]
    planted = ([fairness.with_odd_one_out(row) for row in side] for side in (train, test))
    assert (
        fairness.shortcuts(*planted)["options' pictures"]
        > 70
        > fairness.shortcuts(train, test)["options' pictures"]
    )


def scenes_for_each_answer(release, name, count):
    """Each draw's moves, and the scene that it gives with each option as the right one."""
    kind, subject = next(it for it in KINDS if it.name == name), Subject(next(iter(release.values())))
    for seed in range(count):
        moves = kind.draw_moves(np.random.default_rng(seed))
        choices = [QuestionChoice(moves, right) for right in range(kind.option_count)]
        scenes = [kind.try_pose(subject, choice, np.random.default_rng(seed)) for choice in choices]
        assert len({scene is None for scene in scenes}) == 1
        if scenes[0]:
            yield moves, scenes


def test_with_the_start_hidden_a_foreseeing_question_is_the_same_whichever_view_is_right(release):
    drawn = list(scenes_for_each_answer(release, "foreseeing", 12))
    assert drawn
    for _, (first, *others) in drawn:
        below_the_start = len(first.picture) // 3
        for scene in others:
            assert scene.question == first.question and not np.array_equal(scene.pose, first.pose)
            assert np.array_equal(scene.picture[below_the_start:], first.picture[below_the_start:])


@pytest.mark.parametrize("kind", ["direction", "angle"])
def test_in_a_roll_question_the_tilt_is_the_same_whichever_option_is_right(release, kind):
    rolls = [
        scenes for moves, scenes in scenes_for_each_answer(release, kind, 40) if "ROLL" in moves[0].direction
    ]
    assert rolls
    for first, *others in rolls:
        assert all(np.allclose(scene.pose[:, 2], first.pose[:, 2]) for scene in others)


def test_the_floor_is_no_weaker_than_flat_overlap(rows):
    every = [row for each in rows.values() for row in each]
    floor, overlap = (
        sum(it[by] == it["answer"] for it in every) for by in ("floor_answer", "overlap_answer")
    )
    assert floor > overlap


def test_the_floor_reads_a_roll_from_the_silhouettes(rows):
    rolls = [row for row in rows["seeing"] if "ROLL" in row["options"][right(row)]]
    assert rolls and all(row["overlap_answer"] == row["answer"] for row in rolls)


def test_the_words_are_the_prompts_own(rows):
    text = rows["seeing"][0]["text"]
    assert text.partition("\n\nThe picture shows")[0] in system_prompt(Visibility())
    assert all(f"{name} by 30 degrees ({effect})" in text for name, effect in EFFECTS.items())


def test_the_same_seed_gives_the_same_bytes(cli, release_path, tmp_path):
    for name, seed in (("one", 5), ("again", 5), ("other", 6)):
        assert (
            cli(
                "questions", "--release", release_path, "--count", 2, "--seed", seed, "--out", tmp_path / name
            ).code
            == 0
        )
    one, again, other = (snapshot(tmp_path / name) for name in ("one", "again", "other"))
    assert one == again and one["questions.parquet"] != other["questions.parquet"]


def test_duckdb_and_datasets_read_the_folder(folder, tmp_path):
    counts = duckdb.sql(f"select kind, count(*) from '{folder}/questions.parquet' group by all").fetchall()
    assert dict(counts) == dict.fromkeys(("seeing", "foreseeing", "direction", "angle"), 24)
    row = pytest.importorskip("datasets").load_dataset(str(folder), cache_dir=tmp_path)["test"][0]
    stored = pq.read_table(folder / "questions.parquet")["image"][0].as_py()
    assert np.array_equal(row["image"], from_png(stored["bytes"]))
    assert all(f"`{name}`" in (ROOT / "docs/reference/columns.md").read_text() for name, _, _ in COLUMNS)


def test_questions_never_land_on_other_files(cli, release_path, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    result = cli("questions", "--release", release_path, "--out", tmp_path)
    assert (
        result.code == 1 and "new or empty" in result.err and (tmp_path / "README.md").read_text() == "mine"
    )


PLAIN_REPLIES = {
    **dict.fromkeys(["B", " B.", "(B)", "**Answer:** B", "It leans.\nAnswer: B", "The answer is B."], "B"),
    **dict.fromkeys(
        ['{"answer": "B"}', "<think>Answer: A</think>Answer: B", "B. YAW_POS by 30 degrees"], "B"
    ),
    **dict.fromkeys(["", "A cube is shown.", "Answer: A or B", "Answer: A\nAnswer: B", "Answer: Both"], None),
}
ODD_REPLIES = {
    **dict.fromkeys(["Answer: view B", "Answer: \\boxed{B}", "<answer>B</answer>", "Answer:\nB\r\n"], "B"),
    **dict.fromkeys(
        ["Answer: B - it leans", "Answer: B, since it leans", "Answer: b", "B\n\nIt leans."], "B"
    ),
    **dict.fromkeys(["Answer: E", "<think>Answer: B", "A. 10 degrees\nB. 30 degrees", "Answer: A, B"], None),
    **dict.fromkeys(["Answer: A/B", "Answer: a cube", "Answer: A, or B", "A. left B. right"], None),
}


@pytest.mark.parametrize(("reply", "letter"), (PLAIN_REPLIES | ODD_REPLIES).items())
def test_a_letter_is_read_leniently_and_never_guessed(reply, letter):
    assert read_letter(reply, 4) == letter


def test_the_lmms_eval_task_scores_plain_replies_alike():
    score = load("examples/lmms_eval/utils.py").score
    for reply, letter in PLAIN_REPLIES.items():
        for answer in "AB":
            assert score({"kind": "angle", "answer": answer}, [reply]) == {"angle": letter == answer}, reply


def test_a_ball_is_passed_over_without_a_search_of_all_its_poses():
    ball = trimesh.creation.icosphere(2, 25)
    assert goal_sets(Silhouettes(Mesh(ball.vertices, ball.faces)), np.eye(3)[None]) == []

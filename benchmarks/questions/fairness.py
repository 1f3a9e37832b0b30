"""Measure that the questions can be answered from their pictures, and that nothing else gives them away.

    python benchmarks/questions/fairness.py build/release build/fairness

It writes test and train questions into the second folder, with contact sheets. It exits with 1 if the solver
gets under 98% of a kind, a shortcut is over 5 points from chance, or a planted giveaway goes unnoticed.
"""

import argparse
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
from PIL import Image, ImageDraw
from scipy.optimize import minimize
from scipy.special import log_softmax

import rota
from rota.actions import AXES, DIRECTIONS
from rota.arrays import Bytes, Floats
from rota.poses import pose_error
from rota.progress import progress
from rota.render.images import VIEWS, from_png
from rota.render.shading import shaded_view
from rota_eval.players.geometry.locating import locate
from rota_eval.players.geometry.replica import rebuild
from rota_eval.questions.dataset import FILE, axis_asked, write_questions
from rota_eval.questions.kinds import KINDS, LETTERS, OptionMove
from rota_eval.questions.nearness import goal_sets
from rota_eval.questions.pictures import CAPTION_HEIGHT
from rota_eval.turns import Frame, Turn

Row = dict[str, Any]
LEAST_SOLVED, MOST_FROM_CHANCE = 98, 5
_MOVE = re.compile(r"([A-Z]+_[A-Z]+) by (\d+)")


def cells(row: Row) -> list[Bytes]:
    """Cut a question's picture into its views, row by row."""
    picture = from_png(row["image"]["bytes"])
    caption = CAPTION_HEIGHT if len(picture) > 320 else 0
    tops = range(caption, len(picture), 320 + caption)
    return [picture[top : top + 320, left : left + 320] for top in tops for left in (0, 326, 652)]


def solve(row: Row) -> str:
    """Answer from the picture and the words alone: rebuild the solid, find its pose, and try each option."""
    views, question = cells(row), row["text"].partition("The picture shows")[2]
    replica = rebuild(views[0])
    assert replica is not None
    frame = Frame(1, dict(zip(VIEWS, views[:3], strict=True)))
    pose = locate(replica, Turn(frame, (), 1, None, None, np.random.default_rng(0)))
    moves = _MOVE.findall(question)
    if row["kind"] == "angle":
        moves = [(question.split("direction ")[1].split()[0], option.split()[0]) for option in row["options"]]
    outcomes = np.array([OptionMove(direction, int(degrees)).rotation @ pose for direction, degrees in moves])
    if row["kind"] in ("direction", "angle"):
        return LETTERS[pose_error(outcomes, goal_sets(replica.views, np.eye(3)[None])[1]).argmin()]
    drawn = np.array([shaded_view(replica.views.mesh, outcome) for outcome in outcomes], np.int16)
    shown = np.array(views[4:5] if row["kind"] == "seeing" else views[3:])
    return LETTERS[np.abs(drawn - shown).sum(axis=(1, 2)).argmin()]


def text_features(row: Row) -> list[list[str]]:
    """For each option: its letter and its words, alone and paired with the question and each other option."""
    question, options = row["text"].partition("The picture shows")[2].partition("\n")[0], row["options"]
    return [
        [option, letter, f"{question}|{option}", *(f"{option}|{other}" for other in options)]
        for letter, option in zip(LETTERS, options, strict=False)
    ]


def from_text(rows: Sequence[Row]) -> Floats:
    """(questions, options, features): which of the text's features each option has."""
    features = [text_features(row) for row in rows]
    names = sorted({name for options in features for names in options for name in names})
    return np.array([[[name in own for name in names] for own in map(set, each)] for each in features], float)


def from_option_pictures(rows: Sequence[Row]) -> Floats:
    """(questions, options, features): each view's coarse pixels, size, and distance from the others."""
    features = []
    for row in rows:
        small = np.array([Image.fromarray(view).reduce(10) for view in cells(row)[3:]]) / 255
        apart = np.sort(np.abs(small[:, None] - small).mean(axis=(2, 3)), axis=1)[:, 1:]
        coarse = small.reshape(-1, 4, 8, 4, 8).mean(axis=(2, 4)).reshape(len(small), -1)
        own = np.column_stack([apart, (small > 0.1).mean(axis=(1, 2)), small.std(axis=(1, 2)), coarse])
        features.append((own - own.mean(axis=0)) / (own.std(axis=0) + 1e-9))
    return np.array(features)


def from_option_poses(rows: Sequence[Row]) -> Floats:
    """For an oracle with the options' poses and the move: how each option's start would lie among them."""
    features = []
    for row in rows:
        poses, (direction, degrees) = (
            np.reshape(row["option_poses"], (-1, 3, 3)),
            row["option_moves"][0].split(":"),
        )
        starts = OptionMove(direction, int(degrees)).rotation.T @ poses
        apart = [
            np.sort([[pose_error(it, other[None]) for other in poses] for it in some])
            for some in (starts, poses)
        ]
        features.append(np.column_stack([*apart, apart[0].std(axis=1)]) / 30)
    return np.array(features)


def from_tilt(rows: Sequence[Row]) -> Floats:
    """For an oracle with no target: it knows which way the solid faces, but not how it is rolled."""
    x, y, z = np.reshape([row["pose"] for row in rows], (-1, 3, 3))[:, :, 2].T
    tilt = np.column_stack([np.ones(len(x)), x, y, z, x * y, x * x, y * y])
    moves = sorted({move for row in rows for move in row["option_moves"]})
    named = np.array([[[it == move for move in moves] for it in row["option_moves"]] for row in rows])
    return 5 * np.einsum("qom,qt->qomt", named, tilt).reshape(*named.shape[:2], -1)


def classifier_score(features: Callable[[Sequence[Row]], Floats], train: list[Row], test: list[Row]) -> float:
    """Fit a softmax over the options on the train questions, and return its score on the test questions."""
    known, unseen = np.split(features(train + test), [len(train)])
    right = np.eye(known.shape[1])[[LETTERS.index(row["answer"]) for row in train]]

    def loss(weights: Floats) -> tuple[float, Floats]:
        logs = log_softmax(known @ weights, axis=1)
        slope = np.einsum("qo,qof->f", np.exp(logs) - right, known)
        return weights @ weights / 2 - (logs * right).sum(), weights + slope

    weights = minimize(loss, np.zeros(known.shape[2]), jac=True, method="L-BFGS-B").x
    return percent_right(test, [LETTERS[place] for place in (unseen @ weights).argmax(axis=1)])


def percent_right(rows: Sequence[Row], letters: Sequence[str]) -> float:
    """Return the percentage of these letters that are their questions' answers."""
    return 100 * float(np.mean([row["answer"] == letter for row, letter in zip(rows, letters, strict=True)]))


def shortcuts(train: list[Row], test: list[Row]) -> dict[str, float]:
    """Score each way of answering one kind without looking at the solid that is asked about."""
    scores = {
        "best letter": 100 * max(Counter(row["answer"] for row in test).values()) / len(test),
        "text alone": classifier_score(from_text, train, test),
    }
    if test[0]["kind"] == "foreseeing":
        scores["options' pictures"] = classifier_score(from_option_pictures, train, test)
        scores["options' poses"] = classifier_score(from_option_poses, train, test)
    if test[0]["kind"] in ("direction", "angle"):
        rolls = ([row for row in side if axis_asked(row) == "roll"] for side in (train, test))
        scores["rolls with no target"] = classifier_score(from_tilt, *rolls)
    return scores


def with_a_likelier_way(row: Row) -> Row:
    """Plant a giveaway in a direction question: the positive way is always right."""
    return row | {"answer": LETTERS["POS" in row["option_moves"][1]]}


def with_a_telling_tilt(row: Row) -> Row:
    """Plant another: the positive way is right if the solid faces right."""
    return row | {"answer": LETTERS[("POS" in row["option_moves"][1]) == (row["pose"][2] > 0)]}


def with_options_around_the_start(row: Row) -> Row:
    """Plant a giveaway in a foreseeing question: the options are the six moves from its start."""
    named, pose = row["option_moves"][0].partition(":")[0], np.reshape(row["pose"], (3, 3))
    directions = [direction for direction in DIRECTIONS if direction != named]
    directions.insert(LETTERS.index(row["answer"]), named)
    return row | {"option_poses": [OptionMove(direction, 30).rotation @ pose for direction in directions]}


def with_odd_one_out(row: Row) -> Row:
    """Plant another: the right view is the one that is least like the others."""
    return row | {"answer": LETTERS[from_option_pictures([row])[0, :, :5].sum(axis=1).argmax()]}


def contact_sheet(rows: Sequence[Row], columns: int) -> Image.Image:
    """Lay out questions at half size, each over its right answer."""
    pictures = [Image.fromarray(from_png(row["image"]["bytes"])).reduce(2) for row in rows]
    lines = [range(first, min(first + columns, len(rows))) for first in range(0, len(rows), columns)]
    tops = np.cumsum([0, *(max(pictures[index].height for index in line) + 34 for line in lines)])
    sheet = Image.new("L", (496 * columns - 10, int(tops[-1])), 255)
    for index, (row, picture) in enumerate(zip(rows, pictures, strict=True)):
        left, top = 496 * (index % columns), int(tops[index // columns])
        sheet.paste(picture, (left, top))
        move = row["option_moves"][LETTERS.index(row["answer"])].replace(":", " ")
        words = f"{row['kind']}: {move}, which is option {row['answer']}"
        ImageDraw.Draw(sheet).text((left, top + picture.height + 4), words, 0, font_size=16)
    return sheet


def by_kind(folder: Path) -> dict[str, list[Row]]:
    """Read a folder's questions."""
    rows = defaultdict(list)
    for row in pq.read_table(folder / FILE).to_pylist():
        rows[row["kind"]].append(row)
    return rows


def main() -> int:
    """Print the table of docs/measurements.md."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument(
        "--count", type=int, default=1200, help="test questions of each kind; train gets half"
    )
    parser.add_argument("--solve", type=int, default=300, help="test questions of each kind for the solver")
    arguments = parser.parse_args()
    for split, count in (("test", arguments.count), ("train", arguments.count // 2)):
        write_questions(rota.load(arguments.release), split, count, 0, arguments.out / split)
    train, test, misses = by_kind(arguments.out / "train"), by_kind(arguments.out / "test"), 0
    examples = [row for rows in test.values() for row in rows[len(rows) // 10 :: len(rows) // 3][:3]]
    contact_sheet(examples, 3).save(arguments.out / "questions.png", optimize=True)
    for kind in KINDS:
        rows, chance = test[kind.name], 100 / kind.option_count
        sample = [row for row in rows if int(row["question_id"].partition(":")[2]) < arguments.solve]
        contact_sheet(sample[:: max(len(sample) // 12, 1)][:12], 4).save(arguments.out / f"{kind.name}.png")
        solved = percent_right(sample, [solve(row) for row in progress(sample, kind.name)])
        floors = {"overlap": percent_right(rows, [row["overlap_answer"] for row in rows])}
        for axis in ("", *AXES):
            some = [row for row in rows if axis in ("", axis_asked(row))]
            floors[f"floor {axis}".strip()] = percent_right(some, [row["floor_answer"] for row in some])
        scores = shortcuts(train[kind.name], rows)
        misses += solved < LEAST_SOLVED or any(
            abs(score - chance) > MOST_FROM_CHANCE for score in scores.values()
        )
        figures = {"chance": chance, **scores, **floors, "solver": solved}
        print(
            f"{kind.name}: " + ", ".join(f"{name} {value:.1f}" for name, value in figures.items()), flush=True
        )
    for name, plant, measure in (
        ("direction", with_a_likelier_way, "text alone"),
        ("direction", with_a_telling_tilt, "rolls with no target"),
        ("foreseeing", with_options_around_the_start, "options' poses"),
        ("foreseeing", with_odd_one_out, "options' pictures"),
    ):
        score = shortcuts(*([plant(row) for row in side[name]] for side in (train, test)))[measure]
        misses += score <= 100 / len(test[name][0]["options"]) + MOST_FROM_CHANCE
        print(f"{name} {plant.__name__}, planted: {measure} {score:.1f}")
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())

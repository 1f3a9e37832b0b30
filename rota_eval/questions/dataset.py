"""A set of questions as a folder: one Parquet file, and a card for the Hub unless the set is private."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import yaml
from tabulate import tabulate

from rota.actions import axis_of
from rota.errors import RotaError
from rota.files.writing import output_folder
from rota.progress import progress
from rota.release import Release
from rota.release.licences import credit_lines, hub_header
from rota.release.privacy import keep_out_of_copies
from rota.release.schema import Column, described
from rota.render.images import to_png
from rota_eval.game import seeded
from rota_eval.prompting.prompts import describe_panel_and_axes
from rota_eval.questions.flat import floor_choice
from rota_eval.questions.kinds import (
    KINDS,
    LETTERS,
    QuestionChoice,
    QuestionKind,
    QuestionScene,
    Subject,
    shuffled,
)
from rota_eval.runs.evaluation import Plan

FILE = "questions.parquet"
# The questions of format 1 have shortcuts, and no `floor_answer`.
FORMATS = {b"rota-questions 1": 1, b"rota-questions 2": 2}
HOW_TO_ANSWER = (
    'You may give a short explanation. End your reply with "Answer:" and the letter of one option.'
)

_POSE = pa.list_(pa.float64())
COLUMNS: tuple[Column, ...] = (
    ("question_id", pa.string(), "`KIND:NUMBER`."),
    ("kind", pa.string(), "`seeing`, `foreseeing`, `direction` or `angle`."),
    ("task_id", pa.string(), "The task whose solid is shown."),
    ("image", pa.struct({"bytes": pa.binary(), "path": pa.string()}), "The picture, as a grey PNG file."),
    ("text", pa.string(), "All that a model is told, with the lettered options."),
    ("options", pa.list_(pa.string()), "The options, in the order of their letters."),
    ("answer", pa.string(), "The letter of the right option."),
    ("overlap_answer", pa.string(), "The letter that flat overlap of the silhouettes picks."),
    ("floor_answer", pa.string(), "The letter that the best flat method picks: the floor."),
    ("pose", _POSE, "The solid's rotation matrix before any move: 9 numbers, by rows."),
    (
        "option_moves",
        pa.list_(pa.string()),
        "Each option's move, as `DIRECTION:DEGREES`; for `foreseeing`, the move that is named.",
    ),
    ("option_poses", pa.list_(_POSE), "The pose that each option leads to or shows."),
)
_POSE_DRAWS = 300
_ROWS_A_GROUP = 100


class Drawn(NamedTuple):
    """A question before it becomes a row."""

    kind: QuestionKind
    number: int
    task_id: str
    choice: QuestionChoice
    scene: QuestionScene


def draw_questions(plan: Plan, count: int, seed: int) -> Iterator[Drawn]:
    """Yield `count` questions of each kind, spread evenly over the plan's tasks, and task by task.

    A question depends on its number alone, so a larger count keeps the questions of a smaller one.
    """
    task_ids = [task_id for task_id, _ in plan.episodes()]
    subject = lru_cache(8)(lambda place: Subject(plan.release[task_ids[place]]))
    for first in range(min(count, len(task_ids))):
        for number in range(first, count, len(task_ids)):
            for kind in KINDS:
                yield _draw(kind, number, f"{seed}:{plan.split}:{kind.name}", subject, len(task_ids))


def _draw(kind: QuestionKind, number: int, name: str, subject: Callable[[int], Subject], tasks: int) -> Drawn:
    # Each letter is right once in every round of as many questions as there are options.
    lap, place = divmod(number, kind.option_count)
    right = shuffled(range(kind.option_count), seeded(f"{name}:letters:{lap}"))[place]
    rng = seeded(f"{name}:{number}")
    choice = QuestionChoice(shuffled(kind.draw_moves(rng), rng), right)
    # If a solid is too symmetric for these options, the next one gets them.
    for turn in range(number, number + tasks):
        asked = subject(turn % tasks)
        scenes = (kind.try_pose(asked, choice, rng) for _ in range(_POSE_DRAWS))
        if scene := next(filter(None, scenes), None):
            return Drawn(kind, number, asked.task.task_id, choice, scene)
    raise RotaError(
        f"Every solid of this split is too symmetric for a fair {kind.name} question on "
        f"{choice.moves[right]}. Give a --split or a --release with more solids."
    )


def row_of(question: Drawn) -> dict[str, Any]:
    """Return a question as questions.parquet holds it."""
    kind, number, task_id, choice, scene = question
    options = [f"{letter}. {option}" for letter, option in zip(LETTERS, scene.options, strict=False)]
    return {
        "question_id": f"{kind.name}:{number}",
        "kind": kind.name,
        "task_id": task_id,
        "image": {"bytes": to_png(scene.picture), "path": None},
        "text": "\n".join([describe_panel_and_axes(), "", scene.question, *options, "", HOW_TO_ANSWER]),
        "options": scene.options,
        "answer": LETTERS[choice.right],
        "overlap_answer": LETTERS[np.argmax([view.overlap for view in scene.flat])],
        "floor_answer": LETTERS[floor_choice(kind.name, scene.flat)],
        "pose": scene.pose.ravel().tolist(),
        "option_moves": [f"{move.direction}:{move.degrees}" for move in choice.moves],
        "option_poses": scene.outcomes.reshape(-1, 9).tolist(),
    }


def axis_asked(row: Mapping[str, Any]) -> str:
    """Return the axis of a question's right move."""
    return axis_of(row["option_moves"][LETTERS.index(row["answer"])])


def write_questions(release: Release, split: str, count: int, seed: int, folder: Path) -> tuple[int, bool]:
    """Write the questions into a folder. Return how many tasks they show, and whether they are private."""
    plan = Plan(release, split, for_training=split == "train")
    private = plan.has_private_tasks()
    if private:
        keep_out_of_copies(folder, release.path)
    features = json.dumps({"info": {"features": {"image": {"_type": "Image"}}}})
    schema = described(
        COLUMNS,
        format=max(FORMATS).decode(),
        release_digest=release.digest,
        private=json.dumps(private),
        huggingface=features,
    )
    rows = map(row_of, progress(draw_questions(plan, count, seed), "questions", count * len(KINDS)))
    shown: set[str] = set()
    with output_folder(folder, "questions") as staging:
        with pq.ParquetWriter(staging / FILE, schema, compression="zstd", write_page_checksum=True) as writer:
            while group := list(islice(rows, _ROWS_A_GROUP)):
                writer.write_table(pa.Table.from_pylist(group, schema))
                shown |= {row["task_id"] for row in group}
        if not private:
            (staging / "README.md").write_bytes(_card(release, split, count, seed, shown).encode())
    return len(shown), private


def _card(release: Release, split: str, count: int, seed: int, shown: set[str]) -> str:
    tasks = [release[task_id] for task_id in shown]
    credits = credit_lines((task.author, task.license) for task in tasks)
    # `datasets` keeps the name "all" for itself.
    files = [{"split": "train" if split == "train" else "test", "path": FILE}]
    header = {
        **hub_header(task.license for task in tasks),
        "task_categories": ["visual-question-answering"],
        "configs": [{"config_name": "default", "data_files": files}],
    }
    lines = [
        f"---\n{yaml.safe_dump(header, sort_keys=False)}---",
        "# RoTA-Bench questions\n",
        f"{count:,} multiple-choice questions of each of four kinds, on {len(shown):,} solids of the release "
        f"`{release.digest}`. Each has exactly one right answer. To make them again:\n",
        f"    rota questions --split {split} --count {count} --seed {seed} --out DIR\n",
        "To score a model: `rota eval --questions DIR --model NAME --out RUN`.\n",
        tabulate([(f"`{name}`", meaning) for name, _, meaning in COLUMNS], ["Column", "Meaning"], "pipe"),
        "\nThe solids are made from icons by these authors, whose licences apply to the pictures:\n",
        # Indented as code, so that a name is never read as markup.
        *(f"    {credit}" for credit in credits),
    ]
    return "\n".join(lines) + "\n"


class QuestionSet:
    """A folder from `rota questions`. `rows` holds all but the pictures, which are read on demand.

    The set is `private` if it is on the test split of a private release.
    """

    def __init__(self, folder: Path) -> None:
        self.path = folder if folder.name == FILE else folder / FILE
        if not self.path.is_file():
            raise RotaError(
                f"There are no questions at {folder}: it has no {FILE}. `rota questions` makes them."
            )
        try:
            self._file = pq.ParquetFile(self.path, page_checksum_verification=True)
            notes = self._file.schema_arrow.metadata or {}
            if notes.get(b"format") not in FORMATS:
                raise ValueError("it is not marked as rota-questions of a format that this version reads")
            self.version = FORMATS[notes[b"format"]]
            self.release_digest: str = notes[b"release_digest"].decode()
            self.private: bool = notes.get(b"private") == b"true"
            self.rows: list[dict[str, Any]] = []
            digest = hashlib.sha256()
            for row in self._read():
                digest.update(row.pop("image")["bytes"] + json.dumps(row).encode())
                self.rows.append(row)
        except (OSError, ValueError, KeyError, pa.ArrowException) as error:
            cause = str(error).partition("\n")[0].rstrip(".")
            raise RotaError(f"Cannot read {self.path}: {cause}. Run `rota questions` again.") from None
        self.digest = digest.hexdigest()

    def first(self, tasks: int | None) -> list[dict[str, Any]]:
        """Return the rows on the first so many tasks, or all rows for None."""
        kept = set(sorted({row["task_id"] for row in self.rows})[:tasks])
        return [row for row in self.rows if row["task_id"] in kept]

    def with_pictures(self, question_ids: set[str]) -> Iterator[dict[str, Any]]:
        """Yield the whole rows of these questions."""
        return (row for row in self._read() if row["question_id"] in question_ids)

    def _read(self) -> Iterator[dict[str, Any]]:
        for group in range(self._file.num_row_groups):
            yield from self._file.read_row_group(group, use_threads=False).to_pylist()

"""A model's answers to questions, stored so that a run resumes."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from rota.files.writing import write_durably
from rota.release.schema import Column, described
from rota_eval.game import Usage
from rota_eval.models.setup import ModelSetup
from rota_eval.questions.dataset import QuestionSet
from rota_eval.runs.journal import Unfinished
from rota_eval.runs.schema import SPENT_COLUMNS
from rota_eval.runs.spending import cost_of, raise_token_cap, totals_spent
from rota_eval.runs.store import RunError, refuse_changes

FILE = "answers.parquet"
FORMATS = (b"rota-answers 1", b"rota-answers 2")
COLUMNS: tuple[Column, ...] = (
    ("question_id", pa.string(), "The question's id in its set."),
    ("kind", pa.string(), "The question's kind."),
    ("task_id", pa.string(), "The task whose solid was shown."),
    ("option_count", pa.int32(), "How many options there were."),
    ("answer", pa.string(), "The right letter."),
    ("overlap_answer", pa.string(), "The letter that flat overlap picks."),
    ("given", pa.string(), "The model's letter; null if it gave none."),
    ("outcome", pa.string(), "`right`, `wrong`, `invalid_reply`, or `error`, which is not scored."),
    ("error", pa.string(), "The cause of an `error`."),
    ("replies", pa.list_(pa.string()), "Each reply, whole."),
    *SPENT_COLUMNS,
    (
        "floor_answer",
        pa.string(),
        "The floor's letter; null for questions of format 1, whose floor is overlap.",
    ),
    ("axis", pa.string(), "`pitch`, `yaw` or `roll`: that of the right move; null if it was not stored."),
)


@dataclass(frozen=True)
class Answer:
    """A row of answers.parquet."""

    question_id: str
    kind: str
    task_id: str
    option_count: int
    answer: str
    overlap_answer: str
    given: str | None = None
    outcome: str = "error"
    error: str | None = None
    replies: list[str] = field(default_factory=list)
    requests: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    floor_answer: str | None = None
    axis: str | None = None


@dataclass
class AnswerRun:
    """One model's answers, by question id. A resume compares `settings`, not `notes`.

    They are `private` if their questions are on the test split of a private release.
    """

    path: Path
    player: str
    release_digest: str
    settings: dict[str, Any]
    notes: dict[str, Any] = field(default_factory=dict)
    answers: dict[str, Answer] = field(default_factory=dict)
    private: bool = False

    @property
    def scored(self) -> list[Answer]:
        """The answers that count: all but those that met an error."""
        return [answer for answer in self.answers.values() if answer.outcome != "error"]

    @property
    def question_format(self) -> int:
        """The format of the questions that were asked."""
        return int(self.notes.get("question_format", 1))

    def unanswered(self, questions: QuestionSet) -> set[str]:
        """Return the ids of the run's questions that have no scored answer yet."""
        planned = {row["question_id"] for row in questions.first(self.settings["limit"])}
        return planned - {answer.question_id for answer in self.scored}

    def add(self, answer: Answer) -> None:
        """Keep an answer, and write it to the journal so that a kill does not lose it."""
        self.answers[answer.question_id] = answer
        Unfinished(self.path).write(answer.question_id, asdict(answer))

    def commit(self) -> None:
        """Write the table, with the settings in its metadata, and clear the journal."""
        for key, answer in self.answers.items():
            self.answers[key] = replace(answer, cost_usd=cost_of(Usage.of(answer), self.notes))
        names = ("player", "release_digest", "settings", "notes", "private")
        about = {name: getattr(self, name) for name in names}
        schema, sink = (
            described(COLUMNS, format=FORMATS[-1].decode(), run=json.dumps(about)),
            pa.BufferOutputStream(),
        )
        table = pa.Table.from_pylist([asdict(self.answers[key]) for key in sorted(self.answers)], schema)
        pq.write_table(table, sink, compression="zstd", write_page_checksum=True)
        write_durably(self.path / FILE, bytes(sink.getvalue()))
        (journal := Unfinished(self.path)).clear(journal.files())


def holds_answers(folder: Path) -> bool:
    """Say whether `rota eval --questions` has written this folder."""
    return (folder / FILE).is_file()


def read_answers(folder: Path) -> AnswerRun:
    """Open a folder of answers, with those that are still in its journal."""
    path = folder / FILE
    try:
        table = pq.ParquetFile(path, page_checksum_verification=True).read(use_threads=False)
        notes = table.schema.metadata or {}
        if notes.get(b"format") not in FORMATS:
            raise ValueError("it is not marked as rota-answers of a format that this version reads")
        run = AnswerRun(folder, **json.loads(notes[b"run"]))
        run.answers = {row["question_id"]: Answer(**row) for row in table.to_pylist()}
        for path in Unfinished(folder).files():
            answer = Answer(**json.loads(path.read_bytes()))
            run.answers[answer.question_id] = answer
    except (OSError, ValueError, KeyError, TypeError, pa.ArrowException) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise RunError(f"Cannot read {path}: {cause}. Restore the run from a copy.") from None
    return run


def open_answers(
    folder: Path | None, questions: QuestionSet, setup: ModelSetup, limit: int | None, seed: int | None
) -> AnswerRun:
    """Return the run in `folder` to carry on, or an empty one. Raises `RunError` if it holds another run."""
    settings = json.loads(
        json.dumps({"questions": questions.digest, "limit": limit, "seed": seed} | setup.settings())
    )
    fresh = AnswerRun(folder or Path(), setup.player, questions.release_digest, settings)
    if folder is None or not holds_answers(folder):
        return fresh
    run = read_answers(folder)
    if run.player == setup.player and not totals_spent(run.answers.values())["requests"]:
        return fresh  # the provider refused every request, so a setting may be put right
    raise_token_cap(run.settings, run.notes, settings["max_tokens"], len(run.scored))
    refuse_changes(folder, run.settings, settings)
    return run

"""`rota eval --questions`: each question is one conversation, through the same clients as an episode's."""

import asyncio
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from inspect_ai.model import (
    ChatMessage,
    ChatMessageSystem,
    ChatMessageUser,
    ContentText,
    GenerateConfig,
    Model,
)

from rota.files.locks import is_vacant, own_folder
from rota.progress import progress
from rota.release.privacy import keep_out_of_copies
from rota_eval.game import Usage
from rota_eval.models.addresses import resolve_address
from rota_eval.models.connection import connect
from rota_eval.models.dialogue import Dialogue, image_content
from rota_eval.models.failures import ProviderError
from rota_eval.models.setup import ModelSetup
from rota_eval.prompting.replies import BAD_REPLIES
from rota_eval.questions.answers import FILE, Answer, AnswerRun, holds_answers, open_answers
from rota_eval.questions.dataset import HOW_TO_ANSWER, QuestionSet, axis_asked
from rota_eval.questions.letters import opens_with_letter, read_letter
from rota_eval.runs.spending import ERRORS_BEFORE_GIVING_UP
from rota_eval.runs.store import RunError


@dataclass
class _Account:
    """What a dialogue needs to know of the thing that it asks about."""

    episode_id: str
    usage: Usage
    repeat: int = 0


def ask_questions(
    folder: Path, questions: QuestionSet, setup: ModelSetup, limit: int | None, seed: int | None
) -> AnswerRun:
    """Ask the questions that the run in `folder` still lacks, and return the run."""

    def check() -> None:
        if not (holds_answers(folder) or is_vacant(folder, (f".{FILE}.",))):
            raise RunError(f"{folder} exists and holds no answers. Give --out a new or empty folder.")

    if questions.private:
        keep_out_of_copies(folder)
    model = connect(setup, resolve_address(setup.model, setup.base_url))
    with own_folder(folder, "eval", check):
        run = open_answers(folder, questions, setup, limit, seed)
        run.private |= questions.private
        run.notes |= {"planned_questions": len(questions.first(limit)), "question_format": questions.version}
        if setup.prices is not None:
            run.notes["usd_per_million_tokens"] = setup.billed_prices()
        run.commit()
        pending = run.unanswered(questions)
        try:
            asyncio.run(_ask_all(model, setup, run, questions.with_pictures(pending)))
        finally:
            run.commit()
    return run


async def _ask_all(model: Model, setup: ModelSetup, run: AnswerRun, rows: Iterator[dict[str, Any]]) -> None:
    errors_in_a_row = 0

    async def work() -> None:
        nonlocal errors_in_a_row
        while errors_in_a_row < ERRORS_BEFORE_GIVING_UP and (row := next(rows, None)):
            answer = await _ask(model, setup, run, row)
            errors_in_a_row = errors_in_a_row + 1 if answer.outcome == "error" else 0
            run.add(answer)
            bar.update()

    with progress(None, "questions", run.notes["planned_questions"], len(run.scored)) as bar:
        await asyncio.gather(*(work() for _ in range(setup.limits.concurrency)))


async def _ask(model: Model, setup: ModelSetup, run: AnswerRun, row: dict[str, Any]) -> Answer:
    options = len(row["options"])
    answer = Answer(
        row["question_id"],
        row["kind"],
        row["task_id"],
        options,
        row["answer"],
        row["overlap_answer"],
        floor_answer=row.get("floor_answer"),
        axis=axis_asked(row),
    )
    spent = run.answers.get(answer.question_id, answer)
    account = _Account(answer.question_id, Usage.of(spent))
    config = GenerateConfig(seed=run.settings["seed"])
    dialogue = Dialogue(model, setup, config, account, run.notes, lambda: None)
    messages: list[ChatMessage] = [ChatMessageSystem(content=setup.system)] if setup.system else []
    messages.append(
        ChatMessageUser(content=[image_content(row["image"]["bytes"]), ContentText(text=row["text"])])
    )

    try:
        while len(answer.replies) < BAD_REPLIES:
            answer.replies.append(await dialogue.ask(messages, is_usable=opens_with_letter))
            if given := read_letter(answer.replies[-1], options):
                outcome = "right" if given == answer.answer else "wrong"
                return replace(answer, given=given, outcome=outcome, **asdict(account.usage))
            messages.append(ChatMessageUser(content=f"Your reply did not choose one option. {HOW_TO_ANSWER}"))
    except ProviderError as error:
        return replace(answer, error=str(error), **asdict(account.usage))
    return replace(answer, outcome="invalid_reply", **asdict(account.usage))

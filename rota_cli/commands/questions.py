"""`rota questions`: multiple-choice questions on a release's solids, and `rota eval`'s asking of them."""

import argparse
import shlex
import sys
from pathlib import Path

import rota
from rota.render.images import from_png
from rota_cli.arguments import add_release_option, at_least, seed_number, set_up
from rota_cli.tools.run_summary import NOTHING_LEFT, print_answers
from rota_eval.models.estimate import CHARACTERS_PER_TOKEN, REPLY_TOKENS, tokens_of_picture
from rota_eval.models.launch import prepare_inspect
from rota_eval.models.setup import ModelSetup
from rota_eval.questions.answers import AnswerRun, open_answers
from rota_eval.questions.dataset import QuestionSet, write_questions
from rota_eval.runs.spending import cost_usd


def add_options(parser: argparse.ArgumentParser) -> None:
    set_up(
        parser,
        [
            "rota questions --out build/questions",
            "rota questions --split train --count 5000 --out build/train-questions",
        ],
        run,
    )
    add = parser.add_argument
    add(
        "--out", type=Path, required=True, metavar="DIR", help="a new folder, or earlier questions to replace"
    )
    add_release_option(parser)
    add("--split", choices=("train", "test", "all"), default="test", help="(default: %(default)s)")
    add(
        "--count",
        type=at_least(1),
        default=300,
        metavar="N",
        help="questions of each kind (default: %(default)s)",
    )
    add("--seed", type=seed_number, default=0, metavar="N", help="(default: %(default)s)")


def run(arguments: argparse.Namespace) -> None:
    """Write the questions, and say how to ask them."""
    release, out = rota.load(arguments.release), arguments.out
    tasks, private = write_questions(release, arguments.split, arguments.count, arguments.seed, out)
    print(f"Wrote {arguments.count:,} questions of each kind, on {tasks:,} solids, to {out}.")
    if private:
        print("They are private, as they show a private release's test split, and have no card for the Hub.")
    print(f"Next: rota eval --questions {shlex.quote(str(out))} --model NAME --out build/runs/answers")


def ask_model(arguments: argparse.Namespace, setup: ModelSetup, dry_run: bool) -> int:
    """Run `rota eval --questions`, and return its exit code."""
    questions = QuestionSet(arguments.questions)
    for sentence in setup.warnings():
        print(f"Warning: {sentence}", file=sys.stderr)
    earlier = open_answers(arguments.out, questions, setup, arguments.limit, arguments.seed)
    if dry_run:
        _print_estimate(earlier, questions, setup)
        return 0
    prepare_inspect()
    from rota_eval.questions.asking import ask_questions

    if not earlier.unanswered(questions):
        print(NOTHING_LEFT)
    print_answers(ask_questions(arguments.out, questions, setup, arguments.limit, arguments.seed))
    return 0


def _print_estimate(run: AnswerRun, questions: QuestionSet, setup: ModelSetup) -> None:
    pending = run.unanswered(questions)
    read = sum(
        round(tokens_of_picture(setup, from_png(row["image"]["bytes"]).size))
        + len(setup.system + row["text"]) // CHARACTERS_PER_TOKEN
        for row in questions.with_pictures(pending)
    )
    print(f"Dry run of {setup.player}: {len(pending):,} questions to ask. Nothing was sent or written.")
    print(f"Each is one request with one image: about {read:,} input tokens in all.")
    for tokens in (min(REPLY_TOKENS, setup.sampling["max_tokens"]), setup.sampling["max_tokens"]):
        written = tokens * len(pending)
        cost = f", and {cost_usd(read, written, setup.prices):,.2f} USD in all" if setup.prices else ""
        print(f"At {tokens:,} tokens a reply: {written:,} output tokens{cost}.")

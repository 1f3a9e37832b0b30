"""`rota export`: conversations for supervised fine-tuning."""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

from rota.errors import RotaError
from rota_cli.arguments import add_scramble_lengths, amount, seed_number, set_up
from rota_cli.commands.eval import add_plan_options, read_plan
from rota_eval.prompting.prompts import system_prompt
from rota_eval.training.export import export_conversations, how_to_train
from rota_eval.training.lessons import Lessons


def add_options(parser: argparse.ArgumentParser) -> None:
    set_up(
        parser,
        [
            "rota export --out build/export",
            "rota export --format prompt-completion --scramble-lengths 1 8 --repeats 20 --out build/trl",
            "rota export --mistakes 0.2 --repeats 3 --cot template --history 4 --out build/recovery",
        ],
        run,
    )
    add = parser.add_argument
    add(
        "--out", type=Path, required=True, metavar="DIR", help="a new folder, or an earlier export to replace"
    )
    add(
        "--format",
        choices=("messages", "prompt-completion", "llama-factory"),
        default="messages",
        help="prompt-completion is for TRL, llama-factory for LLaMA-Factory (default: %(default)s)",
    )
    add_plan_options(parser, "train")
    add_scramble_lengths(parser)
    add(
        "--mistakes",
        type=partial(amount, most=1),
        default=0.0,
        metavar="P",
        help="the chance of a wrong move before each right one, up to 3 an episode (default: 0)",
    )
    add(
        "--cot",
        choices=("empty", "template"),
        default="empty",
        help="the reasoning: none, or a sentence that restates the move (default: %(default)s)",
    )
    add("--prompt", type=Path, metavar="FILE", help="a text file that replaces the system message")
    add(
        "--seed",
        type=seed_number,
        default=0,
        metavar="N",
        help="of the fresh scrambles and the wrong moves (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> None:
    """Write the export, and say how to train on it."""
    lengths = arguments.scramble_lengths and tuple(arguments.scramble_lengths)
    if lengths and lengths[0] > lengths[1]:
        raise RotaError(f"--scramble-lengths takes the shortest first: {lengths[1]} {lengths[0]}.")
    if arguments.repeats > 1 and not (arguments.mistakes or lengths):
        raise RotaError(
            "Without --mistakes or --scramble-lengths, --repeats would only write the same rows again."
        )
    plan = replace(read_plan(arguments), for_training=True)
    system = system_prompt(plan.visibility, arguments.prompt)
    lessons = Lessons(system, arguments.mistakes, arguments.cot == "template", lengths)
    counts = export_conversations(plan, lessons, arguments.out, arguments.format)
    rows = " and ".join(f"{count:,} {split}" for split, count in counts.items())
    print(f"Wrote {rows} rows. {how_to_train(arguments.format, str(arguments.out), counts)}")
    if plan.has_private_tasks():
        print("They are private, as they show a private release's test split, and have no card for the Hub.")

"""`rota export`: conversations for supervised fine-tuning."""

import argparse
from functools import partial
from pathlib import Path

from rota_cli.arguments import Commands, amount, at_least, new_command
from rota_cli.eval import add_plan_options, read_plan


def add_command(commands: Commands) -> None:
    parser = new_command(
        commands,
        "export",
        "Write solved episodes as Hugging Face `messages` and `images`, for fine-tuning.",
        [
            "rota export --out build/export",
            "rota export --mistakes 0.2 --repeats 3 --cot template --history 4 --out build/recovery",
        ],
        run,
    )
    add = parser.add_argument
    add(
        "--out", type=Path, required=True, metavar="DIR", help="a new folder, or an earlier export to replace"
    )
    add_plan_options(parser, "train")
    add(
        "--mistakes",
        type=partial(amount, most=1),
        default=0.0,
        metavar="P",
        help="the chance of a wrong move before each right one, up to 3 an episode (default: 0)",
    )
    add("--cot", choices=("empty", "template"), default="empty", help="the reasoning (default: %(default)s)")
    add("--prompt", type=Path, metavar="FILE", help="a text file that replaces the system message")
    add("--seed", type=at_least(0), default=0, metavar="N", help="of the wrong moves (default: %(default)s)")


def run(arguments: argparse.Namespace) -> None:
    from rota.errors import RotaError
    from rota_eval.export import Lessons, export_conversations
    from rota_eval.prompts import system_prompt

    if arguments.repeats > 1 and not arguments.mistakes:
        raise RotaError("Without --mistakes, --repeats would only write the same rows again.")
    plan = read_plan(arguments)
    lessons = Lessons(
        system_prompt(plan.sight, arguments.prompt), arguments.mistakes, arguments.cot == "template"
    )
    counts = export_conversations(plan, lessons, arguments.out)
    rows = " and ".join(f"{count:,} {split}" for split, count in counts.items())
    print(f"Wrote {rows} rows. Open them with datasets.load_dataset({str(arguments.out)!r}).")

"""Pieces that the commands' parsers share."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"

DEFAULT_RELEASE = Path("build/release")


def new_command(
    commands: Commands,
    name: str,
    summary: str,
    examples: list[str],
    run: Callable[[argparse.Namespace], int | None],
) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        name,
        help=summary,
        description=summary,
        epilog="examples:\n" + "\n".join(f"  {example}" for example in examples),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.set_defaults(run=run)
    return parser


def add_release_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--release",
        type=Path,
        default=DEFAULT_RELEASE,
        metavar="DIR",
        help="the release (default: %(default)s)",
    )


def at_least(minimum: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not text.isdecimal() or int(text) < minimum:
            raise argparse.ArgumentTypeError(f"must be a whole number, at least {minimum}; got {text!r}")
        return int(text)

    return whole_number


def amount(text: str, most: float = math.inf) -> float:
    try:
        if math.isfinite(value := float(text)) and 0 <= value <= most:
            return value
    except ValueError:
        pass
    bounds = ", at least 0" if most == math.inf else f" from 0 to {most:g}"
    raise argparse.ArgumentTypeError(f"must be a number{bounds}; got {text!r}")

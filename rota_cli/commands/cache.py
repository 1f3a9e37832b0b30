"""`rota cache`"""

import argparse
from pathlib import Path

from pipeline.engine.cache import DEFAULT_CACHE
from rota_cli.arguments import Commands, at_least, new_command


def add_command(commands: Commands) -> None:
    summary = "Show the size of the build's cache, and drop what recent builds did not use."
    parser = new_command(commands, "cache", summary, ["rota cache", "rota cache --prune --keep 1"], run)
    add = parser.add_argument
    add("--cache", type=Path, default=DEFAULT_CACHE, metavar="DIR", help="the folder (default: %(default)s)")
    add("--prune", action="store_true", help="remove what is unused; without this, nothing is changed")
    add("--keep", type=at_least(1), default=3, metavar="N", help="builds that count as recent (default: 3)")


def run(arguments: argparse.Namespace) -> None:
    from rota_cli.tools.cache import tidy_cache

    print(tidy_cache(arguments.cache, arguments.keep, arguments.prune))

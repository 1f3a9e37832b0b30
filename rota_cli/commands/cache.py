"""`rota cache`"""

import argparse
from pathlib import Path

from pipeline.engine.cache import DEFAULT_CACHE
from rota_cli.arguments import at_least, set_up
from rota_cli.tools.cache import tidy_cache


def add_options(parser: argparse.ArgumentParser) -> None:
    set_up(parser, ["rota cache", "rota cache --prune --keep 1"], run)
    add = parser.add_argument
    add("--cache", type=Path, default=DEFAULT_CACHE, metavar="DIR", help="the folder (default: %(default)s)")
    add("--prune", action="store_true", help="remove what is unused; without this, nothing is changed")
    add("--keep", type=at_least(1), default=3, metavar="N", help="builds that count as recent (default: 3)")


def run(arguments: argparse.Namespace) -> None:
    print(tidy_cache(arguments.cache, arguments.keep, arguments.prune))

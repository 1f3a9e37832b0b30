"""`rota build`"""

import argparse
import gc
from contextlib import closing
from functools import partial
from typing import Any

from pipeline.config.fields import Setting
from pipeline.config.options import GROUPS, OPTIONS
from pipeline.config.settings import start_run
from pipeline.engine.workers import run_aside
from pipeline.graph import GRAPH
from pipeline.stages.paths.warm_up import compile_kernels
from rota_cli.arguments import at_least, set_up
from rota_cli.tools.summary import summarise


def add_options(parser: argparse.ArgumentParser) -> None:
    examples = [
        "rota build                                # the published 674 tasks, into build/release",
        "rota build --no-prove                     # the same, without proving each path shortest",
        "rota build --icons my-icons/ --seed 7     # fresh tasks from your own icons",
        "rota build --extend v1 --icons more/ --exclude 'logo-*' --out v2   # the next version",
    ]
    set_up(parser, examples, run)
    group = add_build_options(parser)
    # The Launchpad has no such option, since Dagster's UI selects checks in its own way.
    group.add_argument(
        "--raycast", action="store_true", help="also run the ray-cast check as a check (the raycast extra)"
    )


def add_build_options(parser: argparse.ArgumentParser) -> "argparse._ArgumentGroup":
    """Add a flag for each of a build's options, and return the last group of them."""
    for title, options in GROUPS.items():
        group = parser.add_argument_group(title)
        for option in options:
            flag, _, metavar = str(option.flag).partition(" ")
            group.add_argument(flag, dest=option.key, help=_help(option), **_parsing(option, metavar))
    return group


def build_options(arguments: argparse.Namespace) -> dict[str, Any]:
    return {key: getattr(arguments, key) for key in OPTIONS}


def _help(option: Setting) -> str:
    default = f" The default is {option.default}." if option.default and option.kind is not bool else ""
    return f"{option.meaning}{default}{' It can be repeated.' * (option.kind is list)}".replace("%", "%%")


def _parsing(option: Setting, metavar: str) -> dict[str, Any]:
    if option.kind is bool:
        return {"action": argparse.BooleanOptionalAction}
    if option.kind is list:
        return {"metavar": metavar, "action": "append"}
    if option.kind is int and "minimum" in option.schema:
        return {"metavar": metavar, "type": at_least(option.schema["minimum"], option.schema["maximum"])}
    return {"metavar": metavar, "type": str if option.kind is Any else option.kind}


def run(arguments: argparse.Namespace) -> None:
    # Importing Dagster makes a million lasting objects, and the collector would keep going over them.
    gc.set_threshold(100_000)

    with closing(start_run(GRAPH, build_options(arguments))) as build:
        is_first_build = not arguments.extend and not (build.cache.folder / "shortest").is_dir()
        if is_first_build and not arguments.scheduler:
            run_aside(partial(compile_kernels, build.is_on("proofs")))
        from assets_defs.execution import materialize  # only now, so that the two waits overlap

        materialize(build, optional_checks=arguments.raycast)
        notes = [] if arguments.raycast else ["Ray-cast check skipped: run it with `rota verify --raycast`."]
        print(summarise(build, *notes))

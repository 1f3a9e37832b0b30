"""`rota build`"""

import argparse
import gc
from contextlib import closing
from dataclasses import fields
from functools import partial
from typing import Any

from pipeline.config.options import Options
from rota_cli.arguments import Commands, at_least, new_command


def add_command(commands: Commands) -> None:
    examples = [
        "rota build                                # the published 674 tasks, into build/release",
        "rota build --no-prove                     # the same, without proving each path shortest",
        "rota build --icons my-icons/ --seed 7     # fresh tasks from your own icons",
        "rota build --extend v1 --icons more/ --exclude 'logo-*' --out v2   # the next version",
    ]
    parser = new_command(commands, "build", "Build a release from SVG icons.", examples, run)
    group = parser.add_argument_group("what to build")
    for option in fields(Options):
        kind, metavar, text, least = (option.metadata[key] for key in ("kind", "metavar", "help", "least"))
        if option.name == "out":
            group = parser.add_argument_group("where and how")
        how: dict[str, Any] = {"metavar": metavar, "type": kind if least is None else at_least(least)}
        if kind is list:
            how = {"metavar": metavar, "action": "append", "default": []}
        elif kind is bool:
            how = {"action": argparse.BooleanOptionalAction}
        # `from` cannot be the name of a field.
        flag = f"--{option.name.removesuffix('_release').replace('_', '-')}"
        group.add_argument(flag, dest=option.name, help=text.replace("%", "%%"), **how)
    # The Launchpad has no such option, since Dagster's UI selects checks in its own way.
    group.add_argument(
        "--raycast", action="store_true", help="also run the ray-cast audit as a check (the audit extra)"
    )


def run(arguments: argparse.Namespace) -> None:
    # Importing Dagster makes a million lasting objects, and the collector would keep going over them.
    gc.set_threshold(100_000)
    from pipeline.config.settings import start_run
    from pipeline.engine.workers import run_aside
    from pipeline.graph import GRAPH
    from pipeline.stages.paths.warm_up import compile_kernels
    from rota_cli.tools.summary import summarise

    options = Options(**{option.name: getattr(arguments, option.name) for option in fields(Options)})
    with closing(start_run(GRAPH, options)) as build:
        if not options.scheduler and not (build.cache.folder / "shortest").is_dir():
            run_aside(partial(compile_kernels, build.is_on("proofs")))
        from assets_defs.launch import materialize  # only now, so that the two waits overlap

        materialize(build, optional_checks=arguments.raycast)
        notes = [] if arguments.raycast else ["Ray-cast audit skipped: run it with `rota verify --raycast`."]
        print(summarise(build, *notes))

"""`rota build`"""

import argparse
from contextlib import closing

from rota_cli.arguments import Commands, at_least, new_command


def add_command(commands: Commands) -> None:
    examples = [
        "rota build                                # the published 674 tasks, into build/release",
        "rota build --icons my-icons/ --seed 7     # fresh tasks from your own icons",
    ]
    parser = new_command(commands, "build", "Build a release from SVG icons.", examples, run)
    add = parser.add_argument_group("what to build").add_argument
    add(
        "--icons",
        action="append",
        default=[],
        metavar="PATH",
        help="a folder, SVG, archive or Iconify JSON; repeatable",
    )
    add("--seed", type=int, metavar="N", help="draw new scrambles from this seed")
    add("--config", metavar="FILE", help="a TOML recipe; flags override it")
    add(
        "--test-size",
        type=at_least(0),
        metavar="N",
        help="tasks in the test split (default: 100, or 15%% if fewer)",
    )
    add("--limit", type=at_least(1), metavar="N", help="keep only the first N icons")
    add(
        "--scrambles-per-icon", type=at_least(1), metavar="N", help="tasks to make of each solid (default: 1)"
    )
    add("--author", metavar="NAME", help="the author of icons that name none")
    add("--license", metavar="NAME", help="the licence of icons that name none")
    add = parser.add_argument_group("where and how").add_argument
    add(
        "--out",
        metavar="DIR",
        help="the release folder (default: build/release, or a name of its own under build/)",
    )
    add("--cache", metavar="DIR", help="the cache folder (default: build/cache)")
    add("--workers", type=at_least(1), metavar="N", help="local processes (default: one for each core)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster instead (the cluster extra)")
    add("--raycast", action="store_true", help="also run the ray-cast audit as a check (the audit extra)")


def run(arguments: argparse.Namespace) -> None:
    from assets_defs.launch import materialize
    from assets_defs.resources import BuildSettings
    from pipeline.summary import summarise

    settings = BuildSettings(**{name: getattr(arguments, name) for name in BuildSettings.model_fields})
    with closing(settings.open()) as build:
        materialize(build, arguments.raycast)
        print(summarise(build))

"""`rota play`."""

import argparse
from pathlib import Path

from rota_cli.arguments import add_allow_host, add_release_option, add_server_options, set_up
from rota_eval.play.app import ServerOptions
from rota_eval.play.server import serve


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add `rota play` and its flags to the command line."""
    set_up(
        parser,
        [
            "rota play",
            "rota play --replay build/runs/greedy build/runs/my-model",
            "rota play --study --out build/runs/people --codes codes.csv --host 0.0.0.0",
            'rota play --study --out build/runs/people --codes people.csv --codes-column "Study ID"',
        ],
        _run,
    )
    add_release_option(parser)
    option = parser.add_argument
    option("--out", type=Path, metavar="RUN", help="record play in this folder, or carry on in it")
    option("--study", action="store_true", help="run the human study; closes free play and the gallery")
    option("--codes", type=Path, metavar="FILE", help="admit only these codes: one a line, or a CSV table")
    option(
        "--codes-column",
        metavar="HEADING",
        help="the table's column of codes, unless it is headed Code; its number if there is no header",
    )
    option("--player", metavar="NAME", help="the run's name in reports (default: human, or human-free-play)")
    option(
        "--replay", type=Path, nargs="+", action="extend", default=[], metavar="RUN", help="runs to replay"
    )
    add_server_options(parser, 8674)
    add_allow_host(parser)


def _run(arguments: argparse.Namespace) -> None:
    options = ServerOptions(**{name: getattr(arguments, name) for name in ServerOptions.__dataclass_fields__})
    serve(options, arguments.port, open_browser=not arguments.no_browser)

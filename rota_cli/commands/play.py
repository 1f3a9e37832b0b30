"""`rota play`."""

import argparse
import ipaddress
from pathlib import Path

from rota_cli.arguments import add_release_option, at_least, set_up
from rota_eval.play.app import ServerOptions
from rota_eval.play.server import serve

_HIGHEST_PORT = 65535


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
    option(
        "--port",
        type=at_least(0, _HIGHEST_PORT),
        default=8674,
        metavar="N",
        help="0 takes any free one (default: %(default)s)",
    )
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
    option(
        "--host", type=_address, default="127.0.0.1", metavar="IP", help="listen here (default: %(default)s)"
    )
    option("--allow-host", action="append", default=[], metavar="NAME", help="also answer to this host name")
    option("--no-browser", action="store_true", help="do not open a browser")


def _address(text: str) -> str:
    """Strict, because a socket takes an empty host, as from an unset variable, to mean every network."""
    try:
        return str(ipaddress.ip_address("127.0.0.1" if text == "localhost" else text))
    except ValueError:
        raise argparse.ArgumentTypeError(f"must be an IP address, such as 0.0.0.0; got {text!r}") from None


def _run(arguments: argparse.Namespace) -> None:
    options = ServerOptions(**{name: getattr(arguments, name) for name in ServerOptions.__dataclass_fields__})
    serve(options, arguments.port, open_browser=not arguments.no_browser)

"""Pieces that the commands' parsers share."""

import argparse
import ipaddress
import math
from collections.abc import Callable
from pathlib import Path

from rota.limits import MAX_COUNT, MAX_SCRAMBLE_LENGTH
from rota.release.reader import DEFAULT_RELEASE

_HIGHEST_PORT = 65535


def set_up(
    parser: argparse.ArgumentParser, examples: list[str], run: Callable[[argparse.Namespace], int | None]
) -> None:
    """Give a command its examples for `--help`, and the function that runs it."""
    parser.epilog = "examples:\n" + "\n".join(f"  {example}" for example in examples)
    parser.set_defaults(run=run)


def add_release_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--release",
        type=Path,
        default=DEFAULT_RELEASE,
        metavar="DIR",
        help="the release (default: %(default)s)",
    )


def add_release_argument(parser: argparse.ArgumentParser) -> None:
    about = "the release's folder (default: %(default)s)"
    parser.add_argument(
        "release", nargs="?", type=Path, default=DEFAULT_RELEASE, metavar="RELEASE", help=about
    )


def add_scramble_lengths(parser: argparse.ArgumentParser) -> None:
    about = "start from fresh scrambles of this many 30-degree rotations; the benchmark's have 6 to 16"
    parser.add_argument(
        "--scramble-lengths",
        type=at_least(1, MAX_SCRAMBLE_LENGTH),
        nargs=2,
        metavar=("MIN", "MAX"),
        help=about,
    )


def add_server_options(parser: argparse.ArgumentParser, port: int, opens_browser: bool = True) -> None:
    option = parser.add_argument
    option(
        "--port",
        type=at_least(0, _HIGHEST_PORT),
        default=port,
        metavar="N",
        help="0 takes any free one (default: %(default)s)",
    )
    option(
        "--host", type=_address, default="127.0.0.1", metavar="IP", help="listen here (default: %(default)s)"
    )
    if opens_browser:
        option("--no-browser", action="store_true", help="do not open a browser")


def add_allow_host(parser: argparse.ArgumentParser) -> None:
    about = "also answer to this host name"
    parser.add_argument("--allow-host", action="append", default=[], metavar="NAME", help=about)


def _address(text: str) -> str:
    """Strict, because a socket takes an empty host, as from an unset variable, to mean every network."""
    try:
        return str(ipaddress.ip_address("127.0.0.1" if text == "localhost" else text))
    except ValueError:
        raise argparse.ArgumentTypeError(f"must be an IP address, such as 0.0.0.0; got {text!r}") from None


def at_least(least: int, most: float = MAX_COUNT) -> Callable[[str], int]:
    """Make the parser of a count. Every count has a limit, which its error states."""
    bounds = f"at least {least}" + (f" and at most {most:,}" if most < math.inf else "")

    def whole_number(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"must be a whole number, {bounds}; got {text!r}")
        return int(text)

    return whole_number


seed_number = at_least(0, math.inf)


def amount(text: str, most: float = math.inf) -> float:
    try:
        if math.isfinite(value := float(text)) and 0 <= value <= most:
            return value
    except ValueError:
        pass
    bounds = ", at least 0" if most == math.inf else f" from 0 to {most:g}"
    raise argparse.ArgumentTypeError(f"must be a number{bounds}; got {text!r}")

"""`rota serve`: host a test split for entrants who never receive it."""

import argparse
import shlex
from contextlib import suppress
from pathlib import Path

from pipeline.release.publish.held_out import commitments, why_guessable
from rota.release import Release
from rota_cli.arguments import add_allow_host, add_release_argument, add_server_options, at_least, set_up
from rota_eval.hosting.app import hosting_app
from rota_eval.hosting.folder import Admissions, open_entrants
from rota_eval.hosting.limits import MOST_ENTRIES
from rota_eval.play import listening
from rota_eval.play.guard import allowed_name
from rota_eval.play.server import run_app
from rota_eval.play.study.codes import clean_code, code_key
from rota_eval.runs.hosted import DEFAULT_TRACK, TOKENS_FILE, TRACKS


def add_options(parser: argparse.ArgumentParser) -> None:
    examples = [
        "rota serve build/mine --out build/hosted --entrant north-lab=model south-lab=agent",
        "rota serve build/mine --out build/hosted --entries north-lab=2    # grant another entry",
    ]
    set_up(parser, examples, run)
    add_release_argument(parser)
    add = parser.add_argument
    add(
        "--out", type=Path, required=True, metavar="DIR", help="keep the tokens and entries here, or carry on"
    )
    add(
        "--entrant",
        type=_entrant,
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME[=TRACK]",
        help=f"admit these. The track is {', '.join(TRACKS)} (default: as before, or {DEFAULT_TRACK})",
    )
    add(
        "--entries",
        type=_entries,
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME=N",
        help="let this entrant have N entries in all (default: 1)",
    )
    add_server_options(parser, 8675, opens_browser=False)
    add_allow_host(parser)
    parser.set_defaults(refuse=parser.error)


def run(arguments: argparse.Namespace) -> None:
    """Print the addresses, and serve until Ctrl-C."""
    if len({code_key(name) for name, _ in arguments.entrant}) < len(arguments.entrant):
        arguments.refuse("--entrant gives a name twice. Letter case does not tell names apart")
    release, out = Release(arguments.release), arguments.out
    host_names = [allowed_name(name) for name in arguments.allow_host]
    admissions = Admissions(dict(arguments.entrant), dict(arguments.entries))
    with (
        listening.listen(arguments.host, arguments.port) as listener,
        open_entrants(out, release, next(commitments(release)), admissions) as entrants,
        suppress(KeyboardInterrupt),
    ):
        app, address = hosting_app(entrants, host_names), listening.address_of(listener)
        print(f"Leaderboard, and the address for `rota eval --server`: {address}\nMCP: {address}mcp")
        print(f"Entrants: {len(entrants):,}. Give each its own token from {out / TOKENS_FILE}.")
        if cause := why_guessable(release):
            print(f"Warning: The test split is not secret. {cause}")
        print(*listening.notices(listener), sep="\n", flush=True)
        run_app(app, listener)
    print(f"\nSaved. The same command carries on; for results: rota report {shlex.quote(str(out))} --out DIR")


def _name(text: str) -> str:
    # A spreadsheet would run a name that starts with a sign.
    with suppress(ValueError):
        if (name := clean_code(text))[0].isalnum():
            return name
    raise argparse.ArgumentTypeError(
        f"a name has 1 to 64 characters, the first a letter or a digit; got {text!r}"
    )


def _entrant(text: str) -> tuple[str, str | None]:
    name, equals, track = text.partition("=")
    if equals and track not in TRACKS:
        raise argparse.ArgumentTypeError(f"the track after = is one of {', '.join(TRACKS)}; got {text!r}")
    return _name(name), track or None


def _entries(text: str) -> tuple[str, int]:
    name, equals, number = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"must be NAME=N, such as north-lab=2; got {text!r}")
    return _name(name), at_least(1, MOST_ENTRIES)(number)

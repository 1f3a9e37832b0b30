"""The entry point. Each command's module has `add_command`, and only the one that is asked for is loaded."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version

COMMANDS = (
    "build",
    "verify",
    "audit",
    "diff",
    "publish",
    "cache",
    "show",
    "eval",
    "questions",
    "report",
    "play",
    "export",
)


def make_parser(names: Sequence[str] = COMMANDS) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="rota",
        description="Build RoTA-Bench releases, evaluate players on them, and play.",
        epilog="example:\n  rota build && rota show single_00270",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"rota-bench {version('rota-bench')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in names:
        importlib.import_module(f"rota_cli.commands.{name}").add_command(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # an icon's name may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv)
    arguments = make_parser([name for name in words[:1] if name in COMMANDS] or COMMANDS).parse_args(words)
    try:
        from rota.errors import RotaError

        try:
            return int(arguments.run(arguments) or 0)
        except RotaError as error:
            return _fail(str(error))
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except KeyboardInterrupt:
        print("\nrota: interrupted. The same command carries on from here.", file=sys.stderr)
        return 130


def _fail(message: str) -> int:
    print(f"rota: error: {message}", file=sys.stderr)
    return 1

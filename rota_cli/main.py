"""The entry point. Each command has a module with `add_options`, which is loaded only if it is asked for."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Collection, Sequence
from importlib.metadata import version

COMMANDS = {
    "build": "Build a release from icons.",
    "dev": "Open Dagster's UI, where every button works on the build that these options describe.",
    "verify": "Check a release: hashes, schema, and a replay of every reference path.",
    "audit": "Tell whether a release is fit to test on, in one HTML page and a JSON file.",
    "diff": "Count and name the tasks in which two releases differ. Exits with 1 if anything does.",
    "publish": "Write a copy of a release to hand over, with its dataset card. Nothing is uploaded.",
    "cache": "Show the size of the build's cache, and drop what recent builds did not use.",
    "show": "Draw a task's panel and its reference path, and export its solid.",
    "eval": "Evaluate a baseline, your own player or a model. The same command resumes a run.",
    "questions": "Write multiple-choice questions that tell seeing a turn from foreseeing or choosing one.",
    "report": "Write the paper's analysis of runs as one HTML page, with its tables and figures as files.",
    "play": "Play in the browser, browse a release, replay runs, or run the human study.",
    "serve": "Host a test split: entrants play it over HTTP or MCP, and stand on a leaderboard.",
    "export": "Write solved episodes as conversations with pictures, for fine-tuning.",
}


def make_parser(loaded: Collection[str] = COMMANDS) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="rota",
        description="Build RoTA-Bench releases, evaluate players on them, and play.",
        epilog="example:\n  rota build && rota show single_00270",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"rota-bench {version('rota-bench')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name,
            help=summary,
            description=summary,
            formatter_class=parser.formatter_class,
            allow_abbrev=False,
        )
        if name in loaded:
            importlib.import_module(f"rota_cli.commands.{name}").add_options(command)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # an icon's name may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        arguments = make_parser(words[:1]).parse_args(words)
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

"""`rota diff`"""

import argparse
from pathlib import Path

from pipeline.release.changes import compare
from rota.release import Release
from rota_cli.arguments import set_up
from rota_cli.tools.diff import differences


def add_options(parser: argparse.ArgumentParser) -> None:
    set_up(parser, ["rota diff build/release build/other"], run)
    parser.add_argument(
        "releases", nargs=2, type=Path, metavar="RELEASE", help="the earlier and the later release"
    )


def run(arguments: argparse.Namespace) -> int:
    old, new = map(Release, arguments.releases)
    changes = compare(old, new)
    lines = differences(old, new, changes)
    if not lines:
        print(f"No differences in {len(old)} tasks.")
        return 0
    print("\n".join([*changes.totals.lines(), "", *lines, f"{len(lines)} differences."]))
    return 1

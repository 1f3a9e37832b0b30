"""`rota diff`"""

import argparse
from pathlib import Path

from rota_cli.arguments import Commands, new_command


def add_command(commands: Commands) -> None:
    summary = "Name the tasks and columns in which two releases differ. Exits with 1 if any do."
    parser = new_command(commands, "diff", summary, ["rota diff build/release build/other"], run)
    parser.add_argument(
        "releases", nargs=2, type=Path, metavar="RELEASE", help="the earlier and the later release"
    )


def run(arguments: argparse.Namespace) -> int:
    from rota.release import Release
    from rota_cli.tools.diff import differences

    old, new = map(Release, arguments.releases)
    lines = differences(old, new)
    print(
        "\n".join([*lines, f"{len(lines)} differences."]) if lines else f"No differences in {len(old)} tasks."
    )
    return 1 if lines else 0

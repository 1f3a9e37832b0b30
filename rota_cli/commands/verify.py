"""`rota verify`"""

import argparse
from pathlib import Path

from rota_cli.arguments import DEFAULT_RELEASE, Commands, new_command

_FAULTS_SHOWN = 50


def add_command(commands: Commands) -> None:
    summary = "Check a release: hashes, schema, and a replay of every reference path."
    parser = new_command(
        commands, "verify", summary, ["rota verify", "rota verify build/mine --prove --raycast"], run
    )
    parser.add_argument(
        "release",
        nargs="?",
        type=Path,
        default=DEFAULT_RELEASE,
        metavar="RELEASE",
        help="default: %(default)s",
    )
    parser.add_argument(
        "--raycast", action="store_true", help="also re-render by rays with Open3D (the audit extra)"
    )
    parser.add_argument("--prove", action="store_true", help="also prove each reference path shortest, anew")


def run(arguments: argparse.Namespace) -> int:
    from pipeline.published import compare_with_published
    from pipeline.release.verify import file_faults, table_faults, task_faults
    from pipeline.stages.raycast_audit import import_open3d
    from rota.release import Release
    from rota_cli.tools.examine import audit_release, prove_release

    examinations = [compare_with_published]
    if arguments.raycast:
        import_open3d()
        examinations.append(audit_release)
    if arguments.prove:
        examinations.append(prove_release)
    faults = file_faults(arguments.release)
    if not faults:
        release = Release(arguments.release)
        faults = table_faults(release) + task_faults(release)
    if not faults:
        print(f"{arguments.release}: sound files; all {len(release)} reference paths replay to success.")
        for examine in examinations:
            sentence, found = examine(release)
            print(sentence)
            faults += found
    for fault in faults[:_FAULTS_SHOWN]:
        print(f"FAULT {fault}")
    if faults:
        print(f"{arguments.release}: {len(faults)} faults. Copy it again, or rebuild it with `rota build`.")
    return 1 if faults else 0

"""`rota verify`"""

import argparse
from functools import partial
from pathlib import Path

from pipeline.published import compare_with_published
from pipeline.release.publish.held_out import commitment_faults
from pipeline.release.verify.tasks import file_faults, table_faults, task_faults
from pipeline.stages.paths.raycast import import_open3d
from rota.errors import RotaError
from rota.release import Release
from rota.release.manifest import read_manifest
from rota_cli.arguments import add_release_argument, set_up
from rota_cli.tools.examine import prove_release, raycast_release

_FAULTS_SHOWN = 50


def add_options(parser: argparse.ArgumentParser) -> None:
    examples = [
        "rota verify",
        "rota verify build/mine --prove --raycast",
        "rota verify build/public --against build/mine",
    ]
    set_up(parser, examples, run)
    add_release_argument(parser)
    parser.add_argument(
        "--raycast", action="store_true", help="also re-render by rays with Open3D (the raycast extra)"
    )
    parser.add_argument("--prove", action="store_true", help="also prove each reference path shortest, anew")
    parser.add_argument(
        "--against",
        type=Path,
        metavar="PRIVATE",
        help="also check that this private release has the test tasks that RELEASE held out",
    )


def run(arguments: argparse.Namespace) -> int:
    examinations = [compare_with_published]
    if arguments.against:
        _check_roles(arguments.release, arguments.against)
        examinations.append(partial(_check_private, folder=arguments.against))
    if arguments.raycast:
        import_open3d()
        examinations.append(raycast_release)
    if arguments.prove:
        examinations.append(prove_release)
    faults = _faults_of(arguments.release)
    advice = "Copy it again, or rebuild it with `rota build`."
    if not faults:
        release = Release(arguments.release)
        print(f"{arguments.release}: sound files; all {len(release)} reference paths replay to success.")
        for examine in examinations:
            sentence, found = examine(release)
            print(sentence)
            faults += found
        if arguments.against:
            advice = "Check that these are the private release and its own public copy."
        elif held := release.manifest.held_out:
            print(f"Its {held.tasks} test tasks are held out. --against checks the private release.")
    for fault in faults[:_FAULTS_SHOWN]:
        print(f"FAULT {fault}")
    if faults:
        print(f"{arguments.release}: {len(faults)} faults. {advice}")
    return 1 if faults else 0


def _faults_of(folder: Path) -> list[str]:
    if faults := file_faults(folder):
        return faults
    release = Release(folder)
    return table_faults(release) + task_faults(release)


def _check_roles(public: Path, private: Path) -> None:
    if read_manifest(private).held_out:
        raise RotaError(
            f"{private} is a public copy. Give the public copy first, and the private release to --against."
        )
    if not read_manifest(public).held_out:
        raise RotaError(
            f"{public} holds no split out, so it commits to nothing. `rota diff` compares any two releases."
        )


def _check_private(public: Release, folder: Path) -> tuple[str, list[str]]:
    if faults := _faults_of(folder):
        return f"{folder} is faulty, so it cannot open the commitment.", faults
    if (held := public.manifest.held_out) and (faults := commitment_faults(held, Release(folder))):
        return f"{folder} does not match the commitment.", faults
    return f"{folder} matches the commitment: it has the test tasks that were held out.", []

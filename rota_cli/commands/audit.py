"""`rota audit`: whether a release is fit to test on."""

import argparse
from pathlib import Path

import rota
from rota_cli.arguments import add_release_argument, set_up
from rota_cli.audit.audit import DATA, PAGE, write_audit
from rota_cli.commands.report import number_or_all


def add_options(parser: argparse.ArgumentParser) -> None:
    examples = ["rota audit build/mine", "rota audit build/v2 --against build/v1 --strict"]
    set_up(parser, examples, run)
    add_release_argument(parser)
    add = parser.add_argument
    add(
        "--against",
        type=Path,
        metavar="RELEASE",
        help="an earlier version or another release, to find what leaked between its splits and these",
    )
    add(
        "--out",
        type=Path,
        default=Path("build/audit"),
        metavar="DIR",
        help="a new folder, or an earlier audit to replace (default: %(default)s)",
    )
    add(
        "--play",
        type=number_or_all,
        default=100,
        metavar="N|all",
        help="test tasks that blind, probe and geometry play (default: %(default)s)",
    )
    add(
        "--pictures",
        type=number_or_all,
        default=600,
        metavar="N|all",
        help="tasks on each split's contact sheet (default: %(default)s)",
    )
    add("--strict", action="store_true", help="exit with status 1 if the release is not fit")


def run(arguments: argparse.Namespace) -> int:
    """Write the audit, and print its verdicts."""
    against = None if arguments.against is None else rota.load(arguments.against)
    audit = write_audit(arguments.release, arguments.out, against, arguments.play, arguments.pictures)
    for finding in audit.findings.values():
        print(f"{finding.status.upper():<8}{finding.title}. {finding.verdict}")
    print(f"\n{audit.summary}\nWrote {arguments.out / PAGE}, with {DATA} beside it.")
    if step := audit.next_step:
        print(f"\nNext step. {step.words}\n{'':<8}{step.command}")
    return int(arguments.strict and not audit.fit)

"""`rota publish`: the folder to hand over."""

import argparse
import shlex
from pathlib import Path

from pipeline.config.making import make_recipe, public_part
from pipeline.release.publish.held_out import why_guessable
from pipeline.release.publish.publishing import PublishOptions, publish
from rota.release import Release
from rota.release.licences import addresses, hub_ids
from rota_cli.arguments import set_up


def add_options(parser: argparse.ArgumentParser) -> None:
    examples = [
        "rota publish build/mine --out build/public                   # a private test split is held out",
        "rota publish build/mine --out build/whole --hold-out none    # give all tasks",
    ]
    set_up(parser, examples, run)
    add = parser.add_argument
    add("release", type=Path, metavar="RELEASE", help="the release's folder")
    add(
        "--out", type=Path, required=True, metavar="DIR", help="a new folder, an earlier copy, or a git clone"
    )
    add(
        "--hold-out",
        choices=["test", "none"],
        help="leave out the test split and commit to it by a hash (default: test, if the release is private)",
    )
    add("--replace", action="store_true", help="replace an earlier copy even if that gives test tasks away")
    add(
        "--allow-guessable-seed",
        action="store_true",
        help="hold out even a test split that can be worked out",
    )
    add("--config", type=Path, metavar="FILE", help="a recipe whose [dataset] overrides the release's own")


def run(arguments: argparse.Namespace) -> None:
    """Write the copy, and say what it holds."""
    release, dataset = Release(arguments.release), {}
    if arguments.config:
        dataset = make_recipe({"config": arguments.config}).dataset.model_dump(exclude_unset=True)
    options = PublishOptions(arguments.hold_out, arguments.allow_guessable_seed, arguments.replace, dataset)
    copy = publish(release, arguments.out, options, public_part(release.manifest.recipe))
    is_held_out = len(copy) < len(release)
    counts = copy.manifest.counts
    print(f"Wrote {arguments.out}: {counts['train']:,} train and {counts['test']:,} test tasks.")
    if is_held_out and (held := copy.manifest.held_out):
        check = shlex.join(["rota", "verify", str(arguments.out), "--against", str(arguments.release)])
        print(f"Held out {held.tasks:,} test tasks, under the commitment {held.commitment}.")
        print(f"Keep {arguments.release} private. To check it against the copy:\n  {check}")
        print("If the icons are a public set, the copy shows which of them train lacks.")
    elif counts["test"]:
        print("It holds the test split's answers.")
    for warning in _warnings(release, copy, is_held_out):
        print(f"Warning: {warning}")


def _warnings(release: Release, copy: Release, held_out: bool) -> list[str]:
    warnings = []
    if held_out and (cause := why_guessable(release)):
        warnings.append(f"The test split is not secret. {cause}")
    dataset = copy.manifest.recipe["dataset"]
    if unset := [key for key in ("name", "version", "description", "citation") if not dataset.get(key)]:
        warnings.append(f"The recipe's [dataset] gives no {', '.join(unset)}. Give a recipe with --config.")
    if unset := [key for key in ("url", "creator", "date_published") if not dataset.get(key)]:
        warnings.append(
            f"croissant.json is not valid Croissant 1.0 until [dataset] gives {', '.join(unset)}."
        )
    licences = copy.table(["license"])["license"].to_pylist()
    if None in licences:
        warnings.append(f"{licences.count(None):,} of the tasks have no licence, so the card says `unknown`.")
    if unlisted := sorted(name for name in set(licences) if "other" in hub_ids([name])):
        warnings.append(
            f"The Hugging Face Hub has no id for {', '.join(map(repr, unlisted))}, so the card says `other`. "
            "Check that you may share those icons, and put their terms in a LICENSE file in the copy."
        )
    if vague := sorted(name for name in set(licences) - {None, *unlisted} if not addresses(name)):
        warnings.append(
            f"No address is known for the licence {', '.join(map(repr, vague))}. Give its version."
        )
    return warnings

"""The folder that a maintainer hands over: a release with a fresh card, and with croissant.json."""

import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from pipeline.look_alikes import LOOK_ALIKE_IOU
from pipeline.look_alikes.by_style import styles_borne
from pipeline.look_alikes.matcher import look_alikes, styles_among
from pipeline.look_alikes.shapes import names_in, recorded_shape, release_shapes, stored_records
from pipeline.release.publish.clone import add_git_attributes, move_in
from pipeline.release.publish.held_out import (
    commitment_faults,
    refuse_secrets_in,
    why_guessable,
    write_train_only,
)
from pipeline.release.stored import stored_batches
from pipeline.release.verify.tasks import file_faults, table_faults
from pipeline.release.write.card_edits import keep_card_edits
from pipeline.release.write.folder import check_replaceable, holds_a_release, is_published_copy
from pipeline.release.write.sealing import seal_release
from pipeline.release.write.shards import write_table
from pipeline.sources.roster import PUBLISHED
from rota.errors import ReleaseError, RotaError
from rota.files.swap import replacing
from rota.release import Release, schema
from rota.release.manifest import HeldOut


@dataclass(frozen=True)
class PublishOptions:
    """The flags of `rota publish`. `dataset` overrides settings of the recipe's `[dataset]`."""

    hold_out: str | None = None
    allow_guessable_seed: bool = False
    replace: bool = False
    dataset: Mapping[str, Any] = field(default_factory=dict)


def publish(
    release: Release, out: Path, options: PublishOptions, public_recipe: Mapping[str, Any]
) -> Release:
    """Write the copy to `out`, and open it. By default, a private release's test split is held out.

    `public_recipe` is the part of the recipe that a copy without the test split shows.
    """
    if out.resolve() == release.path.resolve():
        raise RotaError(f"{out} is the release itself. Nothing was changed. Choose another --out.")
    _check_out(out)
    if faults := file_faults(release.path) or table_faults(release):
        raise RotaError(f"{release.path} is faulty, so it is not published: {faults[0]}")
    has_secrets = release.private and bool(release.task_ids("test"))
    if hold_out := options.hold_out == "test" if options.hold_out else has_secrets:
        _check_can_hold_out(release, options.allow_guessable_seed)
    dataset = release.manifest.recipe["dataset"] | options.dataset
    refuse_secrets_in(json.dumps(dataset), release, hold_out)

    def before_the_swap(place: Path) -> None:
        _check_out(place)
        if (
            is_published_copy(place)
            and not options.replace
            and (cause := _slip(release, Release(draft), place))
        ):
            raise RotaError(f"{out} {cause}. Nothing was changed. Choose another --out, or add --replace.")
        keep_card_edits(place, draft)
        add_git_attributes(place, draft)

    with replacing(out, before_the_swap, move_in) as draft:
        entries = (
            write_train_only(release, draft, public_recipe) if hold_out else _write_all_tasks(release, draft)
        )
        entries["format_version"] = schema.FORMAT_VERSION
        if dataset:
            entries["recipe"] = entries["recipe"] | {"dataset": dataset}
        seal_release(draft, entries, croissant=True)
        if faults := file_faults(draft) or table_faults(Release(draft)):
            raise RotaError(f"The copy is faulty, so {out} was left as it was: {faults[0]}")
    return Release(out)


def _write_all_tasks(release: Release, folder: Path) -> dict[str, Any]:
    """Copy the tables, and return the entries of the manifest. An avoided release may be private too."""
    entries = release.manifest.without_secret_seeds()
    for name in entries.pop("files").keys() - {schema.CARD, schema.CROISSANT, schema.AVOIDED_FILE}:
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copyfile(release.path / name, folder / name)
    if schema.RETIRED_FILE not in release.manifest.files:
        write_table(folder, schema.RETIRED_FILE, [])
    # The rejects of every version are here, and an earlier one may have avoided more.
    if all(set(version.recipe["icons"]["avoid"]) <= {PUBLISHED} for version in entries.lineage):
        return entries
    hidden = {(row["source"], row["icon"]) for row in release.rejects() if row["reason"] == "avoided"}
    for table in (schema.REJECTS_FILE, schema.ICONS_FILE):
        pieces = (
            pa.table(rows).filter([(row["source"], row["icon"]) not in hidden for row in rows.to_pylist()])
            for rows in stored_batches(release, table, 256)
        )
        write_table(folder, table, pieces)
    icons = {
        source: {name: mark for name, mark in marks.items() if (source, name) not in hidden}
        for source, marks in entries.icons.items()
    }
    counts = entries.counts | {"rejects": len(release.rejects()) - len(hidden)}
    inputs: dict[str, Any] = {"icons": icons, "avoided": {}}
    if entries.styles is not None:
        inputs["styles"] = styles_borne(names_in(release) - hidden, entries.styles)
    return entries | {"counts": counts, "inputs": inputs}


def _slip(release: Release, copy: Release, place: Path) -> str | None:
    """Say why the new `copy` of `release` should not take the place of the earlier one."""
    try:
        earlier = Release(place)
        held, held_before = copy.manifest.held_out, earlier.manifest.held_out
        if held_before and not held:
            return "holds its test split out, and this copy would give all tasks away"
        if held_before and _may_give_away(release, earlier, held_before):
            return "holds out test tasks that this release does not, so they may be among its new train tasks"
        if held and held != held_before and (exposed := _public_already(release, earlier)):
            return (
                f"has made {len(exposed):,} of these test tasks public already, or their look-alikes, "
                f"such as {exposed[0]}, so holding them out would keep no secret"
            )
    except ReleaseError:
        return "is a damaged copy, so what it has made public cannot be told"
    return None


def _may_give_away(release: Release, earlier: Release, held: HeldOut) -> bool:
    """Whether it goes on with the earlier copy's tasks, but has neither kept nor retired those held out."""
    train, public = set(release.task_ids("train")), set(earlier)
    if not (train & public and train - public and commitment_faults(held, release)):
        return False
    last = release.manifest.version
    retired = [row for row in stored_records(release, schema.RETIRED_FILE) if row["split"] == "test"]
    kept = [row for row in release.table(["split", "added_in"]).to_pylist() if row["split"] == "test"]
    # The copy does not say which version it is of. That one had as many test tasks as it holds out.
    for version in range(max(it or 1 for it in earlier.table(["added_in"])[0].to_pylist()), last):
        since = [row for row in retired if (row["added_in"] or 1) <= version < (row["retired_in"] or last)]
        if since and len(since) + sum((row["added_in"] or 1) <= version for row in kept) == held.tasks:
            return False
    return True


def _public_already(release: Release, earlier: Release) -> list[str]:
    public = [*release_shapes(earlier), *map(recorded_shape, stored_records(earlier, schema.RETIRED_FILE))]
    test = release_shapes(release, set(release.task_ids("test")))
    matches = look_alikes(test, public, LOOK_ALIKE_IOU, styles_among([release, earlier]))
    return [task_id for match in matches for task_id in match.own.task_ids]


def _check_can_hold_out(release: Release, allow_guessable: bool) -> None:
    if release.manifest.held_out:
        raise RotaError(f"{release.path} is already a public copy. Give the private release.")
    for split in schema.SPLITS:
        if not release.task_ids(split):
            raise RotaError(
                f"{release.path} has no {split} task, so its test split cannot be held out. "
                "--hold-out none publishes all its tasks."
            )
    if not allow_guessable and (cause := why_guessable(release)):
        raise RotaError(
            f"The test split of {release.path} would not stay secret. {cause} Build a new release with "
            "--seed random, give --allow-guessable-seed to hold it out all the same, or give --hold-out none."
        )


def _check_out(folder: Path) -> None:
    """Only an earlier published copy is replaced. Any other release may be the one copy of a test split."""
    check_replaceable(folder, keeps_other_files=True)
    if holds_a_release(folder) and not is_published_copy(folder):
        raise RotaError(
            f"{folder} is a release that `rota publish` did not write, so it is not replaced. Nothing was "
            "changed. Choose another --out."
        )

"""The folder that a maintainer hands over: a release with a fresh card, and with croissant.json."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pipeline.release.folder import check_replaceable
from pipeline.release.held_out import refuse_secrets_in, why_guessable, write_train_only
from pipeline.release.sealing import seal_release
from pipeline.release.verify import file_faults, table_faults
from rota.errors import RotaError
from rota.files.swap import replacing
from rota.release import Release, schema


def publish(
    release: Release, out: Path, dataset: Mapping[str, Any], hold_out: bool, allow_guessable: bool
) -> Release:
    """Write the copy to `out`, and open it. `dataset` overrides settings of the recipe's `[dataset]`."""
    _check_apart(release, out)
    _check_out(out)
    if faults := file_faults(release.path) or table_faults(release):
        raise RotaError(f"{release.path} is faulty, so it is not published: {faults[0]}")
    dataset = {**(release.manifest["recipe"].get("dataset") or {}), **dataset}
    if hold_out:
        _check_can_hold_out(release, allow_guessable)
        refuse_secrets_in(json.dumps(dataset), release)
    with replacing(out, _check_out) as draft:
        entries = write_train_only(release, draft) if hold_out else _copy_tables(release, draft)
        # Even the copy of an earlier format has this one, since earlier readers do not know croissant.json.
        entries["format_version"] = schema.FORMAT_VERSION
        if dataset:
            entries["recipe"] = entries["recipe"] | {"dataset": dataset}
        seal_release(draft, entries, croissant=True)
        if faults := file_faults(draft) or table_faults(Release(draft)):
            raise RotaError(f"The copy is faulty, so {out} was left as it was: {faults[0]}")
    return Release(out)


def _copy_tables(release: Release, folder: Path) -> dict[str, Any]:
    for name in release.manifest["files"].keys() - {schema.CARD, schema.CROISSANT}:
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copyfile(release.path / name, folder / name)
    return {key: value for key, value in release.manifest.items() if key != "files"}


def _check_can_hold_out(release: Release, allow_guessable: bool) -> None:
    if "held_out" in release.manifest:
        raise RotaError(f"{release.path} is already a public copy. Give the private release.")
    for split in schema.SPLITS:
        if not release.task_ids(split):
            raise RotaError(f"{release.path} has no {split} task, so its test split cannot be held out.")
    if not allow_guessable and (cause := why_guessable(release)):
        raise RotaError(
            f"The test split of {release.path} would not stay secret. {cause} Build a new release with "
            "--seed random, or give --allow-guessable-seed to publish all the same."
        )


def _check_apart(release: Release, out: Path) -> None:
    ours, theirs = release.path.resolve(), out.resolve()
    if theirs.is_relative_to(ours):
        place = "the release itself" if theirs == ours else "inside the release"
        raise RotaError(f"{out} is {place}. Nothing was changed. Choose another --out.")


def _check_out(folder: Path) -> None:
    """Only an earlier published copy is replaced. Any other release may be the one copy of a test split."""
    check_replaceable(folder)
    if (folder / schema.TASKS_FOLDER).exists() and not (folder / schema.CROISSANT).exists():
        raise RotaError(
            f"{folder} is a release that `rota publish` did not write, so it is not replaced. Nothing was "
            "changed. Choose another --out."
        )

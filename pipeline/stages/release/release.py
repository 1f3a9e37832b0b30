"""The last stage, which writes the release."""

from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

from pipeline.engine.description import Sheet
from pipeline.engine.run import BuildRun
from pipeline.engine.stage import check, refusal, stage, warning
from pipeline.engine.tables import Items
from pipeline.release.inheritance import Inheritance
from pipeline.release.verify.tasks import file_faults, table_faults
from pipeline.release.write.replacing import Destination
from pipeline.release.write.rows import Contents
from pipeline.release.write.writer import Written, write_release
from pipeline.results import (
    Completed,
    Families,
    Fidelity,
    FilterMeasures,
    Found,
    Provenance,
    Reference,
    Scramble,
    Solid,
    Splits,
    Target,
    Walk,
)
from pipeline.versions.parent import Parent
from pipeline.versions.rebuild import Original
from rota.release import Release, schema


@stage(is_in_place=Written.is_in_place)
def release(
    inherited: Inheritance,
    completed: Items[Completed],
    icons: Items[bytes],
    filtered_outlines: Items[FilterMeasures] | None,
    solids: Items[Solid],
    fidelity: Items[Fidelity],
    targets: Items[Target],
    scrambles: Items[Scramble],
    shortest: Items[Found],
    references: Items[Reference],
    steps: Items[Walk],
    families: Families,
    splits: Splits,
    provenance: Provenance,
    recipe: dict[str, Any],
    libraries: dict[str, str | None],
    parent: Parent | None,
    original: Original | None,
    destination: Destination,
    run: BuildRun,
) -> Written:
    """The Parquet release, with its manifest, card and rejects. Its inputs must have passed all checks."""
    arguments = locals()
    contents = Contents(**{field.name: arguments[field.name] for field in fields(Contents)})
    if parent and parent.is_repeated_by(
        destination.folder, len(splits), provenance.entries["inputs"]["icons"]
    ):
        note = "The release that this build extends had all of it already, and was left as it is."
        return replace(Written.at(destination.folder), changes=Sheet((), (), [note]))
    # These entries hold the earlier seeds, so no stage's result may carry them into the cache.
    lineage = original.lineage if original else {}
    if parent and not original:
        lineage = {"parent": parent.manifest.as_parent() | {"split_families": inherited.split_families}}
    return write_release(contents, destination, run, lineage)


@refusal()
def replaced_icons_stay(icons: Items[bytes], inherited: Inheritance, destination: Destination) -> None:
    """Each task of the release in the folder is inherited, or its icon is given again."""
    given = {(icon.id, icon.sha256) for icon in map(icons.origin, icons)}
    destination.check_tasks(
        lambda row: row["task_id"] in inherited.kept or (row["solid_id"], row["icon_sha256"]) in given
    )


@refusal()
def replaced_scrambles_stay(
    scrambles: Items[Scramble], inherited: Inheritance, destination: Destination
) -> None:
    """Each task of the release in the folder has its scramble again."""
    paths = {task_id: start.path for task_id, start in scrambles.items()}
    paths |= {task_id: task.scramble for task_id, task in inherited.kept.items()}
    destination.check_tasks(lambda row: paths.get(row["task_id"]) == schema.decode_path(row["scramble"]))


@check()
def release_verifies(release: Written) -> Iterator[str]:
    """The files in place have the manifest's hashes, counts and digest, and the format's schemas."""
    yield from file_faults(release.folder) or table_faults(Release(release.folder))


@warning()
def rebuilt_bytes_are_the_same(release: Written, original: Original | None) -> Iterator[str]:
    """With `--from`, each file has the hash that it had."""
    if original and (names := original.other_files(Release(release.folder).manifest)):
        yield f"The tasks are those of {original.folder}, but the bytes differ in: {', '.join(names)}."

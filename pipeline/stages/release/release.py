"""The last stage, which writes the release."""

from collections.abc import Iterator
from typing import Any

from pipeline.engine.run import BuildRun
from pipeline.engine.stage import check, refusal, stage, warning
from pipeline.engine.tables import Items
from pipeline.release.verify.tasks import file_faults, table_faults
from pipeline.release.write.replacing import Destination
from pipeline.release.write.rows import Contents
from pipeline.release.write.writer import Written, write_release
from pipeline.results import (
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


@stage(still_on_disk=Written.is_in_place)
def release(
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
    parent: Parent | None,
    original: Original | None,
    destination: Destination,
    run: BuildRun,
) -> Written:
    """The Parquet release, with its manifest, card and rejects. Its inputs must have passed all checks."""
    extended = None if original else parent
    if extended and extended.is_repeated_by(
        destination.folder, splits, provenance.entries["inputs"]["icons"]
    ):
        return Written.at(destination.folder)
    contents = Contents(
        icons,
        filtered_outlines,
        solids,
        fidelity,
        targets,
        scrambles,
        shortest,
        references,
        steps,
        families,
        splits,
        provenance,
        recipe,
    )
    # These entries hold the earlier seeds, so no stage's result may carry them into the cache.
    lineage = {"parent": extended.as_entry()} if extended else original.lineage if original else {}
    return write_release(contents, destination, run, lineage, extended.release if extended else None)


@refusal()
def replaced_icons_stay(icons: Items[bytes], parent: Parent | None, destination: Destination) -> None:
    """Each task of the release in the folder is inherited, or its icon is given again."""
    given = {(icon.id, icon.sha256) for icon in map(icons.origin, icons)}
    kept = parent.kept if parent else {}
    destination.check_tasks(
        lambda row: row["task_id"] in kept or (row["solid_id"], row["icon_sha256"]) in given
    )


@refusal()
def replaced_scrambles_stay(scrambles: Items[Scramble], destination: Destination) -> None:
    """Each task of the release in the folder has its scramble again."""
    paths = {task_id: start.path for task_id, start in scrambles.items()}
    destination.check_tasks(lambda row: paths.get(row["task_id"]) == schema.decode_path(row["scramble"]))


@check()
def release_verifies(release: Written) -> Iterator[str]:
    """The files in place have the manifest's hashes, counts and digest, and the format's schemas."""
    yield from file_faults(release.folder) or table_faults(Release(release.folder))


@warning()
def rebuilt_bytes_are_the_same(release: Written, original: Original | None) -> Iterator[str]:
    """With `--from`, each file has the hash that it had."""
    if original and (names := original.other_files(release.manifest)):
        yield f"The tasks are those of {original.folder}, but the bytes differ in: {', '.join(names)}."

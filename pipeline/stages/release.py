"""The last stage, which writes the release."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pipeline.engine.run import BuildRun
from pipeline.engine.stage import check, stage, warning
from pipeline.engine.tables import Items
from pipeline.release.contents import Contents
from pipeline.release.verify import file_faults, table_faults
from pipeline.release.writer import Written, write_release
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
from rota.release import Release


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
    folder: Path,
    run: BuildRun,
) -> Written:
    """The Parquet release, with its manifest, card and rejects. Its inputs must have passed all checks."""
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
    # A release that is made again keeps the totals of the changes that it had.
    return write_release(contents, folder, run, parent.release if parent and not original else None)


@check()
def release_verifies(release: Written) -> Iterator[str]:
    """The files in place have the manifest's hashes, counts and digest, and the format's schemas."""
    yield from file_faults(release.folder) or table_faults(Release(release.folder))


@warning()
def rebuilt_bytes_are_the_same(release: Written, original: Original | None) -> Iterator[str]:
    """With `--from`, each file has the hash that it had."""
    if original and (names := original.other_files(release.manifest)):
        yield f"The tasks are those of {original.folder}, but the bytes differ in: {', '.join(names)}."

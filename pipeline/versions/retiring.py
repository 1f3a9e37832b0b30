"""The rows of retired.parquet: which tasks went, in which version, and by which exclusion."""

from collections.abc import Iterator, Mapping
from typing import Any

from pipeline.look_alikes.shapes import origin_of, release_shapes, stored_records
from pipeline.release.inheritance import EarlierTask
from pipeline.versions.exclusions import Exclusions
from rota.release import Release, schema

Row = dict[str, Any]


def newly_retired(
    parent: Release, tasks: Mapping[str, EarlierTask], causes: Mapping[str, str]
) -> Iterator[Row]:
    """A row for each of the parent's tasks that its next version retires. `causes` has their exclusions."""
    for shape in release_shapes(parent, causes) if causes else ():
        record = shape.as_record() | {"retired_in": parent.manifest.version + 1}
        for name in shape.task_ids:
            yield record | {"task_id": name, "added_in": tasks[name].added_in, "exclusion": causes[name]}


def retired_before(release: Release) -> Iterator[Row]:
    """The rows that a release has. One of format 2 gains what the recipes of its versions still tell."""
    recipes = {it.version: it.recipe for it in reversed(release.manifest.lineage)}
    exclusions = {version: Exclusions(recipe["icons"]["exclude"]) for version, recipe in recipes.items()}
    has_one_task = all(it.get("scramble", {}).get("per_icon", 1) == 1 for it in recipes.values())
    for row in stored_records(release, schema.RETIRED_FILE):
        if row["retired_in"] is None:
            icon, task_ids = origin_of(row), [f"{row['solid_id']}-0"] * has_one_task
            causes = {version: it.covers(icon, task_ids) for version, it in exclusions.items()}
            # An exclusion is inherited, so it did its work in the version that first had it.
            first = [
                version for version in causes if version > 1 and causes[version] and not causes[version - 1]
            ]
            if len(first) == 1:
                (version,) = first
                row |= {"added_in": 1 if version == 2 else None, "retired_in": version}
                row["exclusion"] = causes[version][0]
        yield row

"""Check what the tables say of a release's versions against the manifest's record of them."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import pyarrow.compute as pc

from pipeline.release.stored import stored_columns
from rota.release import Release, schema
from rota.release.manifest import DEFINING_COLUMNS, Manifest, digest_of_rows

_FIRST_FORMAT_THAT_ALWAYS_HAS_RETIRED = 3


def history_faults(release: Release) -> list[str]:
    """Check the version that added each task, rejected each icon and retired each task."""
    return [
        *_version_faults(release, schema.TASKS_FOLDER, "added_in"),
        *_version_faults(release, schema.REJECTS_FILE, "rejected_in"),
        *_retired_faults(release),
    ]


def _version_faults(release: Release, table: str, column: str) -> Iterator[str]:
    """The manifest lists the icons that this version was given. A held-out copy records no versions."""
    manifest = release.manifest
    if column not in stored_columns(release, table):
        return
    for row in release.table(["source", "icon", column], table).to_pylist():
        version = row[column]
        if manifest.held_out:
            is_right = version is None or version >= 1
        elif manifest.version == 1 or row["icon"] in manifest.icons.get(row["source"], ()):
            is_right = version == manifest.version
        else:
            # From the third version on, format 2 did not tell which of the earlier ones added a task.
            may_be_unknown = manifest.version > 2 and table == schema.TASKS_FOLDER
            is_right = may_be_unknown if version is None else 1 <= version < manifest.version
        if not is_right:
            shown = "null" if version is None else version
            yield f"{row['source']}/{row['icon']}: its {column} cannot be {shown}."


def _retired_faults(release: Release) -> Iterator[str]:
    manifest = release.manifest
    if schema.RETIRED_FILE not in manifest.files:
        if manifest["format_version"] >= _FIRST_FORMAT_THAT_ALWAYS_HAS_RETIRED:
            yield f"The manifest does not list {schema.RETIRED_FILE}."
        return
    rows = _retired(release)
    times = Counter(row["task_id"] for row in rows)
    exclusions = {it.version: set(it.recipe["icons"]["exclude"]) for it in manifest.lineage[:-1]}
    for row in rows:
        task_id, version = row["task_id"], row["retired_in"]
        name = task_id or row["solid_id"]
        if task_id and (task_id in release or times[task_id] > 1):
            yield f"{name}: it is retired twice, or is still a task."
        elif version is None and task_id is None:
            continue  # as format 2 wrote it
        elif version not in exclusions or not (row["added_in"] is None or 1 <= row["added_in"] < version):
            yield f"{name}: it cannot have been added in {row['added_in']} and retired in {version}."
        elif row["exclusion"] not in exclusions[version]:
            yield f"{name}: version {version} does not have the exclusion that is said to retire it."
    yield from _count_faults(manifest, rows)


def _count_faults(manifest: Manifest, rows: list[dict[str, Any]]) -> Iterator[str]:
    found = Counter(row["split"] for row in rows if row["retired_in"] == manifest.version)
    # A version that is rebuilt from format 2 has no row for a task whose solid kept another.
    may_lack_some = any(row["retired_in"] is None for row in rows) or any(
        it.recipe.get("scramble", {}).get("per_icon", 1) > 1 for it in manifest.lineage
    )
    for split, stated in manifest.changes.get("retired", {}).items():
        if found[split] > stated or (found[split] < stated and not may_lack_some):
            yield f"{stated} {split} tasks were retired, but {schema.RETIRED_FILE} has {found[split]}."


def earlier_digest_faults(release: Release) -> Iterator[str]:
    """The tasks up to each earlier version must have its digest, back to the last that may have lost one."""
    manifest, tasks = release.manifest, release.table([*DEFINING_COLUMNS, "added_in"])
    if tasks["added_in"].null_count:
        return
    retiring = {row["retired_in"] for row in _retired(release)}
    for later, earlier in zip(manifest.lineage, manifest.lineage[1:], strict=False):
        excluded = set(later.recipe["icons"]["exclude"]).difference(earlier.recipe["icons"]["exclude"])
        if excluded or retiring & {later.version, None}:
            return
        rows = tasks.filter(pc.field("added_in") <= earlier.version).to_pylist()
        if digest_of_rows(rows, manifest.protocol) != earlier.digest:
            yield f"The tasks with an added_in of up to {earlier.version} do not have that version's digest."


def _retired(release: Release) -> list[dict[str, Any]]:
    columns = ["task_id", "solid_id", "split", "added_in", "retired_in", "exclusion"]
    return list(release.table(columns, schema.RETIRED_FILE).to_pylist())

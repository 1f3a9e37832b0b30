"""Where two releases differ."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import duckdb
import pyarrow as pa

from pipeline.recipe import Recipe
from rota.release import Release, schema
from rota.release.parquet import open_parquet, reading

_MESH_COLUMNS = schema.MESHES.names[1:]


def differences(old: Release, new: Release) -> list[str]:
    """A line for each task, reject and setting that differs."""
    lines = [f"- {task_id}: only in {old.path}" for task_id in old if task_id not in new]
    lines += [f"+ {task_id}: only in {new.path}" for task_id in new if task_id not in old]
    lines += [
        f"~ {task_id}: {', '.join(columns)}"
        for task_id, columns in sorted(_changed_columns(old, new).items())
    ]
    before, after = (
        {f"{r['source']}/{r['icon']}": f"{r['reason']} ({r['detail']})" for r in release.rejects()}
        for release in (old, new)
    )
    lines += _changed_keys("reject", before, after)
    lines += _changed_keys("recipe", _settings_of(old), _settings_of(new))
    lines += _changed_keys("protocol", *(dict(_flatten(r.manifest["protocol"])) for r in (old, new)))
    return lines


def _settings_of(release: Release) -> dict[str, Any]:
    """A setting that the manifest lacks was at its default, except that the filter did not thicken."""
    stated, absent = dict(_flatten(release.manifest["recipe"])), dict(_flatten(Recipe().model_dump()))
    return absent | ({} if stated.get("name") == "published" else {"filter.thicken": 0.0}) | stated


def _changed_keys(kind: str, before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    keys = sorted(key for key in {*before, *after} if before.get(key) != after.get(key))
    return [f"~ {kind} {key}: {before.get(key)} -> {after.get(key)}" for key in keys]


def _flatten(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        yield from _flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


def _changed_columns(old: Release, new: Release) -> dict[str, list[str]]:
    changed = defaultdict(list)
    with duckdb.connect() as database:
        for column in schema.TASKS.names[1:]:  # one at a time, so that a large release fits in memory
            for name, release in (("earlier", old), ("later", new)):
                database.register(
                    name, release.table(["task_id", column]).rename_columns(["task_id", "value"])
                )
            query = (
                "SELECT task_id FROM earlier JOIN later USING (task_id) "
                "WHERE earlier.value IS DISTINCT FROM later.value"
            )
            for (task_id,) in database.execute(query).fetchall():
                changed[task_id].append(column)
    before, after = _mesh_hashes(old), _mesh_hashes(new)
    for task_id in before.keys() & after.keys():
        if before[task_id] != after[task_id]:
            changed[task_id] += [
                c for c, a, b in zip(_MESH_COLUMNS, before[task_id], after[task_id], strict=True) if a != b
            ]
    return changed


def _mesh_hashes(release: Release) -> dict[str, list[bytes]]:
    """For each task, a hash of each column of its solid."""
    hashes = {}
    for name in release.manifest["files"]:
        if name.startswith(schema.MESHES_FOLDER):
            with reading(release.path / name), open_parquet(release.path / name) as file:
                for batch in file.iter_batches(16):
                    for row, solid_id in enumerate(batch["solid_id"].to_pylist()):
                        hashes[solid_id] = [
                            hashlib.sha256(_content(batch[c][row])).digest() for c in _MESH_COLUMNS
                        ]
    tasks = release.table(["task_id", "solid_id"]).to_pylist()
    return {task["task_id"]: hashes.get(task["solid_id"], [b""] * len(_MESH_COLUMNS)) for task in tasks}


def _content(cell: pa.Scalar) -> bytes:
    return bytes(
        cell["bytes"].as_py() if cell.type == schema.IMAGE else cell.values.flatten().to_numpy().tobytes()
    )

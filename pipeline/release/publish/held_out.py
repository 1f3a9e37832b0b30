"""A public copy without the test split, and the hash by which it commits to the tasks that it leaves out.

The copy is made of what is known to be harmless, not by deleting what is known to be secret. So an entry or
a table that a later version adds stays out of it until it is named here.
"""

import hashlib
import hmac
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pipeline.release.stored import stored_batches, stored_files
from pipeline.release.write.shards import write_table
from rota.errors import RotaError
from rota.release import Release, schema
from rota.release.manifest import HeldOut, digest_of_rows, is_secret

_PUBLIC_ENTRIES = ("format", "format_version", "protocol", "libraries")
# The tables that keep their train rows, each with the column that tells them.
_PUBLIC_TABLES = {
    schema.TASKS_FOLDER: "task_id",
    schema.STEPS_FOLDER: "task_id",
    schema.MESHES_FOLDER: "solid_id",
    schema.ICONS_FILE: "solid_id",
}
_COMMITTED_COLUMNS = ("task_id", "solid_id", "icon_sha256", "scramble", "reference_path")


def why_guessable(release: Release) -> str | None:
    """Say how the test tasks could be worked out from a copy without them, or return None if they cannot."""
    for number, version in enumerate(release.manifest.lineage):
        whose = "The release that it extends" if number else "It"
        if version.is_published:
            return f"{whose} has the paper's tasks, which are public."
        if version.seed is None or version.is_copy:
            return f"{whose} is a published copy with all its tasks."
        if not is_secret(version.seed):
            return (
                f"{whose} has the seed {version.seed}, which can be found by trying seeds against the "
                "train scrambles. The seed then gives every test scramble."
            )
    return None


def commitments(release: Release) -> Iterator[str]:
    """Hash the test tasks with their solids and reference paths, and the protocol.

    The seed is the key, so that nobody without it can test a guess at the tasks. After the release's own hash
    comes that of each earlier version, which holds as long as none of its test tasks was retired.
    """
    table = release.table([*_COMMITTED_COLUMNS, "split", "added_in"]).filter(pc.field("split") == "test")
    solids, tasks = _solid_hashes(release, set(table["solid_id"].to_pylist())), table.sort_by("task_id")
    protocol = json.dumps(release.manifest.protocol, sort_keys=True).encode()
    for version in release.manifest.lineage:
        code = hmac.new(str(version.seed).encode(), protocol, hashlib.sha256)
        for task in tasks.to_pylist():
            if (task.pop("added_in") or 1) <= version.version:
                code.update(
                    b"\n" + json.dumps(task | {"solid": solids[task["solid_id"]]}, sort_keys=True).encode()
                )
        yield code.hexdigest()


def _solid_hashes(release: Release, solid_ids: set[str]) -> dict[str, list[str]]:
    return {
        solid_id: [
            hashlib.sha256(batch[name][row].values.flatten().to_numpy().tobytes()).hexdigest()
            for name in ("vertices", "faces", "symmetries")
        ]
        for batch in stored_batches(release, schema.MESHES_FOLDER, 16)
        for row, solid_id in enumerate(batch["solid_id"].to_pylist())
        if solid_id in solid_ids
    }


def write_train_only(release: Release, folder: Path, recipe: Mapping[str, Any]) -> dict[str, Any]:
    """Write the tables of the public copy, and return the entries of its manifest, with this `recipe`.

    The rows go into new shards, since the sizes of the old ones would tell where test ids sort.
    """
    train = release.table(["task_id", "icon_sha256", "split", "scramble", "solid_id", "family"])
    train = train.filter(pc.field("split") == "train")
    # A family is named after its lowest solid, which may be a test solid or a retired one.
    lowest = train.group_by("family").aggregate([("solid_id", "min")]).to_pydict()
    families = dict(zip(lowest["family"], lowest["solid_id_min"], strict=True))
    for table in _PUBLIC_TABLES:
        if stored_files(release, table):
            prefix = "part" if table == schema.MESHES_FOLDER else "train"
            write_table(folder, table, _train_rows(release, table, train, families), prefix)
    # These name test icons, and so may the exclusion that retired a train task.
    for table in (schema.REJECTS_FILE, schema.RETIRED_FILE):
        write_table(folder, table, [])
    manifest, solids = release.manifest, len(train["solid_id"].unique())
    return {
        **{key: manifest[key] for key in _PUBLIC_ENTRIES if key in manifest},
        "digest": digest_of_rows(train.to_pylist(), manifest.protocol),
        "recipe": recipe,
        "counts": {"tasks": len(train), "train": len(train), "test": 0, "solids": solids, "rejects": 0},
        "held_out": {
            "split": "test",
            "tasks": len(release) - len(train),
            "commitment": next(commitments(release)),
        },
    }


def _train_rows(
    release: Release, table: str, train: pa.Table, families: Mapping[str, str]
) -> Iterator[pa.Table]:
    key = _PUBLIC_TABLES[table]
    wanted = set(train[key].to_pylist())
    for batch in stored_batches(release, table, 64):
        rows = pa.table(batch).filter([name in wanted for name in batch[key].to_pylist()])
        if "family" in rows.column_names:
            names = pa.array([families[name] for name in rows["family"].to_pylist()], pa.string())
            rows = rows.set_column(rows.column_names.index("family"), "family", names)
        yield rows


def refuse_secrets_in(text: str, release: Release, hold_out: bool) -> None:
    """Raise if the maintainer's own words in the recipe give away a secret seed or a held-out solid."""
    seeds = (version.seed for version in release.manifest.lineage)
    secrets = {str(seed): "a secret seed" for seed in seeds if is_secret(seed)}
    if hold_out:
        tasks = release.table(["split", "task_id", "solid_id", "icon_sha256"]).filter(
            pc.field("split") == "test"
        )
        names = (name for column in tasks.drop_columns("split").columns for name in column.to_pylist())
        secrets |= {name: f"{name}, which belongs to the held-out test split" for name in names}
    for secret, described in secrets.items():
        if secret in text:
            raise RotaError(
                f"The recipe's [dataset] holds {described}. Take it out, and give the recipe with --config."
            )


def commitment_faults(held: HeldOut, private: Release) -> list[str]:
    """Check that `private` has the test tasks that a copy committed to. It may have later ones too."""
    tasks = len(private.task_ids("test"))
    if tasks < held.tasks:
        return [f"{private.path} has {tasks} test tasks, but {held.tasks} were held out."]
    if held.commitment not in commitments(private):
        return [
            f"{private.path} does not have the test tasks, or the seed, that the public copy committed to."
        ]
    return []

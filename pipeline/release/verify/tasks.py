"""Check a release from its files alone."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from pipeline.release.stored import stored_rows
from pipeline.release.verify.faults import DEGREE_ROUNDING, ROUNDING, named_faults
from pipeline.release.verify.history import earlier_digest_faults, history_faults
from pipeline.release.verify.icons import icon_faults
from pipeline.release.verify.steps import step_faults
from rota.actions import apply_path
from rota.episode import replay
from rota.errors import ReleaseError
from rota.progress import progress
from rota.protocol import SUCCESS_IOU
from rota.release import Release, schema
from rota.release.manifest import Manifest, digest_of_rows, file_sha256, read_manifest
from rota.release.parquet import open_parquet, reading
from rota.render.images import from_png, panel
from rota.task import Task


def file_faults(folder: Path) -> list[str]:
    """Check the tables' hashes and schemas, and look for tables that the manifest does not list.

    The card and croissant.json only describe the release. People edit them, and so does git.
    """
    listed, faults = read_manifest(folder).tables, []
    for name, sha256 in listed.items():
        path = folder / name
        if not path.is_file():
            faults.append(f"{path} is missing.")
        elif file_sha256(path) != sha256:
            faults.append(f"{path} does not have the SHA-256 that the manifest gives.")
        else:
            faults += _schema_faults(path, schema.table_of(name))
    # A query's wildcard would read these as part of the release.
    present = {path.relative_to(folder).as_posix() for path in folder.glob("*/*.parquet")}
    strays = sorted(name for name in present - set(listed) if schema.table_of(name) in schema.FOLDERS)
    return faults + [f"{folder / name} is not in the manifest." for name in strays]


def _schema_faults(path: Path, table: str) -> list[str]:
    try:
        with reading(path), open_parquet(path) as file:
            found = {field.name: field.type for field in file.schema_arrow}
    except ReleaseError as error:
        return [str(error)]
    wanted = (it for it in schema.TABLES[table] if it.name in found or it.name not in schema.OPTIONAL[table])
    return [f"{path} has no column {f.name} of type {f.type}." for f in wanted if found.get(f.name) != f.type]


def table_faults(release: Release) -> list[str]:
    """Check the manifest's counts and digest, the recipe's fidelity threshold, the split and the versions."""
    table = release.table(
        [
            "task_id",
            "icon_sha256",
            "split",
            "scramble",
            "solid_id",
            "family",
            "front_iou",
            "proof",
            "added_in",
        ]
    )
    ids, splits, families = (table[name].to_pylist() for name in ("task_id", "split", "family"))
    counts = {**Counter(splits), "tasks": len(ids), "solids": len(table["solid_id"].unique())}
    counts["rejects"] = len(release.rejects())
    faults = [
        f"The manifest counts {stated} {name}, but there are {counts.get(name, 0)}."
        for name, stated in release.manifest.counts.items()
        if counts.get(name, 0) != stated
    ]
    with reading(release.path / schema.TASKS_FOLDER):
        rows = (row for batch in table.to_batches(1024) for row in batch.to_pylist())
        if digest_of_rows(rows, release.manifest.protocol) != release.digest:
            faults.append("The tasks do not have the digest that the manifest gives.")
    manifest = release.manifest
    faults += _fidelity_faults(manifest, table)
    allowed = {"proved", "undecided"} if manifest.recipe["proof"]["enabled"] else {None}
    if not set(table["proof"].to_pylist()) <= allowed:
        faults.append("The column `proof` does not agree with the recipe on whether a proof was run.")
    if not manifest.is_published:
        faults += leakage_faults(families, splits, manifest.split_families)
    elif counts["rejects"]:
        faults.append(f"A published release has no rejects, but this has {counts['rejects']}.")
    return faults + history_faults(release)


def _fidelity_faults(manifest: Manifest, table: pa.Table) -> Iterator[str]:
    """A task must reach the threshold of the version that added it. A held-out copy does not record those."""
    versions = enumerate([] if manifest.held_out else reversed(manifest.lineage), 1)
    thresholds = {number: it.recipe.get("fidelity", {}).get("min_front_iou", 0) for number, it in versions}
    for row in table.select(["task_id", "front_iou", "added_in"]).to_pylist():
        least = thresholds.get(row["added_in"], min(thresholds.values(), default=0))
        if not (row["front_iou"] or 0) >= least:
            yield f"{row['task_id']}: front_iou is under {least:g}."


def leakage_faults(
    families: Iterable[str], splits: Iterable[str], inherited: Iterable[str] = ()
) -> list[str]:
    """From each task's family and split, name the families in both, unless they were `inherited` so."""
    sides = defaultdict(set)
    for family, split in zip(families, splits, strict=True):
        sides[family].add(split)
    both = {family for family, found in sides.items() if len(found) > 1}
    return [f"The family {family} is in both splits." for family in sorted(both.difference(inherited))]


def task_faults(release: Release) -> list[str]:
    """Replay every task, and compare what it stores with what its mesh gives. Check steps and icons too."""
    faults = []
    rows = (
        (split, row) for split in schema.SPLITS for row in stored_rows(release, schema.TASKS_FOLDER, split)
    )
    for file_split, row in progress(rows, "replay", len(release)):
        faults += named_faults(row["task_id"], _faults_of(release, file_split, row))
    return [*faults, *step_faults(release), *icon_faults(release), *earlier_digest_faults(release)]


def _faults_of(release: Release, file_split: str, row: dict[str, Any]) -> Iterator[str]:
    task = release[row["task_id"]]
    if task.split != file_split:
        yield f"it is a {task.split} task in a {file_split} file."
    if not np.abs(apply_path(task.scramble) - task.initial_pose).max() < ROUNDING:
        yield "the initial pose is not the scramble's."
    if not abs(task.iou(task.initial_pose) - task.initial_iou) < ROUNDING or task.initial_iou >= SUCCESS_IOU:
        yield "the initial IoU is wrong."
    episode = replay(task.solid.views, task.initial_pose, task.reference_path)
    if not episode.success:
        yield f"the reference path does not succeed (it ends at IoU {episode.iou:.4f})."
    elif not episode.rotations == len(task.reference_path) == task.reference_length:
        yield f"the reference path succeeds after {episode.rotations} rotations, which is not its length."
    elif not abs(episode.iou - task.reference_iou) < ROUNDING:
        yield "the reference IoU is wrong."
    for column, pose in (("target_image", np.eye(3)), ("initial_image", task.initial_pose)):
        if not np.array_equal(from_png(row[column]["bytes"]), task.silhouette(pose)):
            yield f"{column} is not the mesh's silhouette."
    yield from _optional_faults(task, row)


def _optional_faults(task: Task, row: dict[str, Any]) -> Iterator[str]:
    """Check the columns that an earlier release lacks."""
    if "initial_panel" in row:
        pose = task.initial_pose
        views = {
            "target": task.silhouette(np.eye(3)),
            "shaded": task.shaded(pose),
            "current": task.silhouette(pose),
        }
        if not np.array_equal(from_png(row["initial_panel"]["bytes"]), panel(views)):
            yield "initial_panel is not what a player first sees."
    error = float(task.pose_error(apply_path(task.reference_path, task.initial_pose)))
    if row.get("symmetry_count", len(task.symmetries)) != len(task.symmetries):
        yield "symmetry_count is not the number of the solid's symmetries."
    if not abs((stored := row.get("reference_pose_error", error)) - error) < DEGREE_ROUNDING:
        yield "reference_pose_error is wrong."
    elif "reference_ends_far" in row and row["reference_ends_far"] != (stored > schema.FAR_DEGREES):
        yield "reference_ends_far is wrong."

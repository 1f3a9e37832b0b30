"""A release's manifest.json: reading it, and the digest that names a set of tasks."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

from rota import protocol
from rota.actions import format_path
from rota.errors import ReleaseError
from rota.release import schema

_SINGLE_FILES = (
    *(table for table in schema.TABLES if table not in schema.FOLDERS),
    schema.CARD,
    schema.CROISSANT,
)
RELEASE_FILE = re.compile(
    "|".join([*(rf"{folder}/[\w-]+\.parquet" for folder in schema.FOLDERS), *map(re.escape, _SINGLE_FILES)])
)

# Each guess costs one hash against a train scramble. Trying all shorter seeds would take a GPU over a year.
_LEAST_SEED_DIGITS = 19
_LEAST_DIGIT_PAIRS = 11

DEFINING_COLUMNS = ("task_id", "icon_sha256", "split", "scramble")

PROTOCOL_SETTINGS = {
    "sphere_radius": protocol.SPHERE_RADIUS,
    "image_size": protocol.IMAGE_SIZE,
    "silhouette_scale": protocol.SILHOUETTE_SCALE,
    "pixel_half_side": protocol.PIXEL_HALF_SIDE,
    "success_iou": protocol.SUCCESS_IOU,
    "max_decisions": protocol.MAX_DECISIONS,
    "stagnation_limit": protocol.STAGNATION_LIMIT,
}


def damaged(path: Path, cause: object) -> ReleaseError:
    """Make the error for a damaged file of a release."""
    return ReleaseError(
        f"{path} is damaged: {cause}. Copy the release again, or rebuild it with `rota build`."
    )


def read_manifest(folder: Path) -> dict[str, Any]:
    """Read a release's manifest. Raise `ReleaseError` if it is missing, damaged or of a newer format."""
    path = folder / schema.MANIFEST
    if not path.is_file():
        cause = f"it has no {schema.MANIFEST}" if folder.is_dir() else "no such folder"
        raise ReleaseError(
            f"There is no release at {folder}: {cause}. Build one with `make release` or `rota build`, "
            "or give the folder of another."
        )
    try:
        manifest = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise damaged(path, error) from None
    if not isinstance(manifest, dict) or type(manifest.get("format_version")) is not int:
        raise damaged(path, "it gives no format version")
    if manifest["format_version"] > schema.FORMAT_VERSION:
        raise ReleaseError(
            f"{folder} has release format {manifest['format_version']}, which is newer than this rota-bench "
            f"reads (up to {schema.FORMAT_VERSION}). Upgrade rota-bench."
        )
    for key, kind in (
        ("files", dict),
        ("recipe", dict),
        ("protocol", dict),
        ("counts", dict),
        ("digest", str),
    ):
        if not isinstance(manifest.get(key), kind):
            raise damaged(path, f"it has no `{key}`")
    for name in manifest["files"]:
        if not RELEASE_FILE.fullmatch(name):
            raise damaged(path, f"it lists {name!r}, which is no file of a release")
    return manifest


def recipes_of(manifest: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    """Yield the release's recipe, and then that of each release that it extends."""
    entry: Any = manifest
    while entry:
        yield entry["recipe"]
        entry = entry.get("parent")


def version_of(manifest: Mapping[str, Any]) -> int:
    """1 for a first version, and one more for each extension since."""
    return len(list(recipes_of(manifest)))


def is_secret(seed: int | str | None) -> bool:
    """Whether nobody could find this seed by trying seeds against the train scrambles."""
    digits = str(seed).lstrip("-")
    # Few different pairs of digits mean a pattern, such as 1111... or 12345678901234...
    return len(digits) >= _LEAST_SEED_DIGITS and len(set(pairwise(digits))) >= _LEAST_DIGIT_PAIRS


def is_private(manifest: Mapping[str, Any]) -> bool:
    """Whether the release, or one that it extends, has a secret seed."""
    return any(is_secret(recipe.get("seed")) for recipe in recipes_of(manifest))


def without_secret_seeds(manifest: Mapping[str, Any]) -> dict[str, Any]:
    """The manifest as it may be shown to others."""
    recipe = {key: it for key, it in manifest["recipe"].items() if not (key == "seed" and is_secret(it))}
    parent = {"parent": without_secret_seeds(manifest["parent"])} if manifest.get("parent") else {}
    return {**manifest, "recipe": recipe, **parent}


def task_digest(tasks: Iterable[tuple[str, str, str, Iterable[int]]], settings: Mapping[str, Any]) -> str:
    """Hash each task's id, icon hash, split and scramble. No computed number goes in, so it is portable."""
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode())
    lines = (
        f"\n{task_id} {icon} {split} {format_path(scramble)}" for task_id, icon, split, scramble in tasks
    )
    for line in sorted(lines):
        digest.update(line.encode())
    return digest.hexdigest()


def digest_of_rows(rows: Iterable[Mapping[str, Any]], settings: Mapping[str, Any]) -> str:
    """The digest of stored rows of `tasks/`, which have at least the `DEFINING_COLUMNS`."""
    tasks = ((r["task_id"], r["icon_sha256"], r["split"], schema.decode_path(r["scramble"])) for r in rows)
    return task_digest(tasks, settings)


def file_sha256(path: Path) -> str:
    """Hash a file, as the manifest lists it."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

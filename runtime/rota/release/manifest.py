"""A release's manifest.json: reading it, and the digest that names a set of tasks."""

import hashlib
import hmac
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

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


class HeldOut(NamedTuple):
    """What a public copy says of the test split that it lacks."""

    tasks: int
    commitment: str


class Manifest(dict[str, Any]):
    """manifest.json as it is stored. Its attributes have types, and fill in what an older format lacks."""

    def __init__(self, entries: Mapping[str, Any]) -> None:
        super().__init__(entries)
        stored, parent, held, inputs = (
            self["recipe"],
            self.get("parent"),
            self.get("held_out"),
            self.get("inputs", {}),
        )
        self.digest: str = self["digest"]
        self.is_published: bool = stored.get("name") == "published"
        # A copy may lack the seed, and other settings too.
        self.seed = int(stored["seed"]) if "seed" in stored else None
        self.recipe: dict[str, Any] = stored | ({"seed": str(self.seed)} if is_secret(self.seed) else {})
        for section, before_they_were_settings in (
            ("filter", {} if self.is_published else {"thicken": 0.0}),
            ("proof", {"enabled": False}),
            ("icons", {"exclude": [], "avoid": []}),
            ("dataset", {}),
        ):
            stated = stored.get(section) or {}
            self.recipe[section] = stated | before_they_were_settings | stated
        # This version and each one before it. Of those, only the digest and the recipe are recorded.
        self.lineage: list[Manifest] = [self, *(Manifest(parent).lineage if parent else ())]
        self.version = len(self.lineage)
        self.private = any(is_secret(version.seed) for version in self.lineage)
        self.held_out = HeldOut(held["tasks"], held["commitment"]) if held else None
        self.files: dict[str, str] = self.get("files", {})
        self.is_copy = schema.CROISSANT in self.files  # only `rota publish` writes that file
        self.tables = {name: sha256 for name, sha256 in self.files.items() if name.endswith(".parquet")}
        self.counts: dict[str, int] = self.get("counts", {})
        self.protocol: dict[str, float] = self.get("protocol", {})
        self.libraries: dict[str, str] = self.get("libraries", {})
        self.changes: dict[str, Any] = self.get("changes", {})
        self.like: dict[str, Any] = self.get("like", {})
        # A short hash of each icon that this version was given, by source and name.
        self.icons: dict[str, dict[str, str]] = inputs.get("icons", {})
        # Why `--avoid` rejected each icon that it did, by the icon's id.
        self.avoided_icons: dict[str, str] = inputs.get("avoided", {})
        # The styles that its icons' names have shown. None if its families were made without styles.
        self.styles: list[str] | None = inputs.get("styles")
        # The families that its parent had on both sides already.
        self.split_families: list[str] = (parent or {}).get("split_families", [])

    def as_parent(self) -> dict[str, Any]:
        """What the next version's manifest records of this one."""
        earlier = self.lineage[1:]
        return {
            "digest": self.digest,
            "recipe": self.recipe,
            "parent": earlier[0].as_parent() if earlier else None,
        }

    def without_secret_seeds(self) -> "Manifest":
        """The manifest as it may be shown to others."""
        recipe = {key: it for key, it in self["recipe"].items() if not (key == "seed" and is_secret(it))}
        parent = {"parent": self.lineage[1].without_secret_seeds()} if self.get("parent") else {}
        return Manifest(self | {"recipe": recipe} | parent)


def damaged(path: Path, cause: object) -> ReleaseError:
    """Make the error for a damaged file of a release."""
    return ReleaseError(
        f"{path} is damaged: {cause}. Copy the release again, or rebuild it with `rota build`."
    )


def read_manifest(folder: Path) -> Manifest:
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
    try:
        return Manifest(manifest)
    except (AttributeError, KeyError, TypeError, ValueError):
        raise damaged(path, "one of its entries has the wrong form") from None


def is_secret(seed: int | str | None) -> bool:
    """Whether nobody could find this seed by trying seeds against the train scrambles."""
    digits = str(seed).lstrip("-")
    # Few different pairs of digits mean a pattern, such as 1111... or 12345678901234...
    return len(digits) >= _LEAST_SEED_DIGITS and len(set(pairwise(digits))) >= _LEAST_DIGIT_PAIRS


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


def split_digest(manifest: Manifest, split: str, rows: Sequence[Mapping[str, Any]]) -> str:
    """The digest of one split's rows, which also have `added_in`.

    A run that has played a part of a private test split must not let its reader test a guess at the rest. So
    that hash has a key: the oldest secret seed, unless it came after the last of these tasks.
    """
    digest = digest_of_rows(rows, manifest.protocol)
    last = max((row["added_in"] or manifest.version for row in rows), default=0)
    seeds = [it.seed for it in manifest.lineage if it.version <= last and is_secret(it.seed)]
    if split == "train" or not seeds:
        return digest
    return hmac.new(str(seeds[-1]).encode(), f"split:{digest}".encode(), hashlib.sha256).hexdigest()


def file_sha256(path: Path) -> str:
    """Hash a file, as the manifest lists it."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

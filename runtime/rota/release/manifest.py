"""A release's manifest.json: reading it, and the digest that names a set of tasks."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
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

    @property
    def digest(self) -> str:
        """The portable hash of what defines the tasks."""
        return str(self["digest"])

    @property
    def files(self) -> dict[str, str]:
        """The SHA-256 of every other file."""
        return dict(self["files"])

    @property
    def counts(self) -> dict[str, int]:
        """The numbers of `tasks`, `train`, `test`, `solids` and `rejects`."""
        return dict(self["counts"])

    @property
    def protocol(self) -> dict[str, float]:
        """The constants of the rules."""
        return dict(self["protocol"])

    @property
    def libraries(self) -> dict[str, str]:
        """The versions that built it."""
        return dict(self.get("libraries", {}))

    @property
    def is_published(self) -> bool:
        """Whether it has the paper's tasks."""
        return bool(self["recipe"].get("name") == "published")

    @property
    def recipe(self) -> dict[str, Any]:
        """The settings of its build, by section. A copy has only some."""
        recipe = dict(self["recipe"])
        for section, before_it_was_a_setting in (
            ("filter", {} if self.is_published else {"thicken": 0.0}),
            ("proof", {"enabled": False}),
            ("icons", {"exclude": [], "avoid": []}),
            ("dataset", {}),
        ):
            stated = recipe.get(section) or {}
            recipe[section] = stated | {k: v for k, v in before_it_was_a_setting.items() if k not in stated}
        return recipe | ({"seed": str(self.seed)} if is_secret(self.seed) else {})

    @property
    def seed(self) -> int | None:
        """None in a copy that was published without it."""
        return int(self["recipe"]["seed"]) if "seed" in self["recipe"] else None

    @property
    def lineage(self) -> list["Manifest"]:
        """This version and each one before it. Of those, only the digest and the recipe are recorded."""
        return [self, *(Manifest(self["parent"]).lineage if self.get("parent") else ())]

    @property
    def private(self) -> bool:
        """Whether this version or an earlier one has a secret seed."""
        return any(is_secret(version.seed) for version in self.lineage)

    @property
    def held_out(self) -> HeldOut | None:
        """None unless this is a copy without its test split."""
        return HeldOut(held["tasks"], held["commitment"]) if (held := self.get("held_out")) else None

    @property
    def icons(self) -> dict[str, dict[str, str]]:
        """A short hash of each icon that this version was given, by source and name. Format 1 lists none."""
        return dict(self.get("inputs", {}).get("icons", {}))

    @property
    def avoided_icons(self) -> dict[str, str]:
        """Why `--avoid` rejected each icon that it did, by the icon's id."""
        return dict(self.get("inputs", {}).get("avoided", {}))

    @property
    def split_families(self) -> list[str]:
        """The families that its parent had on both sides already."""
        return list(self.get("parent", {}).get("split_families", ()))

    @property
    def changes(self) -> dict[str, Any]:
        """The totals of what has changed since its parent, if it has one."""
        return dict(self.get("changes", {}))

    @property
    def like(self) -> dict[str, Any]:
        """The test split that `--like` aimed at, if any."""
        return dict(self.get("like", {}))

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
    return Manifest(manifest)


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


def file_sha256(path: Path) -> str:
    """Hash a file, as the manifest lists it."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

"""`--extend`: the earlier release, and which of its tasks go on."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from pipeline.engine.tables import Origin
from pipeline.look_alikes.by_shape import full_size
from pipeline.release.verify.tasks import file_faults
from pipeline.versions.exclusions import Exclusions
from rota.errors import RotaError
from rota.release import Release, schema
from rota.release.manifest import PROTOCOL_SETTINGS, is_secret, version_of
from rota.render.images import to_png
from rota.render.silhouette import unpack


class EarlierTask(NamedTuple):
    """A task of the earlier release."""

    icon: Origin
    split: str
    family: str


@dataclass(frozen=True, repr=False)
class Parent:
    """The release that a build extends. Its tables are read when they are first needed.

    To rebuild an extended release, that release can stand in for its parent, since it holds all that it
    inherited. `own_icons` then names, by source, the icons that it added.
    """

    folder: Path
    manifest: dict[str, Any]
    exclude: tuple[str, ...]
    own_icons: Mapping[str, Mapping[str, str]] | None = field(default=None)
    has_the_asked_recipe: bool = False

    def __repr__(self) -> str:
        """Cache keys are made of this. The manifest has the hash of every file."""
        content = json.dumps(
            [self.manifest, self.exclude, self.own_icons, self.has_the_asked_recipe]
        ).encode()
        return f"Parent({hashlib.sha256(content).hexdigest()})"

    @cached_property
    def release(self) -> Release:
        """The release, once its files have been found whole."""
        if faults := file_faults(self.folder):
            advice = "" if self.own_icons is None else " Give the release that it extends as --extend."
            raise RotaError(f"{self.folder} is damaged, so no task can be taken from it: {faults[0]}{advice}")
        release = Release(self.folder)
        if release.manifest != self.manifest:
            raise RotaError(f"{self.folder} was replaced during the build. Repeat the command.")
        if self.manifest["protocol"] != PROTOCOL_SETTINGS:
            raise RotaError(f"{self.folder} was built under another protocol, so it cannot be extended.")
        return release

    @cached_property
    def tasks(self) -> dict[str, EarlierTask]:
        """All its tasks, by id."""
        names = ["solid_id", "source", "icon", "author", "license", "icon_sha256"]
        rows = self.release.table(["task_id", "split", "family", "other_names", *names]).sort_by("task_id")
        return {
            row["task_id"]: EarlierTask(
                Origin._make([*map(row.get, names), tuple(row["other_names"] or ())]),
                row["split"],
                row["family"],
            )
            for row in rows.to_pylist()
            if row["icon"] not in (self.own_icons or {}).get(row["source"], ())
        }

    @cached_property
    def kept(self) -> dict[str, EarlierTask]:
        """The tasks that no exclusion retires."""
        exclusions = Exclusions(self.exclude if self.own_icons is None else ())
        return {name: task for name, task in self.tasks.items() if not exclusions.covers(task.icon, [name])}

    @cached_property
    def solids(self) -> dict[str, EarlierTask]:
        """A kept task of each solid that has one, by the solid's id."""
        return {task.icon.id: task for task in self.kept.values()}

    @cached_property
    def added_in(self) -> dict[str, int | None]:
        """The version that added each task. A release without that column tells only what it added itself."""
        version, own = version_of(self.manifest), self.manifest.get("inputs", {}).get("icons", {})
        return {
            row["task_id"]: row["added_in"]
            or (version if row["icon"] in own.get(row["source"], ()) else 1 if version <= 2 else None)
            for row in self.release.table(["task_id", "source", "icon", "added_in"]).to_pylist()
        }

    def is_repeated_by(
        self, out: Path, task_ids: Iterable[str], icons: Mapping[str, Mapping[str, str]]
    ) -> bool:
        """Whether an extension with these tasks, which tried these icons, is in place and adds nothing."""
        tried = self.manifest.get("inputs", {}).get("icons", {})
        return (
            self.has_the_asked_recipe
            and self.folder.resolve() == out.resolve()
            and self.tasks.keys() == set(task_ids)
            and all(marks.items() <= tried.get(source, {}).items() for source, marks in icons.items())
        )

    @cached_property
    def test_size(self) -> int:
        """The number of test tasks that are kept."""
        return sum(task.split == "test" for task in self.kept.values())

    @cached_property
    def retired(self) -> list[dict[str, Any]]:
        """The rows of retired.parquet: the solids that lose their last task now, or lost it before."""
        columns = schema.TABLES[schema.RETIRED_FILE].names
        rows = {row["solid_id"]: row for row in self.release.table(columns, schema.RETIRED_FILE).to_pylist()}
        for task_id, (icon, split, _) in self.tasks.items():
            if icon.id not in self.solids and icon.id not in rows:
                png = to_png(unpack(full_size(self.release[task_id].solid.views).target))
                values = icon.id, icon.source, icon.name, split, icon.sha256
                rows[icon.id] = dict(
                    zip(columns, [*values, {"bytes": png, "path": f"{icon.id}.png"}], strict=True)
                )
        return [rows[name] for name in sorted(rows)]

    @cached_property
    def families(self) -> list[list[str]]:
        """The kept solids, in the families that the release gave them."""
        members = defaultdict(list)
        for name in sorted(self.solids):
            members[self.solids[name].family].append(name)
        return list(members.values())

    def sides_of(self, family: list[str]) -> set[str]:
        """The splits that a family is in. The published release has families in both."""
        return {self.solids[name].split for name in family}

    def as_entry(self) -> dict[str, Any]:
        """The manifest's `parent`."""
        split = [family[0] for family in self.families if len(self.sides_of(family)) > 1]
        return lineage_of(self.manifest) | {"split_families": split}


def lineage_of(manifest: Mapping[str, Any]) -> dict[str, Any]:
    earlier, recipe = manifest.get("parent"), manifest["recipe"].items()
    return {
        "digest": manifest["digest"],
        "recipe": {key: str(it) if key == "seed" and is_secret(it) else it for key, it in recipe},
        "parent": earlier and lineage_of(earlier),
    }

"""What a build takes over from the release that it extends. Without one, all of it is empty."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pipeline.engine.description import Described
from pipeline.engine.tables import Items, Origin
from pipeline.look_alikes.shapes import Shape, recorded_shape, release_shapes
from pipeline.results import Moves, Traits
from rota.errors import RotaError
from rota.release import Release, schema
from rota.release.manifest import file_sha256


class EarlierTask(NamedTuple):
    """A task of the earlier release."""

    icon: Origin
    split: str
    family: str
    scramble: Moves
    traits: Traits
    added_in: int | None


@dataclass(frozen=True)
class Inheritance(Described):
    """The earlier release's tasks. No stage computes them again: the writer copies their rows."""

    folder: Annotated[Path | None, "The earlier release."] = None
    sha256: Annotated[str, "The hash of its manifest.json, which itself may hold a secret seed."] = ""
    version: Annotated[int, "The number of the version that is being built."] = 1
    kept: Annotated[dict[str, EarlierTask], "The tasks that go on, by id."] = field(default_factory=dict)
    retired: Annotated[list[dict[str, Any]], "The rows of retired.parquet."] = field(default_factory=list)
    exclusions: Annotated[list[str], "The exclusions that have done their work."] = field(
        default_factory=list
    )

    def __bool__(self) -> bool:
        return self.folder is not None

    @classmethod
    def figures(cls, rows: Mapping[str, Self]) -> dict[str, Any]:
        (it,) = rows.values()
        return {"rows": len(it.kept), "version": it.version, "retired_solids": len(it.retired_solids)}

    @cached_property
    def release(self) -> Release:
        """The earlier release, which must still be the one that these tasks were read from."""
        assert self.folder is not None
        release = Release(self.folder)
        if file_sha256(self.folder / schema.MANIFEST) != self.sha256:
            raise RotaError(f"{self.folder} was replaced during the build. Repeat the command.")
        return release

    @cached_property
    def solids(self) -> dict[str, EarlierTask]:
        """A kept task of each solid that has one, by the solid's id."""
        return {task.icon.id: task for task in self.kept.values()}

    @cached_property
    def retired_solids(self) -> dict[str, dict[str, Any]]:
        """A retired row of each solid that has no task left, by the solid's id."""
        return {row["solid_id"]: row for row in self.retired if row["solid_id"] not in self.solids}

    @cached_property
    def test_ids(self) -> frozenset[str]:
        """The test tasks that are kept."""
        return frozenset(name for name, task in self.kept.items() if task.split == "test")

    @cached_property
    def families(self) -> list[list[str]]:
        """The kept solids, in the families that the release gave them."""
        members = defaultdict(list)
        for name in sorted(self.solids):
            members[self.solids[name].family].append(name)
        return list(members.values())

    @property
    def split_families(self) -> list[str]:
        """The families that are on both sides already, as some of the published release are."""
        return [
            family[0] for family in self.families if len({self.solids[name].split for name in family}) > 1
        ]

    def icon_of(self, task_id: str, new: Items[Any]) -> Origin:
        """The icon of a task that is either kept or `new`."""
        return self.kept[task_id].icon if task_id in self.kept else new.origin(task_id)

    def shapes_on(self, side: str) -> list[Shape]:
        """The kept and retired shapes of one side. A family that is on both counts as test."""
        tested = {self.kept[name].family for name in self.test_ids}
        kept = {name for name, task in self.kept.items() if (task.family in tested) == (side == "test")}
        retired = (recorded_shape(row) for row in self.retired_solids.values() if row["split"] == side)
        return [*(release_shapes(self.release, kept) if kept else ()), *retired]

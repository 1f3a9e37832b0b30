"""`--extend`: the earlier release, and which of its tasks go on."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pipeline.engine.calls import fingerprint
from pipeline.look_alikes.shapes import ORIGIN_COLUMNS, names_in, origin_of
from pipeline.release.inheritance import EarlierTask, Inheritance
from pipeline.release.verify.tasks import file_faults
from pipeline.results import Traits
from pipeline.versions.exclusions import Exclusions
from pipeline.versions.retiring import newly_retired, retired_before
from rota.errors import RotaError
from rota.release import Release, schema
from rota.release.manifest import PROTOCOL_SETTINGS, Manifest, file_sha256

_COLUMNS = ("task_id", "split", "family", "other_names", "symmetry_count", "added_in", *ORIGIN_COLUMNS)


@dataclass(frozen=True, repr=False)
class Parent:
    """The release that a build extends.

    To rebuild an extended release, that release `stands_in` for its parent, as it has all that it inherited.
    """

    folder: Path
    manifest: Manifest
    exclude: tuple[str, ...]
    stands_in: bool = False
    has_the_asked_recipe: bool = False

    def __repr__(self) -> str:
        """Cache keys are made of this. The manifest has the hash of every file."""
        return f"Parent({fingerprint(vars(self))})"

    def open(self) -> Release:
        """The release, once its files have been found whole."""
        release = None if (faults := file_faults(self.folder)) else Release(self.folder)
        if release is None:
            advice = " Give the release that it extends as --extend." * self.stands_in
            raise RotaError(f"{self.folder} is damaged, so no task can be taken from it: {faults[0]}{advice}")
        if release.manifest != self.manifest:
            raise RotaError(f"{self.folder} was replaced during the build. Repeat the command.")
        if self.manifest.protocol != PROTOCOL_SETTINGS:
            raise RotaError(f"{self.folder} was built under another protocol, so it cannot be extended.")
        return release

    def inheritance(self) -> Inheritance:
        """Read the tasks that no exclusion retires, and record the others."""
        release, exclusions = self.open(), Exclusions(self.exclude)
        tasks = self._tasks(release)
        causes = {name: it[0] for name, task in tasks.items() if (it := exclusions.covers(task.icon, [name]))}
        retired = [*retired_before(release), *newly_retired(release, tasks, causes)]
        return Inheritance(
            self.folder,
            file_sha256(self.folder / schema.MANIFEST),
            self.manifest.version + (not self.stands_in),
            {name: task for name, task in tasks.items() if name not in causes},
            sorted(retired, key=lambda row: (row["solid_id"], row["task_id"] or "")),
            sorted({*exclusions.matched, *self.manifest.recipe["icons"]["exclude"]}),
        )

    def _tasks(self, release: Release) -> dict[str, EarlierTask]:
        version, own_icons, tasks = self.manifest.version, self.manifest.icons, {}
        for row in release.table(_COLUMNS).sort_by("task_id").to_pylist():
            task, is_own = release[row["task_id"]], row["icon"] in own_icons.get(row["source"], ())
            # A release without these two columns still tells its symmetries, and what it added itself.
            is_symmetric = (row["symmetry_count"] or len(task.symmetries)) > 1
            added_in = row["added_in"] or (version if is_own else 1 if version <= 2 else None)
            if not (self.stands_in and is_own):
                traits = Traits(task.reference_length, is_symmetric, task.initial_iou)
                tasks[task.task_id] = EarlierTask(
                    origin_of(row), task.split, task.family, task.scramble, traits, added_in
                )
        return tasks

    def is_repeated_by(self, out: Path, task_count: int, icons: Mapping[str, Mapping[str, str]]) -> bool:
        """Whether an extension of this many tasks, which tried these icons, is in place and adds nothing."""
        is_in_place = self.folder.resolve() == out.resolve()
        if not (self.has_the_asked_recipe and is_in_place and task_count == self.manifest.counts["tasks"]):
            return False
        # Only the last version's icons have marks, by which a redrawn one is told.
        known, last = names_in(self.open()), self.manifest.icons
        return all(
            last[source][name] == mark if name in last.get(source, ()) else (source, name) in known
            for source, marks in icons.items()
            for name, mark in marks.items()
        )

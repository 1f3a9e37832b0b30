"""When a build may take the place of the release in its folder: only if nothing of that release is lost."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pipeline.engine.description import Sheet
from pipeline.release.changes import PLAYED_COLUMNS, compare
from pipeline.release.fates import icon_changes
from pipeline.release.verify.tasks import file_faults
from pipeline.release.write.folder import check_replaceable, holds_a_release, is_published_copy
from rota.errors import ReleaseError, RotaError
from rota.release import Release, schema
from rota.release.manifest import DEFINING_COLUMNS, PROTOCOL_SETTINGS, digest_of_rows, read_manifest
from rota.release.parquet import read_columns
from rota.task import Task

# A public copy's commitment covers the reference path too.
_MUST_STAY = PLAYED_COLUMNS | {"split", "reference_path"}


@dataclass(frozen=True)
class Destination:
    """A build's folder, and whether `--replace` was given. Each check raises `RotaError`.

    The first two refuse early what can be known early. `check_draft` decides, under the folder's lock.
    """

    folder: Path
    # Cache keys are made of the repr, and a release is the same whatever it took the place of.
    replace: bool = field(repr=False)

    def check_recipe(self, recipe: Mapping[str, Any]) -> None:
        """Refuse a folder that no build may have, and a recipe that drops the seed or an avoided release."""
        if is_published_copy(self.folder):
            raise RotaError(
                f"{self.folder} is a published copy, which no build replaces, even with --replace. Nothing "
                "was changed. Build or --extend into another --out, and then use `rota publish`."
            )
        check_replaceable(self.folder)
        with suppress(ReleaseError):
            earlier = read_manifest(self.folder)
            if earlier.seed != int(recipe["seed"]):
                self._refuse("has another seed")
            if set(earlier.recipe["icons"]["avoid"]) - set(recipe["icons"]["avoid"]):
                self._refuse("would drop a release that it avoids")

    def check_tasks(self, stays: Callable[[dict[str, Any]], bool]) -> None:
        """Refuse a build that is known by now to lose or change a task. `stays` judges a stored row."""
        with suppress(ReleaseError):
            rows = Release(self.folder).table([*DEFINING_COLUMNS, "solid_id"]).to_pylist()
            self._refuse_for([row["task_id"] for row in rows if not stays(row)])

    def check_draft(self, draft: Release) -> None:
        """Refuse a finished release unless it has every task of the earlier one, as it was."""
        self.check_recipe(draft.manifest.recipe)
        if self.replace or not holds_a_release(self.folder):
            return
        if (earlier := _whole_release(self.folder)) is None:
            if _stated_digest(self.folder) != draft.digest:
                self._refuse("may have other tasks, which cannot be told as that release is damaged")
        elif earlier.manifest.tables != draft.manifest.tables:
            changes = compare(earlier, draft)
            changed = (name for name, columns in changes.columns.items() if _MUST_STAY.intersection(columns))
            self._refuse_for([*changes.retired, *changed])
            if forgotten := _retired_solids(earlier) - _retired_solids(draft):
                self._refuse(f"would forget that it has retired {min(forgotten)}")
            if uncredited := [name for name in earlier if _loses_credit(earlier[name], draft[name])]:
                self._refuse(f"would drop the author or the licence of {uncredited[0]}")

    def changes_by(self, draft: Release) -> Sheet | None:
        """How a draft that has passed `check_draft` differs from the release that it is about to replace."""
        with suppress(ReleaseError):
            if earlier := _whole_release(self.folder):
                remarks = ["Every earlier task is played as before."]
                if self.replace and earlier.manifest.tables != draft.manifest.tables:
                    remarks = [compare(earlier, draft).totals.in_short()]
                return icon_changes(earlier, draft, "the release that this one replaced", remarks)
        return None

    def _refuse_for(self, task_ids: Collection[str]) -> None:
        if task_ids:
            self._refuse(
                f"would lose, change or move {len(task_ids):,} of its tasks, such as {min(task_ids)}"
            )

    def _refuse(self, cause: str) -> None:
        if not self.replace:
            raise RotaError(
                f"{self.folder} holds a release, and this build {cause}. Nothing was changed. To make its "
                f"next version, use --extend {self.folder} with a new --out. To give it up for good, add "
                "--replace."
            )


def _retired_solids(release: Release) -> set[str]:
    return set(release.table(["solid_id"], schema.RETIRED_FILE)["solid_id"].to_pylist())


def _loses_credit(before: Task, after: Task) -> bool:
    return bool((before.author and not after.author) or (before.license and not after.license))


def _whole_release(folder: Path) -> Release | None:
    with suppress(ReleaseError):
        if not file_faults(folder):
            return Release(folder)
    return None


def _stated_digest(folder: Path) -> str | None:
    """The digest of a damaged release, from its manifest or else from its tasks."""
    with suppress(ReleaseError):
        return read_manifest(folder).digest
    with suppress(ReleaseError):
        files = folder.glob(f"{schema.TASKS_FOLDER}/*.parquet")
        rows = (row for file in files for row in read_columns(file, DEFINING_COLUMNS).to_pylist())
        return digest_of_rows(rows, PROTOCOL_SETTINGS)
    return None

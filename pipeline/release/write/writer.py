"""Write a finished build as a release folder. No time or path goes in, so equal builds give equal bytes."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Self

from pipeline.engine.description import PICTURES_SHOWN, Described, Pictures, ResultColumn, Sheet, path_figures
from pipeline.engine.run import BuildRun
from pipeline.release.changes import Totals
from pipeline.release.fates import icon_changes, icon_fates
from pipeline.release.verify.tasks import file_faults, table_faults
from pipeline.release.write.card_edits import keep_card_edits
from pipeline.release.write.replacing import Destination
from pipeline.release.write.rows import Contents, digest_of
from pipeline.release.write.sealing import seal_release
from pipeline.release.write.seeds import forget_seed
from pipeline.release.write.shards import as_tables, write_table
from rota.errors import RotaError
from rota.files.swap import replacing
from rota.progress import progress
from rota.release import Release, schema
from rota.release.manifest import PROTOCOL_SETTINGS, Manifest, file_sha256


@dataclass(frozen=True)
class Written(Described):
    """A release that was put in place."""

    folder: Annotated[Path, "Where it is."]
    sha256: Annotated[str, "The hash of its manifest.json, which itself may hold a secret seed."]
    # Worked out at the swap, since a release that was replaced is gone afterwards.
    changes: Annotated[Sheet | None, "Its icons against those of the release before it."] = field(
        default=None, compare=False
    )

    @classmethod
    def at(cls, folder: Path) -> Self:
        """Describe the release that is in a folder now."""
        return cls(folder, file_sha256(folder / schema.MANIFEST))

    @classmethod
    def columns(cls) -> list[ResultColumn]:
        return [ResultColumn(name, str(kind), meaning) for name, kind, meaning in schema.TASK_COLUMNS]

    @classmethod
    def figures(cls, rows: Mapping[str, Self]) -> dict[str, Any]:
        (written,) = rows.values()
        release = Release(written.folder)
        counts = release.manifest.counts
        return {
            "rows": len(release),
            "counts": "{tasks:,} tasks ({train:,} train, {test:,} test), {rejects:,} rejects".format(
                **counts
            ),
            "icons": icon_fates(release),
            "changes": written.changes or "No earlier release to compare with.",
            "folder": written.folder,
            "digest": release.digest[:12],  # in full, it would push every value off a small screen
            "private": release.private,
            "pictures": Pictures({name: release.icon_png(name) for name in islice(release, PICTURES_SHOWN)}),
            **path_figures(release.table(["reference_length"])["reference_length"].to_pylist()),
        }

    def is_in_place(self) -> bool:
        """Whether the folder still holds this very release, whole."""
        try:
            has_card = (self.folder / schema.CARD).is_file()
            return has_card and self == self.at(self.folder) and not file_faults(self.folder)
        except (OSError, RotaError):
            return False


def write_release(
    contents: Contents, destination: Destination, run: BuildRun, lineage: Mapping[str, Any]
) -> Written:
    """Write a release, and swap it into place. Refuse contents that are not what `run` has checked."""
    run.require_checked(vars(contents))
    folder, changes = destination.folder, None

    def before_the_swap(place: Path) -> None:
        nonlocal changes
        destination.check_draft(new := Release(draft))
        if parent and "changes" not in lineage:
            remarks = [Totals(**manifest.changes).in_short()]
            changes = icon_changes(parent, new, "the release that this one extends", remarks)
        else:
            changes = destination.changes_by(new)
        keep_card_edits(place, draft)
        forget_seed(place, run.cache)

    try:
        with replacing(folder, before_the_swap) as draft:
            # Only now is the parent opened, as even --replace does not ask to lose another extension's tasks.
            parent = contents.inherited.release if contents.inherited else None
            _write_tables(contents, draft, run)
            entries = {**_entries(contents), **lineage}
            manifest = seal_release(draft, entries, None if "changes" in lineage else parent)
            if faults := file_faults(draft) or table_faults(Release(draft)) or _changed(manifest, contents):
                raise RotaError(f"The new release is faulty, so {folder} was left as it was: {faults[0]}")
            written = Written(folder, Written.at(draft).sha256)
    except OSError as error:
        raise RotaError(
            f"Cannot write the release to {folder}: {error.strerror or error}. Any earlier release there is "
            "unchanged, and the same command carries on from the cache."
        ) from None
    return replace(written, changes=changes)


def _write_tables(contents: Contents, folder: Path, run: BuildRun) -> None:
    """Write everything, a row group at a time."""
    pictures = run.pictures_of(reject.origin.id for reject in contents.references.table.rejects)
    for split, count in Counter(contents.splits.values()).items():
        tasks = progress(contents.task_rows(split), f"{split} tasks", count)
        write_table(folder, schema.TASKS_FOLDER, as_tables(schema.TASKS_FOLDER, tasks), split)
        write_table(
            folder, schema.STEPS_FOLDER, progress(contents.step_rows(split), f"{split} steps", count), split
        )
    write_table(
        folder, schema.MESHES_FOLDER, progress(contents.mesh_rows(), "meshes", len(contents.families))
    )
    write_table(folder, schema.ICONS_FILE, as_tables(schema.ICONS_FILE, contents.icon_rows()))
    write_table(folder, schema.REJECTS_FILE, as_tables(schema.REJECTS_FILE, contents.reject_rows(pictures)))
    write_table(folder, schema.RETIRED_FILE, as_tables(schema.RETIRED_FILE, contents.inherited.retired))
    if avoided := contents.provenance.avoided:
        write_table(folder, schema.AVOIDED_FILE, as_tables(schema.AVOIDED_FILE, avoided))


def _entries(contents: Contents) -> dict[str, Any]:
    sides = Counter(contents.splits.values())
    return {
        "format": schema.FORMAT_NAME,
        "format_version": schema.FORMAT_VERSION,
        "digest": digest_of(contents.splits, contents.inherited, contents.scrambles),
        "recipe": contents.recipe,
        "protocol": PROTOCOL_SETTINGS,
        "counts": {
            "tasks": sides.total(),
            **{split: sides[split] for split in schema.SPLITS},
            "solids": len(contents.families),
            "rejects": len(contents.earlier_rejects()) + len(contents.references.table.rejects),
        },
        "libraries": contents.libraries,
        **contents.provenance.entries,
    }


def _changed(manifest: Manifest, contents: Contents) -> list[str]:
    """Compared with the parent's files, an inherited task may be played otherwise only by a shorter path."""
    paths = (it for solid in contents.completed.values() for it in solid.tasks.items())
    refuted = sum(len(path) < contents.inherited.kept[name].traits.length for name, (path, _, _) in paths)
    changed = manifest.changes.get("changed_in_play", 0) - refuted
    return [f"{changed:,} of the inherited tasks have changed."] if changed > 0 else []

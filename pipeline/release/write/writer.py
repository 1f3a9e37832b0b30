"""Write a finished build as a release folder. No time or path goes in, so equal builds give equal bytes."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Self

from pipeline.engine.description import PICTURES_SHOWN, Described, Pictures, ResultColumn, path_figures
from pipeline.engine.run import BuildRun
from pipeline.release.verify.tasks import file_faults, table_faults
from pipeline.release.write.replacing import Destination
from pipeline.release.write.rows import Contents
from pipeline.release.write.sealing import seal_release
from pipeline.release.write.seeds import forget_seed
from pipeline.release.write.shards import as_tables, write_table
from rota.code_version import library_version
from rota.errors import RotaError
from rota.files.swap import replacing
from rota.progress import progress
from rota.release import Release, schema
from rota.release.manifest import PROTOCOL_SETTINGS, file_sha256, read_manifest, task_digest


@dataclass(frozen=True)
class Written(Described):
    """A release that was put in place."""

    folder: Annotated[Path, "Where it is."]
    sha256: Annotated[str, "The hash of its manifest.json, which itself may hold a secret seed."]

    @classmethod
    def at(cls, folder: Path) -> Self:
        """Describe the release that is in a folder now."""
        return cls(folder, file_sha256(folder / schema.MANIFEST))

    @property
    def manifest(self) -> dict[str, Any]:
        """Its manifest.json."""
        return read_manifest(self.folder)

    @classmethod
    def columns(cls) -> list[ResultColumn]:
        return [ResultColumn(name, str(kind), meaning) for name, kind, meaning in schema.TASK_COLUMNS]

    @classmethod
    def figures(cls, rows: Mapping[str, Self]) -> dict[str, Any]:
        (written,) = rows.values()
        release = Release(written.folder)
        shown = islice(release, PICTURES_SHOWN)
        return {
            "rows": len(release),
            "folder": written.folder.resolve(),
            "digest": release.digest,
            "private": release.private,
            "counts": release.manifest["counts"],
            "pictures": Pictures({task_id: release.icon_png(task_id) for task_id in shown}),
            **path_figures(release.table(["reference_length"])["reference_length"].to_pylist()),
        }

    def is_in_place(self) -> bool:
        """Whether the folder still holds this very release, whole, and this version would write the same."""
        try:
            same = self == self.at(self.folder) and self.manifest.get("libraries") == library_versions()
            return same and not file_faults(self.folder)
        except (OSError, RotaError):
            return False


def write_release(
    contents: Contents,
    destination: Destination,
    run: BuildRun,
    lineage: Mapping[str, Any],
    parent: Release | None,
) -> Written:
    """Write a release, and swap it into place. Refuse contents that are not what `run` has checked."""
    run.require_checked(vars(contents))
    folder = destination.folder

    def before_the_swap(place: Path) -> None:
        destination.check_draft(Release(draft))
        forget_seed(place, run.cache)

    try:
        with replacing(folder, before_the_swap) as draft:
            # Even --replace does not ask to lose what another extension has added meanwhile.
            if parent is not None and read_manifest(parent.path) != parent.manifest:
                raise RotaError(f"{parent.path} was replaced during the build. Repeat the command.")
            _write_files(contents, draft, run, lineage, parent)
            if faults := file_faults(draft) or table_faults(Release(draft)):
                raise RotaError(f"The new release is faulty, so {folder} was left as it was: {faults[0]}")
            written = Written(folder, Written.at(draft).sha256)
    except OSError as error:
        raise RotaError(
            f"Cannot write the release to {folder}: {error.strerror or error}. Any earlier release there is "
            "unchanged, and the same command carries on from the cache."
        ) from None
    return written


def library_versions() -> dict[str, str | None]:
    """The version of each library that can change a release's bytes."""
    names = "manifold3d numba numpy pillow pyarrow resvg scipy shapely skia-pathops svgpathtools trimesh"
    return {name: library_version(name) for name in ["rota-bench", *names.split()]}


def _write_files(
    contents: Contents, folder: Path, run: BuildRun, lineage: Mapping[str, Any], parent: Release | None
) -> None:
    """Write everything, a row group at a time."""
    solid_ids, rejects = sorted(contents.references.table.icon_ids), contents.references.table.rejects
    pictures = run.pictures_of(reject.origin.id for reject in rejects)
    for split in schema.SPLITS:
        task_ids = contents.task_ids(split)
        tasks = map(contents.task_row, progress(task_ids, f"{split} tasks"))
        write_table(folder, schema.TASKS_FOLDER, as_tables(schema.TASKS_FOLDER, tasks), split)
        steps = map(contents.step_rows, progress(task_ids, f"{split} steps"))
        write_table(folder, schema.STEPS_FOLDER, steps, split)
    write_table(folder, schema.MESHES_FOLDER, map(contents.mesh_row, progress(solid_ids, "meshes")))
    write_table(folder, schema.ICONS_FILE, as_tables(schema.ICONS_FILE, contents.icon_rows()))
    write_table(folder, schema.REJECTS_FILE, as_tables(schema.REJECTS_FILE, contents.reject_rows(pictures)))
    provenance = contents.provenance
    for table, rows in ((schema.RETIRED_FILE, provenance.retired), (schema.AVOIDED_FILE, provenance.avoided)):
        if rows:
            write_table(folder, table, as_tables(table, rows))
    definitions = (
        (task_id, contents.references.origin(task_id).sha256, split, contents.scrambles[task_id].path)
        for task_id, split in contents.splits.items()
    )
    digest = task_digest(definitions, PROTOCOL_SETTINGS)
    sides = Counter(contents.splits.values())
    entries = {
        "format": schema.FORMAT_NAME,
        "format_version": schema.FORMAT_VERSION,
        "digest": digest,
        "recipe": contents.recipe,
        "protocol": PROTOCOL_SETTINGS,
        "counts": {
            "tasks": sides.total(),
            **{split: sides[split] for split in schema.SPLITS},
            "solids": len(solid_ids),
            "rejects": len(rejects),
        },
        "libraries": library_versions(),
    }
    seal_release(folder, {**entries, **provenance.entries, **lineage}, parent)

"""Write a finished build as a release folder. No time or path goes in, so equal builds give equal bytes."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.engine.description import PICTURES_SHOWN, Column, Described, Pictures, path_figures
from pipeline.engine.run import BuildRun
from pipeline.release.contents import Contents
from pipeline.release.folder import check_replaceable
from pipeline.release.sealing import seal_release
from pipeline.release.verify import file_faults, table_faults
from rota.code_version import library_version
from rota.errors import RotaError
from rota.files.swap import replacing
from rota.progress import progress
from rota.release import Release, schema
from rota.release.manifest import PROTOCOL_SETTINGS, read_manifest, task_digest

Item = TypeVar("Item")

TASKS_A_SHARD = 4096
SOLIDS_A_SHARD = 1024
_TASKS_A_ROW_GROUP = 256


@dataclass(frozen=True)
class Written(Described):
    """A release that was put in place."""

    folder: Annotated[Path, "Where it is."]
    manifest: Annotated[dict[str, Any], "Its manifest.json."]

    @classmethod
    def columns(cls) -> list[Column]:
        return [Column(name, str(kind), meaning) for name, kind, meaning in schema.TASK_COLUMNS]

    @classmethod
    def figures(cls, rows: Mapping[str, Self]) -> dict[str, Any]:
        (written,) = rows.values()
        release = Release(written.folder)
        shown = islice(release, PICTURES_SHOWN)
        return {
            "rows": len(release),
            "folder": written.folder.resolve(),
            "digest": release.digest,
            "counts": release.manifest["counts"],
            "pictures": Pictures({task_id: release.icon_png(task_id) for task_id in shown}),
            **path_figures(release.table(["reference_length"])["reference_length"].to_pylist()),
        }

    def is_in_place(self) -> bool:
        """Whether the folder still holds this very release, whole, and this version would write the same."""
        try:
            same = read_manifest(self.folder) == self.manifest | {"libraries": _libraries()}
            return same and not file_faults(self.folder)
        except (OSError, RotaError):
            return False


def write_release(contents: Contents, folder: Path, run: BuildRun) -> Written:
    """Write a release, and swap it into `folder`. Refuse contents that are not what `run` has checked."""
    run.require_checked(vars(contents))
    try:
        with replacing(folder, check_replaceable) as draft:
            manifest = _write_files(contents, draft)
            if faults := file_faults(draft) or table_faults(Release(draft)):
                raise RotaError(f"The new release is faulty, so {folder} was left as it was: {faults[0]}")
    except OSError as error:
        raise RotaError(
            f"Cannot write the release to {folder}: {error.strerror or error}. Any earlier release there is "
            "unchanged, and the same command carries on from the cache."
        ) from None
    return Written(folder, manifest)


def _libraries() -> dict[str, str | None]:
    names = "manifold3d numba numpy pillow pyarrow resvg scipy shapely skia-pathops svgpathtools trimesh"
    return {name: library_version(name) for name in ["rota-bench", *names.split()]}


def _chunks(items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def _write_parquet(path: Path, columns: pa.Schema, row_groups: Iterable[pa.Table]) -> None:
    # This note is what makes Hugging Face `datasets` decode the image columns.
    images = {field.name: {"_type": "Image"} for field in columns if field.type == schema.IMAGE}
    note = {"huggingface": json.dumps({"info": {"features": images}})}
    columns = columns.with_metadata({**columns.metadata, **note})
    path.parent.mkdir(exist_ok=True)
    text = [field.name for field in columns if field.type == pa.string()]
    options = {"compression": "zstd", "use_dictionary": False, "write_page_checksum": True}
    with path.open("wb") as file, pq.ParquetWriter(file, columns, write_statistics=text, **options) as writer:
        for table in row_groups:
            writer.write_table(table)


def _write_files(contents: Contents, folder: Path) -> dict[str, Any]:
    """Write everything, a row group at a time. Return the manifest."""
    solid_ids = sorted(contents.references.table.icon_ids)
    with progress(None, "release", len(contents.splits) + len(solid_ids)) as bar:

        def counted(table: pa.Table) -> pa.Table:
            bar.update(len(table))
            return table

        for split in schema.SPLITS:
            for number, shard in enumerate(_chunks(contents.task_ids(split), TASKS_A_SHARD)):
                groups = (list(map(contents.task_row, ids)) for ids in _chunks(shard, _TASKS_A_ROW_GROUP))
                tables = (counted(pa.Table.from_pylist(rows, schema.TASKS)) for rows in groups)
                name = f"{split}-{number:05}.parquet"
                _write_parquet(folder / schema.TASKS_FOLDER / name, schema.TASKS, tables)
        # A row group for each solid, so that a reader takes only the meshes that it uses.
        for number, shard in enumerate(_chunks(solid_ids, SOLIDS_A_SHARD)):
            tables = (counted(contents.mesh_row(name)) for name in shard)
            _write_parquet(folder / schema.MESHES_FOLDER / f"part-{number:05}.parquet", schema.MESHES, tables)
    rejects = pa.Table.from_pylist(contents.reject_rows(), schema.REJECTS)
    _write_parquet(folder / schema.REJECTS_FILE, schema.REJECTS, [rejects])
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
        "libraries": _libraries(),
    }
    return seal_release(folder, entries)

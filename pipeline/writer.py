"""Write a finished build as a release folder. No time or path goes in, so equal builds give equal bytes."""

import json
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.build import Build
from pipeline.cache import pack
from pipeline.card import dataset_card
from pipeline.code_version import library_version
from pipeline.publish import replacing
from pipeline.rows import mesh_row, task_row
from pipeline.runner import Stage
from pipeline.verify import file_faults
from rota import schema
from rota.errors import RotaError
from rota.manifest import PROTOCOL_SETTINGS, file_sha256, task_digest
from rota.progress import progress

Item = TypeVar("Item")

TASKS_A_SHARD = 4096
SOLIDS_A_SHARD = 1024
_TASKS_A_ROW_GROUP = 256
_LIBRARIES = (
    "rota-bench",
    "manifold3d",
    "numba",
    "numpy",
    "pillow",
    "pyarrow",
    "resvg",
    "scipy",
    "shapely",
    "skia-pathops",
    "svgpathtools",
    "trimesh",
)


def write_release(build: Build) -> dict[str, Any]:
    """Put the release in its folder, unless it is there already, and return its manifest."""
    stage = Stage("release", write_release)
    results = (build.solids, build.fidelity, build.targets, build.scrambles, build.shortest, build.references)
    inputs = [
        build.recipe,
        build.icons,
        build.splits,
        build.families,
        build.rejects(),
        library_version("rota-bench"),
    ]
    key = stage.key([*inputs, *(entry for entries in results for entry in entries.values())])
    folder, tally, began = build.options.folder, build.tallies[stage.name], time.perf_counter()
    if (known := build.cache.find(stage.name, key)) and _holds(folder, known.note):
        tally.hits, text = 1, known.note
    else:
        with replacing(folder) as draft:
            text = _write_files(build, draft)
            if faults := file_faults(draft):
                raise RotaError(f"The new release is faulty, so {folder} was left as it was: {faults[0]}")
        build.cache.store(stage.name, key, pack(text, None))
        tally.misses = 1
    tally.seconds = time.perf_counter() - began
    return dict(json.loads(text))


def _holds(folder: Path, manifest: bytes) -> bool:
    try:
        return (folder / schema.MANIFEST).read_bytes() == manifest and not file_faults(folder)
    except (OSError, RotaError):
        return False


def _chunks(items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def _write_parquet(path: Path, columns: pa.Schema, row_groups: Iterable[pa.Table]) -> None:
    # This note is what makes Hugging Face `datasets` decode the image columns.
    images = {field.name: {"_type": "Image"} for field in columns if field.type == schema.IMAGE}
    columns = columns.with_metadata(
        {**columns.metadata, "huggingface": json.dumps({"info": {"features": images}})}
    )
    path.parent.mkdir(exist_ok=True)
    text = [field.name for field in columns if field.type == pa.string()]
    with (
        path.open("wb") as file,
        pq.ParquetWriter(
            file,
            columns,
            compression="zstd",
            use_dictionary=False,
            write_statistics=text,
            write_page_checksum=True,
        ) as writer,
    ):
        for table in row_groups:
            writer.write_table(table)


def _write_files(build: Build, folder: Path) -> bytes:
    """Write everything, a row group at a time. Returns the manifest's bytes."""
    with progress(None, "release", len(build.splits) + len(build.solid_ids)) as bar:

        def counted(table: pa.Table) -> pa.Table:
            bar.update(len(table))
            return table

        for split in schema.SPLITS:
            task_ids = [task_id for task_id, side in build.splits.items() if side == split]
            for number, shard in enumerate(_chunks(task_ids, TASKS_A_SHARD)):
                groups = (
                    [task_row(build, task_id) for task_id in ids]
                    for ids in _chunks(shard, _TASKS_A_ROW_GROUP)
                )
                tables = (counted(pa.Table.from_pylist(rows, schema.TASKS)) for rows in groups)
                _write_parquet(
                    folder / schema.TASKS_FOLDER / f"{split}-{number:05}.parquet", schema.TASKS, tables
                )
        # A row group for each solid, so that a reader takes only the meshes that it uses.
        for number, shard in enumerate(_chunks(build.solid_ids, SOLIDS_A_SHARD)):
            tables = (counted(mesh_row(build, name)) for name in shard)
            _write_parquet(folder / schema.MESHES_FOLDER / f"part-{number:05}.parquet", schema.MESHES, tables)
    rejects = build.rejects()
    _write_parquet(
        folder / schema.REJECTS_FILE, schema.REJECTS, [pa.Table.from_pylist(rejects, schema.REJECTS)]
    )
    digest = task_digest(
        (
            (
                task_id,
                build.icons[build.planned[task_id].solid_id].sha256,
                split,
                build.scrambles[task_id].note.path,
            )
            for task_id, split in build.splits.items()
        ),
        PROTOCOL_SETTINGS,
    )
    (folder / schema.CARD).write_bytes(dataset_card(build, digest).encode())
    sides = Counter(build.splits.values())
    manifest = {
        "format": schema.FORMAT_NAME,
        "format_version": schema.FORMAT_VERSION,
        "digest": digest,
        "recipe": build.recipe.model_dump(),
        "protocol": PROTOCOL_SETTINGS,
        "counts": {
            "tasks": sides.total(),
            **{split: sides[split] for split in schema.SPLITS},
            "solids": len(build.solid_ids),
            "rejects": len(rejects),
        },
        "libraries": {name: library_version(name) for name in _LIBRARIES},
        "files": dict(
            sorted(
                (p.relative_to(folder).as_posix(), file_sha256(p)) for p in folder.rglob("*") if p.is_file()
            )
        ),
    }
    text = (json.dumps(manifest, indent=2) + "\n").encode()
    (folder / schema.MANIFEST).write_bytes(text)
    return text

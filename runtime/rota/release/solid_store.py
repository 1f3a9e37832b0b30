"""The solids of a release, read one at a time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from rota.errors import ReleaseError
from rota.release.manifest import damaged, read_manifest
from rota.release.parquet import open_parquet, reading
from rota.render.mesh import Mesh
from rota.render.silhouette import Silhouettes
from rota.task import LoadedSolid

# Room for the published release, at about 0.2 MB a solid.
_SOLIDS_IN_MEMORY = 1024


class SolidStore:
    """Reads each solid of a release when it is first needed, and keeps the latest in memory.

    It keeps no file open, since Windows could then not replace the release's folder.
    """

    def __init__(self, folder: Path, files: dict[str, str]) -> None:
        self._folder, self._files = folder, files
        self._unindexed = sorted((name for name in files if name.startswith("meshes/")), reverse=True)
        self._places: dict[str, tuple[str, int]] = {}
        self._lock = threading.Lock()
        self._layout = lru_cache(4)(self._read_layout)
        self._cached = lru_cache(_SOLIDS_IN_MEMORY)(self._read_solid)

    def __reduce__(self) -> tuple[Any, ...]:
        return SolidStore, (self._folder, self._files)

    def solid(self, solid_id: str) -> LoadedSolid:
        """Return a solid, ready to be drawn."""
        return self._cached(solid_id)

    def icon_png(self, solid_id: str) -> bytes:
        """Return the picture of the icon that a solid was made from."""
        _, row = self._read_row(solid_id, ["icon_image"])
        return bytes(row["icon_image"][0]["bytes"].as_py())

    def _read_solid(self, solid_id: str) -> LoadedSolid:
        columns = ["vertices", "faces", "symmetries"]
        path, row = self._read_row(solid_id, columns)
        with reading(path):
            vertices, faces, symmetries = (np.from_dlpack(row[name][0].values.flatten()) for name in columns)
            mesh = Mesh(vertices.reshape(-1, 3), faces.reshape(-1, 3))
            return LoadedSolid(Silhouettes(mesh), np.asarray(symmetries, np.float64).reshape(-1, 3, 3))

    def _read_row(self, solid_id: str, columns: list[str]) -> tuple[Path, pa.Table]:
        with self._lock:
            while solid_id not in self._places and self._unindexed:
                self._index_shard(self._unindexed[-1])
                self._unindexed.pop()
            if solid_id not in self._places:
                raise damaged(self._folder / "meshes", f"it has no solid {solid_id}")
            name, row = self._places[solid_id]
            with self._open(name) as (file, first_rows):
                group = int(np.searchsorted(first_rows, row, side="right")) - 1
                table = file.read_row_group(group, columns=columns, use_threads=False).select(columns)
            return self._folder / name, table.slice(row - first_rows[group], 1)

    def _index_shard(self, name: str) -> None:
        with self._open(name) as (file, _):
            ids = file.read(columns=["solid_id"], use_threads=False)["solid_id"].to_pylist()
        self._places.update((solid_id, (name, row)) for row, solid_id in enumerate(ids))

    @contextmanager
    def _open(self, name: str) -> Iterator[tuple[pq.ParquetFile, list[int]]]:
        """The file, and the first row of each of its row groups."""
        with reading(path := self._folder / name), pa.OSFile(str(path)) as source:
            status = path.stat()
            metadata, first_rows = self._layout(name, (status.st_ino, status.st_mtime_ns, status.st_size))
            yield open_parquet(source, metadata), first_rows

    def _read_layout(self, name: str, stamp: object) -> tuple[pq.FileMetaData, list[int]]:
        """Another `stamp` is another file, which will do only if it has the same hash."""
        metadata = pq.read_metadata(self._folder / name)
        if read_manifest(self._folder)["files"].get(name) != self._files[name]:
            raise ReleaseError(f"{self._folder} was rebuilt after it was opened. Load it again.")
        sizes = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
        return metadata, np.cumsum([0, *sizes[:-1]]).tolist()

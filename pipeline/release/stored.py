"""A release's tables as they are stored, which for an earlier version is without the later columns."""

from collections.abc import Iterator

import pyarrow as pa

from rota.release import Release
from rota.release.parquet import open_parquet, reading


def stored_files(release: Release, table: str) -> list[str]:
    """List the files of a table, which is given by its folder or by its one file."""
    return sorted(name for name in release.manifest["files"] if name.split("/")[0] == table)


def stored_columns(release: Release, table: str, known: pa.Schema) -> list[str]:
    """List those of the `known` columns that the table has."""
    for name in stored_files(release, table)[:1]:
        with reading(release.path / name), open_parquet(release.path / name) as file:
            return [column for column in known.names if column in file.schema_arrow.names]
    return []


def stored_batches(release: Release, table: str, known: pa.Schema, rows: int) -> Iterator[pa.RecordBatch]:
    """Read those of the `known` columns that the table has, up to `rows` rows at a time."""
    columns = stored_columns(release, table, known)
    for name in stored_files(release, table):
        with reading(release.path / name), open_parquet(release.path / name) as file:
            yield from (batch.select(columns) for batch in file.iter_batches(rows, columns=columns))

"""A release's tables as they are stored, which for an earlier version is without the later columns.

A table is named by its folder, or by its one file.
"""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from rota.release import Release, schema
from rota.release.parquet import open_parquet, reading


def file_pattern(table: str) -> str:
    """Give the wildcard pattern of a table's files."""
    return f"{table}/*.parquet" if table in schema.FOLDERS else table


def stored_files(release: Release, table: str) -> list[str]:
    """List the files of a table."""
    return sorted(name for name in release.manifest.files if schema.table_of(name) == table)


def stored_columns(release: Release, table: str) -> list[str]:
    """List those of the format's columns that the table has."""
    for name in stored_files(release, table)[:1]:
        with reading(release.path / name), open_parquet(release.path / name) as file:
            return [column for column in schema.TABLES[table].names if column in file.schema_arrow.names]
    return []


def stored_batches(release: Release, table: str, rows: int, split: str = "") -> Iterator[pa.RecordBatch]:
    """Read the format's columns that the table has, up to `rows` rows at a time, of one split or all."""
    columns = stored_columns(release, table)
    for name in (name for name in stored_files(release, table) if name.rpartition("/")[2].startswith(split)):
        with reading(release.path / name), open_parquet(release.path / name) as file:
            yield from (batch.select(columns) for batch in file.iter_batches(rows, columns=columns))


def stored_rows(release: Release, table: str, split: str = "") -> Iterator[dict[str, Any]]:
    """Yield each row of a table as it is stored, from the files of one split or from all."""
    return (row for batch in stored_batches(release, table, 256, split) for row in batch.to_pylist())

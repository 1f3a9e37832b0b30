"""Reading a release's Parquet files, so that damage becomes an error that says what to do."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from rota.release import schema
from rota.release.manifest import damaged


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn any failure to read `path` inside the block into a `ReleaseError` that names it."""
    try:
        yield
    except FileNotFoundError:
        raise damaged(path, "the file is missing") from None
    except (OSError, pa.ArrowException, ValueError, KeyError, TypeError) as error:
        raise damaged(path, str(error).strip().split("\n")[0].rstrip(".")) from None


def open_parquet(path: Path | pa.NativeFile, metadata: pq.FileMetaData | None = None) -> pq.ParquetFile:
    """Open a file so that each page is checked against its checksum as it is read."""
    # No read-ahead threads: they would not survive the fork of a vector env.
    return pq.ParquetFile(path, metadata=metadata, page_checksum_verification=True, pre_buffer=False)


def read_columns(path: Path, columns: Sequence[str], of_table: str = schema.TASKS_FOLDER) -> pa.Table:
    """Read these columns of a file, in this order. An optional one that the file lacks is all nulls."""
    with reading(path), open_parquet(path) as file:
        table = file.read(columns=list(columns), use_threads=False)
        for name in set(columns).intersection(schema.OPTIONAL[of_table]).difference(table.column_names):
            field = schema.TABLES[of_table].field(name)
            table = table.append_column(field, pa.nulls(file.metadata.num_rows, field.type))
        return table.select(list(columns))

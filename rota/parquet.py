"""Reading a release's Parquet files, so that damage becomes an error that says what to do."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from rota.manifest import damaged


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise damaged(path, "the file is missing") from None
    except (OSError, pa.ArrowException, ValueError, KeyError, TypeError) as error:
        raise damaged(path, str(error).strip().split("\n")[0].rstrip(".")) from None


def open_parquet(path: Path) -> pq.ParquetFile:
    # No read-ahead threads: they would not survive the fork of a vector env.
    return pq.ParquetFile(path, page_checksum_verification=True, pre_buffer=False)


def read_columns(path: Path, columns: Sequence[str]) -> pa.Table:
    with reading(path), open_parquet(path) as file:
        return file.read(columns=list(columns), use_threads=False).select(list(columns))

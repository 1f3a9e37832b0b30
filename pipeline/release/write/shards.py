"""Writing one table of a release, from a stream of rows, into files and row groups of bounded size."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from rota.release import schema


class Sizes(NamedTuple):
    """The rows in a row group, and the row groups in a file. None puts them all in one file."""

    rows: int
    groups: int | None


SIZES = {
    schema.TASKS_FOLDER: Sizes(256, 16),
    schema.STEPS_FOLDER: Sizes(2048, 16),
    # A row group for each solid, so that a reader takes only the meshes that it uses.
    schema.MESHES_FOLDER: Sizes(1, 1024),
    schema.ICONS_FILE: Sizes(8192, None),
    schema.REJECTS_FILE: Sizes(1024, None),
    schema.RETIRED_FILE: Sizes(1024, None),
    schema.AVOIDED_FILE: Sizes(1024, None),
}


def as_tables(table: str, rows: Iterable[Mapping[str, Any]]) -> Iterator[pa.Table]:
    """Gather a table's rows, given as dicts, into the pieces that `write_table` takes."""
    remaining = iter(rows)
    while some := list(islice(remaining, SIZES[table].rows)):
        yield pa.Table.from_pylist(some, schema.TABLES[table])


def write_table(
    folder: Path, table: str, pieces: Iterable[pa.Table | pa.RecordBatch], prefix: str = "part"
) -> None:
    """Write a table of the release in `folder`, from pieces of any length.

    A table that is a folder gets the files `PREFIX-00000.parquet` and on, and none if it has no rows. The
    pieces may lack optional columns, as those of an earlier release do, and the files then lack them too.
    """
    rows, groups_a_file = SIZES[table]
    groups = _regrouped(pieces, rows)
    if groups_a_file is None:
        _write_file(folder / table, table, next(groups, schema.TABLES[table].empty_table()), groups)
        return
    for number, first in enumerate(groups):
        path = folder / table / f"{prefix}-{number:05}.parquet"
        _write_file(path, table, first, islice(groups, groups_a_file - 1))


def _regrouped(pieces: Iterable[pa.Table | pa.RecordBatch], rows: int) -> Iterator[pa.Table]:
    waiting, count = [], 0
    for piece in pieces:
        waiting.append(pa.table(piece))
        count += len(piece)
        while count >= rows:
            joined = pa.concat_tables(waiting)
            yield joined.slice(0, rows).combine_chunks()
            waiting, count = [joined.slice(rows)] if count > rows else [], count - rows
    if count:
        yield pa.concat_tables(waiting).combine_chunks()


def _write_file(path: Path, table: str, first: pa.Table, others: Iterable[pa.Table]) -> None:
    present = [column for column in schema.COLUMNS[table] if column[0] in first.column_names]
    # This note is what makes Hugging Face `datasets` decode the image columns.
    images = {name: {"_type": "Image"} for name, kind, _ in present if kind == schema.IMAGE}
    note = json.dumps({"info": {"features": images}})
    columns = schema.described(present, format=schema.FORMAT_NAME, huggingface=note)
    path.parent.mkdir(exist_ok=True)
    text = [name for name, kind, _ in present if kind == pa.string()]
    options = {"compression": "zstd", "use_dictionary": False, "write_page_checksum": True}
    with path.open("wb") as file, pq.ParquetWriter(file, columns, write_statistics=text, **options) as writer:
        for group in chain([first], others):
            writer.write_table(group.select(columns.names))

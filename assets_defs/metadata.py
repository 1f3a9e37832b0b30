"""What an asset shows in Dagster's UI."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any

import dagster as dg

from pipeline.build import Build
from pipeline.cache import Entry
from pipeline.card import length_histogram
from rota.images import data_url

_PICTURES = 4


def columns(**described: tuple[str, str]) -> dict[str, dg.TableSchema]:
    """Each keyword is a column, with its type and meaning."""
    listed = [dg.TableColumn(name, kind, meaning) for name, (kind, meaning) in described.items()]
    return {"dagster/column_schema": dg.TableSchema(listed)}


def pictures(
    build: Build, entries: Mapping[str, Entry], png_of: Callable[[Any], bytes]
) -> dg.MetadataValue[str]:
    pngs = ((name, png_of(build.cache.load(entry))) for name, entry in islice(entries.items(), _PICTURES))
    return dg.MetadataValue.md(" ".join(f"![{name}]({data_url(png)})" for name, png in pngs))


def lengths(paths: Iterable[tuple[int, ...] | None]) -> dict[str, Any]:
    counts = Counter(len(path) for path in paths if path)
    if not counts:
        return {"paths": 0}
    return {
        "paths": counts.total(),
        "mean_length": sum(length * count for length, count in counts.items()) / counts.total(),
        "length_histogram": dg.MetadataValue.md(length_histogram(counts)),
    }


def result(
    build: Build, stage: str, rows: Mapping[str, Entry | str], **more: Any
) -> dg.MaterializeResult[None]:
    """The data version is a hash of the content, since Dagster's own would ignore the recipe."""
    version = hashlib.sha256()
    for name, row in rows.items():
        version.update(f"{name} {row.digest if isinstance(row, Entry) else row}\n".encode())
    metadata = {"dagster/row_count": len(rows), **more}
    if tally := build.tallies.get(stage):
        metadata |= {"cache_hits": tally.hits, "cache_misses": tally.misses}
    if reasons := Counter(row["reason"] for row in build.rejects() if row["stage"] == stage):
        metadata["rejects"] = dg.MetadataValue.json(dict(reasons))
    return dg.MaterializeResult(metadata=metadata, data_version=dg.DataVersion(version.hexdigest()))

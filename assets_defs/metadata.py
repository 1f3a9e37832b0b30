"""What an asset shows in Dagster's UI."""

import dataclasses
import typing
from collections import Counter
from itertools import islice
from typing import Any

import dagster as dg

from pipeline.engine.run import BuildRun
from pipeline.engine.stage import Step
from pipeline.engine.tables import WHOLE, Table
from pipeline.release.card import length_histogram
from rota.release import schema
from rota.render.images import data_url

_PICTURES = 4


def column_schema(stage: Step) -> dg.TableSchema:
    """List the fields of a stage's result, each with the text that `Annotated` gives it."""
    if stage.name == "release":
        return dg.TableSchema([dg.TableColumn(n, str(kind), text) for n, kind, text in schema.TASK_COLUMNS])
    result = stage.type_of("return")
    fields = {f.name: f.type for f in dataclasses.fields(result)} if dataclasses.is_dataclass(result) else {}
    columns = [dg.TableColumn("id", "str", "The id of the solid or the task.")]
    for name, kind in (fields or {"value": result}).items():
        kind, text = typing.get_args(kind) if typing.get_origin(kind) is typing.Annotated else (kind, None)
        shown = getattr(kind, "__forward_arg__", None) or getattr(kind, "__name__", str(kind))
        columns.append(dg.TableColumn(name, shown, text))
    return dg.TableSchema(columns)


def describe(run: BuildRun, table: Table) -> dict[str, Any]:
    """Sum up a table: its counts, the stage's own figures, and the pictures and paths among its fields."""
    stage, items = run.graph.stages[table.stage], run.items(table.stage)
    if not run.is_on(stage.name):
        return {"dagster/row_count": len(items), "status": "skipped"}
    label, first = stage.label or stage.name, next(iter(items.values()))
    results = items[WHOLE.id] if stage.whole else items
    shown = dict(stage.figures(results)) if stage.figures else {}
    rows = results if hasattr(results, "__len__") else items
    shown["dagster/row_count"] = shown.pop("rows", len(rows))
    shown |= {"cache_hits": run.tallies[label].hits, "cache_misses": run.tallies[label].misses}
    if reasons := Counter(reject.why.reason for reject in table.rejects if reject.stage == label):
        shown["rejects"] = dict(reasons)
    pictured = counted = items
    if stage.name == "release":
        pictured, counted = run.items("targets"), run.items("references")
    if pictured is not items or isinstance(getattr(first, "png", None), bytes):
        pictures = (f"![{name}]({data_url(pictured[name].png)})" for name in islice(pictured, _PICTURES))
        shown["pictures"] = dg.MetadataValue.md(" ".join(pictures))
    if counted is not items or hasattr(first, "path"):
        lengths = Counter(len(result.path) for result in counted.values() if result.path)
        shown["paths"] = lengths.total()
        if lengths:
            shown["mean_length"] = sum(lengths.elements()) / lengths.total()
            shown["length_histogram"] = dg.MetadataValue.md(length_histogram(lengths))
    return shown

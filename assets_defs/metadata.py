"""What an asset shows in Dagster's UI."""

import re
from collections import Counter, defaultdict
from itertools import chain, zip_longest
from typing import Any

import dagster as dg
from tabulate import tabulate

from pipeline.engine.description import PathLengths, Pictures, columns_of, described_type
from pipeline.engine.run import BuildRun
from pipeline.engine.stage import Step
from pipeline.engine.tables import Reject, Table
from pipeline.rejection import explain_remedies
from pipeline.release.write.card import length_histogram, markdown_text
from rota.render.images import data_url

# The history stores each picture in every run, so a long list would swell it.
_REJECTS_PICTURED, _REJECTS_LISTED = 24, 500


def column_schema(stage: Step) -> dg.TableSchema:
    """List the fields of a stage's result."""
    result = stage.type_of("return")
    described = described_type(result)
    columns = described.columns() if described else columns_of(result)
    return dg.TableSchema([dg.TableColumn(*column) for column in columns])


def describe(run: BuildRun, table: Table) -> dict[str, Any]:
    """Sum up a table: what its results say of themselves, the cache's part, its rejects and its warnings."""
    stage = run.graph.stages[table.stage]
    if not run.is_on(stage.name):
        return {"dagster/row_count": 0, "status": "skipped"}
    label = stage.label or stage.name
    shown = {name: _as_metadata(figure) for name, figure in run.figures(stage.name).items()}
    shown["dagster/row_count"] = shown.pop("rows")
    shown |= {"cache_hits": run.tallies[label].hits, "cache_misses": run.tallies[label].misses}
    if rejects := [reject for reject in table.rejects if reject.stage == label]:
        shown["rejects"] = dict(Counter(reject.why.reason for reject in rejects))
        shown["rejected_icons"] = dg.MetadataValue.md(_reject_table(run, rejects))
    if warnings := run.warnings[stage.name]:
        shown["warnings"] = "\n".join(warnings)
    return shown


def _as_metadata(figure: object) -> Any:
    if isinstance(figure, Pictures):
        return dg.MetadataValue.md(" ".join(_image(name, png) for name, png in figure.items()))
    return dg.MetadataValue.md(length_histogram(figure)) if isinstance(figure, PathLengths) else figure


def _image(name: str, png: bytes) -> str:
    return f"![{markdown_text(name)}]({data_url(png)})"


def _reject_table(run: BuildRun, rejects: list[Reject]) -> str:
    """The reasons take turns, so that a rare one is among the first, which have pictures."""
    by_reason = defaultdict(list)
    for reject in rejects:
        by_reason[reject.why.reason].append(reject)
    listed = list(filter(None, chain(*zip_longest(*by_reason.values()))))[:_REJECTS_LISTED]
    pictures = run.pictures_of(icon.id for icon, _, _ in listed[:_REJECTS_PICTURED])
    rows = [
        (
            _image(icon.name, pictures[icon.id]) if icon.id in pictures else "",
            markdown_text(icon.title),
            f"`{why.reason}`",
            markdown_text(why.detail),
        )
        for icon, _, why in listed
    ]
    # Without its padding, each row would be as long as a picture's.
    lines = [
        re.sub(
            r"( |-)\1{3,}",
            r"\1",
            tabulate(rows, ["Picture", "Icon", "Reason", "Why"], "pipe", disable_numparse=True),
        )
    ]
    if len(rejects) > _REJECTS_PICTURED:
        lines += ["", f"All {len(rejects):,} are in the release's `rejects.parquet`, with their pictures."]
    advice = explain_remedies(reject.why for reject in rejects)
    return "\n".join([*lines, "", "```", *advice, "```"] if advice else lines)

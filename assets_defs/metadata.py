"""What an asset shows in Dagster's UI."""

from collections import Counter, defaultdict
from itertools import chain, islice, zip_longest
from typing import Any

import dagster as dg

from assets_defs.failures import in_launchpad_terms
from assets_defs.markdown import PREVIEW, code_block, sheet_markdown
from pipeline.engine.description import PathLengths, Pictures, Sheet, columns_of, described_type
from pipeline.engine.run import BuildRun
from pipeline.engine.stage import Step
from pipeline.engine.tables import Reject, Table
from pipeline.rejection import explain_remedies
from pipeline.release.write.card import length_histogram
from rota.files.markup import markdown_text

# The history stores each picture in every run, so a long list would swell it.
_REJECTS_PICTURED, _REJECTS_LISTED = 24, 500
_BAR_WIDTH = 12
# The first screen has room for these, and for the start of the warnings.
_ROWS_ABOVE_WARNINGS = 3


def column_schema(stage: Step) -> dict[str, dg.TableSchema]:
    """List the fields of a stage's result."""
    result = stage.type_of("return")
    described = described_type(result)
    columns = described.columns() if described else columns_of(result)
    # Under Dagster's own key the list comes first on the page, and the release's is three screens long.
    key = "task_columns" if stage.is_in_place else "dagster/column_schema"
    return {key: dg.TableSchema([dg.TableColumn(*column) for column in columns])}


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
        shown["rejects"] = _counted(rejects)
        shown["rejected_icons"] = _as_metadata(_reject_sheet(run, rejects))
    if warnings := warnings_of(run, stage):
        first = dict(islice(shown.items(), _ROWS_ABOVE_WARNINGS))
        return first | {"warnings": dg.MetadataValue.md(warnings_markdown(warnings))} | shown
    return shown


def warnings_of(run: BuildRun, stage: Step) -> list[str]:
    """A stage's warnings. The release also has those of all that it comes from, and counts their rejects."""
    if not stage.is_in_place:
        return list(map(in_launchpad_terms, run.warnings[stage.name]))
    tables = filter(None, (run.latest(name) for name in run.graph.stages if run.is_on(name)))
    warnings = [in_launchpad_terms(sentence) for table in tables for sentence in table.warnings]
    if rejects := run.items("references").table.rejects:
        warnings.append(f"{len(rejects):,} of the icons made no task: {_counted(rejects)}.")
    return warnings


def warnings_markdown(warnings: list[str]) -> str:
    """A paragraph for each warning. One of several lines, such as a traceback, keeps them."""
    return "\n\n".join(code_block(text) if "\n" in text else markdown_text(text) for text in warnings)


def _as_metadata(figure: object) -> Any:
    if isinstance(figure, Pictures):
        sheet = Sheet(("Picture", "Of"), [(png, name) for name, png in figure.items()])
        return dg.MetadataValue.md(sheet_markdown(sheet, PREVIEW))
    if isinstance(figure, PathLengths):
        return dg.MetadataValue.md(length_histogram(figure, _BAR_WIDTH))
    return dg.MetadataValue.md(sheet_markdown(figure)) if isinstance(figure, Sheet) else figure


def _counted(rejects: list[Reject]) -> str:
    counts = Counter(reject.why.reason for reject in rejects)
    return ", ".join(f"{count:,} {reason}" for reason, count in counts.most_common())


def _reject_sheet(run: BuildRun, rejects: list[Reject]) -> Sheet:
    """The reasons take turns, so that a rare one is among the first, which have pictures."""
    by_reason = defaultdict(list)
    for reject in rejects:
        by_reason[reject.why.reason].append(reject)
    listed = list(filter(None, chain(*zip_longest(*by_reason.values()))))[:_REJECTS_LISTED]
    pictures = run.pictures_of(icon.id for icon, _, _ in listed[:_REJECTS_PICTURED])
    rows = [(pictures.get(icon.id, ""), icon.title, why.reason, why.detail) for icon, _, why in listed]
    notes = [f"All {len(rejects):,} are in the release's rejects.parquet, with their pictures."]
    notes *= len(rejects) > _REJECTS_PICTURED
    advice = explain_remedies(reject.why for reject in rejects)
    notes += map(in_launchpad_terms, advice[:1])
    return Sheet(("Picture", "Icon", "Reason", "Why"), rows, tuple(notes), "\n".join(advice[1:]))

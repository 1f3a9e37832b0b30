"""The factory that makes an asset of each stage, and a blocking asset check of each check."""

import inspect
from collections.abc import Iterator

import dagster as dg

from assets_defs.failures import plain_failures
from assets_defs.metadata import column_schema, describe, warnings_markdown, warnings_of
from pipeline.engine.run import BuildRun
from pipeline.engine.stage import Step
from pipeline.engine.tables import Table
from pipeline.graph import GROUPS
from rota.errors import RotaError

_FAULTS_SHOWN = 20
NO_WARNINGS = "no_warnings"


def asset_of(stage: Step) -> dg.AssetsDefinition:
    """Make the asset whose edges, code version and columns are the stage's own."""

    @dg.asset(
        name=stage.name,
        group_name=next((name for name in GROUPS if stage.function.__module__ in GROUPS[name]), None),
        description=inspect.getdoc(stage.function),
        ins={name: dg.AssetIn() for name in stage.inputs},
        code_version=stage.code_version,
        metadata=column_schema(stage),
        kinds={"parquet"} if stage.is_in_place else None,
        check_specs=[dg.AssetCheckSpec(NO_WARNINGS, asset=stage.name, description=_warned.__doc__)],
    )
    def asset(
        context: dg.AssetExecutionContext, build: dg.ResourceParam[BuildRun], **tables: Table | None
    ) -> Iterator[dg.MaterializeResult[Table]]:
        with plain_failures(context.log):
            table = build.materialize(stage.name, tables)
            metadata = describe(build, table)
        for sentence in (warnings := warnings_of(build, stage)):
            context.log.warning(sentence)
        yield dg.MaterializeResult(
            value=table,
            metadata=metadata,
            # Dagster's own data version would ignore the settings, so it is a hash of the content.
            data_version=dg.DataVersion(table.version),
            check_results=[_warned(warnings)],
        )

    return asset


def _warned(warnings: list[str]) -> dg.AssetCheckResult:
    """Yellow if the stage has warnings. That of `release` gathers all, and the rejects. It stops nothing."""
    return dg.AssetCheckResult(
        check_name=NO_WARNINGS,
        passed=not warnings,
        severity=dg.AssetCheckSeverity.WARN,
        metadata={"warnings": dg.MetadataValue.md(warnings_markdown(warnings))} if warnings else {},
    )


def check_of(check: Step) -> dg.AssetChecksDefinition:
    """Make the asset check that stops a run if the check finds a fault."""

    spec = dg.AssetCheckSpec(
        check.name,
        asset=str(check.guards),
        description=inspect.getdoc(check.function),
        blocking=True,
        additional_deps=[name for name in check.inputs if name != check.guards],
    )

    # Only a check that `can_subset` may give no result, which Dagster shows as "Skipped".
    @dg.multi_asset_check(
        name=f"{check.guards}_{check.name}", specs=[spec], can_subset=bool(check.prerequisite)
    )
    def asset_check(
        context: dg.AssetCheckExecutionContext, build: dg.ResourceParam[BuildRun]
    ) -> Iterator[dg.AssetCheckResult]:
        try:
            if check.prerequisite:
                build.workers.require(check.prerequisite)
        except RotaError as error:
            context.log.warning(sentence := f"The check {check.name} was skipped. {error}")
            build.warnings.setdefault(str(check.guards), []).append(sentence)
            return
        with plain_failures(context.log):
            faults = build.check(check.name, {name: build.latest(name) for name in check.inputs})
        shown = {"first_faults": "\n".join(faults[:_FAULTS_SHOWN])} if faults else {}
        yield dg.AssetCheckResult(
            passed=not faults, severity=dg.AssetCheckSeverity.ERROR, metadata={"faults": len(faults), **shown}
        )

    return asset_check

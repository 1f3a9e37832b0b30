"""The factory that makes an asset of each stage, and a blocking asset check of each check."""

import inspect
from collections.abc import Iterator

import dagster as dg

from assets_defs.failures import plain_failures
from assets_defs.metadata import column_schema, describe
from pipeline.engine.run import BuildRun
from pipeline.engine.stage import Step
from pipeline.engine.tables import Table
from pipeline.graph import GROUPS
from rota.errors import RotaError

_FAULTS_SHOWN = 20
_NO_WARNINGS = "no_warnings"


def asset_of(stage: Step) -> dg.AssetsDefinition:
    """Make the asset whose edges, code version and columns are the stage's own."""

    @dg.asset(
        name=stage.name,
        group_name=next((name for name in GROUPS if stage.function.__module__ in GROUPS[name]), None),
        description=inspect.getdoc(stage.function),
        ins={name: dg.AssetIn() for name in stage.inputs},
        code_version=stage.code_version,
        metadata={"dagster/column_schema": column_schema(stage)},
        kinds={"parquet"} if stage.is_in_place else None,
        check_specs=[dg.AssetCheckSpec(_NO_WARNINGS, asset=stage.name, description=_warned.__doc__)],
    )
    def asset(
        context: dg.AssetExecutionContext, build: dg.ResourceParam[BuildRun], **tables: Table | None
    ) -> Iterator[dg.MaterializeResult[Table]]:
        with plain_failures(context.log):
            table = build.materialize(stage.name, tables)
            metadata = describe(build, table)
        for sentence in build.warnings[stage.name]:
            context.log.warning(sentence)
        yield dg.MaterializeResult(
            value=table,
            metadata=metadata,
            # Dagster's own data version would ignore the settings, so it is a hash of the content.
            data_version=dg.DataVersion(table.version),
            check_results=[_warned(build.warnings[stage.name])],
        )

    return asset


def _warned(warnings: list[str]) -> dg.AssetCheckResult:
    """Shows the warnings that `rota build` prints for this stage. It stops nothing."""
    return dg.AssetCheckResult(
        check_name=_NO_WARNINGS,
        passed=not warnings,
        severity=dg.AssetCheckSeverity.WARN,
        description="\n\n".join(warnings) or None,
        metadata={"warnings": len(warnings)},
    )


def check_of(check: Step) -> dg.AssetChecksDefinition:
    """Make the asset check that stops a run if the check finds a fault."""

    @dg.asset_check(
        asset=str(check.guards),
        name=check.name,
        description=inspect.getdoc(check.function),
        blocking=True,
        additional_deps=[name for name in check.inputs if name != check.guards],
    )
    def asset_check(
        context: dg.AssetCheckExecutionContext, build: dg.ResourceParam[BuildRun]
    ) -> dg.AssetCheckResult:
        try:
            if check.prerequisite:
                build.workers.require(check.prerequisite)
        except RotaError as error:
            # A warning, because Dagster has no "skipped" result and a pass would claim too much.
            build.warnings.setdefault(str(check.guards), []).append(
                f"The check {check.name} was skipped. {error}"
            )
            return dg.AssetCheckResult(
                passed=False,
                severity=dg.AssetCheckSeverity.WARN,
                description=f"Skipped. {error}",
                metadata={"status": "skipped"},
            )
        with plain_failures(context.log):
            faults = build.check(check.name, {name: build.latest(name) for name in check.inputs})
        shown = {"first_faults": "\n".join(faults[:_FAULTS_SHOWN])} if faults else {}
        return dg.AssetCheckResult(
            passed=not faults, severity=dg.AssetCheckSeverity.ERROR, metadata={"faults": len(faults), **shown}
        )

    return asset_check

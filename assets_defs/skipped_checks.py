"""Keeps Dagster from showing as failed the checks that a failed run never reached."""

from collections.abc import Collection, Iterator
from contextlib import suppress

import dagster as dg
from sqlalchemy.exc import SQLAlchemyError

from assets_defs.assets import NO_WARNINGS
from pipeline.graph import GRAPH

_KEYS = {
    **{name: dg.AssetCheckKey(dg.AssetKey(name), NO_WARNINGS) for name in GRAPH.stages},
    **{name: dg.AssetCheckKey(dg.AssetKey(str(it.guards)), name) for name, it in GRAPH.checks.items()},
}


def skip_other_checks(context: dg.InitResourceContext, finished: Collection[str] = ()) -> None:
    """Mark the run's checks as skipped, other than those of the `finished` stages and checks.

    Dagster has no such result, but goes by the latest run that planned a check. So a run of nothing plans
    them once more, and is then deleted. The UI then says "Not evaluated".
    """
    assert context.run and context.instance
    assets, checks = context.run.asset_selection, context.run.asset_check_selection
    specs = [
        dg.AssetCheckSpec(key.name, asset=key.asset_key)
        for name, key in _KEYS.items()
        if name not in finished
        and (key in checks if checks is not None else assets is None or key.asset_key in assets)
    ]
    if not specs:
        return

    @dg.multi_asset_check(specs=specs, can_subset=True)
    def skipped() -> Iterator[dg.AssetCheckResult]:
        yield from ()

    quiet = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
    with suppress(SQLAlchemyError):  # a history that cannot be written must not hide why the run failed
        result = dg.materialize(
            [skipped],
            quiet,
            context.instance,
            {"io_manager": dg.mem_io_manager},
            selection=dg.AssetSelection.checks(skipped),
        )
        context.instance.delete_run(result.run_id)

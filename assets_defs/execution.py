"""Materialize every asset in this process, for `rota build`."""

import dagster as dg
from sqlalchemy.exc import SQLAlchemyError

from assets_defs.assets import asset_of, check_of
from assets_defs.failures import Refusal
from assets_defs.instance import open_instance, without_history
from assets_defs.resources import resources_of
from pipeline.engine.run import BuildRun
from rota.errors import RotaError

_FAULTS_SHOWN = 10


def materialize(run: BuildRun, optional_checks: bool = False) -> None:
    """Have Dagster run all stages and checks. Raise `RotaError` if a check finds a fault."""
    with open_instance() as instance:
        try:
            _execute(run, optional_checks, instance)
        except SQLAlchemyError as error:
            # Dagster ends a run whose events it cannot store. What was done so far is in the cache.
            with without_history(instance.root_directory, getattr(error, "orig", error)) as in_memory:
                _execute(run, optional_checks, in_memory)
    if run.faults:
        heading = f"A check stopped the build, with {len(run.faults)} faults:"
        raise RotaError("\n  ".join([heading, *run.faults[:_FAULTS_SHOWN]]))


def _execute(run: BuildRun, optional_checks: bool, instance: dg.DagsterInstance) -> None:
    checks = [
        check_of(check) for check in run.graph.checks.values() if optional_checks or not check.prerequisite
    ]
    try:
        dg.materialize(
            [*map(asset_of, run.graph.stages.values()), *checks],
            instance=instance,
            resources=resources_of(run),
            run_config={"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
            tags={"rota/recipe": run.settings["name"]},
        )
    except dg.DagsterExecutionInterruptedError:
        raise KeyboardInterrupt from None
    except Refusal as refusal:
        raise refusal.error from None
    except dg.DagsterError:
        if not run.faults:
            raise

"""Materialize every asset in this process, for `rota build`."""

import dagster as dg
from sqlalchemy.exc import SQLAlchemyError

from assets_defs.checks import CHECKS, raycast_audit
from assets_defs.definitions import ASSETS
from assets_defs.instance import open_instance
from pipeline.build import Build
from rota.errors import RotaError

_FAULTS_SHOWN = 10


def materialize(build: Build, raycast: bool = False) -> None:
    checks = [check for check in CHECKS if raycast or check is not raycast_audit]
    if not raycast:
        build.remarks.append("Ray-cast audit skipped: run it with `rota verify --raycast`.")
    with open_instance() as instance:
        try:
            dg.materialize(
                [*ASSETS, *checks],
                instance=instance,
                resources={"build": build},
                run_config={"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
                tags={"rota/recipe": build.recipe.name},
            )
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None
        except SQLAlchemyError as error:
            raise RotaError(
                f"Cannot write Dagster's history in {instance.root_directory}: "
                f"{getattr(error, 'orig', error)}. Free some disk space, or delete that folder; "
                "the same command then carries on."
            ) from None
        except dg.DagsterError:
            if not build.faults:
                raise
    if build.faults:
        raise RotaError(
            "\n  ".join(
                [
                    f"A check stopped the build, with {len(build.faults)} faults:",
                    *build.faults[:_FAULTS_SHOWN],
                ]
            )
        )

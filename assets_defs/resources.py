"""The run as a Dagster resource, and the IO manager that passes its tables between assets."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import dagster as dg
import pydantic

from assets_defs.defaults import with_real_seed
from assets_defs.failures import Refusal, plain_failures
from assets_defs.skipped_checks import skip_other_checks
from pipeline.config.fields import Setting
from pipeline.config.options import OPTIONS
from pipeline.config.settings import start_run
from pipeline.engine.run import BuildRun
from pipeline.engine.tables import Table
from pipeline.graph import GRAPH


class _StartsRun(dg.ConfigurableResource[BuildRun]):
    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[BuildRun]:
        """Give the assets one run to share, and stop its workers at the end."""
        options = {key: getattr(self, key) for key in OPTIONS}
        if context.run and context.run.parent_run_id:  # "Re-execute" is one click, and repeats the config
            options["replace"] = None
        try:
            with plain_failures(context.log):
                run = start_run(GRAPH, with_real_seed(options))
        except Refusal:
            skip_other_checks(context)
            raise
        with closing(run):
            yield run


def _config_field(option: Setting) -> Any:
    # Dagster has no unions of scalars, so a seed is `Any`, and the recipe checks it.
    if option.kind is list:
        return list[str], pydantic.Field([], description=option.meaning)
    return option.kind if option.kind is Any else option.kind | None, pydantic.Field(
        None, description=option.meaning
    )


# Its typed fields are the `OPTIONS`, so the Launchpad and the command cannot drift apart.
BuildResource = pydantic.create_model(
    "BuildResource",
    __base__=_StartsRun,
    __module__=__name__,
    __doc__="The options, cache and workers that the assets share.",
    **{key: _config_field(option) for key, option in OPTIONS.items()},
)


class TableManager(dg.IOManager):
    """Keeps each asset's latest table of handles in the cache, beside the values that they point to."""

    def __init__(self, run: BuildRun) -> None:
        self._run = run

    def handle_output(self, context: dg.OutputContext, obj: Table) -> None:
        """Store an asset's table."""
        self._run.store(obj)

    def load_input(self, context: dg.InputContext) -> Table | None:
        """Load an asset's table. For one that is missing, the stage says what to materialize."""
        return self._run.latest(context.asset_key.to_user_string())


@dg.io_manager(required_resource_keys={"build"}, description=TableManager.__doc__)
def _tables(context: dg.InitResourceContext) -> Any:  # Dagster's types leave out that it takes a generator
    run = context.resources.build
    try:
        yield TableManager(run)
    finally:  # here, since every run has this resource, also one that `rota build` has started
        if run.faults or run.begun != run.finished:
            skip_other_checks(context, run.finished)


def resources_of(build: object) -> dict[str, object]:
    """Name the two resources. `build` is a `BuildResource`, or a run that has been started."""
    return {"build": build, "io_manager": _tables}

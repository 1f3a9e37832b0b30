"""The run as a Dagster resource, and the IO manager that passes its tables between assets."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import Field, fields
from types import NoneType
from typing import Any, get_args

import dagster as dg
import pydantic

from assets_defs.failures import plain_failures
from pipeline.config.options import Options
from pipeline.config.settings import start_run
from pipeline.engine.run import BuildRun
from pipeline.engine.tables import Table
from pipeline.graph import GRAPH


class _StartsRun(dg.ConfigurableResource[BuildRun]):
    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[BuildRun]:
        """Give the assets one run to share, and stop its workers at the end."""
        options = Options(**{option.name: getattr(self, option.name) for option in fields(Options)})
        with plain_failures(context.log):
            run = start_run(GRAPH, options)
        with closing(run):
            yield run


def _config_field(option: Field[Any]) -> Any:
    text = option.metadata["help"]
    kind, default = (list[str], []) if option.default == () else (option.type, option.default)
    if len(set(get_args(kind)) - {NoneType}) > 1:
        kind = Any  # Dagster has no unions of scalars, so the recipe checks a seed that is a number or a word
    return kind, pydantic.Field(default, description=f"{text[0].upper()}{text[1:]}.")


# Its typed fields are those of `Options`, so the Launchpad and the command cannot drift apart.
BuildResource = pydantic.create_model(
    "BuildResource",
    __base__=_StartsRun,
    __module__=__name__,
    __doc__="The options, cache and workers that the assets share.",
    **{option.name: _config_field(option) for option in fields(Options)},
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
def _tables(context: dg.InitResourceContext) -> TableManager:
    return TableManager(context.resources.build)


def resources_of(build: object) -> dict[str, object]:
    """Name the two resources. `build` is a `BuildResource`, or a run that has been started."""
    return {"build": build, "io_manager": _tables}

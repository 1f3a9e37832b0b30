"""The run as a Dagster resource, and the IO manager that passes its tables between assets."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import fields

import dagster as dg

from pipeline.engine.graph import Graph
from pipeline.engine.run import BuildRun
from pipeline.engine.tables import Table
from pipeline.options import Options
from pipeline.settings import start_run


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


def resources_of(graph: Graph) -> dict[str, dg.ResourceDefinition]:
    """Make the resource `build`, whose config is the options of `rota build`, and the IO manager."""
    config = {}
    for option in fields(Options):
        kind, text = option.metadata["kind"], option.metadata["help"]
        kind, default = ([str], []) if kind is list else (dg.Noneable(kind), option.default)
        config[option.name] = dg.Field(kind, default, description=f"{text[0].upper()}{text[1:]}.")

    @dg.resource(config_schema=config, description="The options, cache and workers that the assets share.")
    @contextmanager
    def build(context: dg.InitResourceContext) -> Iterator[BuildRun]:
        with closing(start_run(graph, Options(**context.resource_config))) as run:
            yield run

    @dg.io_manager(required_resource_keys={"build"}, description=TableManager.__doc__)
    def tables(context: dg.InitResourceContext) -> TableManager:
        return TableManager(context.resources.build)

    return {"build": build, "io_manager": tables}

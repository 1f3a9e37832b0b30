"""The code location that workspace.yaml names."""

import dagster as dg

from assets_defs.assets import asset_of, check_of
from assets_defs.defaults import shown_defaults
from assets_defs.resources import BuildResource, resources_of
from pipeline.graph import GRAPH

ASSETS = [asset_of(stage) for stage in GRAPH.stages.values()]
CHECKS = [check_of(check) for check in GRAPH.checks.values()]

# One process for the whole run: the assets share its workers, and map their items over them.
defs = dg.Definitions(
    assets=ASSETS,
    asset_checks=CHECKS,
    resources=resources_of(BuildResource(**shown_defaults())),
    executor=dg.in_process_executor,
)

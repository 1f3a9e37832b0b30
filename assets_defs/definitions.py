"""The code location that workspace.yaml names."""

import dagster as dg

from assets_defs import solid_assets, task_assets
from assets_defs.checks import CHECKS
from assets_defs.resources import build_resource

ASSETS = [
    asset
    for asset in dg.load_assets_from_modules([solid_assets, task_assets], group_name="rota")
    if isinstance(asset, dg.AssetsDefinition)
]

# One process for the whole run: the assets share a build and its workers, and map items themselves.
defs = dg.Definitions(
    assets=ASSETS, asset_checks=CHECKS, resources={"build": build_resource}, executor=dg.in_process_executor
)

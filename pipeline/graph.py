"""The build, in order. Each file holds a stage and its checks, and their parameters are the edges."""

from pipeline.engine.graph import Graph
from pipeline.engine.stage import steps_in
from pipeline.options import Options
from pipeline.settings import settings_of

# Dagster's lineage shows each group as one box, until it is opened.
GROUPS = {
    "shapes": (
        "pipeline.stages.icons",
        "pipeline.stages.outlines",
        "pipeline.stages.filtered_outlines",
        "pipeline.stages.solids",
        "pipeline.stages.fidelity",
    ),
    "tasks": (
        "pipeline.stages.targets",
        "pipeline.stages.twins",
        "pipeline.stages.scrambles",
    ),
    "paths": (
        "pipeline.stages.paths.bfs",
        "pipeline.stages.paths.beam",
        "pipeline.stages.paths.shortest",
        "pipeline.stages.paths.proofs",
        "pipeline.stages.references",
        "pipeline.stages.raycast_audit",
        "pipeline.stages.steps",
    ),
    "release": (
        "pipeline.stages.families",
        "pipeline.stages.splits",
        "pipeline.stages.split_checks",
        "pipeline.stages.split_warnings",
        "pipeline.stages.provenance",
        "pipeline.stages.release",
    ),
}
MODULES = tuple(module for modules in GROUPS.values() for module in modules)

GRAPH = Graph(steps_in(*MODULES), settings_of(Options()))

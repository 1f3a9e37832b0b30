"""The build, in order. Each file holds a stage and its checks, and their parameters are the edges."""

from pipeline.config.settings import settings_of
from pipeline.engine.graph import Graph
from pipeline.engine.stage import steps_in

# Dagster's lineage shows each group as one box, until it is opened.
GROUPS = {
    "parent": ("pipeline.stages.parent.inherited", "pipeline.stages.parent.completed"),
    "shapes": (
        "pipeline.stages.shapes.icons",
        "pipeline.stages.shapes.outlines",
        "pipeline.stages.shapes.filtered_outlines",
        "pipeline.stages.shapes.solids",
        "pipeline.stages.shapes.fidelity",
    ),
    "tasks": (
        "pipeline.stages.tasks.targets",
        "pipeline.stages.tasks.styles",
        "pipeline.stages.tasks.twins",
        "pipeline.stages.tasks.scrambles",
    ),
    "paths": (
        "pipeline.stages.paths.bfs",
        "pipeline.stages.paths.beam",
        "pipeline.stages.paths.shortest",
        "pipeline.stages.paths.proofs",
        "pipeline.stages.paths.references",
        "pipeline.stages.paths.raycast",
        "pipeline.stages.paths.steps",
    ),
    "release": (
        "pipeline.stages.release.families",
        "pipeline.stages.release.splits",
        "pipeline.stages.release.split_checks",
        "pipeline.stages.release.split_warnings",
        "pipeline.stages.release.provenance",
        "pipeline.stages.release.release",
    ),
}
MODULES = tuple(module for modules in GROUPS.values() for module in modules)

GRAPH = Graph(steps_in(*MODULES))
GRAPH.require_settings(settings_of(GRAPH, {}))

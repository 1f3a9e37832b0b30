"""The assets with a row for each icon. Their data lives in the build's cache, not in an IO manager."""

from statistics import median

import dagster as dg

from assets_defs.metadata import columns, pictures, result
from pipeline import stages
from pipeline.build import Build

Result = dg.MaterializeResult[None]

_SOLID_ID = ("string", "Stable, from the icon's source and name.")


@dg.asset(
    metadata=columns(
        solid_id=_SOLID_ID,
        source=("string", "Short name of the icon set."),
        icon=("string", "The file's path under its source."),
        author=("string", "Who drew it."),
        license=("string", "Its licence."),
        file=("binary", "The SVG as it was saved."),
    )
)
def icons(build: dg.ResourceParam[Build]) -> Result:
    """The SVG files: the published roster's, or the user's own."""
    return result(build, "icons", build.files, recipe=dg.MetadataValue.json(build.recipe.model_dump()))


@dg.asset(
    deps=[icons],
    code_version=stages.OUTLINES.code_version,
    metadata=columns(solid_id=_SOLID_ID, area=("multipolygon", "The painted area, with its holes.")),
)
def outlines(build: dg.ResourceParam[Build]) -> Result:
    """Each icon's painted area as polygons, with curves flattened to a tolerance."""
    points = median(entry.note["points"] for entry in build.outlines.values())
    return result(build, "outlines", build.outlines, median_points=points)


@dg.asset(
    deps=[outlines],
    code_version=stages.FILTER.code_version,
    metadata=columns(solid_id=_SOLID_ID, area=("multipolygon", "An outline that passed.")),
)
def filtered_outlines(build: dg.ResourceParam[Build]) -> Result:
    """The outlines that are in one piece, solid enough and not too long. The published roster skips this."""
    return result(build, "filter", build.admitted)


@dg.asset(
    deps=[filtered_outlines],
    code_version=stages.SOLIDS.code_version,
    metadata=columns(
        solid_id=_SOLID_ID,
        vertices=("float32[V, 3]", "x right, y down, z toward the viewer."),
        faces=("int32[F, 3]", "Triangles."),
    ),
)
def solids(build: dg.ResourceParam[Build]) -> Result:
    """Each outline's prism, intersected with the sphere of radius 28."""
    triangles = median(entry.note["triangles"] for entry in build.solids.values())
    return result(build, "solids", build.solids, median_triangles=triangles)


@dg.asset(
    deps=[icons, solids],
    code_version=stages.FIDELITY.code_version,
    metadata=columns(
        solid_id=_SOLID_ID,
        front_iou=("double", "IoU of the front view with resvg's picture."),
        icon_image=("png", "resvg's picture of the file."),
    ),
)
def fidelity(build: dg.ResourceParam[Build]) -> Result:
    """The solids whose front view matches resvg's picture of their own file at 1024 px."""
    return result(
        build,
        "fidelity",
        build.fidelity,
        lowest_front_iou=min(entry.note for entry in build.fidelity.values()),
        pictures=pictures(build, build.fidelity, lambda checked: checked.icon_png),
    )


@dg.asset(
    deps=[fidelity],
    code_version=stages.TARGETS.code_version,
    metadata=columns(
        solid_id=_SOLID_ID,
        target_image=("png", "The silhouette at the target pose."),
        symmetries=("double[S, 3, 3]", "Poses that look like the target."),
    ),
)
def targets(build: dg.ResourceParam[Build]) -> Result:
    """Each solid's target silhouette and symmetries."""
    return result(
        build,
        "targets",
        build.targets,
        symmetric_solids=sum(entry.note["symmetries"] > 1 for entry in build.targets.values()),
        pictures=pictures(build, build.targets, lambda target: target.png),
    )

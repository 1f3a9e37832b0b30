"""The assets with a row for each task, ending in the release."""

from collections import Counter

import dagster as dg

from assets_defs.metadata import columns, lengths, pictures, result
from assets_defs.solid_assets import Result, targets
from pipeline import stages
from pipeline.build import FAMILIES, Build
from pipeline.writer import write_release
from rota import schema

_TASK_ID = ("string", "The roster's, or made from the icon and the scramble's index.")
_PATH_COLUMNS = columns(
    task_id=_TASK_ID, path=("list<action>", "Rotations from the initial pose; null if none.")
)


@dg.asset(
    deps=[targets],
    code_version=stages.SCRAMBLES.code_version,
    metadata=columns(
        task_id=_TASK_ID,
        scramble=("list<action>", "30-degree rotations from the target pose."),
        initial_iou=("double", "IoU at the initial pose."),
        initial_image=("png", "The silhouette there."),
    ),
)
def scrambles(build: dg.ResourceParam[Build]) -> Result:
    """Each task's starting pose: pinned by the roster, or drawn from the seed."""
    starts = [entry.note for entry in build.scrambles.values()]
    return result(
        build,
        "scrambles",
        build.scrambles,
        mean_initial_iou=sum(start.iou for start in starts) / len(starts),
        pictures=pictures(build, build.scrambles, lambda scramble: scramble.png),
        **lengths(start.path for start in starts),
    )


@dg.asset(deps=[scrambles], code_version=stages.BFS.code_version, metadata=_PATH_COLUMNS)
def bfs(build: dg.ResourceParam[Build]) -> Result:
    """The fewest 30-degree rotations to the exact target pose."""
    return result(build, "bfs", build.bfs, **lengths(entry.note for entry in build.bfs.values()))


@dg.asset(deps=[scrambles], code_version=stages.BEAM.code_version, metadata=_PATH_COLUMNS)
def beam(build: dg.ResourceParam[Build]) -> Result:
    """The paper's beam search, ranked by IoU."""
    return result(build, "beam", build.beam, **lengths(entry.note for entry in build.beam.values()))


@dg.asset(deps=[bfs, beam], code_version=stages.SHORTEST.code_version, metadata=_PATH_COLUMNS)
def shortest(build: dg.ResourceParam[Build]) -> Result:
    """The search over all 24 rotations by increasing length, up to the bound from BFS and beam."""
    searches = [entry.note for entry in build.shortest.values()]
    unfinished = sum(not search.finished for search in searches)
    return result(
        build, "shortest", build.shortest, unfinished=unfinished, **lengths(s.path for s in searches)
    )


@dg.asset(
    deps=[bfs, beam, shortest],
    code_version=stages.REFERENCES.code_version,
    metadata=columns(
        task_id=_TASK_ID,
        reference_path=("list<action>", "The shortest path found."),
        reference_iou=("double", "IoU at its end."),
        reference_method=("string", "shortest, beam or bfs."),
    ),
)
def references(build: dg.ResourceParam[Build]) -> Result:
    """The best path of the three, replayed under the episode's rules and cut at its first success."""
    return result(
        build, "references", build.references, **lengths(e.note.path for e in build.references.values())
    )


@dg.asset(
    deps=[targets, references],
    code_version=FAMILIES.code_version,
    metadata=columns(
        solid_id=("string", "A solid that made a task."), family=("string", "Shared by look-alikes.")
    ),
)
def families(build: dg.ResourceParam[Build]) -> Result:
    """Groups of solids whose targets look alike when turned or mirrored."""
    sizes = Counter(build.families.values())
    return result(build, "families", build.families, families=len(sizes), largest=max(sizes.values()))


@dg.asset(deps=[references, families], metadata=columns(task_id=_TASK_ID, split=("string", "train or test.")))
def splits(build: dg.ResourceParam[Build]) -> Result:
    """The test split, stratified by path length. In a new release each family stays on one side."""
    sides = Counter(build.splits.values())
    return result(build, "splits", build.splits, train=sides["train"], test=sides["test"])


@dg.asset(
    deps=[splits],
    kinds={"parquet"},
    metadata=columns(**{name: (str(kind), meaning) for name, kind, meaning in schema.TASK_COLUMNS}),
)
def release(build: dg.ResourceParam[Build]) -> Result:
    """The Parquet release, with its manifest, dataset card and rejects."""
    manifest = write_release(build)
    return result(
        build,
        "release",
        manifest["files"],
        folder=dg.MetadataValue.path(build.options.folder.resolve()),
        digest=manifest["digest"],
        counts=dg.MetadataValue.json(manifest["counts"]),
        pictures=pictures(build, build.targets, lambda target: target.png),
        **lengths(entry.note.path for entry in build.references.values()),
        **{"dagster/row_count": manifest["counts"]["tasks"]},
    )

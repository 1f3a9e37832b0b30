"""The kept tasks of an earlier release, as the results that each stage would have given.

They are read as they are stored, so new libraries cannot change them. What the release lacks, such as the
steps of an earlier format or a proof that is now asked for, is left for its stage to compute.
"""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa

from pipeline.engine.tables import Carried, Origin
from pipeline.look_alikes.by_shape import packed
from pipeline.release.stored import stored_batches
from pipeline.results import (
    METHODS,
    Fidelity,
    FilterMeasures,
    Found,
    Proved,
    Reference,
    Scramble,
    Solid,
    Target,
    Walk,
)
from pipeline.versions.parent import Parent
from rota.release import schema
from rota.render.images import from_png
from rota.search.polar import signatures

Results = Iterator[tuple[Origin, Carried]]


def inherited_results(parent: Parent, filter_settings: Mapping[str, float], proves: bool) -> Results:
    """Yield each result with its icon."""
    yield from _of_solids(parent)
    if parent.manifest["recipe"].get("filter") == filter_settings:
        yield from _measures(parent)
    searches_again = proves and not parent.manifest["recipe"].get("proof", {}).get("enabled")
    walks = _walks(parent)
    for row in _rows(parent, schema.TASKS_FOLDER):
        task_id, scores = row["task_id"], next(walks, None)
        if task_id not in parent.kept:
            continue
        start = schema.decode_path(row["scramble"]), row["initial_iou"], row["initial_image"]["bytes"]
        results: dict[str, object] = {"scrambles": Scramble(*start, row["published_length"])}
        if not searches_again:
            results |= _paths(row, row["proof"] if proves else None)
            if scores and scores[0] == task_id:
                results["steps"] = Walk(row["initial_panel"]["bytes"], *scores[1:])
        yield from ((parent.kept[task_id].icon, Carried(name, task_id, it)) for name, it in results.items())


def _rows(parent: Parent, table: str) -> Iterator[dict[str, Any]]:
    return (row for batch in stored_batches(parent.release, table, 256) for row in batch.to_pylist())


def _of_solids(parent: Parent) -> Results:
    facts = parent.release.table(["solid_id", "front_iou", "target_pixels", "target_image"])
    places = {name: row for row, name in enumerate(facts["solid_id"].to_pylist())}
    for mesh in stored_batches(parent.release, schema.MESHES_FOLDER, 16):
        for row, name in enumerate(mesh["solid_id"].to_pylist()):
            if name not in parent.solids:
                continue
            (fact,) = facts.slice(places[name], 1).to_pylist()
            vertices, faces, symmetries = (
                np.array(mesh[column][row].values.flatten()) for column in ("vertices", "faces", "symmetries")
            )
            png = fact["target_image"]["bytes"]
            signature = signatures(packed(from_png(png))[None])
            results = {
                "solids": Solid(vertices.reshape(-1, 3), faces.reshape(-1, 3), (0.0, 0.0), 1.0),
                "fidelity": Fidelity(fact["front_iou"], mesh["icon_image"][row]["bytes"].as_py()),
                "targets": Target(png, fact["target_pixels"], signature, symmetries.reshape(-1, 3, 3)),
            }
            yield from ((parent.solids[name].icon, Carried(stage, name, it)) for stage, it in results.items())


def _measures(parent: Parent) -> Results:
    for row in _rows(parent, schema.ICONS_FILE):
        values = [row[name] for name, _, _ in schema.MEASURE_COLUMNS]
        if (task := parent.solids.get(row["solid_id"])) and None not in values:
            yield task.icon, Carried("filtered_outlines", task.icon.id, FilterMeasures(*values))


def _paths(row: dict[str, Any], proof: str | None) -> dict[str, object]:
    """Of the searches' own paths a release has only the lengths, and those are in the reference."""
    path, lengths = schema.decode_path(row["reference_path"]), tuple(row[f"{m}_length"] for m in METHODS)
    return {
        "bfs": Found(None),
        "beam": Found(None),
        "shortest": Found(None, row["search_finished"]),
        **({"proofs": Proved(proof, len(path), None)} if proof else {}),
        "references": Reference(path, row["reference_iou"], row["reference_method"], lengths, proof),
    }


def _walks(parent: Parent) -> Iterator[tuple[Any, ...]]:
    """Each task's id, poses, IoUs and pose errors. The steps are stored in the order of the tasks."""
    batches = stored_batches(parent.release, schema.STEPS_FOLDER, 2048)
    for task_id, states in groupby((state for batch in batches for state in _states(batch)), lambda s: s[0]):
        yield task_id, *map(np.array, list(zip(*states, strict=True))[1:])


def _states(batch: pa.RecordBatch) -> Iterator[tuple[Any, ...]]:
    outcomes = batch["outcomes"].flatten()
    scores = (
        np.column_stack([batch[name], np.reshape(outcomes.field(name).to_numpy(), (len(batch), -1))])
        for name in ("iou", "pose_error")
    )
    poses = batch["pose"].flatten().to_numpy().reshape(-1, 3, 3)
    return zip(batch["task_id"].to_pylist(), poses, *scores, strict=True)

"""The release format. docs/release-format.md describes it for readers of the files."""

from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa

from rota.actions import action_index, action_parts

FORMAT_NAME = "rota-release"
FORMAT_VERSION = 1
SPLITS = ("train", "test")

MANIFEST = "manifest.json"
CARD = "README.md"
REJECTS_FILE = "rejects.parquet"
TASKS_FOLDER = "tasks"
MESHES_FOLDER = "meshes"

PATH = pa.list_(pa.struct([("action", pa.string()), ("angle", pa.int32())]))
IMAGE = pa.struct([("bytes", pa.binary()), ("path", pa.string())])

Column = tuple[str, pa.DataType, str]

TASK_COLUMNS: tuple[Column, ...] = (
    ("task_id", pa.string(), "Unique, stable and safe in a URL."),
    ("split", pa.string(), "`train` or `test`."),
    ("solid_id", pa.string(), "The task's row in `meshes/`."),
    ("source", pa.string(), "Short name of the icon set."),
    ("icon", pa.string(), "The file's path under its source, without the extension."),
    ("author", pa.string(), "The icon's author; null if unknown."),
    ("license", pa.string(), "The icon's licence; null if unknown."),
    ("family", pa.string(), "Shared by look-alikes: the lowest `solid_id` among them."),
    ("scramble", PATH, "The rotations from the target pose to the initial pose."),
    ("initial_pose", pa.list_(pa.float64()), "A rotation matrix: 9 numbers, by rows."),
    ("initial_iou", pa.float64(), "IoU with the target at the initial pose."),
    ("reference_path", PATH, "The shortest path found. It replays to success."),
    ("reference_length", pa.int32(), "Rotations in `reference_path`."),
    ("reference_iou", pa.float64(), "IoU at the end of `reference_path`."),
    ("reference_method", pa.string(), "`shortest`, `beam`, `bfs`, or `proof` if the prover beat them."),
    ("bfs_length", pa.int32(), "Length of the 30-degree path to its first success; null if it fails."),
    ("beam_length", pa.int32(), "Length of the beam's path; null if it found none."),
    ("shortest_length", pa.int32(), "Length of the exhaustive search's path; null if it found none."),
    ("search_finished", pa.bool_(), "False if the exhaustive search stopped at its budget or depth limit."),
    ("published_length", pa.int32(), "The paper's path length; null for other sets."),
    ("front_iou", pa.float64(), "IoU of the solid's front view with an independent picture of the icon."),
    ("target_pixels", pa.int32(), "Area of the target silhouette."),
    ("icon_sha256", pa.string(), "SHA-256 of the icon's file, or of the SVG made of its entry or glyph."),
    ("target_image", IMAGE, "The target silhouette, a 320x320 PNG."),
    ("initial_image", IMAGE, "The silhouette at the initial pose, a 320x320 PNG."),
    ("proof", pa.string(), "`proved` if no shorter path succeeds, or `undecided`; null if no proof was run."),
)

# A release may lack these columns, and the reader then gives nulls.
OPTIONAL = ("proof",)

MESH_COLUMNS: tuple[Column, ...] = (
    ("solid_id", pa.string(), "Unique and stable."),
    ("vertices", pa.list_(pa.list_(pa.float32(), 3)), "Points: x right, y down, z toward the viewer."),
    ("faces", pa.list_(pa.list_(pa.int32(), 3)), "Triangles; (b - a) x (c - a) points outward."),
    ("symmetries", pa.list_(pa.list_(pa.float64(), 9)), "Poses that look like the target; identity first."),
    ("icon_image", IMAGE, "A picture of the icon, a PNG."),
)

REJECT_COLUMNS: tuple[Column, ...] = (
    ("source", pa.string(), "Short name of the icon set."),
    ("icon", pa.string(), "The file's path under its source, without the extension."),
    ("stage", pa.string(), "The stage that refused the icon."),
    ("reason", pa.string(), "A code to count by."),
    ("detail", pa.string(), "A sentence that gives the cause."),
)

TASKS, MESHES, REJECTS = (
    pa.schema([(name, kind) for name, kind, _ in columns], metadata={"format": FORMAT_NAME})
    for columns in (TASK_COLUMNS, MESH_COLUMNS, REJECT_COLUMNS)
)


def encode_path(path: Iterable[int]) -> list[dict[str, Any]]:
    """Turn action indices into the moves that a path column stores."""
    return [dict(zip(("action", "angle"), action_parts(action), strict=True)) for action in path]


def decode_path(moves: Iterable[Mapping[str, Any]]) -> tuple[int, ...]:
    """Turn the moves of a path column into action indices."""
    return tuple(action_index(move["action"], move["angle"]) for move in moves)

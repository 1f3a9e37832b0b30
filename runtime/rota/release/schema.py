"""The release format. docs/explanations/formats.md describes it for readers of the files."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa

from rota.actions import ANGLES, action_index, action_parts

FORMAT_NAME = "rota-release"
FORMAT_VERSION = 3
SPLITS = ("train", "test")

MANIFEST = "manifest.json"
CARD = "README.md"
CROISSANT = "croissant.json"
ICONS_FILE = "icons.parquet"
REJECTS_FILE = "rejects.parquet"
RETIRED_FILE = "retired.parquet"
AVOIDED_FILE = "avoided.parquet"
TASKS_FOLDER = "tasks"
STEPS_FOLDER = "steps"
MESHES_FOLDER = "meshes"

# A pose is far from a symmetry if it is off by more than any one move turns.
FAR_DEGREES = max(ANGLES)

_MOVE = [("action", pa.string()), ("angle", pa.int32())]
PATH = pa.list_(pa.struct(_MOVE))
OUTCOMES = pa.list_(pa.struct([*_MOVE, ("iou", pa.float64()), ("pose_error", pa.float64())]))
IMAGE = pa.struct([("bytes", pa.binary()), ("path", pa.string())])

Column = tuple[str, pa.DataType, str]


class LaterColumn(Column):
    """A column that stored files may lack. The reader then gives nulls."""


def later(name: str, kind: pa.DataType, meaning: str) -> Column:
    """Make a `LaterColumn`."""
    return LaterColumn((name, kind, meaning))


_SOURCE = ("source", pa.string(), "Short name of the icon set.")
_ICON = ("icon", pa.string(), "The file's path under its source, without the extension.")
_OTHER_NAMES = later(
    "other_names", pa.list_(pa.string()), "Other names of the icon, such as a glyph's ligatures."
)

TASK_COLUMNS: tuple[Column, ...] = (
    ("task_id", pa.string(), "Unique, stable and safe in a URL."),
    later(
        "initial_panel", IMAGE, "What a player first sees: target, shaded view and silhouette, a 972x320 PNG."
    ),
    ("split", pa.string(), "`train` or `test`."),
    ("solid_id", pa.string(), "The task's row in `meshes/`."),
    _SOURCE,
    _ICON,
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
    later(
        "proof",
        pa.string(),
        "`proved` if no shorter path succeeds, or `undecided`; null if no proof was run.",
    ),
    later("symmetry_count", pa.int32(), "Poses that look like the target; 1 if only the target pose does."),
    later(
        "reference_pose_error",
        pa.float64(),
        "Degrees to the nearest symmetry at the end of `reference_path`.",
    ),
    later(
        "reference_ends_far", pa.bool_(), f"Whether that is over {FAR_DEGREES}, so that pose errors mislead."
    ),
    _OTHER_NAMES,
    later(
        "added_in", pa.int32(), "The version that added the task, counted from 1; null if that is not known."
    ),
)

STEP_COLUMNS: tuple[Column, ...] = (
    ("task_id", pa.string(), "The task whose reference path this state is on."),
    ("step", pa.int32(), "Moves made so far, from 0 to `reference_length`."),
    ("pose", pa.list_(pa.float64()), "A rotation matrix: 9 numbers, by rows."),
    ("iou", pa.float64(), "IoU with the target at this pose."),
    ("pose_error", pa.float64(), "Degrees to the nearest symmetry."),
    ("action", pa.string(), "The direction of the reference's next move; null at the path's end."),
    ("angle", pa.int32(), "That move's degrees; null at the path's end."),
    ("outcomes", OUTCOMES, "The IoU and pose error after each of the 24 moves, in the env's order."),
)

MESH_COLUMNS: tuple[Column, ...] = (
    ("solid_id", pa.string(), "Unique and stable."),
    ("vertices", pa.list_(pa.list_(pa.float32(), 3)), "Points: x right, y down, z toward the viewer."),
    ("faces", pa.list_(pa.list_(pa.int32(), 3)), "Triangles; (b - a) x (c - a) points outward."),
    ("symmetries", pa.list_(pa.list_(pa.float64(), 9)), "Poses that look like the target; identity first."),
    ("icon_image", IMAGE, "A picture of the icon, a PNG."),
)

REJECT_COLUMNS: tuple[Column, ...] = (
    _SOURCE,
    _ICON,
    ("stage", pa.string(), "The stage that refused the icon."),
    ("reason", pa.string(), "A code to count by."),
    ("detail", pa.string(), "A sentence that gives the cause."),
    _OTHER_NAMES,
    later("picture", IMAGE, "A small picture of the icon, a PNG; null if it cannot be drawn."),
    later("rejected_in", pa.int32(), "The last version that was given the icon, counted from 1."),
)

MEASURE_COLUMNS: tuple[Column, ...] = (
    ("largest_piece", pa.float64(), "The share of the thickened outline's area in its largest piece."),
    ("circle_fill", pa.float64(), "The share of its enclosing circle that the thickened outline fills."),
    ("box_fill", pa.float64(), "The share of its bounding box that the thickened outline fills."),
    ("aspect", pa.float64(), "The longer side of that box over the shorter."),
)

ICON_COLUMNS: tuple[Column, ...] = (
    _SOURCE,
    _ICON,
    ("solid_id", pa.string(), "The icon's row in `meshes/`; null for a reject."),
    ("kept", pa.bool_(), "True if the icon made a task, and false if it is in `rejects.parquet`."),
    *MEASURE_COLUMNS,
)

RETIRED_COLUMNS: tuple[Column, ...] = (
    later("task_id", pa.string(), "The retired task; null if format 2 recorded only its solid."),
    ("solid_id", pa.string(), "The id of its solid. No later version gives it to another."),
    _SOURCE,
    _ICON,
    ("split", pa.string(), "The side that it was on, and that its look-alikes are kept to."),
    ("icon_sha256", pa.string(), "As it was in `tasks/`."),
    ("target_image", IMAGE, "The target silhouette at full size, a 320x320 PNG."),
    later("added_in", pa.int32(), "The version that added it; null if that is not known."),
    later("retired_in", pa.int32(), "The first version without it; null if that is not known."),
    later("exclusion", pa.string(), "The name or pattern of `--exclude` that retired it; null likewise."),
)

AVOIDED_COLUMNS: tuple[Column, ...] = (
    ("release", pa.string(), "The digest of the release that `--avoid` named."),
    ("solid_id", pa.string(), "The solid's id in that release."),
    _SOURCE,
    _ICON,
    ("target_image", IMAGE, "The target silhouette at full size, a 320x320 PNG."),
)

# Every table, under the name of its folder or of its one file.
COLUMNS = {
    TASKS_FOLDER: TASK_COLUMNS,
    STEPS_FOLDER: STEP_COLUMNS,
    MESHES_FOLDER: MESH_COLUMNS,
    ICONS_FILE: ICON_COLUMNS,
    REJECTS_FILE: REJECT_COLUMNS,
    RETIRED_FILE: RETIRED_COLUMNS,
    AVOIDED_FILE: AVOIDED_COLUMNS,  # only in a release that avoids one other than the published one
}
FOLDERS = tuple(table for table in COLUMNS if not table.endswith(".parquet"))

OPTIONAL = {
    table: {it[0] for it in columns if isinstance(it, LaterColumn)} for table, columns in COLUMNS.items()
}


def described(columns: Sequence[Column], **notes: str) -> pa.Schema:
    """Make a schema that carries each column's meaning, so that a Parquet file explains itself.

    Arrow's readers find a meaning on its field. Others, such as DuckDB, see only the file's own keys.
    """
    fields = [pa.field(name, kind, metadata={"description": meaning}) for name, kind, meaning in columns]
    return pa.schema(fields, notes | {f"description.{name}": meaning for name, _, meaning in columns})


TABLES = {table: described(columns, format=FORMAT_NAME) for table, columns in COLUMNS.items()}
TASKS, MESHES, REJECTS = TABLES[TASKS_FOLDER], TABLES[MESHES_FOLDER], TABLES[REJECTS_FILE]


def table_of(file_name: str) -> str:
    """Name the table that a file of the manifest belongs to."""
    return file_name.partition("/")[0]


def encode_path(path: Iterable[int]) -> list[dict[str, Any]]:
    """Turn action indices into the moves that a path column stores."""
    return [dict(zip(("action", "angle"), action_parts(action), strict=True)) for action in path]


def decode_path(moves: Iterable[Mapping[str, Any]]) -> tuple[int, ...]:
    """Turn the moves of a path column into action indices."""
    return tuple(action_index(move["action"], move["angle"]) for move in moves)

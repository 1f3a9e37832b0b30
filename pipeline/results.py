"""What the stages return. It stands apart so that a stage depends on its inputs, not on their code."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Self, TypeAlias

from pipeline.engine.description import PICTURES_SHOWN, Described, Pictures, path_figures
from pipeline.engine.tables import Origin
from pipeline.rejection import Rejection, Remedy
from rota.arrays import Floats, Floats32, Ints32

if TYPE_CHECKING:
    from shapely import MultiPolygon

Moves: TypeAlias = tuple[int, ...]
# Each solid's family, and each task's split.
Families: TypeAlias = dict[str, str]
Splits: TypeAlias = dict[str, str]

METHODS = ("shortest", "beam", "bfs")


class Traits(NamedTuple):
    """What `--like` looks at in one task."""

    length: int
    is_symmetric: bool
    initial_iou: float


class Pictured(Described):
    """A result with a picture. A page shows the first few."""

    png: bytes

    @classmethod
    def figures(cls, rows: Mapping[str, Self]) -> dict[str, Any]:
        pictures = Pictures({name: rows[name].png for name in islice(rows, PICTURES_SHOWN)})
        return super().figures(rows) | {"pictures": pictures}


class WithPath(Described):
    """A result with a path. A page shows how long the paths are."""

    path: Moves | None

    @classmethod
    def figures(cls, rows: Mapping[str, Self]) -> dict[str, Any]:
        return super().figures(rows) | path_figures(len(row.path) for row in rows.values() if row.path)


@dataclass(frozen=True)
class Outline:
    """An icon as polygons."""

    area: Annotated["MultiPolygon", "The painted area, with its holes."]


@dataclass(frozen=True)
class FilterMeasures:
    """What the filter measures of an outline, once thickened. The solid is made of the outline itself."""

    largest_piece: Annotated[float, "The share of the area that its largest piece holds."]
    circle_fill: Annotated[float, "The share of its enclosing circle that it fills."]
    box_fill: Annotated[float, "The share of its bounding box that it fills."]
    aspect: Annotated[float, "The longer side of that box over the shorter."]


class FilteredOut(Rejection):
    """The filter's refusal. It keeps the measures, since a stage's table has no row for what it refuses."""

    def __init__(
        self, reason: str, detail: str, remedies: tuple[Remedy, ...], measures: FilterMeasures
    ) -> None:
        super().__init__(reason, detail, remedies)
        self.measures, self.args = measures, (*self.args, measures)


@dataclass(frozen=True)
class Surface:
    """A closed mesh."""

    vertices: Annotated[Floats32, "(V, 3) points: x right, y down, z toward the viewer."]
    faces: Annotated[Ints32, "(F, 3) triangles."]


@dataclass(frozen=True)
class Solid(Surface):
    """A mesh, and where it came from: a point of the icon's canvas is `centre` + (x, y) / `scale`."""

    centre: Annotated[tuple[float, float], "The point of the icon's canvas that became the origin."]
    scale: Annotated[float, "Units of the solid for each unit of the canvas."]


@dataclass(frozen=True)
class Fidelity(Pictured):
    """How well a solid matches its icon."""

    front_iou: Annotated[float, "IoU of the front view with an independent picture."]
    png: Annotated[bytes, "That picture of the icon."]


@dataclass(frozen=True)
class Target(Pictured):
    """What a solid's front view gives."""

    png: Annotated[bytes, "The silhouette at the target pose."]
    pixels: Annotated[int, "Its area."]
    symmetries: Annotated[Floats, "(S, 3, 3) poses that look like the target."]


@dataclass(frozen=True)
class Styles:
    """What the names of the icons tell of their styles."""

    words: Annotated[tuple[str, ...], "Each style, such as `round-`, `-bold` or `solid/`."] = ()
    as_before: Annotated[bool, "Whether to match as the releases did that record no styles."] = False


@dataclass(frozen=True)
class Twins:
    """The new icons that look like those of other releases."""

    avoided: Annotated[dict[Origin, str], "Why each look-alike of a release to avoid is rejected."]
    of_test: Annotated[dict[Origin, str], "Why each look-alike of an earlier test task is rejected."]
    of_train: Annotated[dict[str, list[str]], "The earlier train solids that keep each other one in train."]


@dataclass(frozen=True)
class Scramble(Pictured, WithPath):
    """Where a task starts."""

    path: Annotated[Moves, "30-degree rotations from the target pose."]
    iou: Annotated[float, "IoU at the initial pose."]
    png: Annotated[bytes, "The silhouette there."]
    published_length: Annotated[int | None, "The length of the paper's path, if it is the paper's task."]


@dataclass(frozen=True)
class Found(WithPath):
    """What one search found."""

    path: Annotated[Moves | None, "Rotations from the initial pose, or None."]
    finished: Annotated[bool, "False if it stopped at its budget or depth limit."] = True


@dataclass(frozen=True)
class Proved:
    """What the prover says of a task."""

    status: Annotated[str, "proved, or undecided within the budget."]
    length: Annotated[int, "The length that this is said of."]
    shorter: Annotated[Moves | None, "A path of that length, if it refuted the searches' best."]


@dataclass(frozen=True)
class Reference(WithPath):
    """The path that a release stores for a task."""

    path: Annotated[Moves, "The shortest path found, cut at its first success."]
    iou: Annotated[float, "IoU at its end."]
    method: Annotated[str, "The search that found it."]
    lengths: Annotated[tuple[int | None, ...], "The length that shortest, beam and bfs each gave."]
    proof: Annotated[str | None, "proved or undecided; None if no proof was run."]


@dataclass(frozen=True)
class Walk(Pictured):
    """The N states along a reference path. In a row of scores, the state's own comes before its 24 moves'."""

    png: Annotated[bytes, "The panel that a player sees first."]
    poses: Annotated[Floats, "(N, 3, 3) poses, from the initial one to the path's end."]
    ious: Annotated[Floats, "(N, 25) IoUs: at each state, and after each move from it."]
    pose_errors: Annotated[Floats, "(N, 25) degrees to the nearest symmetry, likewise."]


@dataclass(frozen=True)
class Provenance:
    """Where a release comes from."""

    entries: Annotated[dict[str, Any], "The manifest's `inputs` and `like`, where they apply."]
    avoided: Annotated[list[dict[str, Any]], "The rows of avoided.parquet."]


@dataclass(frozen=True)
class StoredSolid:
    """An inherited solid whose tasks lack their steps, or a proof that is now asked for."""

    mesh: Annotated[Surface, "Its vertices and faces."]
    symmetries: Annotated[Floats, "(S, 3, 3) poses that look like the target."]
    paths: Annotated[dict[str, tuple[Moves, Moves]], "The scramble and the reference path of each task."]


@dataclass(frozen=True)
class Completed:
    """What the tasks of an inherited solid lacked."""

    tasks: Annotated[dict[str, tuple[Moves, str | None, Walk]], "Each task's path, proof and steps."]

"""An independent look at a task: Open3D casts rays where our renderers scan edges and triangles."""

from collections.abc import Iterator
from types import ModuleType
from typing import Any

import numpy as np

from pipeline.engine.stage import check
from pipeline.geometry.views import views_of
from pipeline.results import Moves, Reference, Scramble, Solid
from rota.actions import apply_path
from rota.arrays import Flags, Floats, Floats32
from rota.errors import RotaError
from rota.protocol import IMAGE_CENTRE, IMAGE_SIZE, PIXEL_HALF_SIDE, SILHOUETTE_SCALE, SPHERE_RADIUS
from rota.render.mesh import Mesh
from rota.render.shading import depth_map
from rota.render.silhouette import Silhouettes, unpack

MIN_SILHOUETTE_IOU = 0.99
MIN_DEPTH_AGREEMENT = 0.99
DEPTH_TOLERANCE = 0.02

_EYE = 2 * SPHERE_RADIUS
_CROSS = np.hypot(*np.mgrid[-1:2, -1:2]) <= 1
_DISC = np.hypot(*np.mgrid[-2:3, -2:3]) <= 2
_CORNERS = PIXEL_HALF_SIDE * np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])
_RIM = np.linspace(_CORNERS, _CORNERS[[1, 3, 0, 2]], 16, endpoint=False).reshape(-1, 2)
_BESIDE = 0.002 * np.array([[-1, -2], [-2, 1], [2, -1], [1, 2]])


def import_open3d() -> ModuleType:
    """Import Open3D, or raise `RotaError` with the commands that install it."""
    try:
        import open3d
    except (ImportError, OSError) as error:
        raise RotaError(
            f"The ray-cast check needs Open3D, which did not load ({error}). In a clone, run: "
            'pip install -e ".[raycast]". On Debian or Ubuntu it also needs: '
            "apt-get install libusb-1.0-0 libgl1 libegl1 libgomp1"
        ) from None
    module: ModuleType = open3d
    return module


def make_scene(mesh: Mesh) -> Any:
    """Load a solid into an Open3D scene that casts rays on one thread."""
    open3d = import_open3d()
    scene = open3d.t.geometry.RaycastingScene(nthreads=1)
    scene.add_triangles(
        open3d.core.Tensor(np.array(mesh.vertices)), open3d.core.Tensor(mesh.faces.astype(np.uint32))
    )
    return scene


def pixel_centres() -> Floats:
    """The (row, column) of every pixel of a picture."""
    return np.indices((IMAGE_SIZE, IMAGE_SIZE), np.float64).reshape(2, -1).T


def make_rays(pose: Floats, pixels: Floats) -> Any:
    """Rays in the solid's frame through these (row, column) points of the silhouette's picture."""
    y, x = ((pixels - IMAGE_CENTRE) / SILHOUETTE_SCALE).T
    rays = np.empty((len(pixels), 6), np.float32)
    rays[:, :3], rays[:, 3:] = np.column_stack([x, y, np.full(len(x), _EYE)]) @ pose, -pose[2]
    return import_open3d().core.Tensor(rays)


def _cast(scene: Any, pose: Floats, pixels: Floats) -> Floats:
    return np.asarray(
        _EYE - scene.cast_rays(make_rays(pose, pixels), nthreads=1)["t_hit"].numpy(), np.float64
    )


def _cast_around(scene: Any, pose: Floats, pixels: Flags, offsets: Floats) -> Floats:
    """A row for each of these pixels, with the depth at each offset from its centre."""
    points = (np.argwhere(pixels)[:, None] + offsets).reshape(-1, 2)
    return (_cast(scene, pose, points) if len(points) else np.empty(0)).reshape(-1, len(offsets))


def _agreement(scene: Any, views: Silhouettes, pose: Floats) -> tuple[float, float]:
    depth = _cast(scene, pose, pixel_centres()).reshape(IMAGE_SIZE, IMAGE_SIZE)
    return (
        _silhouette_iou(scene, pose, np.isfinite(depth), unpack(views.render(pose)[0][0]) > 0),
        _depth_agreement(scene, pose, depth, depth_map(views.mesh, pose, SILHOUETTE_SCALE)),
    )


def _silhouette_iou(scene: Any, pose: Floats, hit: Flags, ours: Flags) -> float:
    """A pixel counts if its square touches the solid, so near the edge its corners get rays as well."""
    from scipy import ndimage

    border, touched = (ndimage.binary_dilation(hit, _DISC) | ours) & ~hit, hit.copy()
    for offsets in (_CORNERS, _RIM):  # a hairline slips between the corners
        touched[border] = np.isfinite(_cast_around(scene, pose, border, offsets)).any(axis=1)
        theirs = ndimage.binary_closing(ndimage.binary_dilation(touched, _DISC), _CROSS)
        if (iou := float((ours & theirs).sum() / (ours | theirs).sum())) >= MIN_SILHOUETTE_IOU:
            break
    return iou


def _depth_agreement(scene: Any, pose: Floats, depth: Floats, ours: Floats32) -> float:
    """A pixel centre exactly on an edge-on wall may have any depth between those on its two sides."""
    apart = ~np.isclose(depth, ours, rtol=0, atol=DEPTH_TOLERANCE)
    beside = _cast_around(scene, pose, apart, _BESIDE)
    low, high = beside.min(axis=1) - DEPTH_TOLERANCE, beside.max(axis=1) + DEPTH_TOLERANCE
    between = (low <= ours[apart]) & (ours[apart] <= high)
    return float(1 - (~between).sum() / max(1, (np.isfinite(depth) | apart).sum()))


def raycast_task(views: Silhouettes, scramble: Moves, path: Moves) -> tuple[float, float]:
    """The worst silhouette IoU, and share of agreeing depths, over the target, initial and solved poses."""
    scene, start = make_scene(views.mesh), apply_path(scramble)
    ious, depths = zip(
        *(_agreement(scene, views, pose) for pose in (np.eye(3), start, apply_path(path, start))), strict=True
    )
    return min(ious), min(depths)


def raycast_faults(iou: float, depth_agreement: float) -> Iterator[str]:
    """Yield a fault if the figures of `raycast_task` are too low."""
    if not (iou >= MIN_SILHOUETTE_IOU and depth_agreement >= MIN_DEPTH_AGREEMENT):
        yield f"rays disagree with our renderer (silhouette IoU {iou:.4f}, depth {depth_agreement:.2%})."


@check(prerequisite=import_open3d)
def raycast(references: Reference, solids: Solid, scrambles: Scramble) -> Iterator[str]:
    """Open3D's rays give the same silhouettes and depths at each task's target, initial and solved pose."""
    yield from raycast_faults(*raycast_task(views_of(solids), scrambles.path, references.path))

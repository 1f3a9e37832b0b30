from pathlib import Path

import manifold3d
import numpy as np
import pytest
import shapely
from PIL import Image
from scipy import ndimage

import rota
from rota.actions import apply_path
from rota.episode import Episode
from rota.render import shading
from rota.render.mesh import Mesh
from rota.render.silhouette import Silhouettes, unpack
from tests.shapes import published_views, random_poses

PANELS = Path(__file__).parents[1] / "data/published/panels"
DISC = np.hypot(*np.mgrid[-2:3, -2:3]) <= 2


def mesh_of(manifold):
    mesh = manifold.to_mesh()
    return Mesh(mesh.vert_properties[:, :3], mesh.tri_verts)


def silhouette_by_the_book(mesh, pose):
    """Every pixel's square against the union of every triangle, then the margin with SciPy."""
    triangles = shapely.polygons((160 + 5 * mesh.vertices.astype(float) @ pose.T)[:, :2][mesh.faces])
    shadow = shapely.union_all(triangles[shapely.area(triangles) > 1e-9])
    shapely.prepare(shadow)
    y, x = np.indices((320, 320))
    touched = shapely.intersects(shadow, shapely.box(x - 0.4, y - 0.4, x + 0.4, y + 0.4))
    return ndimage.binary_closing(
        ndimage.binary_dilation(touched, DISC), ndimage.generate_binary_structure(2, 1)
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "icon", ["lorc/lightning-dissipation", "aussiesim/card-6-spades", "lorc/barbed-coil"]
)
def test_silhouettes_are_the_protocols_to_the_pixel(icon):
    views = published_views(icon)
    edge_on = [
        apply_path(rota.parse_path(text)) for text in ("", "YAW_POS:1", "YAW_POS " * 3, "ROLL_POS " * 3)
    ]
    for pose in [*edge_on, *random_poses(3, seed=1)]:
        ours = unpack(views.render(pose)[0][0]) > 0
        # float32 may decide one pixel that an edge only just touches; the margin makes that a few.
        assert np.count_nonzero(ours != silhouette_by_the_book(views.mesh, pose)) <= 5


def test_a_box_has_the_area_worked_out_by_hand():
    views = Silhouettes(mesh_of(manifold3d.Manifold.cube((20, 10, 4), center=True)))
    # 101 by 51 pixel centres, grown by 2 each way, less 3 pixels at each corner.
    assert np.count_nonzero(unpack(views.target)) == 105 * 55 - 12
    assert views.iou(apply_path(rota.parse_path("YAW_POS " * 3)))[0] == (25 * 55 - 12) / (105 * 55 - 12)


def test_iou_is_that_of_the_pictures_and_the_same_in_any_batch(release):
    task, poses = release["single_00003"], random_poses(30, seed=2)
    target = task.silhouette(np.eye(3)) > 0
    pictures = [task.silhouette(pose) > 0 for pose in poses]
    assert task.iou(poses).tolist() == [(p & target).sum() / (p | target).sum() for p in pictures]
    assert task.iou(poses[::-1]).tolist() == [task.iou(pose) for pose in poses[::-1]]
    assert task.iou(np.empty((0, 3, 3))).shape == (0,)


@pytest.mark.parametrize(
    ("pose", "cause"),
    [
        (np.eye(3) * 50, "scale or shear"),
        (np.eye(3) * 1.01, "scale or shear"),
        (np.eye(3) * 1e200, "scale or shear"),
        (np.zeros((3, 3)), "scale or shear"),
        (np.ones((3, 3)) / 3**0.5, "scale or shear"),
        (np.diag([1, 1, -1]), "mirror"),
        (-random_poses(1, seed=5)[0], "mirror"),
        (np.full((3, 3), np.nan), "not finite"),
        (np.diag([1, np.inf, 1]), "not finite"),
        (np.eye(4), "shape"),
        ([1, 2], "shape"),
        (None, "shape"),
        ([[1, 0, 0], [0, 1], [0, 0, 1]], "of numbers"),
        ("YAW_POS", "of numbers"),
    ],
)
def test_what_is_no_rotation_is_refused_with_the_cause(release, pose, cause):
    task = release["single_00000"]
    for method in (task.iou, task.silhouette, task.shaded, task.pose_error):
        with pytest.raises(ValueError, match=f"rotation matrix.*{cause}"):
            method(pose)


def test_the_bad_pose_of_a_batch_is_named(release):
    poses = random_poses(5, seed=6)
    poses[3] *= -1
    for method in (release["single_00000"].iou, release["single_00000"].pose_error):
        with pytest.raises(ValueError, match="pose 3 is not"):
            method(poses)


def test_a_rounded_pose_counts_as_the_rotation_that_it_stands_for(release):
    task, poses = release["single_00000"], random_poses(20, seed=7)
    for rounded in (poses.round(3), poses.astype(np.float32), poses * 0.998):
        assert task.iou(rounded) == pytest.approx(task.iou(poses), abs=0.01)
        assert task.pose_error(rounded) == pytest.approx(task.pose_error(poses), abs=0.1)
    assert task.pose_error(np.eye(3) * 0.998) < 1e-4
    assert task.pose_error(poses.reshape(4, 5, 3, 3)).shape == (4, 5)


@pytest.mark.parametrize("scale", [0, 5.1, np.nan])
def test_a_depth_map_that_would_overrun_the_picture_is_refused(release, scale):
    with pytest.raises(ValueError, match="scale"):
        shading.depth_map(release["single_00000"].solid.mesh, np.eye(3), scale)


def test_a_mesh_that_would_overrun_the_picture_is_refused(release):
    task = release["single_00000"]
    for vertices, faces, cause in (
        (task.vertices * 2, task.faces, "outside"),
        (task.vertices * np.nan, task.faces, "outside"),
        (task.vertices, task.faces + 5, "does not exist"),
        (task.vertices, task.faces - 1, "does not exist"),
        (task.vertices, task.faces[1:], "not closed"),
        (task.vertices, [task.faces[0, ::-1], *task.faces[1:]], "not closed"),
    ):
        with pytest.raises(ValueError, match=cause):
            Mesh(vertices, faces)


def test_a_sphere_has_the_depth_of_its_equation():
    sphere = mesh_of(manifold3d.Manifold.sphere(28, 128))
    y, x = (np.indices((320, 320)) - 160) / 4.5
    inside, outside = np.hypot(x, y) < 26, np.hypot(x, y) > 28
    for pose in random_poses(3, seed=3):
        depth = shading.depth_map(sphere, pose)
        assert np.abs(depth[inside] - np.sqrt(28**2 - (x**2 + y**2)[inside])).max() < 0.1
        assert np.isneginf(depth[outside]).all()


def test_the_shaded_view_follows_the_protocols_steps(release):
    task = release["single_00002"]
    for pose in random_poses(3, seed=4):
        depth = shading.depth_map(task.solid.mesh, pose)
        lit = np.where(
            np.isfinite(depth), np.clip(110 + 6 * depth + 1.8 * (np.arange(320) - 160) / 4.5, 40, 235), 0
        )
        falloff = np.floor(2.2 * np.hypot(*np.mgrid[-2:3, -2:3]))
        image = np.maximum(ndimage.grey_dilation(np.floor(lit), footprint=DISC, structure=-falloff), 18)
        for _ in range(2):
            image = ndimage.convolve(image, np.outer([1, 2, 1], [1, 2, 1]) / 16, mode="nearest")
        assert np.abs(image - task.shaded(pose)).max() <= 1


def test_the_panel_is_like_the_papers(release):
    task = release["single_00001"]
    ours = rota.panel(Episode(task.solid.views, task.initial_pose).observation())
    theirs = np.asarray(Image.open(PANELS / "single_00001.png"), float)
    assert ours.shape == theirs.shape == (320, 972)
    assert (ours[:, 320:326] == 12).all()
    for left in (0, 326, 652):
        assert np.abs(ours - theirs)[:, left : left + 320].mean() <= 3

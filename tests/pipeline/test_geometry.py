import math

import numpy as np
import pytest
import shapely
import trimesh
from shapely import affinity

from pipeline.config.recipe import FilterSettings
from pipeline.geometry.solid import build_solid
from pipeline.results import Outline
from pipeline.sources.roster import read_roster
from pipeline.stages.shapes.fidelity import fidelity
from pipeline.stages.shapes.filtered_outlines import filtered_outlines, find_rejection
from pipeline.stages.tasks.targets import targets
from pipeline.svg import read_outline

DISC = shapely.Point(500, 400).buffer(300, quad_segs=64)
SQUARE = shapely.box(0, 0, 600, 600)


def trimesh_of(solid):
    return trimesh.Trimesh(solid.vertices, solid.faces, process=False)


def test_a_ring_gives_the_volume_of_its_closed_form():
    mesh = trimesh_of(
        build_solid(DISC - shapely.Point(500, 400).buffer(150, quad_segs=64), shrink_only=False)
    )

    def outside(radius):  # what is left of the sphere after drilling this radius
        return 4 / 3 * math.pi * (28**2 - radius**2) ** 1.5

    assert mesh.volume == pytest.approx(outside(27.44 / 2) - outside(27.44), rel=0.01)
    assert mesh.euler_number == 0


def test_random_outlines_give_closed_solids_centred_in_the_sphere():
    random = np.random.default_rng(0)
    for _ in range(15):
        tangle = shapely.make_valid(
            shapely.Polygon(random.uniform(0, 1000, (9, 2)) * random.uniform(0.05, 1)), method="structure"
        )
        solid = build_solid(tangle, shrink_only=False)
        assert trimesh_of(solid).is_volume
        assert np.linalg.norm(solid.vertices, axis=1).max() <= 28.0001
        assert np.hypot(*solid.vertices[:, :2].T).max() == pytest.approx(27.44, abs=1e-3)


def test_the_published_scale_only_shrinks():
    assert np.ptp(build_solid(shapely.box(0, 0, 512, 512), shrink_only=True).vertices[:, 0]) == pytest.approx(
        59.52 / 2
    )
    whole_canvas = build_solid(shapely.box(0, 0, 1024, 1024), shrink_only=True)
    assert np.ptp(whole_canvas.vertices[:, 0]) == pytest.approx(27.44 * math.sqrt(2))


def test_fidelity_tells_a_right_solid_from_a_mirrored_or_filled_one():
    data = (
        b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24">'
        b'<path d="M2 2H22L2 22ZM5 5V11L11 5Z"/></svg>'
    )
    area = read_outline(data)
    assert fidelity(data, build_solid(area, False)).front_iou > 0.995
    assert fidelity(data, build_solid(area.convex_hull, False)).front_iou == pytest.approx(
        182 / 200, abs=0.005
    )
    assert fidelity(data, build_solid(affinity.scale(area, 1, -1), False)).front_iou < 0.5


@pytest.mark.parametrize(
    ("area", "count"),
    [
        (SQUARE, 8),
        (shapely.box(0, 0, 600, 400), 4),
        (shapely.Polygon([(0, 0), (600, 0), (300, 800)]), 2),
        (shapely.Polygon([(0, 0), (600, 0), (0, 400)]), 1),
    ],
)
def test_symmetries_are_those_of_the_outline(area, count):
    symmetries = targets(build_solid(area, False), None).symmetries
    assert len(symmetries) == count
    assert np.array_equal(symmetries[0], np.eye(3))
    assert np.allclose(np.linalg.det(symmetries), 1)


@pytest.mark.parametrize(
    ("area", "reason"),
    [
        (SQUARE, None),
        (SQUARE - shapely.box(300, -1, 305, 601), None),
        (SQUARE - shapely.box(300, -1, 307, 601), "disconnected"),
        (SQUARE | shapely.box(620, 0, 690, 70), None),
        (SQUARE | shapely.box(620, 0, 700, 80), "disconnected"),
        (SQUARE - SQUARE.buffer(-80), None),
        (SQUARE - SQUARE.buffer(-70), "sparse_in_circle"),
        (shapely.box(0, 0, 219, 100), None),
        (shapely.box(0, 0, 221, 100), "elongated"),
    ],
)
def test_the_filter_on_each_side_of_its_thresholds(area, reason):
    verdict = find_rejection(
        filtered_outlines(Outline(area), filter_thicken=0, filter_join_gap=0.01), FilterSettings()
    )
    assert (verdict and verdict.reason) == reason


def test_thickening_grows_the_outline_by_a_share_of_its_longer_side():
    frame = shapely.box(0, 0, 1000, 500) - shapely.box(50, 50, 950, 450)
    shape = filtered_outlines(Outline(frame), filter_thicken=0.01, filter_join_gap=0)
    assert shape.aspect == pytest.approx(1020 / 520)
    assert shape.box_fill == pytest.approx(1 - (880 * 380 + 400 - math.pi * 100) / (1020 * 520), abs=1e-4)


@pytest.mark.slow
def test_the_default_filter_admits_the_published_roster():
    outlines = [Outline(read_outline(task.file.read_bytes())) for task in read_roster().values()]

    def admitted(settings):
        shapes = (filtered_outlines(outline, settings.thicken, settings.join_gap) for outline in outlines)
        return sum(find_rejection(shape, settings) is None for shape in shapes)

    assert admitted(FilterSettings()) >= 0.98 * 674
    assert admitted(FilterSettings(thicken=0.0)) == 555

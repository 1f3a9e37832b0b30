"""The fidelity check must show a misread, and only a misread."""

import io

import numpy as np
import pytest
from PIL import Image
from shapely import MultiPolygon, box

from pipeline.svg import front_iou, picture_png, read_outline
from pipeline.svg.outline import boundary_edges
from tests.pipeline.svg.drawing import on_canvas, picture_iou, svg

SQUARE, INNER, PAGE = box(20, 20, 80, 80), box(35, 35, 65, 65), box(0, 0, 100, 100)
DRAWN = '<rect x="20" y="20" width="60" height="60"/>'
WHITE = '<rect x="35" y="35" width="30" height="30" fill="#fff"/>'


@pytest.mark.parametrize(
    ("body", "misread", "expected"),
    [
        (DRAWN, box(20, 20, 50, 80), 1 / 2),
        (DRAWN, box(50, 20, 110, 80), 30 / 80),
        (DRAWN + WHITE, SQUARE, 3 / 4),
        (DRAWN.replace("/>", ' fill="#fff"/>') + WHITE.replace("#fff", "#000"), INNER, 1 / 4),
        ('<rect width="100" height="100"/>' + WHITE, PAGE - INNER, 0),
        ('<rect width="100" height="100" fill="#fff"/>' + DRAWN, PAGE, 0.36),
        ('<path d="M2 2h9v9H2zM89 89h9v9h-9z"/>', box(2, 2, 11, 11), 1 / 2),
        ('<path d="M2 2h.1v.1H2z"/>', box(2, 2, 2.1, 2.09), 0.9),
    ],
)
def test_a_wrong_area_scores_its_true_iou(body, misread, expected):
    assert picture_iou(svg(body), on_canvas(MultiPolygon([misread]))) == pytest.approx(expected, abs=0.02)


@pytest.mark.slow
def test_edges_may_come_in_any_order_direction_and_number():
    edges = boundary_edges(on_canvas(MultiPolygon([SQUARE - INNER])))
    shuffled = np.random.default_rng(0).permutation(edges)
    for variant in (shuffled, edges[:, ::-1], np.concatenate([edges, edges]), edges.astype(np.float32)):
        assert front_iou(svg(DRAWN + WHITE), variant) > 0.999
    assert front_iou(svg(DRAWN), edges[:0]) == 0


def test_a_rule_that_the_reader_misses_shows(monkeypatch):
    monkeypatch.setattr("pipeline.svg.reading.css._match_sheets", lambda root: {})
    data = svg(f'<style>.off{{display:none}}</style>{DRAWN}<rect class="off" width="50" height="20"/>')
    assert picture_iou(data, read_outline(data)) < 0.8


def test_picture_keeps_the_colours_and_the_shape_of_the_canvas():
    data = svg(
        '<rect width="100" height="100" fill="red"/>', 'viewBox="0 0 200 100" width="1em" height="1em"'
    )
    with Image.open(io.BytesIO(picture_png(data, 64))) as picture:
        assert picture.size == (64, 32)
        assert (picture.getpixel((30, 30)), picture.getpixel((33, 30))) == ((255, 0, 0, 255), (0, 0, 0, 0))

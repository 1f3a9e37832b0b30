import io

import numpy as np
import pytest
from PIL import Image

from pipeline.rejection import Rejection
from pipeline.svg import picture_png, read_outline
from tests.pipeline.svg.drawing import area_iou, dark_pixels, mask_iou, on_canvas, picture_iou, svg
from tests.pipeline.svg.forms import AS_MEANT, AS_WRITTEN, IN_A_PAGE, NOT_UNDERSTOOD
from tests.pipeline.svg.test_features import INNER, rect, square

FORMS = AS_WRITTEN | IN_A_PAGE | AS_MEANT


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.slow
def test_the_outline_the_check_and_the_picture_are_right(name):
    body, expected = FORMS[name]
    outline = read_outline(svg(body))
    assert area_iou(outline, on_canvas(expected)) >= 0.99
    assert picture_iou(svg(body), outline) >= 0.98
    if name != "shadow of a white shape":
        assert mask_iou(dark_pixels(picture_png(svg(body), 100)), outline) >= 0.98


@pytest.mark.parametrize("body", NOT_UNDERSTOOD, ids=NOT_UNDERSTOOD.values())
def test_what_is_not_understood_is_refused_by_name(body):
    with pytest.raises(Rejection) as refusal:
        read_outline(svg(body))
    assert NOT_UNDERSTOOD[body] in refusal.value.detail


def test_a_shadow_that_falls_within_the_icon_stays_in_its_picture():
    data = svg(square('fill="red"') + rect(INNER, 'fill="blue" filter="drop-shadow(9 0 0 black)"'))
    with Image.open(io.BytesIO(picture_png(data, 100))) as picture:
        assert np.asarray(picture)[50, 61].tolist() == [0, 0, 0, 255]

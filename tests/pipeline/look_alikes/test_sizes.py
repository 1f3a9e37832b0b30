import io
from functools import partial

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

from pipeline.engine.tables import Origin
from pipeline.look_alikes.by_size import pairs_at_two_sizes, widened
from pipeline.look_alikes.shapes import Shape

ELL = [(70, 50), (70, 260), (250, 260)]


def drawn(points, width):
    picture = Image.new("L", (320, 320))
    ImageDraw.Draw(picture).line(points, 255, width)
    picture.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def is_pair(one, other, second=None, others=0):
    pictures = {one: drawn(ELL, 14), other: second or drawn(ELL, 24)}
    names = one, other, *(f"more{'e' * n}" for n in range(others))
    return any(pairs_at_two_sizes([Shape(Origin(it, "set", it), partial(pictures.get, it)) for it in names]))


@pytest.mark.parametrize("others", [0, 20])
@pytest.mark.parametrize(
    "names",
    [
        ("24/cat", "48/cat"),
        ("22x22/apps/cat", "scalable/apps/cat"),
        ("png24/cat", "png48/cat"),
        ("cat-16", "cat-24"),
        ("cat", "cat@2x"),
        ("1x_web/ic_cat_18dp", "2x_web/ic_cat_48dp"),
        ("drawable-mdpi/cat", "drawable-xxhdpi/cat"),
        ("small/Cat", "large/cat"),
        ("24/⚡", "48/⚡"),
        ("c#", "c# [24px]"),
        ("24\u00d724/cat", "scalable/cat"),
    ],
)
def test_names_that_differ_in_a_size_join_a_like_shape_and_no_other(names, others):
    assert is_pair(*names, others=others)
    assert not is_pair(*names, drawn([(70, 50), (250, 260)], 14), others)


@pytest.mark.parametrize(
    "names",
    [
        ("24/cat", "48/dog"),
        ("solid/cat", "regular/cat"),
        ("grid-2x2", "grid-3x3"),
        ("dice-1", "dice-2"),
        ("replay", "replay_30"),
        ("battery", "battery-medium"),
        ("⚡", "♠"),
        ("24/🐍", "48/♠"),
        ("(", ")"),
        ("c#", "c++"),
    ],
)
def test_other_names_are_other_icons(names):
    assert not is_pair(*names, others=20)


@pytest.mark.parametrize("reach", [8, 12])
def test_widening_equals_the_distance_transform(reach):
    picture = np.pad(np.random.default_rng(reach).random((292, 292)) < 0.002, 14)
    own, expected = (
        int.from_bytes(np.packbits(it, bitorder="little").tobytes(), "little")
        for it in (picture, ndimage.distance_transform_edt(~picture) <= reach)
    )
    assert widened(own, reach) == expected

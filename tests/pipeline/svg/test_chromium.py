"""Chromium as a second judge. It gets each file untouched, so it shares no blind spot with the reader."""

import base64

import pytest

from pipeline.svg import read_outline
from tests.pipeline.svg.drawing import dark_pixels, mask_iou, svg
from tests.pipeline.svg.forms import AS_WRITTEN, IN_A_PAGE
from tests.pipeline.svg.test_features import CASES as FEATURES
from tests.pipeline.svg.test_saved_files import MORE
from tests.tools import open_chromium

pytestmark = pytest.mark.slow

DRAW = """async ([text, inPage]) => {
    const parsed = new DOMParser().parseFromString(text, inPage ? "text/html" : "image/svg+xml");
    const root = parsed.querySelector("svg");
    for (const side of ["width", "height"]) root.setAttribute(side, 400);
    const image = new Image();
    image.src = "data:image/svg+xml," + encodeURIComponent(new XMLSerializer().serializeToString(root));
    await image.decode();
    const canvas = Object.assign(document.createElement("canvas"), {width: 400, height: 400});
    canvas.getContext("2d").drawImage(image, 0, 0);
    return canvas.toDataURL().split(",")[1];
}"""
# `dark_pixels` knows no background and no white or faint icon, and these need one, or pixels of another size.
BEYOND_THE_JUDGE = {
    *("coloured page", "icon over most of the page", "page in a symbol under a clip", "gradient page"),
    *("all white", "white under dark", "gradient to white", "duotone", "knock-out in a translucent group"),
    *("radial fade", "hairline", "thin ring", "non-scaling stroke"),
}
SAVED_FROM_A_PAGE = ("lower-case-viewbox", "html-entity-in-title", "undeclared-editor-entities")
FILES = {name: svg(body) for name, (body, _) in (FEATURES | AS_WRITTEN | IN_A_PAGE).items()}
FILES |= {path.stem: path.read_bytes() for path in MORE}
JUDGED = sorted(FILES.keys() - BEYOND_THE_JUDGE - {"drop-shadow", "jsx-attribute-names"})


@pytest.fixture(scope="module")
def draw():
    with open_chromium() as browser:
        page = browser.new_page(offline=True)
        yield lambda data, in_page=False: base64.b64decode(page.evaluate(DRAW, [data.decode(), in_page]))


def test_outlines_agree_with_chromium(draw):
    scores = {
        name: mask_iou(
            dark_pixels(draw(FILES[name], name in (*IN_A_PAGE, *SAVED_FROM_A_PAGE))),
            read_outline(FILES[name]),
        )
        for name in JUDGED
    }
    assert {name: score for name, score in scores.items() if not score >= 0.97} == {}


def test_the_judge_sees_a_lost_hole(draw):
    without_hole = read_outline(FILES["light-dark(black, white)"])
    assert mask_iou(dark_pixels(draw(FILES["light-dark(white, black)"])), without_hole) < 0.9

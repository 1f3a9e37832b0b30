"""Seeded variations of each kind of background, with a truth that is known by construction."""

import io
import random
from contextlib import nullcontext

import numpy as np
import pytest
import shapely
from PIL import Image
from shapely import LineString, Point, Polygon, affinity, box

from pipeline.rejection import Rejection
from pipeline.sources.kinds.svg_files import Svg
from pipeline.svg import picture_png
from pipeline.svg.outline import boundary_edges
from tests.pipeline.sources.test_bitmaps import saved
from tests.pipeline.svg.drawing import area_iou, on_canvas, svg

pytestmark = pytest.mark.slow

PAGE = box(0, 0, 100, 100)
GLYPHS = [
    (Point(40, 40).buffer(14) | LineString([(40, 40), (70, 70)]).buffer(4)) - Point(38, 38).buffer(5),
    Polygon([(55, 24), (32, 54), (47, 54), (42, 76), (68, 44), (53, 44)]),
    LineString([(30, 72), (30, 30), (68, 34), (56, 45), (70, 56), (30, 54)]).buffer(3),
    box(28, 28, 72, 40) | box(44, 28, 56, 72) | box(44, 62, 68, 72),
]
TILES = [box(20, 20, 80, 80).buffer(14), Point(50, 50).buffer(46, 32), box(12, 12, 88, 88)]
DARK, LIGHT = ["#111", "#1a237e", "#7b1010", "#064"], ["#ffd21e", "#8fd3ff", "#f5deb3", "#9f9"]
CAT = Point(50, 56).buffer(34) | Polygon([(18, 50), (20, 8), (48, 26), (52, 26), (80, 8), (82, 50)])


def path(area, fill, more=""):
    rings = shapely.get_rings(shapely.get_parts(area))
    data = "".join("M" + " ".join(f"{x:.3f} {y:.3f}" for x, y in ring.coords) + "Z" for ring in rings)
    return f'<path fill-rule="evenodd" d="{data}" fill="{fill}" {more}/>'


def as_bitmap(body, rng, formats=("PNG", "JPEG", "WEBP")):
    image = Image.open(io.BytesIO(picture_png(svg(body), rng.choice([128, 200, 300]))))
    if image.getextrema()[3][0] < 255:
        return saved(image, rng.choice(["PNG", "WEBP"]), quality=90)
    return saved(image.convert("RGB"), rng.choice(formats), quality=rng.choice([75, 90]))


def scene(kind, rng):
    """The drawing, and the readings that are right."""
    glyph = affinity.rotate(rng.choice(GLYPHS), rng.choice([0, 20, 90, 200]), (50, 50))
    tile = rng.choice(TILES)
    ink, ground = rng.sample([rng.choice(DARK), rng.choice(LIGHT)], 2)
    dark_mode = ground in DARK
    paper, near, line = ("#202124", "#3c4043", "#777") if dark_mode else ("#fff", "#e0e0e6", "#999")
    if kind == "tile":
        return path(tile, ground) + path(glyph, ink), [glyph, tile - glyph]
    if kind == "tile on a page":
        return path(PAGE, "#fff") + path(tile, ground) + path(glyph, ink), [glyph, tile - glyph]
    if kind == "white tile":
        return path(tile, rng.choice(["#fff", "#f2f2f2"])) + path(glyph, rng.choice(DARK)), [glyph]
    tag = rng.choice(["linearGradient", "radialGradient"])
    ends = ("#1a237e", "#7b1060") if dark_mode else ("#ffd21e", "#8fd3ff")
    stops = "".join(f'<stop offset="{at}" stop-color="{end}"/>' for at, end in enumerate(ends))
    gradient = f'<{tag} id="g" y2="{rng.choice([0, 1])}">{stops}</{tag}>'
    if kind == "graded tile":
        return gradient + path(tile, "url(#g)") + path(glyph, ink), [glyph, tile - glyph]
    width = rng.choice([0.8, 1.5, 4])
    edge = affinity.rotate(box(0, 0, 100, width), rng.choice([0, 90, 180, 270]), (50, 50))
    card = box(14, 14, 86, 86).buffer(6)
    behind = {
        "stacked": path(PAGE, rng.choice([ink, "#fff"])) + path(PAGE, ground),
        "gradient": gradient + path(PAGE, "url(#g)"),
        "card": path(PAGE, near) + path(card, paper),
        "bordered card": path(PAGE, paper) + path(card - card.buffer(-0.8), line),
        "frame": path(PAGE, paper) + path(PAGE - PAGE.buffer(-width), line),
        "stray edge": path(PAGE, paper) + path(edge, rng.choice([line, ink])),
    }
    return behind[kind] + path(glyph, ink), [glyph]


def checked(drawing):
    area = drawing.outline()
    drawing.check_edges(boundary_edges(area))
    assert drawing.front_iou(boundary_edges(area)) >= 0.98
    return area


def refusal(function, *arguments):
    with pytest.raises(Rejection) as error:
        function(*arguments)
    return error.value.reason


EITHER = ["tile", "tile on a page", "white tile", "graded tile", "stacked", "gradient", "card"]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", [*EITHER, "bordered card", "frame", "stray edge"])
def test_a_bitmap_gives_its_glyph(kind, seed):
    rng = random.Random(f"{kind} {seed}")
    body, right = scene(kind, rng)
    area = checked(as_bitmap(body, rng))
    assert max(area_iou(area, on_canvas(each)) for each in right) > 0.9


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", EITHER)
def test_an_svg_gives_its_glyph(kind, seed):
    body, right = scene(kind, random.Random(f"svg {kind} {seed}"))
    area = checked(Svg(svg(body)))
    assert max(area_iou(area, on_canvas(each)) for each in right) > 0.99


@pytest.mark.parametrize("seed", range(4))
def test_a_checkerboard_and_a_tight_crop_are_refused_by_name(seed):
    rng = random.Random(seed)
    side, grey = rng.choice([4, 6.25, 10]), rng.choice(["#ccc", "#e6e6e6", "#999"])
    squares = [(x * side, y * side) for x in range(25) for y in range(x % 2, 25, 2)]
    board = "".join(f"M{x} {y}h{side}v{side}h-{side}z" for x, y in squares)
    body = path(PAGE, "#fff") + f'<path fill="{grey}" d="{board}"/>' + path(GLYPHS[seed], "#111")
    assert refusal(as_bitmap(body, rng).outline) == "painted_checkerboard"
    letter = affinity.rotate(PAGE - box(30, 0, 100, 70), 90 * seed, (50, 50))
    paper, ink = rng.sample(["#fff", "#111"], 2)
    assert refusal(as_bitmap(path(PAGE, paper) + path(letter, ink), rng).outline) == "unclear_background"


@pytest.mark.parametrize("side", [16, 20, 24])
@pytest.mark.parametrize("turn", [0, 25])
def test_a_small_line_icon_is_read(side, turn):
    lines = affinity.rotate(affinity.scale(GLYPHS[2], 1.5, 1.5), turn)
    area = checked(saved(Image.open(io.BytesIO(picture_png(svg(path(lines, "#000")), side)))))
    assert area_iou(area, on_canvas(lines)) > 0.8


def both(body):
    return Svg(svg(body)), as_bitmap(body, random.Random(0), ["PNG"])


@pytest.mark.parametrize(
    ("body", "wrong", "reason"),
    [
        (path(TILES[0], "gold") + path(GLYPHS[0], "#111"), TILES[0], "bare_shape"),
        (path(TILES[1], "#fff") + path(GLYPHS[1], "#111"), TILES[1], "bare_shape"),
        (path(TILES[1], "#000", 'opacity=".2"') + path(GLYPHS[2], "#000"), TILES[1], "bare_shape"),
        (path(PAGE, "#ddd") + path(TILES[2], "#fff") + path(GLYPHS[3], "#111"), TILES[2], "bare_shape"),
        (path(PAGE, "wheat") + path(GLYPHS[0], "#111"), PAGE, "bare_shape"),
        (path(PAGE, "#fff") + path(GLYPHS[0], "#111"), PAGE - GLYPHS[0], "added_edges"),
        (path(PAGE, "navy") + path(GLYPHS[0], "#fff"), GLYPHS[0] | box(0, 0, 100, 9), "added_edges"),
    ],
    ids=["tile", "white disc", "duotone", "card", "page", "negative", "bar"],
)
def test_a_planted_choice_of_background_fails_the_check(body, wrong, reason):
    for drawing in both(body):
        assert refusal(drawing.check_edges, boundary_edges(on_canvas(wrong))) == reason


@pytest.mark.parametrize(
    "marks",
    [box(5, 50, 95, 80), box(35, 20, 65, 80), Point(50, 50).buffer(18)],
    ids=["halves", "stripes", "disc"],
)
def test_a_flag_makes_no_bare_rectangle(marks):
    for drawing in both(path(box(5, 20, 95, 80), "gold") + path(marks, "#c00")):
        assert refusal(checked, drawing) == "bare_shape"


@pytest.mark.parametrize(
    ("body", "right"),
    [
        (path(CAT, "orange") + path(Point(38, 50).buffer(5) | Point(62, 50).buffer(5), "#111"), CAT),
        (path(TILES[1], "teal"), TILES[1]),
        (path(PAGE, "#fff") + path(TILES[2], "#111"), TILES[2]),
        (path(TILES[0], "teal") + path(GLYPHS[1], "#fff"), TILES[0] - GLYPHS[1]),
    ],
    ids=["cat", "disc", "square on a page", "white glyph"],
)
def test_a_shape_that_is_the_icon_stays(body, right):
    for drawing in both(body):
        assert area_iou(checked(drawing), on_canvas(right)) > 0.97


def test_a_notched_block_that_hides_a_scene_is_refused():
    block = box(5, 5, 95, 95) - box(38, 55, 62, 95) - Point(25, 5).buffer(10)
    for drawing in both(
        path(block, "gold")
        + path(GLYPHS[2].buffer(1) & block, "#c00")
        + path(box(12, 20, 22, 85) | box(78, 20, 88, 85), "navy")
    ):
        assert refusal(checked, drawing) == "bare_shape"
    for drawing in both(path(block, "gold")):
        assert area_iou(checked(drawing), on_canvas(block)) > 0.97


def test_a_glyph_without_its_faint_part_is_refused():
    tile, faint = TILES[1] - GLYPHS[3], box(28, 40, 44, 50)
    for drawing in both(
        path(TILES[1], "navy") + path(GLYPHS[3], "#fff") + path(faint, "#fff", 'opacity=".3"')
    ):
        assert refusal(drawing.check_edges, boundary_edges(on_canvas(tile))) == "lost_part"
        drawing.check_edges(boundary_edges(on_canvas(tile - faint)))


def test_a_duotone_icon_without_its_faint_line_is_refused_but_may_lose_a_fill():
    ring = CAT - CAT.buffer(-6)
    for faint, reason in ((box(35, 55, 65, 61), "lost_part"), (CAT.buffer(-6), None)):
        for drawing in both(path(faint, "#000", 'opacity=".5"') + path(ring, "#000")):
            with pytest.raises(Rejection, match="fainter of its two tones") if reason else nullcontext():
                drawing.check_edges(boundary_edges(on_canvas(ring)))


def test_a_bold_duotone_icon_loses_neither_a_patch_beside_it_nor_its_mark():
    bold, patch = box(10, 45, 70, 90), box(30, 10, 90, 60)
    for drawing in both(path(patch, "#000", 'opacity=".5"') + path(bold, "#000")):
        assert refusal(drawing.check_edges, boundary_edges(on_canvas(bold))) == "lost_part"
    folder, mark = box(10, 25, 90, 85) | box(10, 10, 45, 30), box(40, 48, 62, 62)
    for drawing in both(path(folder, "#000", 'opacity=".5"') + path(mark, "#000")):
        assert refusal(drawing.check_edges, boundary_edges(on_canvas(folder))) == "bare_shape"


@pytest.mark.parametrize(
    "marks",
    [
        path(shapely.union_all([box(x, 30, x + 0.8, 70) for x in range(20, 80, 8)]), "#fff"),
        path(box(20, 30, 45, 70) | box(55, 30, 80, 70), "#b2742e"),
    ],
    ids=["hairlines", "soft panels"],
)
def test_a_rectangle_whose_drawing_would_not_show_in_the_target_is_refused(marks):
    assert refusal(checked, Svg(svg(path(box(5, 20, 95, 80), "#c68642") + marks))) == "bare_shape"


def test_a_faint_tone_does_not_blot_out_inner_lines():
    lines = (CAT - CAT.buffer(-5)) | (box(47, 20, 53, 95) & CAT)
    for drawing in both(path(CAT, "#000", 'opacity=".2"') + path(lines, "#000")):
        assert area_iou(checked(drawing), on_canvas(lines)) > 0.9


def test_noise_is_refused_by_a_limit():
    pixels = np.random.default_rng(0).integers(0, 256, (400, 400, 4), np.uint8)
    assert refusal(saved(Image.fromarray(pixels)).outline) == "too_complex"

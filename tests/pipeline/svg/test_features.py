# ruff: noqa: E501 (the tables read best with one drawing a line)
"""Each drawing against an area built by hand, and against resvg."""

import math

import pytest
import shapely
from shapely import LineString, Point, Polygon, box

from pipeline.picture.canvas import CANVAS
from pipeline.svg import read_outline
from tests.pipeline.svg.drawing import area_iou, on_canvas, picture_iou, svg

pytestmark = pytest.mark.slow

SQUARE = box(20, 20, 80, 80)
LEFT = box(20, 20, 50, 80)
INNER = box(40, 40, 60, 60)
FRAME = SQUARE - INNER
RING = "M20 20H80V80H20ZM40 40H60V60H40Z"
LINE = 'd="M20 50H80" stroke="#000" stroke-width="10"'
CORNER = 'd="M20 30H70V80" fill="none" stroke="#000" stroke-width="20"'
BEVELLED = Polygon([(20, 20), (70, 20), (80, 30), (80, 80), (60, 80), (60, 40), (20, 40)])
WHITE = 'fill="#fff"'


def rect(area, attributes=""):
    left, top, right, bottom = area.bounds
    return f'<rect x="{left}" y="{top}" width="{right - left}" height="{bottom - top}" {attributes}/>'


def square(attributes=""):
    return rect(SQUARE, attributes)


def page(attributes=""):
    return f'<rect width="100%" height="100%" {attributes}/>'


def disc(x, y, radius):
    return Point(x, y).buffer(radius, quad_segs=64)


def bars(*spans):
    return shapely.union_all([box(start, 45, end, 55) for start, end in spans])


def styled(sheet):
    """The sheet must hide the stray corner, and not the square."""
    return f'<style>{sheet}</style>{square()}<g id="g"><path id="p" class="a b" fill="red" d="M0 0H40L0 40"/></g>'


def gradient(tag, attributes, *stops):
    rows = "".join(f'<stop offset="{at}" style="stop-color:{c};stop-opacity:{a}"/>' for at, c, a in stops)
    return f'<{tag}Gradient id="g" {attributes}>{rows}</{tag}Gradient>'


CASES = {
    # Shapes and paths
    "percentages": ('<rect x="20%" y="20%" width="60%" height="60%"/>', SQUARE),
    "units": ('<rect x="15pt" y="1.25em" width=".625in" height="15.875mm"/>', SQUARE),
    "radii beyond the sides": (square('ry="99"'), disc(50, 50, 30)),
    "arc too small for its ends": ('<path d="M20 50a1 1 0 0060 0 1 1 0 00-60 0"/>', disc(50, 50, 30)),
    "nearly full arc": ('<path d="M50 20a30 30 0 1 0 .001 0z"/>', disc(50, 50, 30)),
    "drawing on after a close": ('<path d="M20 20H80V80zV80h60"/>', SQUARE),
    "relative move after a close": ('<path fill-rule="evenodd" d="m20 20h60v60H20zm20 20 20 0v20H40"/>', FRAME),
    "bow tie": ('<polygon points="20,20 80,80 80,20 20,80"/>', shapely.make_valid(Polygon([(20, 20), (80, 80), (80, 20), (20, 80)]))),
    "empty shapes": (square() + '<path/><path d=""/><path d="M1 1"/><polygon points=""/><circle/><rect width="-4" height="9"/>', SQUARE),
    # Styles
    "sheet in CDATA": (styled("<![CDATA[ g > .a {fill: none} ]]>"), SQUARE),
    "specificity": (styled("#p{fill:none} .a.b{fill:red} path{fill:red}"), SQUARE),
    "later rule": (styled(".b{fill:red} /* } */ .a,.c{fill:none}"), SQUARE),
    "important": (styled("path{fill:none !important} #p{fill:red}"), SQUARE),
    "attribute selector": (styled('[fill="red"]{display:none}'), SQUARE),
    "dark scheme": (styled(".a{opacity:0} @media (prefers-color-scheme:dark){rect{fill:none}}"), SQUARE),
    "keyframes and fonts": (styled("@font-face{src:url(a.ttf)} @keyframes k{to{opacity:0}} g{visibility:hidden}"), SQUARE),
    "visible inside hidden": (f'<g visibility="hidden">{page()}{square("""visibility="visible" """)}</g>', SQUARE),
    "current colour": (square() + f'<g color="white">{rect(INNER, """fill="currentcolor" """)}</g>', FRAME),
    "variable's fallback": ('<path d="M20 50H80" stroke="var(--stroke-0, rgb(0,0,0))" stroke-width="10"/>', bars((20, 80))),
    "variable": ("<style>:root{--paper:#fff}</style>" + square() + rect(INNER, 'style="fill:var(--paper,red)"'), FRAME),
    "undefined variable": (square() + f'<g {WHITE}>{rect(INNER, """style="fill:var(--no)" """)}</g>', FRAME),
    "display P3": (square() + rect(INNER, 'style="fill:white;fill:color(display-p3 1 1 1)"'), FRAME),
    "modern colour syntax": (square() + rect(INNER, 'fill="hsl(0deg 0% 100% / 100%)"'), FRAME),
    "invalid colour": (square() + f'<g fill="none">{page("""fill="undefined" """)}</g>', SQUARE),
    "missing paint server": (square('fill="url(#gone) red"') + page('fill="url(#gone)"'), SQUARE),
    # Transforms and structure
    "CSS transform": (rect(box(20, 20, 80, 50), 'style="transform:rotate(-.25turn);transform-origin:center"'), LEFT),
    "transform origin": (rect(INNER, 'transform="scale(3)" transform-origin="50 50"'), SQUARE),
    "transform box": (rect(box(30, 35, 40, 65), 'style="transform:scale(3,2);transform-box:fill-box;transform-origin:50% 50%"'), LEFT),
    "skew": ('<path d="M0 20H30V50H0" transform="skewX(45)"/>', Polygon([(20, 20), (50, 20), (80, 50), (50, 50)])),
    "flat transform": (square() + page('transform="scale(0)"'), SQUARE),
    "Illustrator's switch": (f'<switch><foreignObject requiredExtensions="http://ns.adobe.com/AdobeIllustrator/10.0/">x</foreignObject><g>{square()}</g>{page()}</switch>', SQUARE),
    "language switch": (f'<switch>{page("""systemLanguage="de" """)}{square()}</switch>', SQUARE),
    "link": (f'<a href="https://example.org">{square()}</a>', SQUARE),
    "nested svg crops": ('<svg x="20" y="20" width="30" height="60"><circle r="500"/></svg>', LEFT),
    "nested svg overflows": ('<svg x="20" y="20" width="1" height="1" overflow="visible"><path d="M0 0H60V60H0"/></svg>', SQUARE),
    "aligned meet": ('<svg x="20" y="20" width="60" height="60" viewBox="0 0 1 2" preserveAspectRatio="xMinYMax"><path d="M0 0H1V2H0"/></svg>', LEFT),
    "slice": ('<svg x="20" y="20" width="60" height="60" viewBox="0 0 2 1" preserveAspectRatio="xMidYMid slice"><path d="M0 0H1V1H0"/></svg>', LEFT),
    "symbol": ('<symbol id="s" viewBox="0 0 10 10"><path d="M0 0H5V10H0"/></symbol><use xlink:href="#s" x="20" y="20" width="60" height="60"/>', LEFT),
    "use passes its style on": (f'<defs><path id="p" d="{RING}"/></defs><use href="#p" fill-rule="evenodd"/><use href="#gone"/>', FRAME),
    "hidden sprite": (f'<g display="none">{rect(box(0, 0, 15, 30), """id="r" """)}</g><use href="#r" x="10" y="10" transform="scale(2)"/>', LEFT),
    # Strokes
    "butt cap": (f"<path {LINE}/>", bars((20, 80))),
    "square cap": (f'<path {LINE} stroke-linecap="square"/>', bars((15, 85))),
    "round cap": (f'<path {LINE} stroke-linecap="round"/>', LineString([(20, 50), (80, 50)]).buffer(5)),
    "dot": ('<path d="M50 50h0M20 20z" stroke="red" stroke-width="20" stroke-linecap="round"/>', disc(50, 50, 10) | disc(20, 20, 10)),
    "miter": (f"<path {CORNER}/>", BEVELLED | box(60, 20, 80, 40)),
    "bevel": (f'<path {CORNER} stroke-linejoin="bevel"/>', BEVELLED),
    "miter limit": (f'<path {CORNER} stroke-miterlimit="1.4"/>', BEVELLED),
    "round join": (f'<path {CORNER} stroke-linejoin="round"/>', BEVELLED | disc(70, 30, 10)),
    "stretched pen": ('<path d="M20 25H80" stroke="red" stroke-width="5" transform="scale(1 2)"/>', bars((20, 80))),
    "thin ring": ('<circle cx="50" cy="50" r="40" fill="none" stroke="red" stroke-width="1.2"/>', Point(50, 50).buffer(40.6, 512) - Point(50, 50).buffer(39.4, 512)),
    "hairline": ('<path d="M10 20L90 77" stroke="red" stroke-width=".05"/>', LineString([(10, 20), (90, 77)]).buffer(0.025, cap_style="flat")),
    "dashes": (f'<path {LINE} stroke-dasharray="15,10"/>', bars((20, 35), (45, 60), (70, 80))),
    "odd dashes with an offset": (f'<path {LINE} stroke-dasharray="20" stroke-dashoffset="-10"/>', bars((30, 50), (70, 80))),
    "dashes of nothing": (f'<path {LINE} stroke-dasharray="0 0"/>', bars((20, 80))),
    "dotted": (f'<path {LINE} stroke-dasharray="0 25" stroke-linecap="round"/>', disc(20, 50, 5) | disc(45, 50, 5) | disc(70, 50, 5)),
    "path length": (f'<path {LINE} pathLength="3" stroke-dasharray="1"/>', bars((20, 40), (60, 80))),
    "non-scaling stroke": ('<path d="M4 10H16" stroke="red" stroke-width="10" transform="scale(5)" vector-effect="non-scaling-stroke"/>', bars((20, 80))),
    "white stroke over its fill": (square('stroke="#fff" stroke-width="20"'), box(30, 30, 70, 70)),
    "paint order": (rect(INNER, 'fill="#fff" stroke="#000" stroke-width="10" paint-order="stroke"'), box(35, 35, 65, 65) - INNER),
    "markers": (
        '<marker id="m" markerWidth="2" markerHeight="2" refY="1" orient="auto-start-reverse"><path d="M0 0L2 1L0 2" fill="context-stroke"/></marker>'
        '<path d="M30 50H70" stroke="#000" stroke-width="10" marker-start="url(#m)" marker-end="url(#m)"/>',
        bars((30, 70)) | Polygon([(70, 40), (90, 50), (70, 60)]) | Polygon([(30, 40), (10, 50), (30, 60)]),
    ),
    "cropped marker with a viewBox": (
        '<marker id="m" viewBox="0 0 2 2" refX="1" refY="1" markerWidth="10" markerHeight="10" markerUnits="userSpaceOnUse"><circle r="9"/></marker>'
        '<polyline points="20 50 50 50 80 50" style="marker:url(#m)"/>',
        bars((15, 25), (45, 55), (75, 85)),
    ),
    # Clips and masks
    "clip rule": (f'<clipPath id="c"><path clip-rule="evenodd" fill="none" d="{RING}"/></clipPath>' + page('clip-path="url(#c)"'), FRAME),
    "clip by bounding box": (f'<clipPath id="c" clipPathUnits="objectBoundingBox"><rect width=".5" height="1"/></clipPath><g clip-path="url(\'#c\')">{square()}</g>', LEFT),
    "clip of a clip": (f'<clipPath id="d">{rect(box(0, 0, 50, 99))}</clipPath><clipPath id="c" clip-path="url(#d)">{square()}</clipPath>' + page('clip-path="url(#c)"'), LEFT),
    "clip through use": (f'<defs>{rect(box(10, 10, 25, 40), """id="r" """)}</defs><clipPath id="c" transform="scale(2)"><use href="#r"/></clipPath>' + page('clip-path="url(#c)"'), LEFT),
    "empty and missing clips": ('<clipPath id="c"/>' + square('clip-path="url(#gone)"') + page('clip-path="url(#c)"'), SQUARE),
    "luminance mask": (f'<mask id="m">{page(WHITE)}{rect(INNER)}</mask>' + square('mask="url(#m)"'), FRAME),
    "alpha mask": (f'<mask id="m" style="mask-type:alpha">{rect(LEFT)}</mask>' + square('mask="url(#m)"'), LEFT),
    "mask region": (f'<mask id="m" x="0" width="50%">{page(WHITE)}</mask>' + square('mask="url(#m)"'), LEFT),
    "mask by bounding box": (f'<mask id="m" maskContentUnits="objectBoundingBox"><rect width=".5" height="1" {WHITE}/></mask>' + square('mask="url(#m)"'), LEFT),
    "Figma's inside stroke": (f'<mask id="m" {WHITE}>{square()}</mask>' + square('fill="none" stroke="#000" stroke-width="40" mask="url(#m)"'), FRAME),
    # What counts as the icon
    "duotone": (square('opacity=".2"') + rect(INNER), SQUARE),
    "all but invisible frame": (page('fill="#fff" fill-opacity=".01"') + square(), SQUARE),
    "white page": (page(WHITE) + square() + rect(INNER, WHITE), FRAME),
    "coloured page": (page('fill="navy"') + square('fill="gold"') + rect(INNER, 'fill="navy"'), FRAME),
    "icon over most of the page": (page('fill="navy"') + '<path fill="red" d="M0 0H100V100H0ZM40 40V60H60V40"/>', box(0, 0, 100, 100) - INNER),
    "page in a symbol under a clip": (f'<clipPath id="c">{page()}</clipPath><symbol id="s">{page("""fill="none" """)}{page()}{square(WHITE)}</symbol><use href="#s" clip-path="url(#c)"/>', SQUARE),
    "page with a border": (page('fill="#fff" stroke="#000" stroke-width="40"'), box(0, 0, 100, 100) - SQUARE),
    "page alone": (page(), box(0, 0, 100, 100)),
    "halves are no page": ('<path d="M0 0H50V100H0"/><path fill="red" d="M50 0H100V100H50"/>' + rect(INNER, WHITE), box(0, 0, 100, 100) - INNER),
    "gradient page": (gradient("linear", "", (0, "red", 1), (1, "blue", 1)) + page('fill="url(#g)"') + square(WHITE), SQUARE),
    "all white": (square(WHITE) + rect(INNER, WHITE), SQUARE),
    "overhanging knock-out": (square() + rect(box(50, 10, 90, 90), WHITE), LEFT),
    "dark over a knock-out": (square() + rect(box(30, 30, 70, 70), WHITE) + rect(INNER), SQUARE - box(30, 30, 70, 70) | INNER),
    "knock-out in a symbol": (f'<symbol id="s">{rect(INNER, WHITE)}</symbol>{square()}<use href="#s" width="99" height="99"/>', FRAME),
    "white under dark": (square(WHITE) + rect(INNER), SQUARE),
    "knock-out in a translucent group": (f'<g opacity=".5">{square()}{rect(INNER, WHITE)}</g>', FRAME),
    "highlight": (square() + rect(INNER, 'fill="#fff" opacity=".4"'), SQUARE),
    "gradient to white": (gradient("radial", "", (0, "#fff", 1), (1, "#000", 1)) + square('fill="url(#g)"'), SQUARE),
    "gradient that ends": (gradient("linear", "", (0.5, "red", 1), (0.5, "red", 0)) + square('fill="url(#g)"'), LEFT),
    "radial fade": (gradient("radial", 'gradientUnits="userSpaceOnUse" r="30"', (0, "red", 1), (1, "red", 0)) + square('fill="url(#g)"'), disc(50, 50, 30 * 0.935)),
    "inherited stops": (gradient("linear", "", (0, "red", 1)) + '<radialGradient id="h" href="#g"/>' + square('fill="url(#h)"'), SQUARE),
    "filter that only recolours": ('<filter id="f"><feColorMatrix type="saturate" values="0"/></filter>' + square('fill="red" filter="url(#f)"'), SQUARE),
    "text and images that do not show": (
        square() + '<text> </text><text display="none">a</text><text fill="none">a</text><g opacity="0"><image href="a.png" width="9" height="9"/></g>'
        "<defs><text>a</text></defs><flowRoot><flowRegion><rect width='9' height='9'/></flowRegion><flowPara/></flowRoot>",
        SQUARE,
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_feature(name):
    body, expected = CASES[name]
    outline = read_outline(svg(body))
    assert area_iou(outline, on_canvas(expected)) >= 0.99
    assert picture_iou(svg(body), outline) >= 0.98


@pytest.mark.parametrize(
    ("root", "expected"),
    [
        ('viewBox="0 0 200 100"', box(10, 10, 25, 40)),
        ('viewBox="0 0 100 100" width="300" height="20"', LEFT),
        ('viewBox="0 0 100 100" width="100%" height="100%" style="background-color:#123"', LEFT),
        ('viewBox="0 0 100 100" width="40" height="20" preserveAspectRatio="none"', box(20, 10, 50, 40)),
        (
            'viewBox="0 0 100 100" width="4" height="2" preserveAspectRatio="xMinYMin slice"',
            box(20, 20, 50, 50),
        ),
        ('viewBox="10 10 50 80" transform="matrix(-1,0,0,1,0,0)"', box(12.5, 12.5, 50, 87.5)),
        ('viewBox="0 0 100 100" width="800px" height="800px" transform="rotate(90)"', box(20, 20, 80, 50)),
        ('width="75pt" height="75pt"', LEFT),
        ("", box(300 / 66, 300 / 66, 3300 / 66, 6300 / 66)),
    ],
)
def test_canvas(root, expected):
    data = svg(rect(LEFT), root)
    outline = read_outline(data)
    assert area_iou(outline, on_canvas(expected)) >= 0.999
    assert picture_iou(data, outline) >= 0.99


@pytest.mark.parametrize("radius", [50, 5, 0.5, 0.05])
def test_a_circle_is_as_exact_with_as_few_points_at_any_size(radius):
    data = svg(f'<circle cx="50" cy="50" r="{radius}"/>')
    outline = read_outline(data)
    fewest = math.pi / math.acos(1 - 0.15 / (CANVAS / 2))
    assert outline.area == pytest.approx(math.pi * (radius * CANVAS / 100) ** 2, rel=5e-4)
    assert shapely.get_num_coordinates(outline) <= 1.15 * fewest
    assert picture_iou(data, outline) >= 0.99


def test_an_invalid_colour_leaves_the_one_before_it():
    outline = read_outline(svg(rect(LEFT) + square('fill="none" style="fill:undefined"')))
    assert area_iou(outline, on_canvas(LEFT)) > 0.999


def test_shapes_that_share_a_curve_leave_no_crack():
    upper, lower = "M20 50Q50 20 80 50V10H20Z", "M80 50Q65 35 50 35T20 50V90H80Z"
    outline = read_outline(svg(f'<path d="{upper}"/><path fill="red" d="{lower}"/>'))
    assert shapely.get_num_coordinates(outline) == 5

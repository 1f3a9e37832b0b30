"""Animated files and backgrounds on the root, against what they must give and against Chromium."""

import json
import subprocess

import numpy as np
import pyarrow.parquet as pq
import pytest
from shapely import box

from pipeline.rejection import Rejection
from pipeline.svg import read_outline
from pipeline.svg.outlining import scene
from pipeline.svg.reading.sprites import split_sprite_sheet, symbols_without_their_stroke
from tests.pipeline.helpers import ROTA
from tests.pipeline.svg.drawing import area_iou, mask_iou, on_canvas, picture_iou, svg
from tests.pipeline.svg.playing import frames_at
from tests.tools import open_chromium

POST = box(10, 10, 30, 90)


def arm(inner="", attributes="", after=""):
    """A post, and an arm that is 20 wide until it is animated."""
    return (
        '<path d="M10 10H30V90H10Z"/>'
        f'<rect id="r" x="30" y="10" width="20" height="20" {attributes}>{inner}</rect>{after}'
    )


def wide(width, x=30, y=10):
    return POST | box(x, y, x + width, y + 20)


def grow(more, timing='dur="1s" fill="freeze"'):
    return f'<animate attributeName="width" {more} {timing}/>'


def move(more, kind="translate"):
    return f'<animateTransform attributeName="transform" type="{kind}" dur="1s" fill="freeze" {more}/>'


def css(rule, frames="from{transform:translateY(20px)}to{transform:translateY(60px)}"):
    return f"<style>@keyframes k{{{frames}}}#r{{{rule}}}</style>" + arm()


STILL, FIRST, LAST = wide(20), wide(20, y=30), wide(20, y=70)
CLOCK = '<set id="a" attributeName="x" to="30" begin="1s" dur="1s"/>'
CASES = {
    "to": (arm(grow('to="60"')), wide(60)),
    "values": (arm(grow('values="0; 10; 50;"')), wide(50)),
    "by": (arm(grow('by="30"')), wide(50)),
    "from by": (arm(grow('from="5" by="30"')), wide(35)),
    "removed": (arm(grow('to="60"', 'dur="1s"')), STILL),
    "additive": (arm(grow('values="0;30" additive="sum"')), wide(50)),
    "accumulated": (arm(grow('values="0;15" accumulate="sum" repeatCount="3"')), wide(45)),
    "half a repeat": (arm(grow('values="20;60" repeatCount="1.5"')), wide(40)),
    "repeatDur": (
        arm(grow('values="0;40;60" keyTimes="0;.25;1" repeatCount="indefinite" repeatDur="2250ms"')),
        wide(40),
    ),
    "discrete": (arm(grow('values="10;45;60" calcMode="discrete" end="0.5s"')), wide(45)),
    "spline": (arm(grow('values="0;60" calcMode="spline" keySplines="0 0 .58 1" end=".5s"')), wide(41.08)),
    "later wins": (arm(grow('to="60" begin="2s"') + grow('to="40"', 'dur="9s" fill="freeze"')), wide(60)),
    "chain": (arm(grow('to="60" begin="a.end + 0.5s"') + grow('to="40" begin="2s"') + CLOCK), wide(60)),
    "restart never": (
        arm(grow('to="60" begin="0;5s" restart="never"') + grow('to="40" begin="2s"')),
        wide(40),
    ),
    "click": (arm(grow('id="a" to="60" begin="click"') + grow('to="40" begin="a.end"')), STILL),
    "href": (arm(after=grow('xlink:href="#r" to="60"')), wide(60)),
    "set over a style": (arm('<set attributeName="opacity" to="1" begin="1s"/>', 'style="opacity:0"'), STILL),
    "set under important": (
        arm('<set attributeName="opacity" to="1"/>', 'style="opacity:0!important"'),
        POST,
    ),
    "set that ends": (arm('<set attributeName="display" to="none" dur="2s"/>'), STILL),
    "class": ("<style>.gone{display:none}</style>" + arm('<set attributeName="class" to="gone"/>'), POST),
    "transform replaced": (arm(move('values="0;0 60"'), 'transform="translate(30)"'), LAST),
    "transform to": (arm(move('to="0 60"'), 'transform="translate(30)"'), LAST),
    "transform by": (arm(move('by="0 60"'), 'transform="translate(30)"'), wide(20, 60, 70)),
    "transforms added": (
        arm(move('from="0" to="0 60"') + move('values="1;1.5 1" additive="sum"', "scale")),
        wide(30, 45, 70),
    ),
    "motion": (
        arm('<animateMotion path="M0 0Q40 0 0 60" dur="1s" fill="freeze"/>', 'transform="scale(1 .5)"'),
        POST | box(30, 65, 50, 75),
    ),
    "motion by values": (arm('<animateMotion values="0,0;0,60" dur="1s" fill="freeze"/>'), LAST),
    "motion that turns": (
        arm(
            '<animateMotion dur="1s" fill="freeze" rotate="auto" keyPoints="0;.5" '
            'keyTimes="0;1" calcMode="linear">'
            '<mpath href="#t"/></animateMotion>',
            after='<defs><path id="t" d="M70 0V40"/></defs>',
        ),
        wide(20, 40, 50),
    ),
    "drawn on": (
        arm(
            after='<path d="M30 80H90" stroke="#000" stroke-width="20" '
            'stroke-dasharray="60" stroke-dashoffset="60">'
            '<animate attributeName="stroke-dashoffset" to="0" dur="1s" fill="freeze"/></path>'
        ),
        STILL | box(30, 70, 90, 90),
    ),
    "pulse": (
        arm('<animate attributeName="opacity" values=".3;1;.3" dur="1s" repeatCount="indefinite"/>'),
        STILL,
    ),
    "loop that is hidden": (
        arm(grow('to="60" repeatCount="indefinite"') + '<set attributeName="opacity" to="0" begin="2s"/>'),
        POST,
    ),
    "forwards": (css("animation:k 1s ease-in .2s forwards"), LAST),
    "no fill": (css("animation:k 1s"), STILL),
    "backwards": (css("animation:k 1s backwards"), STILL),
    "reverse": (css("animation:1s reverse both k"), FIRST),
    "alternate twice": (css("animation:k 1s 2 alternate forwards"), FIRST),
    "alternate thrice": (css("animation:k 1s 3 alternate forwards"), LAST),
    "longhands": (css("animation-name:k;animation-duration:1s;animation-fill-mode:both"), LAST),
    "longhand wins": (css("animation:k 1s;animation-fill-mode:both"), LAST),
    "shorthand resets": (css("animation-fill-mode:both;animation:k 1s"), STILL),
    "paused": (css("animation:k 1s infinite paused"), FIRST),
    "paused in its delay": (css("animation:k 1s 1s paused"), STILL),
    "at a keyframe": (css("animation:k 1s .5 forwards", "50%{transform:translateY(60px)}"), LAST),
    "no last keyframe": (css("animation:k 1s forwards", "0%,50%{opacity:0}"), STILL),
    "two": (css("animation:k 1s both,j 1s both}@keyframes j{to{width:60px}"), wide(60, y=70)),
    "variables": (
        css(
            "--t:1s;--y:60px;animation:k var(--t) calc(var(--t)*2) both", "to{transform:translateY(var(--y))}"
        ),
        LAST,
    ),
    "prefixed": (css("-webkit-animation:k 1s both").replace("@", "@-webkit-"), LAST),
    "under important": (css("transform:none!important;animation:k 1s both"), STILL),
    "over smil": (
        css("animation:k 1s both", "to{opacity:1}") + '<set href="#r" attributeName="opacity" to="0"/>',
        STILL,
    ),
}
REFUSED = {
    "repeats": (arm(grow('to="60" repeatCount="indefinite"')), "looping_animation"),
    "repeats for hours": (arm(grow('to="60" repeatCount="9999"')), "looping_animation"),
    "restarts itself": (
        arm(grow('id="a" to="60" begin="0;b.end"') + grow('id="b" to="9" begin="a.end"')),
        "looping_animation",
    ),
    "blinks": (css("animation:k 1s infinite", "50%{opacity:0}"), "looping_animation"),
    "a gradient fades away": (
        '<linearGradient id="g"><stop><animate attributeName="stop-color" values="transparent;#000" dur="1s" '
        'repeatCount="indefinite"/></stop></linearGradient><rect width="60" height="20" fill="url(#g)"/>',
        "looping_animation",
    ),
    "a script starts it": (
        arm(grow('to="60" begin="indefinite"')) + "<script>go()</script>",
        "unsettled_animation",
    ),
    "a part turns": (arm(move('values="0;360" repeatCount="indefinite"', "rotate")), "looping_animation"),
    "between keyframes": (css("animation:k 1s 1.5 both"), "unsettled_animation"),
    "scrolled": (css("animation:k 1s both;animation-timeline:scroll()"), "unsettled_animation"),
    "wall clock": (arm(grow('to="60" begin="wallclock(2030-01-01)"')), "unsettled_animation"),
    "keyTimes": (arm(grow('values="0;60" keyTimes="0;.5;1"')), "unsettled_animation"),
    "duration": (arm(grow('to="60"', 'dur="soon"')), "unsettled_animation"),
    "sum of colours": (
        arm('<animate attributeName="fill" by="#111" dur="1s" fill="freeze"/>'),
        "unsettled_animation",
    ),
    "too many": (arm(CLOCK * 2001), "too_complex"),
    "too many begins": (arm(grow('to="9" begin="' + "1s;" * 20_001 + '"')), "too_complex"),
}
HOLED = '<path fill="#fff" d="M10 10H60V90H10Z"/><path fill="#123" d="M20 20H40V50H20Z"/>'
BACKGROUNDS = {
    "shorthand": ("", "background:#123"),
    "longhand": ("", "background:red;background-color:rgb(17, 34, 51)"),
    "computed": ("", "background-color:red;background:#123 none repeat scroll 0% 0%"),
    "sheet": ("<style>:root{--c:#123;background:var(--c)}path{stroke:none}rect{fill:red}</style>", ""),
    "light": ("", "color-scheme:light dark;background-color:light-dark(#123,#fff)"),
    "dark": ("", "color-scheme:dark;background:light-dark(#fff,#123)"),
    "counted children": ("<style>svg{background:#123}path:nth-child(3){fill:#123}</style>", ""),
}


def reason(data):
    with pytest.raises(Rejection) as error:
        read_outline(data)
    return error.value.reason


@pytest.mark.parametrize("name", CASES)
def test_an_animation_is_read_at_its_end(name):
    body, expected = CASES[name]
    outline = read_outline(svg(body))
    assert area_iou(outline, on_canvas(expected)) >= 0.99
    assert picture_iou(svg(body), outline) >= 0.98


@pytest.mark.slow
def test_chromium_ends_there_too(monkeypatch):
    """The half second is the top of the pulse."""
    with open_chromium() as browser:
        page = browser.new_page(offline=True)
        seen = {
            name: np.asarray(frames_at(page, svg(body), [100.5])[0])[..., 3] > 127
            for name, (body, _) in CASES.items()
        }
    scores = {name: mask_iou(seen[name], read_outline(svg(body))) for name, (body, _) in CASES.items()}
    assert {name: score for name, score in scores.items() if score < 0.96} == {}
    monkeypatch.setattr(scene, "settle_animations", lambda root: None)
    assert mask_iou(seen["to"], read_outline(svg(CASES["to"][0] + " "))) < 0.8


@pytest.mark.parametrize("name", REFUSED)
def test_what_does_not_settle_is_refused(name):
    body, cause = REFUSED[name]
    assert reason(svg(body)) == cause


def test_a_drawing_that_spins_as_a_whole_is_read():
    spin = move('values="0 50 50;360 50 50" repeatCount="indefinite"', "rotate")
    sheet = "<style>@keyframes k{to{transform:rotate(1turn)}}g{animation:k 1s infinite}</style>"
    for body in (f"<g>{arm()}{spin}</g>", f"{sheet}<g>{arm()}</g>"):
        assert area_iou(read_outline(svg(body)), on_canvas(STILL)) >= 0.99


def test_a_symbol_takes_its_animations_out_of_the_sheet():
    symbols = f'<symbol id="one">{arm()}</symbol>'
    symbols += f'<symbol id="two"><rect width="9" height="9">{CLOCK}</rect></symbol>'
    files = split_sprite_sheet(svg(symbols + grow('href="#r" to="60" begin="a.end"')))
    assert area_iou(read_outline(files["one"]), on_canvas(wide(60))) >= 0.99


def test_freezing_is_no_paint():
    line = svg(f'<path d="M10 10H90V90">{grow("")}</path>')
    assert symbols_without_their_stroke({"line": line}) == {"line"}


@pytest.mark.parametrize("name", BACKGROUNDS)
def test_a_hole_in_the_colour_of_the_roots_background_is_open(name):
    sheet, style = BACKGROUNDS[name]
    data = svg(sheet + HOLED, f'viewBox="0 0 100 100" style="{style}"')
    outline = read_outline(data)
    assert area_iou(outline, on_canvas(box(10, 10, 60, 90) - box(20, 20, 40, 50))) >= 0.99
    assert picture_iou(data, outline) >= 0.98


@pytest.mark.parametrize("on_the_root", [True, False])
@pytest.mark.parametrize(
    ("background", "body", "hole"),
    [("#fff8", "#000", True), ("#fffe", "#c00", True), ("#fff4", "#fff", False), ("#0002", "#fff", False)],
)
def test_white_cuts_a_hole_on_a_translucent_white_background(on_the_root, background, body, hole):
    drawing = f'<path fill="{body}" d="M10 10H60V90H10Z"/><path fill="#fff" d="M20 20H40V50H20Z"/>'
    if on_the_root:
        data = svg(drawing, f'viewBox="0 0 100 100" style="background:{background}"')
    else:
        data = svg(f'<rect width="100" height="100" fill="{background}"/>{drawing}')
    outline, whole = read_outline(data), box(10, 10, 60, 90)
    assert area_iou(outline, on_canvas(whole - box(20, 20, 40, 50) if hole else whole)) >= 0.99
    assert picture_iou(data, outline) >= 0.98


@pytest.mark.parametrize(
    ("style", "cause"),
    [
        ("linear-gradient(red,blue)", "unsupported_feature"),
        ("url(a.png)", "unsupported_feature"),
        ("#000", "nothing_visible"),
    ],
)
def test_a_background_that_hides_the_icon_or_is_no_colour_is_refused(style, cause):
    assert reason(svg(arm(), f'viewBox="0 0 100 100" style="background:{style}"')) == cause


@pytest.mark.slow
def test_the_command_builds_an_animated_collection(tmp_path):
    icons = {"grown": {"body": CASES["to"][0]}, "restless": {"body": REFUSED["repeats"][0]}}
    (tmp_path / "set.json").write_text(
        json.dumps({"prefix": "set", "width": 100, "height": 100, "icons": icons})
    )
    places = ["--out", "release", "--cache", "cache"]
    done = subprocess.run(
        [*ROTA, "build", "--icons", "set.json", *places],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    assert "looping_animation" in done.stdout + done.stderr
    [mesh] = pq.read_table(tmp_path / "release" / "meshes").to_pylist()
    width, height, _ = np.ptp(mesh["vertices"], axis=0)
    assert width == pytest.approx(height, rel=0.01)

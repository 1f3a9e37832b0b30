import gzip

import pytest
import shapely

from pipeline.rejection import Rejection, Remedy
from pipeline.svg import read_outline
from pipeline.svg.reading.sprites import split_sprite_sheet
from pipeline.svg.reading.text import without_text
from tests.pipeline.svg.drawing import area_iou, on_canvas, picture_iou, svg
from tests.pipeline.svg.test_features import FRAME, INNER, LEFT, SQUARE, page, rect, square
from tests.pipeline.svg.test_saved_files import CASES

pytestmark = pytest.mark.slow


def assert_shows(data, expected):
    outline = read_outline(data)
    assert area_iou(outline, on_canvas(expected)) > 0.999
    assert picture_iou(data, outline) > 0.99


def test_the_saved_sheet_gives_its_two_icons():
    icons = split_sprite_sheet((CASES / "more" / "sprite-sheet.svg").read_bytes())
    assert list(icons) == ["shed", "flag"]
    flag = shapely.Polygon([(3, 3), (21, 3), (16, 10), (21, 16), (8, 16), (8, 21), (3, 21)])
    assert_shows(icons["flag"], shapely.transform(flag, lambda points: points * 100 / 24))


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda data: data.decode().encode("utf-16")])
def test_a_symbol_keeps_what_it_needs_and_no_more(pack):
    view = 'viewBox="0 0 100 100"'
    sheet = svg(
        f"""<style>svg{{display:none}} .hole{{fill:#fff}} #clipped rect{{clip-path:url(#c)}}</style>
        <defs>{rect(LEFT, 'id="left"')}<clipPath id="c"><use xlink:href="#left"/></clipPath>
        <symbol id="plain" {view}>{square()}</symbol></defs>
        <symbol id="frame" {view}><use href="#plain"/>{rect(INNER, 'class="hole"')}</symbol>
        <symbol id="clipped" {view}>{page()}</symbol>
        <symbol id="moved" viewBox="-20 -20 100 100" width="9"><path d="M0 0H60V60H0"/></symbol>
        <symbol id="own" {view}><style>.a{{fill:none}}</style>{square()}{page('class="a"')}</symbol>
        <symbol id="clash" {view}><style>.a{{fill:red}}</style>{square('class="a"')}</symbol>""",
        'width="0" height="0"',
    )
    icons = split_sprite_sheet(pack(sheet))
    expected = {"frame": FRAME, "clipped": LEFT} | dict.fromkeys(("plain", "moved", "own", "clash"), SQUARE)
    assert icons.keys() == expected.keys()
    for name, area in expected.items():
        assert_shows(icons[name], area)
    assert b"moved" not in icons["frame"]


@pytest.mark.parametrize(
    "data",
    [svg(square()), svg(f'<symbol id="s">{square()}</symbol><g><use href="#s"/></g>'), b"<svg><symbol"],
)
def test_other_files_are_no_sheets(data):
    assert split_sprite_sheet(data) is None


@pytest.mark.parametrize(
    "text",
    [
        "<text>By <tspan>A</tspan>&nbsp;B</text>",
        '<defs><text id="t">A</text></defs><use href="#t"/>',
        "<flowRoot><flowPara>A</flowPara></flowRoot>",
        '<switch><foreignObject><p xmlns="http://www.w3.org/1999/xhtml">A</p></foreignObject>'
        '<image width="9" height="9" href="data:,"/></switch>',
    ],
)
def test_text_is_refused_with_the_setting_that_leaves_it_out(text):
    data = svg(square() + text)
    with pytest.raises(Rejection) as refusal:
        read_outline(data)
    assert refusal.value.remedies == (Remedy("icons.leave_out_text", False, True),)
    assert_shows(without_text(data), SQUARE)


def test_the_saved_credit_line_is_left_out():
    data = (CASES / "more" / "with-a-setting" / "credit-line.svg").read_bytes()
    shed = read_outline((CASES / "more" / "not-selector.svg").read_bytes())
    assert area_iou(read_outline(without_text(data)), shapely.transform(shed, lambda xy: xy / 1.25)) > 0.999


def test_a_file_without_text_is_left_alone():
    for data in (svg(square()), b"<svg><text", b"\x89PNG"):
        assert without_text(data) is data

import io

import pytest
import shapely
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.t2CharStringPen import T2CharStringPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from PIL import Image

from pipeline.sources import read_sources
from pipeline.svg.outline import boundary_edges
from tests.pipeline.sources.test_files import by_name, folder, zipped

# An L with a square hole in its foot, with y up as in a font.
ELL = [(100, -100), (100, 700), (300, 700), (300, 200), (700, 200), (700, -100)]
HOLE = [(400, 0), (600, 0), (600, 100), (400, 100)]
OFL = "This Font Software is licensed under the SIL Open Font License, Version 1.1."


def font(suffix="ttf", ell=(ELL, HOLE), colour=False, **names):
    is_true_type = suffix != "otf"
    builder = FontBuilder(1000, isTTF=is_true_type)
    shapes = {".notdef": [ELL], "space": [], "ell": ell, "part": [HOLE], "pair": []}
    builder.setupGlyphOrder(list(shapes))
    builder.setupCharacterMap({32: "space", 0xE000: "ell", 0xE001: "ell", 0xF0000: "pair"})
    glyphs = {}
    for name, contours in shapes.items():
        pen = TTGlyphPen(glyphs) if is_true_type else T2CharStringPen(1000, None)
        if name == "pair" and is_true_type:
            pen.addComponent("part", (1, 0, 0, 1, 0, 0))
            pen.addComponent("part", (1, 0, 0, 1, 100, 50))
        elif name == "pair":
            contours = [HOLE, [(x + 100, y + 50) for x, y in HOLE]]
        for first, *others in contours if is_true_type or name != "part" else ():
            pen.moveTo(first)
            for point in others:
                pen.lineTo(point)
            pen.closePath()
        glyphs[name] = pen.glyph() if is_true_type else pen.getCharString()
    builder.setupGlyf(glyphs) if is_true_type else builder.setupCFF("Acme", {}, glyphs, {})
    builder.setupHorizontalMetrics(dict.fromkeys(shapes, (1000, 30)))
    builder.setupHorizontalHeader()
    builder.setupNameTable({"familyName": "Acme", "fullName": "Acme"} | names)
    builder.setupPost()
    if colour:
        builder.setupCPAL([[(1, 0, 0, 1)]])
        builder.setupCOLR({"ell": [("part", 0)]})
    builder.font.flavor = suffix if suffix.startswith("woff") else None
    builder.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("suffix", ["ttf", "otf", "woff", "woff2"])
def test_each_glyph_is_an_upright_icon_that_agrees_with_freetype(tmp_path, suffix):
    path = folder(tmp_path, [(f"acme.{suffix}", font(suffix))]) / f"acme.{suffix}"
    glyphs = {(icon.source, icon.name): icon.data for icon in read_sources([path])}
    assert set(glyphs) == {("acme", "ell"), ("acme", "pair")}
    area = glyphs["acme", "ell"].outline()
    left, top, _, bottom = area.bounds
    in_font = shapely.transform(area, lambda p: (p - (left, top)) * (800, -800) / (bottom - top) + (100, 700))
    assert in_font.symmetric_difference(shapely.Polygon(ELL, [HOLE])).area < 1
    for glyph in glyphs.values():
        assert glyph.front_iou(boundary_edges(glyph.outline())) > 0.995
    preview = Image.open(io.BytesIO(glyphs["acme", "ell"].png(256)))
    assert preview.getbbox() == pytest.approx([side / 4 for side in area.bounds], abs=1.5)


def test_a_misread_glyph_fails_against_freetype(tmp_path):
    glyph = by_name(folder(tmp_path, [("a.ttf", font())]))["a/ell"]
    area = glyph.outline()
    for wrong in (shapely.Polygon(area.geoms[0].exterior), area | shapely.box(-300, -300, -100, -100)):
        assert 0.8 < glyph.front_iou(boundary_edges(wrong)) < 0.95


def test_one_font_in_many_formats_is_read_once(tmp_path):
    members = [(f"a.{suffix}", font(suffix)) for suffix in ("woff2", "woff", "ttf", "otf")]
    members += [("web/copy.woff", font("woff")), ("other/a.ttf", font(ell=[ELL]))]
    members += [("a.svg", b'<svg><font><glyph d="M0 0h9v9z"/></font></svg>'), ("cut.ttf", font()[:300])]
    said = []
    icons = read_sources([zipped(tmp_path / "set.zip", members)], say=said.append)
    assert {icon.name: icon.rejection and icon.rejection.reason for icon in icons} == {
        **dict.fromkeys(["a/ell", "a/pair", "other/a/ell", "other/a/pair"]),
        "a": "nothing_visible",
        "cut.ttf": "unreadable",
    }
    assert sum("same font as a.otf" in remark for remark in said) == 4


def test_a_colour_glyph_is_refused_by_name(tmp_path):
    assert by_name(folder(tmp_path, [("a.ttf", font(colour=True))]))["a/ell"] == "unsupported_feature"


def test_credits_come_from_the_table_then_the_font(tmp_path):
    table = b"icon,author\nacme.ttf,Studio A\nacme/pair,Studio B"
    folder(tmp_path, [("acme.ttf", font(designer="Ann", licenseDescription=OFL))])
    assert {(icon.author, icon.license) for icon in read_sources([tmp_path], "Flag")} == {("Ann", "OFL-1.1")}
    folder(tmp_path, [("credits.csv", table)])
    for path in (tmp_path, tmp_path / "acme.ttf"):
        assert [icon.author for icon in read_sources([path])] == ["Studio A", "Studio B"]

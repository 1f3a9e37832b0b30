import io
import struct

import pytest
import shapely
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.t2CharStringPen import T2CharStringPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import newTable
from fontTools.ttLib.tables.DefaultTable import DefaultTable
from PIL import Image

from pipeline.sources import read_sources
from pipeline.sources.kinds import fonts
from pipeline.sources.kinds.glyphs import Glyph
from pipeline.svg.outline import boundary_edges
from tests.pipeline.sources.test_bitmaps import picture, saved
from tests.pipeline.sources.test_files import by_name, folder, zipped

# An L with a square hole in its foot, with y up as in a font.
ELL = [(100, -100), (100, 700), (300, 700), (300, 200), (700, 200), (700, -100)]
HOLE = [(400, 0), (600, 0), (600, 100), (400, 100)]
OFL = "This Font Software is licensed under the SIL Open Font License, Version 1.1."


def font(suffix="ttf", ell=(ELL, HOLE), colour=False, ligatures=None, letter=None, change=None, **names):
    is_true_type = suffix != "otf"
    builder = FontBuilder(1000, isTTF=is_true_type)
    shapes = {".notdef": [ELL], "space": [], "ell": ell, "part": [HOLE], "pair": []}
    letters = sorted(set("".join(ligatures or ())))
    shapes |= {name: letter(index) if letter else [] for index, name in enumerate(letters)}
    builder.setupGlyphOrder(list(shapes))
    builder.setupCharacterMap(
        {32: "space", 0xE000: "ell", 0xE001: "ell", 0xF0000: "pair"}
        | {ord(case): c for c in letters for case in (c, c.upper())}
    )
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
    if ligatures:
        rules = "".join(f"sub {' '.join(word)} by {glyph};" for word, glyph in ligatures.items())
        builder.addOpenTypeFeatures(
            f"feature liga {{ lookup words useExtension {{ {rules} }} words; }} liga;"
        )
    if change:
        change(builder.font)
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


def read(tmp_path, data, **options):
    said = []
    icons = read_sources([folder(tmp_path, [("a.ttf", data)]) / "a.ttf"], say=said.append, **options)
    return {icon.name: icon for icon in icons}, " ".join(said)


def real_letter(index):
    return [[(x + index * y // 9, y) for x, y in ELL]]


@pytest.mark.parametrize("suffix", ["ttf", "otf"])
@pytest.mark.parametrize("letter", [None, lambda _: [HOLE], lambda _: [ELL], real_letter])
def test_the_letters_of_an_icon_font_are_no_icons(tmp_path, suffix, letter):
    words = {"email": "ell", "mail": "ell", "two": "pair"}
    icons, said = read(tmp_path, font(suffix, ligatures=words, letter=letter))
    assert {name: icon.other_names for name, icon in icons.items()} == {
        "ell": ("email", "mail"),
        "pair": ("two",),
    }
    assert "placeholder letters (a, e, i and 5 more)" in said


def test_a_font_for_text_keeps_its_letters_unless_they_are_boxes(tmp_path):
    words = {"fi": "ell", "ffl": "pair"}
    assert set(read(tmp_path, font(ligatures=words, letter=real_letter))[0]) == {"ell", "pair", *"fil"}
    assert set(read(tmp_path, font(ligatures=words, letter=lambda _: [HOLE]))[0]) == {"ell", "pair"}


def test_a_part_is_remarked_on_unless_a_ligature_types_it(tmp_path):
    assert "missing character (.notdef); parts of other glyphs (part)" in read(tmp_path, font())[1]
    assert "part" in read(tmp_path, font(ligatures={"box": "part"}))[0]


def test_damaged_ligatures_cost_no_glyph(tmp_path):
    def damage(font):
        font["GSUB"] = DefaultTable("GSUB")
        font["GSUB"].data = b"\0\1\0\0\xff"

    icons, said = read(tmp_path, font(change=damage))
    assert set(icons) == {"ell", "pair"}
    assert "the ligatures, which are damaged" in said


def test_an_outline_under_a_colour_table_stays_only_if_it_has_the_shape(tmp_path):
    def paint(font):
        ell, hole = ("M" + " ".join(f"{x},{-y}" for x, y in points) + "z" for points in (ELL, HOLE))
        paths = f'<path id="glyph2" fill="red" d="{ell}{hole}"/><path id="glyph4" d="M0 0h900v-300z"/>'
        font["SVG "] = newTable("SVG ")
        font["SVG "].docList = [(f'<svg xmlns="http://www.w3.org/2000/svg">{paths}</svg>', 2, 4)]

    icons, _ = read(tmp_path, font(change=paint))
    assert isinstance(icons["ell"].data, Glyph)
    triangle = icons["pair"].data.outline()
    assert triangle.area / triangle.envelope.area == pytest.approx(0.5, abs=0.01)
    assert icons["part"].rejection


def test_only_the_wanted_glyphs_within_the_limit_are_drawn(tmp_path, monkeypatch):
    drawn = []
    monkeypatch.setattr(fonts, "draw_glyph", lambda *arguments: drawn.append(arguments[-1]) or b"")
    data = font(ligatures={"fi": "ell", "ffl": "pair"}, letter=real_letter)
    icons, _ = read(tmp_path, data, limit=2, is_wanted=lambda icon: "fi" not in icon.other_names)
    assert list(icons) == drawn == ["f", "i"]


def test_two_rows_that_credit_one_glyph_otherwise_are_not_used(tmp_path):
    folder(tmp_path, [("credits.csv", b"icon,author\nemail,Ann\nmail,Bob\nTwo,Cy")])
    icons, said = read(tmp_path, font(ligatures={"email": "ell", "mail": "ell", "two": "pair"}))
    assert [icon.author for icon in icons.values()] == [None, "Cy"]
    assert said.count("means what another row credits otherwise") == 2


def test_a_bitmap_in_googles_colour_table_replaces_the_placeholder(tmp_path):
    png = saved(picture())

    def paint(font):
        # One strike, whose index has glyph 4 in format 19, which is a length and then a PNG file.
        glyph = struct.pack(">I", len(png)) + png
        strike = struct.pack(">4I24x2H4B", 56, 28, 1, 0, 4, 4, 64, 64, 32, 1)
        index = struct.pack(">2HI2H2I8x", 4, 4, 8, 2, 19, 4, len(glyph))
        for tag, data in (("CBLC", struct.pack(">I", 1) + strike + index), ("CBDT", glyph)):
            font[tag] = DefaultTable(tag)
            font[tag].data = b"\0\3\0\0" + data

    assert read(tmp_path, font(change=paint))[0]["pair"].data == png

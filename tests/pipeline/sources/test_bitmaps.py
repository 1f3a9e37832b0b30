import io

import numpy as np
import pytest
import shapely
from PIL import Image, ImageDraw, ImageFilter, PngImagePlugin

from pipeline.rejection import Rejection
from pipeline.sources import read_sources
from pipeline.sources.kinds.bitmaps import Bitmap, _image
from pipeline.svg.outline import boundary_edges
from tests.pipeline.sources.test_files import by_name, folder

pytestmark = pytest.mark.slow

# On a canvas of 1024 by 768.
BODY, HOLE, TAIL = (128, 128, 640, 512), (256, 192, 384, 320), (640, 384, 896, 512)
SHAPE = (shapely.box(*BODY) | shapely.box(*TAIL)) - shapely.box(*HOLE)
CLEAR, BLACK, WHITE = (0, 0, 0, 0), (0, 0, 0, 255), (255, 255, 255, 255)


def picture(ground=CLEAR, paint=BLACK, hole=None, tail=None, width=300):
    image = Image.new("RGBA", (1024, 768), ground)
    for (x0, y0, x1, y1), colour in ((BODY, paint), (TAIL, tail or paint), (HOLE, hole or ground)):
        ImageDraw.Draw(image).rectangle((x0, y0, x1 - 1, y1 - 1), colour)
    return image.resize((width, width * 3 // 4), Image.Resampling.BILINEAR)


def saved(image, file_format="PNG", **options):
    image.save(file := io.BytesIO(), file_format, **options)
    return Bitmap(file.getvalue())


def sideways():
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(picture(WHITE).convert("RGB").rotate(90, expand=True), "JPEG", exif=exif)


def animation(file_format="GIF", **options):
    first, last = (picture(WHITE, tail=tail).convert("RGB") for tail in (WHITE, BLACK))
    return saved(first, file_format, save_all=True, append_images=[last], **options)


def turned_tiff():
    return saved(picture().rotate(90, expand=True), "TIFF", tiffinfo={0x0112: 6})


FORMS = {
    "alpha": lambda: saved(picture()),
    "white on nothing": lambda: saved(picture(paint=WHITE)),
    "white hole": lambda: saved(picture(hole=WHITE)),
    "two tones": lambda: saved(picture(tail=(0, 0, 0, 77), width=512)),
    "white on black": lambda: saved(picture(BLACK, WHITE).convert("L")),
    "colours of one brightness": lambda: saved(picture((200, 60, 60, 255), (60, 130, 60, 255))),
    "palette": lambda: saved(picture().quantize()),
    "one bit": lambda: saved(picture(WHITE, width=512).convert("1", dither=Image.Dither.NONE)),
    "16 bits": lambda: saved(Image.fromarray(np.asarray(picture(WHITE))[..., 0] * np.uint16(200) + 9000)),
    "jpeg": lambda: saved(picture(WHITE).convert("RGB"), "JPEG", quality=60),
    "cmyk": lambda: saved(picture(WHITE).convert("CMYK"), "JPEG"),
    "turned by exif": sideways,
    "webp": lambda: saved(picture(), "WEBP"),
    **{name: lambda name=name: saved(picture(), name) for name in ("TIFF", "AVIF", "TGA", "QOI", "JPEG2000")},
    **{name: lambda name=name: saved(picture(WHITE).convert("RGB"), name) for name in ("GIF", "BMP", "PPM")},
    "gif that plays once": animation,
    **{f"{name} that plays once": lambda name=name: animation(name, loop=1) for name in ("PNG", "WEBP")},
    "tiff of two sizes": lambda: saved(picture(width=16), "TIFF", save_all=True, append_images=[picture()]),
    "turned tiff": turned_tiff,
    "small": lambda: saved(picture(width=48)),
    "large": lambda: saved(picture(width=1200)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_traced_to_the_same_shape(form):
    bitmap = FORMS[form]()
    area = bitmap.outline()
    assert area.is_valid
    assert (area & SHAPE).area / (area | SHAPE).area > 0.98
    assert area.bounds == pytest.approx(SHAPE.bounds, abs=6)
    assert bitmap.front_iou(boundary_edges(area)) > 0.98
    assert Image.open(io.BytesIO(bitmap.png(256))).size == (256, 192)


def test_a_lost_hole_or_a_lost_glow_fails_the_check():
    assert saved(picture()).front_iou(boundary_edges(SHAPE | shapely.box(*HOLE))) < 0.95
    glowing = saved(Image.alpha_composite(picture().filter(ImageFilter.GaussianBlur(10)), picture()))
    assert glowing.front_iou(boundary_edges(SHAPE)) < 0.95


@pytest.mark.parametrize(
    ("reason", "make"),
    [
        ("unreadable", lambda: Bitmap(saved(picture())[:400])),
        ("unreadable", lambda: saved(picture().convert("RGB"), "EPS")),
        *(
            ("looping_animation", lambda it=it: animation(it, loop=0))
            for it in ("GIF", "PNG", "WEBP", "AVIF")
        ),
        ("nothing_visible", lambda: saved(Image.new("RGBA", (32, 32)))),
        ("nothing_visible", lambda: saved(Image.new("RGB", (32, 32), "red"))),
        ("bad_canvas", lambda: saved(picture(width=8))),
        ("too_large", lambda: saved(Image.new("1", (7000, 6000)))),
        (
            "no_background",
            lambda: saved(Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8))),
        ),
    ],
)
def test_a_bad_picture_is_refused_with_its_cause(reason, make):
    with pytest.raises(Rejection) as error:
        make().outline()
    assert error.value.reason == reason


def test_names_and_credits(tmp_path):
    text = PngImagePlugin.PngInfo()
    text.add_text("Author", "Ann")
    members = [("a.webp", FORMS["webp"]()), ("a.png", saved(picture(), pnginfo=text)), ("b.JPG", sideways())]
    folder(tmp_path, [*members, ("credits.csv", b"icon,license\na.png,MIT\nb.jpg,CC0-1.0")])
    found = {icon.name: (icon.author, icon.license) for icon in read_sources([tmp_path], "Flag")}
    assert found == {"a": ("Ann", "MIT"), "a.webp": ("Flag", "MIT"), "b": ("Flag", "CC0-1.0")}


def test_beside_svg_files_a_bitmap_is_read_only_if_it_is_named(tmp_path):
    preview = folder(tmp_path, [("preview.png", saved(picture()))]) / "preview.png"
    assert len(list(read_sources([tmp_path, preview]))) == 1
    folder(tmp_path, [("svg/a.svg", b"1"), ("web.woff2", b"")])
    said = []
    assert [icon.name for icon in read_sources([tmp_path], say=said.append)] == ["svg/a"]
    assert "passed over preview.png, web.woff2" in said[0]
    assert set(by_name(tmp_path, preview)) == {"svg/a", "preview"}


@pytest.mark.parametrize("file_format", ["PNG", "JPEG", "WEBP"])
@pytest.mark.parametrize("kept", [7, 10, 15, 20, 33])
def test_damaged_exif_changes_nothing(file_format, kept):
    exif = Image.Exif()
    exif[0x013B] = "Ann Artist"
    image = picture(WHITE, width=64).convert("RGB")
    damaged = saved(image, file_format, exif=exif.tobytes()[:kept])
    assert damaged.credit().author is None
    assert damaged.png(64) == saved(image, file_format).png(64)


def test_credits_may_follow_the_pixels():
    data, chunks = saved(picture()), io.BytesIO()
    for text in (b"Author\0Ann", b"License\0MIT"):
        PngImagePlugin.putchunk(chunks, b"tEXt", text)
    assert Bitmap(data[:-12] + chunks.getvalue() + data[-12:]).credit() == ("Ann", "MIT")


@pytest.mark.parametrize(
    ("name", "options", "side"),
    [("a.ico", {}, 256), ("a.ICO", {"bitmap_format": "bmp"}, 256), ("a.icns", {}, 1024)],
)
def test_the_largest_picture_of_an_icon_file_is_read(tmp_path, name, options, side):
    picture(width=1024).crop((0, 0, 1024, 1024)).save(tmp_path / name, **options)
    [icon] = read_sources([tmp_path])
    area = icon.data.outline()
    assert (icon.name, _image(icon.data).size) == ("a", (side, side))
    assert (area & SHAPE).area / (area | SHAPE).area > 0.98


def test_a_newer_format_takes_no_name_from_an_older(tmp_path):
    folder(tmp_path, [("a.gif", b"1"), ("a.jpg", b"2"), ("b.bmp", b"3"), ("c.tiff", b"4"), ("d.avif", b"5")])
    assert [icon.name for icon in read_sources([tmp_path])] == ["a", "a.gif", "b", "c", "d"]


@pytest.mark.parametrize("file_format", ["JPEG", "TIFF"])
@pytest.mark.parametrize(
    ("artist", "encoding"), [("José Müller", "utf-8"), ("José Müller", "cp1252"), ("山田太郎", "utf-8")]
)
def test_an_artist_is_read_in_any_encoding(file_format, artist, encoding):
    exif, blank = Image.Exif(), "x" * len(artist.encode(encoding))
    exif[0x013B] = blank
    data = saved(picture(WHITE, width=64).convert("RGB"), file_format, exif=exif)
    assert Bitmap(data.replace(blank.encode(), artist.encode(encoding))).credit().author == artist


@pytest.mark.parametrize("author", ["José Müller".encode(), "José Núñez", "山田太郎"])
def test_a_png_names_its_author_in_any_encoding(author):
    text = PngImagePlugin.PngInfo()
    text.add_text("Author", author)
    assert saved(picture(), pnginfo=text).credit().author == (
        author.decode() if type(author) is bytes else author
    )

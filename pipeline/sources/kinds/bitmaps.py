"""Bitmap files: each is traced along its transparency, or where it leaves its background."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial

import numpy as np
import shapely
from PIL import (
    ExifTags,
    IcnsImagePlugin,
    IcoImagePlugin,
    Image,
    ImageFilter,
    ImageOps,
    ImageSequence,
    PngImagePlugin,
)

from pipeline.picture.backgrounds import ink_on_background
from pipeline.picture.canvas import CANVAS, WHITE, WHOLE_CANVAS
from pipeline.picture.edges import check_edges, grown
from pipeline.picture.masks import mask_iou, png_of
from pipeline.picture.tiles import HALF, without_tiles
from pipeline.picture.tones import FAINTEST_LEVEL, edge_level
from pipeline.picture.tracing import trace
from pipeline.rejection import Rejection
from pipeline.sources.files import File
from pipeline.sources.icon import Credit, Drawing, text_of
from pipeline.sources.listing import Entry, Kind, Listing
from rota.arrays import Bytes, Floats
from rota.files.text import decode

MAX_BITMAP_BYTES = 25_000_000
MAX_PIXELS = 40_000_000
SMALLEST_SIDE = 16
MAX_ASPECT = 256

# Pillow's plain raster formats, and their extensions. EPS is left out, as Pillow starts Ghostscript for it.
# TGA comes last, since nothing marks the start of such a file.
_FORMATS = {
    **{"PNG": "a?png", "JPEG": "jpe?g|jpe|jfif", "WEBP": "webp", "GIF": "gif", "BMP": "bmp", "DIB": "dib"},
    **{"TIFF": "tiff?", "ICO": "ico", "ICNS": "icns", "AVIF": "avif", "JPEG2000": "jp2|j2k|jpf|jpx"},
    **{"PSD": "psd", "QOI": "qoi", "DDS": "dds", "PCX": "pcx", "PPM": "p[bgpn]m", "SGI": "sgi"},
    **{"SUN": "ras", "XBM": "xbm", "XPM": "xpm", "BLP": "blp", "MSP": "msp", "DCX": "dcx", "TGA": "tga"},
}
_SUFFIX = re.compile(rf"(?<=[^/])\.({'|'.join(_FORMATS.values())})$", re.IGNORECASE)
# Of a.gif and a.jpg, the second is named "a", as it is in stored releases.
_NAMED_FIRST = (".png", ".jpg", ".jpeg", ".webp")
_ANIMATED = ("GIF", "PNG", "WEBP", "AVIF")
_MOST_FRAMES = 1_000
_SMALL = 64  # pixels across, up to which the smoothed edges of neighbouring lines run together
_STRIP = 256  # rows of a 16-bit picture that are converted at once


class Bitmap(Drawing):
    """A bitmap file. contourpy traces it, and the result is checked against its own pixels."""

    advice = "Give a larger, sharper picture without a glow or a soft shadow, or the icon's SVG file."

    def credit(self) -> Credit:
        with _opened(self) as image:
            # A PNG may keep its texts after its pixels, and only this attribute reads that far.
            texts = getattr(image, "text", {})
            author = texts.get("Author") or _exif_tag(image, ExifTags.Base.Artist)
            return Credit(text_of(_decoded(author)), text_of(_decoded(texts.get("License"))))

    def outline(self) -> shapely.MultiPolygon:
        if (area := trace(*_ink(self))).is_empty:
            raise _blank()
        return area

    def front_iou(self, edges: Floats) -> float:
        ink, level = _ink(self)
        size = tuple(round(side * CANVAS / max(ink.size)) for side in ink.size)
        seen = np.asarray(ink.resize((size[0], size[1]), Image.Resampling.BICUBIC)) > level
        # Any wide patch of paint counts, whatever the level, so a tone that the tracing lost is a fault.
        paint = np.asarray(ink) > 1.5 * FAINTEST_LEVEL
        patches = np.asarray(Image.fromarray(paint).convert("L").filter(ImageFilter.BoxBlur(2))) == 255
        if max(ink.size) <= _SMALL:
            patches &= ~grown(np.asarray(ink) > level, 1)
        seen |= np.asarray(Image.fromarray(patches).resize((size[0], size[1]), Image.Resampling.NEAREST))
        return mask_iou(seen, edges * size / ink.size * max(ink.size) / CANVAS)

    def check_edges(self, edges: Floats) -> None:
        check_edges(
            _image(self), edges, "Give the icon alone, in one colour, on a clear or plain background."
        )

    def png(self, size: int) -> bytes:
        return png_of(_image(self), size)


@lru_cache(maxsize=1)
def _image(data: bytes) -> Image.Image:
    """The picture as viewers show it: upright, in RGBA, and no larger than the canvas."""
    with _opened(data) as whole:
        _check_size(file := _picture_in(whole))
        file.load()
        orientation = _exif_tag(file, ExifTags.Base.Orientation)
        image = (_eight_bits(file) if file.mode.startswith("I") else file).convert("RGBA")
        file.close()
    # Pillow would write the file's other tags back, and they may be damaged.
    upright = Image.Exif()
    upright[ExifTags.Base.Orientation] = orientation if orientation in range(1, 9) else 1
    image.info = {"exif": upright.tobytes()}
    ImageOps.exif_transpose(image, in_place=True)
    image.thumbnail((CANVAS, CANVAS), Image.Resampling.BILINEAR)
    return image


def _picture_in(file: Image.Image) -> Image.Image:
    """Of several sizes the largest, and of an animation's frames the one at which it comes to rest."""
    # Loaded as a whole, these two would lose the transparency of a palette.
    if isinstance(file, IcoImagePlugin.IcoImageFile):
        return file.ico.getimage(file.size)
    if isinstance(file, IcnsImagePlugin.IcnsImageFile):
        return file.icns.getimage()
    if file.format not in ("TIFF", *_ANIMATED) or (count := getattr(file, "n_frames", 1)) == 1:
        return file
    if count > _MOST_FRAMES or count * file.width * file.height > 10 * MAX_PIXELS:
        raise Rejection("too_large", f"At {count:,} frames, it is too large.")
    if file.format == "TIFF":
        areas = [page.width * page.height for page in ImageSequence.Iterator(file)]
        file.seek(areas.index(max(areas)))
    elif file.format != "AVIF" and file.info.get("loop") != 0:  # Pillow does not say if an AVIF file loops
        file.seek(count - 1)
    else:
        first = file.convert("RGBA").tobytes()
        if any(frame.convert("RGBA").tobytes() != first for frame in ImageSequence.Iterator(file)):
            raise Rejection("looping_animation", "It is an animation with no known end. Give one frame.")
    return file


def _decoded(value: object) -> str | None:
    """EXIF and PNG's plain texts are often UTF-8, but Pillow hands over each byte as a character."""
    if isinstance(value, PngImagePlugin.iTXt):
        return value
    data = value.encode("latin-1", "replace") if isinstance(value, str) else value
    # A name is too short to tell more alphabets apart.
    return decode(data.rstrip(b"\0"), ("utf-8", "cp1252")).text if isinstance(data, bytes) else None


def _eight_bits(grey: Image.Image) -> Image.Image:
    """Convert 16-bit grey, which `convert` would clip."""
    image = Image.new("LA", grey.size)
    for top in range(0, grey.height, _STRIP):
        strip = np.asarray(grey.crop((0, top, grey.width, top + _STRIP)))
        alpha = 255 * (strip != grey.info.get("transparency", -1))
        image.paste(Image.fromarray(np.dstack([strip >> 8, alpha]).astype(np.uint8)), (0, top))
    return image


def _exif_tag(image: Image.Image, tag: int) -> object:
    """Viewers show a picture whose EXIF data is damaged as if it had none."""
    try:
        return image.getexif().get(tag)
    except Exception:  # Pillow passes on whatever its parser stumbles over
        return None


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image]:
    installed = set(Image.registered_extensions().values())  # an older Pillow has no AVIF
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(data), formats=[name for name in _FORMATS if name in installed])
            _check_size(image)
            yield image
    except Image.DecompressionBombError:
        raise _too_large() from None
    except (Rejection, MemoryError):
        raise
    except Exception:  # each format's parser fails in ways of its own
        raise Rejection("unreadable", "It is not a bitmap of a known format, or it is damaged.") from None


def _check_size(image: Image.Image) -> None:
    if image.width * image.height > MAX_PIXELS:
        raise _too_large()
    if max(image.size) < SMALLEST_SIDE or max(image.size) > MAX_ASPECT * min(image.size):
        raise Rejection("bad_canvas", f"At {image.width} by {image.height} pixels, it is too small.")


def _too_large() -> Rejection:
    return Rejection("too_large", f"It has more than {MAX_PIXELS:,} pixels.")


@lru_cache(maxsize=1)
def _ink(data: bytes) -> tuple[Image.Image, float]:
    """How strongly each pixel belongs to the icon, and the level at which its edge lies."""
    image = _image(data)
    *colours, alpha = (np.asarray(band) for band in image.split())
    if np.count_nonzero(alpha > FAINTEST_LEVEL) < WHOLE_CANVAS * alpha.size:
        ink = _without_knock_outs(alpha, 255 - np.minimum.reduce(colours))
    else:
        ink = ink_on_background(np.asarray(image)[..., :3])
    if ink.max() <= FAINTEST_LEVEL:
        raise _blank()
    level = edge_level(ink)
    cover = np.clip(ink * (HALF / level), 0, 255).astype(np.uint8)
    if (glyph := without_tiles(image, cover)) is not None:
        return Image.fromarray(glyph), HALF
    return Image.fromarray(ink), level


def _without_knock_outs(alpha: Bytes, darkness: Bytes) -> Bytes:
    """Cut out each white area that borders more on darker paint than on transparency."""
    solid = alpha > alpha.max() // 2
    white = solid & (darkness < 255 * (1 - WHITE))
    if not white.any() or not (solid & ~white).any():
        return alpha
    from scipy import ndimage

    labels, count = ndimage.label(white)
    near = ndimage.maximum_filter(labels, 5)
    is_cut = np.bincount(near[~white], np.where(solid[~white], 1, -1), count + 1) > 0
    is_cut[0] = False
    # Pixels on the rim of a cut are partly white, and keep the rest.
    kept = darkness / np.maximum(ndimage.maximum_filter(darkness, 5), 1)
    return np.where(is_cut[near], alpha * kept * ~white, alpha).astype(np.uint8)


def _blank() -> Rejection:
    return Rejection("nothing_visible", "The picture is transparent, or of one colour.")


def _entries(files: list[File], listing: Listing) -> Iterator[Entry]:
    for is_first in (True, False):
        some = [file for file in files if file.path.lower().endswith(_NAMED_FIRST) == is_first]
        for file, name in zip(some, listing.file_names(some, _SUFFIX, ".png"), strict=True):
            yield Entry(name, _SUFFIX.sub("", file.path), partial(_read, file))


def _read(file: File) -> Bitmap:
    return Bitmap(file.read(MAX_BITMAP_BYTES))


KIND = Kind("a bitmap", _SUFFIX, _entries, is_fallback=True)

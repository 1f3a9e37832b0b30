"""PNG, JPEG and WebP files: each is traced along its transparency, or where it leaves its background."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFilter, ImageOps

from pipeline.rejection import Rejection
from pipeline.sources.files import File
from pipeline.sources.icon import Credit, Drawing, text_of
from pipeline.sources.listing import Entry, Kind, Listing
from pipeline.sources.pictures import mask_iou, png_of
from pipeline.svg import CANVAS, limits
from pipeline.svg.model import FAINTEST, WHITE, WHOLE_CANVAS
from rota.arrays import Floats

MAX_BITMAP_BYTES = 25_000_000
MAX_PIXELS = 40_000_000
SMALLEST_SIDE = 16
MAX_ASPECT = 256

Levels = NDArray[np.uint8]

_SUFFIX = re.compile(r"(?<=[^/])\.(png|jpe?g|webp)$", re.IGNORECASE)
_FAINTEST = int(255 * FAINTEST)
_TRACED_SIDE = 384  # a smaller picture is enlarged first, so that its curves are smooth
_FLAT = 4  # how much a pixel inside one tone may differ from its neighbours
_FAINTEST_TONE = 2  # the percentile of flat paint that counts as the faintest tone
_BACKGROUND_SHARE = 0.25  # of the border
_TOLERANCE = 0.08  # pixels
_TRACE_OF_INK = 0.025  # the share of the edge's level that the tip of a corner must still have
_SPECK = 2  # square pixels


class Bitmap(Drawing):
    """A bitmap file. contourpy traces it, and the result is checked against its own pixels."""

    def outline(self) -> shapely.MultiPolygon:
        ink, level = _ink(self._image())
        canvas = np.array(ink.size) * CANVAS / max(ink.size)
        if max(ink.size) < _TRACED_SIDE:
            ink = ImageOps.contain(ink, (_TRACED_SIDE, _TRACED_SIDE))
        if (area := _traced(ink, level)).is_empty:
            raise _blank()
        with suppress(Rejection, shapely.errors.GEOSException):  # too noisy to have sharp corners
            area = _sharpened(area, _traced(ink, level * _TRACE_OF_INK))
        area = shapely.transform(area, lambda points: points * canvas / ink.size)
        area = shapely.make_valid(area, method="structure", keep_collapsed=False)
        return shapely.MultiPolygon([part for part in shapely.get_parts(area) if part.area > 0])

    def front_iou(self, edges: Floats) -> float:
        ink, level = _ink(self._image())
        size = tuple(round(side * CANVAS / max(ink.size)) for side in ink.size)
        seen = np.asarray(ink.resize((size[0], size[1]), Image.Resampling.BICUBIC)) > level
        # Any wide patch of paint counts, whatever the level, so a tone that the tracing lost is a fault.
        patches = ink.point(lambda value: 255 * (value > 1.5 * _FAINTEST)).filter(ImageFilter.BoxBlur(2))
        seen |= np.asarray(patches.resize((size[0], size[1]), Image.Resampling.NEAREST)) == 255
        return mask_iou(seen, edges * size / ink.size * max(ink.size) / CANVAS)

    def png(self, size: int) -> bytes:
        return png_of(self._image(), size)

    def _image(self) -> Image.Image:
        """The picture as viewers show it: upright, in RGBA, and no larger than the canvas."""
        with _opened(self) as file:
            image = ImageOps.exif_transpose(file)
            if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip
                grey = np.asarray(image)
                alpha = 255 * (grey != image.info.get("transparency", -1))
                image = Image.fromarray(np.dstack([grey >> 8, alpha]).astype(np.uint8))
            image = image.convert("RGBA")
        image.thumbnail((CANVAS, CANVAS), Image.Resampling.BILINEAR)
        return image


def _traced(ink: Image.Image, level: float) -> shapely.Geometry:
    """The area where the ink is above a level, in pixels, without specks."""
    from contourpy import contour_generator

    tracer = contour_generator(z=np.pad(np.asarray(ink), 1), fill_type="OuterOffset")
    pieces: Any = tracer.filled(level, np.inf)
    limits.POINTS.check(sum(map(len, pieces[0])))
    polygons = []
    for points, starts in zip(*pieces, strict=True):
        shell, *holes = map(shapely.Polygon, np.split(points - 0.5, starts[1:-1]))
        if shell.area > _SPECK:
            polygons.append(shapely.Polygon(shell.exterior, [h.exterior for h in holes if h.area > _SPECK]))
    area = shapely.simplify(shapely.MultiPolygon(polygons), _TOLERANCE, preserve_topology=False)
    return shapely.make_valid(area, method="structure", keep_collapsed=False)


def _sharpened(area: shapely.Geometry, inked: shapely.Geometry) -> shapely.Geometry:
    """Restore the corners that pixels round off. The outermost ones decide the solid's centre and size.

    Shrinking by a pixel removes the rounding, and growing back with mitres extends the sides until they meet.
    """
    core = shapely.simplify(area.buffer(-1, join_style="mitre"), _TOLERANCE, preserve_topology=False)
    corners = core.buffer(1, join_style="mitre", mitre_limit=12) & inked
    joined = shapely.MultiPolygon([part for part in shapely.get_parts(area | corners) if part.area > _SPECK])
    return shapely.simplify(joined, _TOLERANCE / 2, preserve_topology=False)


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image]:
    too_large = Rejection("too_large", f"It has more than {MAX_PIXELS:,} pixels.")
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "WEBP"])
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            if max(image.size) < SMALLEST_SIDE or max(image.size) > MAX_ASPECT * min(image.size):
                raise Rejection("bad_canvas", f"At {image.width} by {image.height} pixels, it is too small.")
            yield image
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError, EOFError):
        raise Rejection("unreadable", "It is not a PNG, JPEG or WebP picture, or it is damaged.") from None


def _ink(image: Image.Image) -> tuple[Image.Image, float]:
    """How strongly each pixel belongs to the icon, and the level at which its edge lies."""
    *colours, alpha = (np.asarray(band) for band in image.split())
    if np.count_nonzero(alpha > _FAINTEST) < WHOLE_CANVAS * alpha.size:
        ink = _without_knock_outs(alpha, 255 - np.minimum.reduce(colours))
    else:
        pairs = zip(colours, _background(np.asarray(image)[..., :3]), strict=True)
        ink = np.maximum.reduce([np.maximum(band, back) - np.minimum(band, back) for band, back in pairs])
    if ink.max() <= _FAINTEST:
        raise _blank()
    around = [ink[1:-1, 1:-1], ink[:-2, 1:-1], ink[2:, 1:-1], ink[1:-1, :-2], ink[1:-1, 2:]]
    lowest = np.minimum.reduce(around)
    tones = lowest[(lowest > _FAINTEST) & (np.maximum.reduce(around) - lowest <= _FLAT)]
    # A smoothed edge is half as strong as its paint. With several tones, the faintest must still count.
    is_flat = len(tones) > 0.05 * np.count_nonzero(ink > _FAINTEST)
    faintest = np.percentile(tones, _FAINTEST_TONE) if is_flat else ink.max()
    return Image.fromarray(ink), max(int(faintest) // 2, _FAINTEST) + 0.5


def _background(pixels: Levels) -> Levels:
    """The colour that three corners share, or else the median colour of the border."""
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]).astype(int)
    corners = pixels[[0, 0, -1, -1], [0, -1, 0, -1]].astype(int)

    def share(colours: NDArray[np.int_], colour: Floats) -> float:
        return float(np.mean(np.abs(colours - colour).max(axis=1) <= _FAINTEST))

    for samples, least in ((corners, 0.75), (border, _BACKGROUND_SHARE)):
        if share(samples, colour := np.median(samples, axis=0)) >= least:
            return np.array(colour, np.uint8)
    raise Rejection("no_background", "It has neither transparency nor a background of one colour.")


def _without_knock_outs(alpha: Levels, darkness: Levels) -> Levels:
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


def _credit(data: bytes) -> Credit:
    with _opened(data) as image:
        # Asking a PNG for EXIF data that its header lacks would decode it.
        exif = image.getexif() if "exif" in image.info else Image.Exif()
        author = image.info.get("Author") or exif.get(ExifTags.Base.Artist)
        return Credit(text_of(author), text_of(image.info.get("License")))


def _entries(files: list[File], listing: Listing) -> Iterator[Entry]:
    for file, name in zip(files, listing.file_names(files, _SUFFIX, ".png"), strict=True):
        stem = _SUFFIX.sub("", file.path)
        try:
            yield Entry(name, stem, data := Bitmap(file.read(MAX_BITMAP_BYTES)), _credit(data))
        except Rejection as rejection:
            yield Entry(name, stem, rejection.with_traceback(None))


KIND = Kind("a PNG, JPEG or WebP file", _SUFFIX, _entries, is_fallback=True)

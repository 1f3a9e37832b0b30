"""How well an area agrees with resvg's picture of an SVG file."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from pipeline.picture.canvas import CANVAS
from pipeline.picture.edges import SIDE, check_edges, colours_of, solid_of
from pipeline.picture.raster import SAMPLES, wound_pixels, wound_samples
from pipeline.picture.tiles import HALF, may_have_tile, without_tiles
from pipeline.picture.tones import FAINTEST_LEVEL
from pipeline.svg.judging.picture import Picture, Pixels, image_of, read_pixels
from pipeline.svg.judging.pixel_icon import PictureIcon
from pipeline.svg.model import Box, Scene
from pipeline.svg.outlining.scene import read_scene
from pipeline.svg.reading.refusals import FILTER_EFFECT
from rota.arrays import Bytes, Flags, Floats

# Keeps pixel centres off round coordinates, where rounding would decide whole rows.
_NUDGE = 0.137
_THIN = 10  # pixels; resvg's own rounding costs a line of this width about 1% of IoU
_MOST_ZOOM = 3
_UNSEEN_SHADOW = 0.02  # the share of the icon's pixels that a shadow may change and still be drawn
_BEYOND_DOUBT = 0.992  # an IoU from the small picture that the large one need not confirm


def front_iou(data: bytes, edges: Floats) -> float:
    """Give the IoU of the icon in resvg's picture with the area that directed (N, 2, 2) `edges` enclose.

    There are 1024 samples across the canvas, or across the drawing if that takes up under half
    of it; drawings of hairlines get up to three times as many. Bad input raises Rejection.
    """
    scene = scene_to_draw(data)
    edges = np.asarray(edges, dtype=np.float64).reshape(-1, 2, 2)
    if not len(edges):
        return 0.0
    if (iou := _one_colour_iou(data, edges)) >= _BEYOND_DOUBT:
        return iou
    icon = PictureIcon(scene)
    window, zoom = (_NUDGE, _NUDGE, *scene.size), 1.0
    pixels, seen = icon.look(window, zoom)
    iou = _iou(seen, edges - _NUDGE)
    # Whether a tile is rightly part of the icon is for the rule of the edges to say.
    if iou < _BEYOND_DOUBT and (glyph := _glyph(pixels, seen)) is not None:
        return max(iou, _iou(glyph, edges - _NUDGE))
    if FILTER_EFFECT not in scene.ignored:  # filters are budgeted at the canvas's own size
        window, zoom = _closer_look(seen, edges, window)
    return _iou(icon.look(window, zoom)[1], (edges - window[:2]) * zoom) if zoom > 1 else iou


def _iou(seen: Flags, edges: Floats) -> float:
    wound = wound_pixels(edges, seen.shape)
    return float(np.count_nonzero(seen & wound) / max(1, int(np.count_nonzero(seen | wound))))


def check_svg_edges(data: bytes, edges: Floats) -> None:
    """Raise Rejection if the area misses the strong edges of the file's picture, or adds some."""
    # One colour on nothing leaves no choice of background.
    if (alpha := _one_colour_alpha(data)) is None or _has_translucent_patch(alpha):
        advice = "Keep only the icon's own shapes, in one colour, and delete what lies behind them."
        check_edges(image_of(_small_pixels(data)), edges, advice)


def glyph_on_tile(data: bytes, edges: Floats) -> Flags | None:
    """Give the icon's pixels on the canvas if the edges are those of a tile behind it, and otherwise None."""
    colours = colours_of(image_of(_small_pixels(data)))
    if not may_have_tile(colours, solid_of(edges, colours)):
        return None
    scene = scene_to_draw(data)
    return _glyph(*PictureIcon(scene).look((_NUDGE, _NUDGE, *scene.size), 1))


@lru_cache(maxsize=1)
def picture_png(data: bytes, size: int) -> bytes:
    """Draw an SVG file as a transparent PNG, `size` pixels on its longer side. Bad input raises Rejection."""
    scene = scene_to_draw(data)
    return Picture(scene, lambda _: {}).png((0, 0, *scene.size), size / CANVAS)


@lru_cache(maxsize=1)
def scene_to_draw(data: bytes) -> Scene:
    """Read a file for resvg to draw. Drop shadows are left out, unless they do not add to the icon."""
    scene = read_scene(data)
    if not scene.shadows:
        return scene
    unshadowed = {
        element: scene.restated.get(element, {}) | style for element, style in scene.shadows.items()
    }
    plain = replace(scene, restated=scene.restated | unshadowed)
    if scene.has_costly_shadows:
        return plain
    shadowed, bare = (PictureIcon(each).look((_NUDGE, _NUDGE, *scene.size), 1)[1] for each in (scene, plain))
    if np.count_nonzero(shadowed != bare) > _UNSEEN_SHADOW * np.count_nonzero(bare):
        return plain
    return replace(scene, ignored=scene.ignored | {FILTER_EFFECT})


def _glyph(pixels: Pixels, seen: Flags) -> Flags | None:
    cover = without_tiles(image_of(pixels), seen * np.uint8(255))
    return None if cover is None else cover > HALF


@lru_cache(maxsize=1)
def _small_pixels(data: bytes) -> Pixels:
    return read_pixels(picture_png(data, SIDE))


@lru_cache(maxsize=1)
def _one_colour_alpha(data: bytes) -> Bytes | None:
    """The small picture's opacity, or None if it has more than one colour."""
    pixels = _small_pixels(data)
    alpha = (pixels >> 24).astype(np.uint8)
    if not (pixels << 8).any():  # black, as most icons are
        return alpha
    colours = pixels.view(np.uint8).reshape(-1, 4)[:, :3].astype(np.int32)
    # The colour of a faint pixel is coarsely rounded, so it counts as much as it shows.
    errors = np.abs(colours - colours[alpha.argmax()]) * alpha.reshape(-1, 1)
    return alpha if errors.max() <= 2 * 255 else None


def _has_translucent_patch(alpha: Bytes) -> bool:
    partial = (alpha > FAINTEST_LEVEL) & (alpha < 255 - FAINTEST_LEVEL)
    rows = partial[:-2] & partial[1:-1] & partial[2:]
    return bool(np.count_nonzero(rows[:, :-2] & rows[:, 1:-1] & rows[:, 2:]) > 0.01 * np.count_nonzero(alpha))


def _one_colour_iou(data: bytes, edges: Floats) -> float:
    """The IoU from a smoothed picture of a sixteenth of the pixels, or 0 if the file has several colours.

    resvg smooths by counting samples, so in one colour a pixel's opacity tells how many of them are covered.
    """
    scene = scene_to_draw(data)
    if scene.ignored or (alpha := _one_colour_alpha(data)) is None:
        return 0.0
    window, zoom = _closer_look(alpha > 0, edges, (0, 0, *scene.size))
    if zoom > 1:
        alpha = (Picture(scene, lambda _: {}).pixels(window, zoom / SAMPLES) >> 24).astype(np.uint8)
    wound = wound_samples((edges - window[:2]) * zoom / SAMPLES, alpha.shape)
    seen = ((alpha.astype(np.uint16) + 8) >> 4).astype(np.uint8)
    # Faint paint that the area misses counts as much as strong paint.
    seen[(wound == 0) & (alpha > FAINTEST_LEVEL)] = SAMPLES**2
    return float(np.minimum(seen, wound).sum() / max(1, int(np.maximum(seen, wound).sum())))


def _closer_look(seen: Flags, edges: Floats, canvas: Box) -> tuple[Box, float]:
    """A window on everything that either side shows, and its pixels per canvas unit."""
    low, high = edges.min(axis=(0, 1)), edges.max(axis=(0, 1))
    columns, rows = np.flatnonzero(seen.any(axis=0)), np.flatnonzero(seen.any(axis=1))
    if len(rows):
        pixel = CANVAS / max(seen.shape)
        low = np.minimum(low, (columns[0] * pixel, rows[0] * pixel))
        high = np.maximum(high, ((columns[-1] + 1) * pixel, (rows[-1] + 1) * pixel))
    low, high = np.maximum(low - 1, 0), np.minimum(high + 1, canvas[2:])
    fitting = CANVAS / max(1, *(high - low))
    (x0, y0), (x1, y1) = edges.transpose(1, 2, 0)
    thickness = abs((x0 * y1 - x1 * y0).sum()) / max(1e-30, np.hypot(x1 - x0, y1 - y0).sum())
    if (fitting < 2 and thickness >= _THIN) or (high <= low).any():
        return canvas, 1
    zoom = fitting * (1 if thickness * fitting >= _THIN else _MOST_ZOOM)
    x, y = low + _NUDGE / zoom
    return (x, y, *(high - low)), zoom

"""What counts as the icon, as pixels of resvg's picture, and how well an area agrees with that.

No outline, colour or style from our own reading is used. Where the rule asks what lies under
something, resvg draws the file again with the upper shapes hidden or blended.
"""

from bisect import bisect_left
from dataclasses import replace
from functools import cached_property, lru_cache
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from pipeline.svg.judging.picture import Picture
from pipeline.svg.judging.png import Pixels
from pipeline.svg.model import (
    CANVAS,
    FAINTEST,
    KNOCK_OUT_SHARE,
    WHITE,
    WHOLE_CANVAS,
    Box,
    Flags,
    Floats,
    Scene,
)
from pipeline.svg.outlining.flatten import spread
from pipeline.svg.outlining.scene import read_scene
from pipeline.svg.reading.refusals import FILTER_EFFECT

# Without antialiasing a pixel has the true colour at its centre, however faint the paint.
_CRISP = {"shape-rendering": "crispEdges"}
# Keeps pixel centres off round coordinates, where rounding would decide whole rows.
_NUDGE = 0.137
_CONTAINERS = ("g", "a", "switch", "use", "svg", "symbol", "marker")
_FAINTEST = int(255 * FAINTEST)
_WHITE = int(255 * WHITE)
_RED, _GREEN, _BLUE, _ALPHA = 0, 8, 16, 24  # where each lies in a pixel's word
_THIN = 10  # pixels; resvg's own rounding costs a line of this width about 1% of IoU
_MOST_ZOOM = 3
_UNSEEN_SHADOW = 0.02  # the share of the icon's pixels that a shadow may change and still be drawn


def front_iou(data: bytes, edges: Floats) -> float:
    """Give the IoU of the icon in resvg's picture with the area that directed (N, 2, 2) `edges` enclose.

    The picture has 1024 pixels across the canvas, or across the drawing if that takes up under half
    of it; drawings of hairlines get up to three times as many. Bad input raises Rejection.
    """
    scene = scene_to_draw(data)
    edges = np.asarray(edges, dtype=np.float64).reshape(-1, 2, 2)
    icon = _PictureIcon(scene)
    window = (_NUDGE, _NUDGE, *scene.size)
    seen = icon.mask(window, 1)
    if not len(edges):
        return 0.0
    # Filters are budgeted at the canvas's own size.
    window, zoom = _closer_look(seen, edges, window) if FILTER_EFFECT not in scene.ignored else (window, 1)
    if zoom > 1:
        seen = icon.mask(window, zoom)
    wound = wound_pixels((edges - window[:2]) * zoom, seen.shape)
    return float(np.count_nonzero(seen & wound) / max(1, int(np.count_nonzero(seen | wound))))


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
    shadowed, bare = (_PictureIcon(each).mask((_NUDGE, _NUDGE, *scene.size), 1) for each in (scene, plain))
    if np.count_nonzero(shadowed != bare) > _UNSEEN_SHADOW * np.count_nonzero(bare):
        return plain
    return replace(scene, ignored=scene.ignored | {FILTER_EFFECT})


def _closer_look(seen: Flags, edges: Floats, canvas: Box) -> tuple[Box, float]:
    """A window on everything that either side shows, and its pixels per canvas unit."""
    low, high = edges.min(axis=(0, 1)), edges.max(axis=(0, 1))
    columns, rows = np.flatnonzero(seen.any(axis=0)), np.flatnonzero(seen.any(axis=1))
    if len(rows):
        low = np.minimum(low, (columns[0], rows[0]))
        high = np.maximum(high, (columns[-1] + 1, rows[-1] + 1))
    low, high = np.maximum(low - 1, 0), np.minimum(high + 1, canvas[2:])
    fitting = CANVAS / max(1, *(high - low))
    (x0, y0), (x1, y1) = edges.transpose(1, 2, 0)
    thickness = abs((x0 * y1 - x1 * y0).sum()) / max(1e-30, np.hypot(x1 - x0, y1 - y0).sum())
    if (fitting < 2 and thickness >= _THIN) or (high <= low).any():
        return canvas, 1
    zoom = fitting * (1 if thickness * fitting >= _THIN else _MOST_ZOOM)
    x, y = low + _NUDGE / zoom
    return (x, y, *(high - low)), zoom


def wound_pixels(edges: Floats, shape: tuple[int, ...]) -> Flags:
    """The pixels whose centres have a winding number other than zero."""
    height, width = shape
    (x0, y0), (x1, y1) = edges.transpose(1, 2, 0) - 0.5
    first, last = np.clip(np.ceil([y0, y1]), 0, height).astype(np.intp)
    edge, step = spread(np.abs(last - first))
    row = np.minimum(first, last)[edge] + step
    x = x0[edge] + (row - y0[edge]) * (x1 - x0)[edge] / (y1 - y0)[edge]
    position = row * width + np.clip(np.ceil(x), 0, width).astype(np.intp)
    order = np.argsort(position)
    # Each row's crossings sum to zero, so the rows can be run together.
    inside = np.append(False, np.cumsum(np.sign(last - first)[edge][order]) != 0)
    return np.repeat(inside, np.diff(position[order], prepend=0, append=height * width)).reshape(shape)


class _PictureIcon:
    """The first window asked for is the whole canvas, which settles whether there is a background."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._whole = Picture(scene, lambda _: _CRISP)
        self._background: Picture | None = None
        self._settled = False

    def mask(self, window: Box, zoom: float) -> Flags:
        pixels = self._whole.pixels(window, zoom)
        painted = _painted(pixels)
        if not self._settled and _covers_canvas(painted):
            self._background = self._find_background(window)
        first, self._settled = not self._settled, True
        if self._background:
            differing = _differing(pixels, self._background.pixels(window, zoom))
            if differing.any() or not first:
                return differing
            self._background = None
        white = _white(pixels, painted)
        if white.any() and (white != painted).any():
            return painted & ~self._knocked_out(white, window, zoom)
        return painted

    def _find_background(self, canvas: Box) -> Picture | None:
        elements = self._scene.painted

        def bottom(count: int, forced: dict[str, str]) -> Picture:
            hidden = set(elements[count:])
            return Picture(self._scene, lambda e: {"display": "none"} if e in hidden else _CRISP | forced)

        def paints(count: int) -> bool:
            return bool(_painted(bottom(count, {}).pixels(canvas, 1 / 4)).any())

        count = 1 if paints(1) else bisect_left(range(len(elements)), True, key=paints)
        # A shape's stroke is painted over its fill.
        for picture in (bottom(count, {"stroke": "none"}), bottom(count, {})):
            if (painted := _painted(picture.pixels(canvas, 1))).any():
                return picture if _covers_canvas(painted) else None
        return None

    def _knocked_out(self, white: Flags, window: Box, zoom: float) -> Flags:
        from scipy import ndimage

        covering = np.zeros_like(white)
        for picture in self._darkest:
            pixels = picture.pixels(window, zoom)
            painted = _painted(pixels)
            covering |= painted & ~_white(pixels, painted)
        labels, _ = ndimage.label(white)
        over = np.bincount(labels[white], covering[white]) > KNOCK_OUT_SHARE * np.bincount(labels[white])
        knocked_out: Flags = over[labels]
        return knocked_out

    @cached_property
    def _darkest(self) -> list[Picture]:
        """Pictures in which white hides nothing. A blend does not act between a fill and its stroke."""
        painted = set(self._scene.painted)
        root = self._scene.root
        stencils = {e for top in root.iter() if top.tag in ("mask", "clipPath") for e in top.iter()}

        def darken(element: Element, order: str) -> dict[str, str]:
            if element in painted or (element.tag in _CONTAINERS and element not in stencils):
                # A viewport's crop would put its content on a layer of its own, which does not blend.
                return _CRISP | {"mix-blend-mode": "darken", "paint-order": order, "overflow": "visible"}
            return _CRISP

        return [
            Picture(self._scene, lambda element: darken(element, "fill")),
            Picture(self._scene, lambda element: darken(element, "stroke")),
        ]


def _channel(pixels: Pixels, channel: int) -> NDArray[np.uint8]:
    return (pixels >> channel).astype(np.uint8)


def _painted(pixels: Pixels) -> Flags:
    return pixels >= (_FAINTEST + 1) << _ALPHA


def _white(pixels: Pixels, painted: Flags) -> Flags:
    # Most icons are dark all over, which one pass shows.
    if _channel(np.bitwise_or.reduce(pixels, axis=None), _RED) <= _WHITE:
        return np.zeros_like(painted)
    red, green, blue = (_channel(pixels, channel) > _WHITE for channel in (_RED, _GREEN, _BLUE))
    return painted & red & green & blue


def _covers_canvas(painted: Flags) -> bool:
    # The last row and column may stick out of the canvas.
    inner = painted[:-1, :-1]
    return bool(np.count_nonzero(inner) >= WHOLE_CANVAS * inner.size)


def _differing(pixels: Pixels, others: Pixels) -> Flags:
    alpha, other_alpha = (_channel(side, _ALPHA).astype(np.int32) for side in (pixels, others))
    differing: Flags = np.abs(alpha - other_alpha) > _FAINTEST
    for channel in (_RED, _GREEN, _BLUE):
        ours, theirs = _channel(pixels, channel) * alpha, _channel(others, channel) * other_alpha
        differing |= np.abs(ours - theirs) > 255 * _FAINTEST
    return differing

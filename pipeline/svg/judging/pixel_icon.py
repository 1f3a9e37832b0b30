"""What counts as the icon, as pixels of resvg's picture.

No outline, colour or style from our own reading is used. Where the rule asks what lies under
something, resvg draws the file again with the upper shapes hidden or blended.
"""

from bisect import bisect_left
from functools import cached_property
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from pipeline.picture.canvas import KNOCK_OUT_SHARE, WHITE, WHOLE_CANVAS
from pipeline.picture.tones import FAINTEST_LEVEL
from pipeline.svg.judging.picture import Picture, Pixels
from pipeline.svg.model import Box, Scene
from rota.arrays import Flags

# Without antialiasing a pixel has the true colour at its centre, however faint the paint.
_CRISP = {"shape-rendering": "crispEdges"}
_CONTAINERS = ("g", "a", "switch", "use", "svg", "symbol", "marker")
_WHITE = int(255 * WHITE)
_RED, _GREEN, _BLUE, _ALPHA = 0, 8, 16, 24  # where each lies in a pixel's word


class PictureIcon:
    """The first window asked for is the whole canvas, which settles whether there is a background."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._whole = Picture(scene, lambda _: _CRISP)
        self._background: Picture | None = None
        self._settled = False

    def look(self, window: Box, zoom: float) -> tuple[Pixels, Flags]:
        """Draw a window of the canvas at `zoom` pixels a unit, and tell which of its pixels are the icon."""
        pixels = self._whole.pixels(window, zoom)
        return pixels, self._mask(pixels, window, zoom)

    def _mask(self, pixels: Pixels, window: Box, zoom: float) -> Flags:
        painted = _painted(pixels)
        if not self._settled and _covers_canvas(painted):
            self._background = self._find_background(window)
        first, self._settled = not self._settled, True
        icon, white = painted, _white(pixels, painted)
        if self._background:
            background = self._background.pixels(window, zoom)
            differing = _differing(pixels, background)
            if differing.any() or not first:
                icon, white = differing, white & _white(background, differing)
            else:
                self._background = None
        if white.any() and (white != icon).any():
            return icon & ~self._knocked_out(white, window, zoom)
        return icon

    def _find_background(self, canvas: Box) -> Picture | None:
        elements = self._scene.painted

        def bottom(count: int, forced: dict[str, str], first: int = 0) -> Picture:
            hidden = {*elements[:first], *elements[count:]}
            return Picture(self._scene, lambda e: {"display": "none"} if e in hidden else _CRISP | forced)

        def paints(count: int) -> bool:
            return bool(_painted(bottom(count, {}).pixels(canvas, 1 / 4)).any())

        def covers(index: int) -> bool:
            return _covers_canvas(
                _painted(bottom(index + 1, {"stroke": "none"}, index).pixels(canvas, 1 / 4))
            )

        count = 1 if paints(1) else bisect_left(range(len(elements)), True, key=paints)
        while count < len(elements) - 1 and covers(count) and covers(count - 1):
            count += 1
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
    return pixels >= (FAINTEST_LEVEL + 1) << _ALPHA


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
    differing: Flags = np.abs(alpha - other_alpha) > FAINTEST_LEVEL
    for channel in (_RED, _GREEN, _BLUE):
        ours, theirs = _channel(pixels, channel) * alpha, _channel(others, channel) * other_alpha
        differing |= np.abs(ours - theirs) > 255 * FAINTEST_LEVEL
    return differing

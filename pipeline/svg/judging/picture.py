"""resvg's picture of a file.

resvg gets the file's own elements, attributes and style sheets, less anything that could make it
open a file or want a font. `read_scene` has refused the file if any of that was visible.
"""

import io
import math
import re
from collections.abc import Callable
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
import resvg
from numpy.typing import NDArray
from PIL import Image

from pipeline.rejection import Rejection
from pipeline.svg.model import Box, Scene
from pipeline.svg.reading.document import FOREIGN, SVG_NAMESPACE
from pipeline.svg.reading.refusals import COSTLY_FILTERS
from pipeline.svg.reading.values import FONT_SIZE

Pixels = NDArray[np.uint32]
Restyle = Callable[[Element], dict[str, str]]

_LEFT_OUT = COSTLY_FILTERS | {
    "image",
    "feImage",
    "text",
    "flowRoot",
    "foreignObject",
    "script",
    "pattern",
    "metadata",
}


class Picture:
    """A scene's file, ready for resvg to draw. `restyle` gives the properties to force on each element."""

    def __init__(self, scene: Scene, restyle: Restyle) -> None:
        self._scene = scene
        self._restyle = restyle
        root = self._copy(scene.root, Element("file"))
        root.attrib |= {"xmlns": SVG_NAMESPACE, "width": str(scene.size[0]), "height": str(scene.size[1])}
        # The page's colour is not a shape.
        root.set("style", "background-color:transparent!important;" + root.get("style", ""))
        if scene.view_box:
            root.set("viewBox", " ".join(map(str, scene.view_box)))
        options = resvg.usvg.Options.default()  # loads no font
        options.font_size = FONT_SIZE
        try:
            self._tree = resvg.usvg.Tree.from_str(tostring(root, "unicode"), options)
        except Exception:
            raise _unrenderable() from None

    def png(self, window: Box, zoom: float) -> bytes:
        """Draw a window of the canvas, at `zoom` pixels a unit, as a PNG file."""
        x, y, width, height = window
        size = max(1, math.floor(width * zoom + 0.5)), max(1, math.floor(height * zoom + 0.5))
        try:
            return resvg.render(self._tree, (zoom, 0, -x * zoom, 0, zoom, -y * zoom), bg_size=size)
        except BaseException as error:
            # A Rust panic is no Exception, and its class cannot be imported.
            if isinstance(error, Exception) or type(error).__name__ == "PanicException":
                raise _unrenderable() from None
            raise

    def pixels(self, window: Box, zoom: float) -> Pixels:
        """Draw the same as `png`, as the words of `read_pixels`. Colours are not premultiplied."""
        return read_pixels(self.png(window, zoom))

    def _copy(self, element: Element, parent: Element) -> Element:
        copy = SubElement(parent, element.tag, element.attrib)
        if not copy.get("href", "#").strip().startswith("#"):
            del copy.attrib["href"]
        if element.tag == "style":
            copy.text = element.text
        if forced := self._scene.restated.get(element, {}) | self._restyle(element):
            # resvg stops at a declaration that it cannot read, and the first important one wins.
            declarations = "".join(f"{name}:{value}!important;" for name, value in forced.items())
            own = element.get("style", "")
            # It forgets that `inherit` was important, so the element's own value must go.
            for name in (name for name, value in forced.items() if value == "inherit"):
                own = re.sub(rf"(^|;)\s*{re.escape(name)}\s*:[^;]*", "", own).lstrip("; ")
            copy.set("style", declarations + own)
        for child in element:
            if child.tag not in _LEFT_OUT and not child.tag.startswith(FOREIGN):
                self._copy(child, copy)
        return copy


def read_pixels(png: bytes) -> Pixels:
    """Decode a PNG to (height, width) words. From the lowest up, their bytes are red, green, blue, alpha."""
    with Image.open(io.BytesIO(png), formats=["PNG"]) as image:
        return np.asarray(image).view(np.uint32)[..., 0]


def image_of(pixels: Pixels) -> Image.Image:
    """Make an RGBA picture of such words."""
    return Image.fromarray(pixels[..., None].view(np.uint8))


def _unrenderable() -> Rejection:
    return Rejection("unrenderable", "resvg cannot draw it, so its outline cannot be checked.")

"""A file's bytes to a scene on the canvas."""

from functools import lru_cache
from xml.etree.ElementTree import Element

import numpy as np

from pipeline.picture.canvas import CANVAS
from pipeline.rejection import Rejection
from pipeline.svg import limits
from pipeline.svg.model import Affine, Box, Group, Scene, Size, shapes_in
from pipeline.svg.outlining.builder import Builder
from pipeline.svg.outlining.flatten import bounds, sample
from pipeline.svg.reading import values, vocabulary
from pipeline.svg.reading.context import Context
from pipeline.svg.reading.document import parse_document
from pipeline.svg.reading.index import Index
from pipeline.svg.settling.animations import settle_animations
from pipeline.svg.settling.backdrop import add_backdrop

_MOST_ELONGATED = 256
_DEFAULT_VIEWPORT = (100.0, 100.0)


def nothing_visible() -> Rejection:
    """Make the rejection for a file that paints nothing on its canvas."""
    return Rejection(
        "nothing_visible", "Nothing is visible: every shape is unpainted or hidden, or off the canvas."
    )


# The fidelity check asks for one icon's scene twice: to compare it, and to draw its picture.
@lru_cache(maxsize=1)
def read_scene(data: bytes) -> Scene:
    """Read an SVG file into shapes on the canvas. Bad input raises Rejection."""
    try:
        with np.errstate(over="raise", invalid="raise", divide="raise"):
            return _read(data)
    except RecursionError:
        raise Rejection("too_complex", "Its styles or references are nested too deeply.") from None
    except ArithmeticError:
        raise Rejection("huge_coordinate", "A coordinate is too large or too small to represent.") from None


def _read(data: bytes) -> Scene:
    root = parse_document(data)
    settle_animations(root)
    _settle_root(root)
    given = values.view_box(root.attrib)
    width, height = (values.length(root.get(name), 0) or 0.0 for name in ("width", "height"))
    has_size = min(width, height) > 1e-9
    view = given or ((0, 0, width, height) if has_size else _around_drawing(Index(root)))
    aspect = root.get("preserveAspectRatio", "")
    # The canvas is the viewBox, unless the file has it stretched or cropped to another shape.
    page = (width, height) if has_size and ("none" in aspect or "slice" in aspect) else view[2:]
    if max(page) > _MOST_ELONGATED * min(page):
        raise Rejection(
            "bad_canvas", f"Its canvas is more than {_MOST_ELONGATED} times as long as it is wide."
        )
    size: Size = (CANVAS * (page[0] / max(page)), CANVAS * (page[1] / max(page)))
    pixel = max(size[0] / (width or np.inf), size[1] / (height or np.inf)) or CANVAS / max(page)
    index = Index(root)
    has_backdrop = add_backdrop(index, view)
    builder = Builder(index, pixel)
    drawing = Group(builder.draw(root, Context(values.fit(view, size, aspect), view[2:], {})))
    limits.NESTED_LAYERS.check(_layers_within(drawing))
    return Scene(
        drawing,
        size,
        root,
        None if given else view,
        list(builder.painted),
        index.restatements(),
        builder.ignored,
        builder.shadows,
        builder.has_costly_shadows,
        has_backdrop,
    )


def _settle_root(root: Element) -> None:
    """The root's size matters only without a viewBox, and one that follows the window's is no size."""
    vocabulary.settle_attributes(root, but=("x", "y", "width", "height"))
    for name in () if "viewBox" in root.attrib else ("width", "height"):
        size = root.get(name, "").strip()
        if vocabulary.plain_value(name, size) is None and not size.endswith(("vw", "vh", "vmin", "vmax")):
            raise vocabulary.not_understood(f"svg's {name}", size)


def _around_drawing(index: Index) -> Box:
    """A canvas for a file that states none, with a margin so that no shape becomes a background."""
    drawing = Group(Builder(index, 1).draw(index.root, Context(Affine(), _DEFAULT_VIEWPORT, {})))
    contours = [contour for shape in shapes_in(drawing) for contour in shape.contours]
    x, y, width, height = bounds(sample(np.concatenate(contours))) if contours else (0, 0, 0, 0)
    margin = max(width, height) / 20
    if margin < 1e-9:
        raise nothing_visible()
    return x - margin, y - margin, width + 2 * margin, height + 2 * margin


def _layers_within(group: Group) -> int:
    """resvg holds a picture for each of them at once."""
    inner = [*group.children, *(mask.content for mask in group.masks)]
    return max((1 + _layers_within(node) for node in inner if isinstance(node, Group)), default=0)

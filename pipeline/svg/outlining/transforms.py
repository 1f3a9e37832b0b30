"""An element's own transform, from its attribute or from CSS."""

import re
from collections.abc import Callable
from xml.etree.ElementTree import Element

from pipeline.rejection import Rejection
from pipeline.svg.model import Affine, Box
from pipeline.svg.outlining.space import flattened
from pipeline.svg.reading import values
from pipeline.svg.reading.context import Context
from pipeline.svg.reading.index import Index, unsupported
from pipeline.svg.reading.vocabulary import require

_PLAIN = re.compile(r"(?:(?:matrix|translate|scale|rotate|skewX|skewY)\s*\([-+.,\deE\s]*\)[\s,]*)*")


def own_transform(element: Element, context: Context, index: Index, measure: Callable[[bool], Box]) -> Affine:
    """Read the transform that an element applies to itself. One that cannot be read raises Rejection.

    `measure` gives the bounds of what the element draws, with its strokes or without.
    """
    style = context.style
    if any(style.get(name, "none") != "none" for name in ("rotate", "scale", "translate")):
        raise unsupported("the CSS property rotate, scale or translate")
    if (text := style.get("transform", "none")) == "none":
        return Affine()
    require(style, "transform", "transform-box", "transform-origin")
    in_em = re.search(r"\de[mx]", text + style.get("transform-origin", ""))
    if in_em and context.length("1em") != values.FONT_SIZE:
        raise unsupported("a transform in units of its own font-size")
    box = (0.0, 0.0, *context.viewport)
    is_root, by_own_box = element is index.root, style.get("transform-box", "view-box") != "view-box"
    if is_root:
        box = values.view_box(element.attrib) or box
    elif by_own_box:
        if element.tag == "clipPath":
            raise unsupported("transform-box on a clipPath")
        box = measure(style["transform-box"] in ("stroke-box", "border-box"))
    matrix = values.transform(text, box[2:]) or _from_space(text, box, style)
    # Browsers turn the root about its centre, like any other box on a page.
    origin = style.get("transform-origin", "center" if is_root else "0 0")
    matrix = values.about(complex(*box[:2]) + values.transform_origin(origin, box[2:]), matrix)
    if is_root or by_own_box or not _PLAIN.fullmatch(text):
        numbers = " ".join(f"{part.real:.9g} {part.imag:.9g}" for part in matrix)
        index.restate(element, "transform", f"matrix({numbers})")
        index.restate(element, "transform-origin", "0 0")
    return matrix


def _from_space(text: str, box: Box, style: dict[str, str]) -> Affine:
    if (matrix := flattened(text, box[2:])) is None:
        raise Rejection(
            "malformed_transform", f'The transform "{text[:80]}" is malformed, or has perspective.'
        )
    if any(values.length(depth, 0) for depth in style.get("transform-origin", "").split()[2:]):
        raise unsupported("a transform-origin outside the plane")
    if style.get("backface-visibility", "visible") != "visible" and matrix.determinant < 0:
        raise unsupported("backface-visibility on a shape that is turned over")
    return matrix

"""An element's own transform, from its attribute or from CSS."""

import re
from xml.etree.ElementTree import Element

import numpy as np

from pipeline.rejection import Rejection
from pipeline.svg import limits, values
from pipeline.svg.context import Context
from pipeline.svg.flatten import bounds, sample
from pipeline.svg.index import Index, unsupported
from pipeline.svg.model import Affine
from pipeline.svg.shapes import SHAPES, subpaths

_PLAIN = re.compile(r"(?:(?:matrix|translate|scale|rotate|skewX|skewY)\s*\([-+.,\deE\s]*\)[\s,]*)*")


def own_transform(element: Element, context: Context, index: Index, budget: limits.Budget) -> Affine:
    """Read the transform that an element applies to itself. One that cannot be read raises Rejection."""
    style = context.style
    if any(style.get(name, "none") != "none" for name in ("rotate", "scale", "translate")):
        raise unsupported("the CSS property rotate, scale or translate")
    if (text := style.get("transform", "none")) == "none":
        return Affine()
    box = (0.0, 0.0, *context.viewport)
    is_root, by_own_box = element is index.root, style.get("transform-box", "view-box") != "view-box"
    if is_root:
        box = values.view_box(element.attrib) or box
    elif by_own_box:
        if element.tag not in SHAPES:
            raise unsupported("transform-box on a group")
        if parts := subpaths(element, context, budget):
            box = bounds(sample(np.concatenate([part.cubics for part in parts])))
    matrix = values.transform(text, box[2:])
    if matrix is None:
        raise Rejection("malformed_transform", "A transform is malformed, or is not two-dimensional.")
    # Browsers turn the root about its centre, like any other box on a page.
    origin = style.get("transform-origin", "center" if is_root else "0 0")
    matrix = values.about(complex(*box[:2]) + values.transform_origin(origin, box[2:]), matrix)
    if is_root or by_own_box or not _PLAIN.fullmatch(text):
        numbers = " ".join(f"{part.real:.9g} {part.imag:.9g}" for part in matrix)
        index.restate(element, "transform", f"matrix({numbers})")
        index.restate(element, "transform-origin", "0 0")
    return matrix

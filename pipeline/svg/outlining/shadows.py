"""Recognise drop shadows, which are no part of an icon.

Each editor builds a shadow from other filter steps, so the steps are followed to see what they add up to.
"""

from enum import Enum, auto
from xml.etree.ElementTree import Element

import tinycss2

from pipeline.svg.reading import values
from pipeline.svg.reading.index import Index


class _Layer(Enum):
    """What the result of a filter step shows."""

    NOTHING = auto()
    FLOOD = auto()  # one colour all over
    SHAPE = auto()  # the element as it is
    STENCIL = auto()  # the element's area, perhaps recoloured or spread
    SHADOW = auto()  # a stencil that was moved or blurred
    INNER = auto()  # a shadow that stays within the element
    CASTING = auto()  # the element over its shadow
    OTHER = auto()


_COPIES = (_Layer.SHAPE, _Layer.STENCIL)
_ELEMENT = (_Layer.SHAPE, _Layer.CASTING)
_GEOMETRY = ("href", "d", "points", "x", "y", "width", "height", "cx", "cy", "r", "rx", "ry", "transform")


def without_shadows(filters: str, index: Index) -> str:
    """A `filter` value less its drop shadows: `drop-shadow(1px 1px) invert(1)` gives `invert(1)`."""
    tokens = [token for token in tinycss2.parse_component_value_list(filters) if token.type != "whitespace"]
    kept = [
        text
        for text in (token.serialize() for token in tokens)
        if not text.lower().startswith("drop-shadow(") and _outcome(text, index) is not _Layer.CASTING
    ]
    return filters if len(kept) == len(tokens) else " ".join(kept) or "none"


def is_shadow_copy(element: Element, filters: str, index: Index) -> bool:
    """Whether an element only draws the shadow of a later copy of itself, which is how Sketch saves one."""
    if _outcome(filters, index) is not _Layer.SHADOW or not any(map(element.get, _GEOMETRY[:-1])):
        return False
    return any(
        other.tag == element.tag
        and all(other.get(name) == element.get(name) for name in _GEOMETRY)
        and "filter" not in index.style_in_place(other)
        for other in index.later_siblings(element)
    )


def _outcome(reference: str, index: Index) -> _Layer:
    address, rest = values.split_url(reference)
    found = index.find(address, "a filter") if address and address.startswith("#") and not rest else None
    if found is None or found.tag != "filter":
        return _Layer.OTHER
    results = {"SourceGraphic": _Layer.SHAPE, "SourceAlpha": _Layer.STENCIL}
    last = _Layer.SHAPE
    for step in (child for child in found if child.tag.startswith("fe")):
        if step.tag == "feMerge":
            names = [node.get("in", "") for node in step.findall("feMergeNode")]
        else:
            names = [step.get("in", ""), step.get("in2", "")]
        last = _apply(step, [results.get(name, last) for name in names], index)
        if name := step.get("result"):
            results[name] = last
    return last


def _apply(step: Element, inputs: list[_Layer], index: Index) -> _Layer:
    operator = step.get("operator", "over") if step.tag == "feComposite" else None
    if step.tag == "feMerge":
        merged = _Layer.NOTHING
        for layer in inputs:
            merged = _over(layer, merged)
        return merged
    first, second = inputs
    if step.tag == "feBlend" or operator == "over":
        return _over(first, second)
    if operator:
        return _composite(operator, step, first, second)
    if step.tag == "feFlood":
        shows = values.fraction(index.style_in_place(step).get("flood-opacity"))
        return _Layer.FLOOD if shows else _Layer.NOTHING
    if step.tag == "feDropShadow":
        return _Layer.CASTING if first in _ELEMENT else _Layer.OTHER
    if step.tag in ("feOffset", "feGaussianBlur"):
        amounts = values.numbers(" ".join(step.get(name, "") for name in ("dx", "dy", "stdDeviation")))
        if not any(amounts or ()):
            return first
        return _Layer.SHADOW if first in (*_COPIES, _Layer.CASTING) else first
    if step.tag in ("feColorMatrix", "feComponentTransfer", "feMorphology"):
        return {_Layer.SHAPE: _Layer.STENCIL, _Layer.CASTING: _Layer.OTHER}.get(first, first)
    return _Layer.OTHER


def _over(top: _Layer, bottom: _Layer) -> _Layer:
    if _Layer.NOTHING in (top, bottom):
        return bottom if top is _Layer.NOTHING else top
    if top in _ELEMENT and bottom in (_Layer.SHADOW, _Layer.CASTING):
        return _Layer.CASTING
    if top is _Layer.INNER and bottom in _ELEMENT:
        return bottom
    return top if top is bottom else _Layer.OTHER


def _composite(operator: str, step: Element, first: _Layer, second: _Layer) -> _Layer:
    if operator == "in" and first is _Layer.FLOOD and second in (*_COPIES, _Layer.SHADOW):
        return _Layer.SHADOW if second is _Layer.SHADOW else _Layer.STENCIL
    if operator == "out" and first in (_Layer.SHADOW, _Layer.STENCIL) and second in _COPIES:
        return first
    if first is _Layer.SHADOW and second in _COPIES:
        subtracts = operator == "arithmetic" and (step.get("k2"), step.get("k3")) == ("-1", "1")
        return _Layer.INNER if subtracts or operator == "in" else _Layer.OTHER
    return _Layer.OTHER

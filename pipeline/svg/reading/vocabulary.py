"""The values that each property and attribute can have, so that no other is taken for the default.

resvg falls back on the same defaults, so the fidelity check would not notice. A property's value that is not
understood is marked, and the file is refused only if something that shows makes use of it.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from xml.etree.ElementTree import Element

from pipeline.rejection import Rejection
from pipeline.svg.reading import values
from pipeline.svg.reading.pathdata import NUMBER
from pipeline.svg.reading.spelling import squashed

UNREAD = "\0"  # starts a value that is not understood; XML cannot hold this character

# What scripts write where they have no value. Browsers skip these, and nothing else can have been meant.
_PLACEHOLDERS = frozenset(("", "undefined", "null", "nan", "false"))
_GLOBAL = {"inherit": "inherit", "initial": "initial", "unset": "unset", "revert": "unset"}
_UNITS = "userSpaceOnUse objectBoundingBox"
_CHOICES = {
    "backface-visibility": "visible hidden",
    "clip-rule": "nonzero evenodd",
    "display": "none inline block inline-block flex inline-flex grid inline-grid flow-root list-item table "
    "inline-table table-cell contents",
    "fill-rule": "nonzero evenodd",
    "mask-type": "luminance alpha",
    "overflow": "visible hidden scroll auto clip",
    "stroke-linecap": "butt round square",
    "stroke-linejoin": "miter round bevel miter-clip arcs",
    "transform-box": "view-box fill-box stroke-box content-box border-box",
    "vector-effect": "none non-scaling-stroke",
    "visibility": "visible hidden collapse",
    "clipPathUnits": _UNITS,
    "gradientUnits": _UNITS,
    "markerUnits": "userSpaceOnUse strokeWidth",
    "maskContentUnits": _UNITS,
    "maskUnits": _UNITS,
    "spreadMethod": "pad reflect repeat",
}
_KEYWORDS = {name: {squashed(word): word for word in words.split()} for name, words in _CHOICES.items()}
# Editors and their users mix these up, and browsers skip them.
_SKIPPED = {"stroke-linecap": ("miter", "bevel"), "stroke-linejoin": ("butt", "square")}

_LENGTH = rf"(?:{NUMBER})(?:px|in|cm|mm|pt|pc|em|ex|%)?"
_SHARE = rf"(?:{NUMBER})%?"
_PLACE = rf"(?:{_LENGTH}|left|right|top|bottom|center)"
_URL = r"url\([^()]*\)"
_FILTER = r"(?:blur|brightness|contrast|grayscale|hue-rotate|invert|opacity|saturate|sepia|url)\([^()]*\)"
_FORMS = {
    "opacity fill-opacity stroke-opacity stop-opacity offset": _SHARE,
    "stroke-miterlimit pathLength": _LENGTH,
    "stroke-width": rf"(?!-){_LENGTH}",
    "stroke-dashoffset cx cy r fx fy fr x y x1 x2 y1 y2 refX refY markerWidth markerHeight": _LENGTH,
    "width height rx ry": rf"auto|{_LENGTH}",
    "stroke-dasharray": rf"none|(?:{_LENGTH}[\s,]*+)++",
    "paint-order": r"normal|(?:(?:fill|stroke|markers)\s*+)++",
    "transform-origin": rf"{_PLACE}(?:[\s,]++{_PLACE}){{0,2}}",
    "clip-path mask marker-start marker-mid marker-end": rf"none|{_URL}",
    "filter": rf"none|(?:(?:{_FILTER}|drop-shadow\(.*\))\s*+)++",
    "orient": rf"auto|auto-start-reverse|(?:{NUMBER})(?:deg|rad|grad|turn)?",
    "viewBox": rf"(?:(?:{NUMBER})[\s,]*+){{4}}",
    "preserveAspectRatio": r"(?:defer\s+)?(?:none|x(?:Min|Mid|Max)Y(?:Min|Mid|Max))?\s*(?:meet|slice)?",
}
_PATTERNS = {
    name: re.compile(form, re.IGNORECASE | re.DOTALL)
    for names, form in _FORMS.items()
    for name in names.split()
}
_BOX = "x y width height"
_VIEW = "viewBox preserveAspectRatio"
_GRADIENT = "gradientUnits spreadMethod"
_ATTRIBUTES = {
    tag: frozenset(names.split())
    for tag, names in {
        "circle": "cx cy r pathLength",
        "clipPath": "clipPathUnits",
        "ellipse": "cx cy rx ry pathLength",
        "line": "x1 y1 x2 y2 pathLength",
        "linearGradient": f"x1 y1 x2 y2 {_GRADIENT}",
        "marker": f"refX refY markerWidth markerHeight markerUnits orient {_VIEW}",
        "mask": f"{_BOX} maskUnits maskContentUnits",
        "path": "pathLength",
        "radialGradient": f"cx cy r fx fy fr {_GRADIENT}",
        "rect": f"{_BOX} rx ry pathLength",
        "stop": "offset",
        "svg": f"{_BOX} {_VIEW}",
        "symbol": f"{_BOX} {_VIEW}",
        "use": _BOX,
    }.items()
}
# Properties that would change the shape and are not read, with the values at which they do nothing.
_NOT_READ = {
    "all": (),
    "clip": ("auto",),
    "content-visibility": ("visible", "auto"),
    "mask-border": ("none",),
    "mask-composite": ("add",),
    "mask-image": ("none",),
    "mask-mode": ("match-source",),
    "offset": ("none",),
    "offset-path": ("none",),
    "zoom": ("1", "100%", "normal"),
}


def is_placeholder(value: str) -> bool:
    """Whether a value, such as `undefined`, says only that there is none."""
    return value.lower() in _PLACEHOLDERS


def global_keyword(value: str) -> str | None:
    """`inherit`, `initial` or `unset` if the value means that, nothing for a placeholder, and else None."""
    return "" if is_placeholder(value) else _GLOBAL.get(value.lower())


@lru_cache(maxsize=1024)
def plain_value(name: str, value: str) -> str | None:
    """A value in its standard spelling, empty if it is to be skipped, or None if it is not understood."""
    value = value.replace("px", "") if name == "viewBox" else value
    lower = value.lower()
    if name == "filter" and lower.startswith(("progid:", "alpha(")):
        return ""  # Internet Explorer's
    if name in _KEYWORDS:
        if word := _KEYWORDS[name].get(squashed(value)):
            return word
    elif name not in _PATTERNS:
        return "none" if lower == "none" else value
    elif _PATTERNS[name].fullmatch(value):
        if name == "preserveAspectRatio":
            return re.sub(r"m(?=in|id|ax)|y", lambda letter: letter[0].upper(), lower)
        if name == "transform-origin":
            return lower.replace(",", " ")
        return value if "(" in value else lower
    return "" if is_placeholder(value) or lower in ("none", *_SKIPPED.get(name, ())) else None


def not_understood(name: str, value: str) -> Rejection:
    """The refusal of a file for one value. An address is left out, since it may be private."""
    shown = re.sub(r"(?i)url\([^)]*", "url(...", " ".join(value.replace(UNREAD, "").split()))[:80]
    return Rejection(
        "unsupported_feature", f'Its {name} is "{shown}", which cannot be read; give it a plain value.'
    )


def require(style: Mapping[str, str], *names: str) -> None:
    """Raise Rejection if one of these properties has a value that was not understood."""
    for name in names:
        if style.get(name, "").startswith(UNREAD):
            raise not_understood(name, style[name])


def refuse_unread_properties(style: Mapping[str, str]) -> None:
    """Raise Rejection for a property that changes the shape and is not read at all."""
    for name in sorted(_NOT_READ.keys() & style.keys()):
        if style[name].lower() not in _NOT_READ[name]:
            raise not_understood(f"CSS property {name}", style[name])


def settle_attributes(element: Element, but: tuple[str, ...] = ()) -> None:
    """Put an element's geometry in standard spelling, for resvg too, or raise Rejection."""
    for name in sorted(
        _ATTRIBUTES.get(element.tag, frozenset()).intersection(element.attrib).difference(but)
    ):
        value = plain_value(name, element.attrib[name].strip())
        if value is None:
            raise not_understood(f"{element.tag}'s {name}", element.attrib[name])
        if value:
            element.set(name, value)
        else:
            del element.attrib[name]


def font_size(text: str, outer: float) -> float:
    """A font size in pixels, under a parent's of `outer`. It is NaN if it is not understood."""
    size = values.FONT_SIZE if text.lower() == "medium" else values.length(text, outer, outer)
    return float("nan") if size is None else size or outer

"""What SMIL and CSS animations share: the refusals, the loops that do no harm, and writing a value down."""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element

from pipeline.rejection import Rejection
from pipeline.svg.reading import values
from pipeline.svg.reading.colours import parse_colour
from pipeline.svg.reading.index import Index
from pipeline.svg.reading.shapes import SHAPES

LONGEST_WAIT = 300  # seconds; nobody sees the end of what plays for longer

_ADVICE = "Save the frame that you want as a still file."
_LEAST_PULSE = 0.2  # an opacity at which a part still plainly shows
_TURN = re.compile(r"rotatez?\([^()]*\)", re.IGNORECASE)


def unsettled(what: str) -> Rejection:
    """Make the rejection for an animation whose last state cannot be worked out."""
    return Rejection("unsettled_animation", f"Where its animation ends cannot be told, for {what}. {_ADVICE}")


def endless(name: str) -> Rejection:
    """Make the rejection for a loop that changes the shape."""
    return Rejection(
        "looping_animation", f"Its animation of {name[:40]} loops, so it has no one shape. {_ADVICE}"
    )


def is_harmless_loop(element: Element, name: str, frames: Sequence[str], index: Index) -> bool:
    """Whether the whole drawing shows in every frame of a loop, so that the first one will do."""
    if len(set(frames)) == 1:
        return True
    if name == "stop-color":
        return all(colour[3] >= _LEAST_PULSE for colour in map(parse_colour, frames) if colour)
    if name.endswith("opacity"):
        return all(values.fraction(frame, 0) >= _LEAST_PULSE for frame in frames)
    # A part that turns by itself may hide another, as the hands of a clock do.
    return (
        name == "transform"
        and all(frame == "none" or _TURN.fullmatch(frame) for frame in frames)
        and not any(each.tag == "use" for each in index.root.iter())
        and _count_shapes(element) == _count_shapes(index.root)
    )


def is_hidden(element: Element, index: Index) -> bool:
    """Whether an element is not displayed or is transparent, wherever it is used."""
    at: Element | None = element
    while at is not None and at.tag not in ("clipPath", "symbol"):
        style = index.style_in_place(at)
        if style.get("display") == "none" or (
            values.fraction(style.get("opacity")) == 0 and _can_fade(at, index)
        ):
            return True
        # Something else may draw it by its id, outside its hidden parent.
        at = None if "id" in at.attrib else index.parent(at)
    return False


def set_property(element: Element, name: str, value: str) -> None:
    """Put a value where an animation stands in the cascade: over all that is not important."""
    if re.search(r"[;{}!]", value):
        raise unsettled(f"its value of {name[:40]} is malformed")
    element.set("style", f"{element.get('style', '').strip().rstrip(';')};{name}:{value}".lstrip(";"))


def _can_fade(element: Element, index: Index) -> bool:
    parent = index.parent(element)
    return element.tag != "mask" and (parent is None or parent.tag != "clipPath")


def _count_shapes(element: Element) -> int:
    return sum(each.tag in SHAPES for each in element.iter())

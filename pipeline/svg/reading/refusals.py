"""Content that has no outline in the file: live text, bitmaps and filter effects."""

from collections.abc import Callable
from xml.etree.ElementTree import Element

from pipeline.picture.canvas import CANVAS
from pipeline.rejection import Rejection, Remedy
from pipeline.svg import limits
from pipeline.svg.model import Box
from pipeline.svg.reading import values
from pipeline.svg.reading.context import Context
from pipeline.svg.reading.document import FOREIGN, external_reference
from pipeline.svg.reading.index import Index, unsupported
from pipeline.svg.reading.shapes import SHAPES
from pipeline.svg.reading.vocabulary import require

FILTER_EFFECT = "a filter effect"
# resvg may take any time over these, and none of them leaves an outline as it was.
COSTLY_FILTERS = frozenset(
    ("feConvolveMatrix", "feDiffuseLighting", "feDisplacementMap", "feMorphology", "feTurbulence")
) | {"feSpecularLighting", "feTile"}
_LARGEST_LAYER = 25  # canvases; resvg crops a layer to this
_TEXT_PARTS = {"tspan", "textPath", "tref", "a", "flowPara", "flowSpan", "flowDiv"}


def bitmap(image: Element) -> Rejection:
    """Make the rejection for an image element, whether its bitmap is embedded or linked."""
    if not image.get("href", "").strip().lower().startswith("data:"):
        return Rejection(
            "external_reference", "It has an external reference to a bitmap image; trace that into paths."
        )
    return Rejection("bitmap", "It holds an embedded bitmap image; trace that into paths.")


def refuse_if_visible(element: Element, context: Context, index: Index) -> None:
    """Raise Rejection if this image, text or foreignObject shows anything."""
    if element.tag == "image":
        sides = context.box(element, ("0", "0", "1", "1"))[2:]
        if context.is_shown and element.get("href", "").strip() and min(sides) > 0:
            raise bitmap(element)
    elif element.tag == "foreignObject":
        if context.is_shown and "".join(element.itertext()).strip():
            raise _live_text(index)
        images = [inner for inner in element.iter() if inner.tag.removeprefix(FOREIGN) in ("img", "svg")]
        if context.is_shown and images:
            raise unsupported("an image inside HTML")
    elif _shows_text(element, context, index):
        raise _live_text(index)


def check_filter(context: Context, box: Callable[[], Box], index: Index, budget: limits.Budget) -> None:
    """Raise Rejection if the context's filter uses an image, or could take resvg too long."""
    rest = context.style["filter"]
    budget.spend(limits.FILTER_STEPS, rest.count("("))
    for address in values.addresses(rest):
        found = index.find(address, "a filter") if context.visible or address.startswith("#") else None
        if found is None:
            continue
        frame, (_, _, width, height) = context.region(found, "filterUnits", box)
        # resvg keeps a picture of the whole region for each step.
        canvases = min(_LARGEST_LAYER, max(1, abs(frame.matrix.determinant * width * height) / CANVAS**2))
        budget.spend(limits.FILTER_STEPS, canvases * len(found))
        for step in found if context.visible else ():
            require(index.style_in_place(step), "flood-color")
            if step.tag in COSTLY_FILTERS:
                raise unsupported(f"the filter effect {step.tag}")
            if step.tag == "feImage":
                href = step.get("href", "").strip()
                if href.startswith("#"):
                    raise unsupported("the filter effect feImage")
                raise bitmap(step) if href.startswith("data:") else external_reference("an image in a filter")


def _live_text(index: Index) -> Rejection:
    if not any(element.tag in SHAPES for element in index.root.iter()):
        return Rejection("live_text", "It holds only live text; convert the text to outlines.")
    return Rejection(
        "live_text",
        "It holds live text; convert the text to outlines, or set icons.leave_out_text to leave it out.",
        (Remedy("icons.leave_out_text", False, True),),
    )


def _shows_text(element: Element, context: Context, index: Index) -> bool:
    style = context.style
    if style.get("display") == "none" or values.fraction(style.get("opacity")) == 0:
        return False
    painted = context.role == "clip" or any(
        style.get(name, default) not in ("none", "transparent")
        and values.fraction(style.get(f"{name}-opacity"))
        for name, default in (("fill", "black"), ("stroke", "none"))
    )
    words = (element.text or "") + "".join(child.tail or "" for child in element)
    if painted and context.is_shown and (words.strip() or element.tag == "tref"):
        return True
    return any(
        _shows_text(child, context._replace(style=index.style(child, style)), index)
        for child in element
        if child.tag in _TEXT_PARTS
    )

"""The walk from elements to shapes and groups on the canvas."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from xml.etree.ElementTree import Element

import numpy as np

from pipeline.rejection import Rejection
from pipeline.svg import limits
from pipeline.svg.model import Affine, Box, Group, Mask, Paint, Points, Shape, Subpath
from pipeline.svg.outlining import markers, shadows
from pipeline.svg.outlining.flatten import bounds, sample
from pipeline.svg.outlining.paints import FlatPaint, Painter
from pipeline.svg.outlining.strokes import Stroker
from pipeline.svg.outlining.transforms import own_transform
from pipeline.svg.reading import refusals, values
from pipeline.svg.reading.colours import BLACK
from pipeline.svg.reading.context import Context
from pipeline.svg.reading.index import Index, reference_loop
from pipeline.svg.reading.shapes import SHAPES, rectangle, subpaths
from pipeline.svg.reading.vocabulary import refuse_unread_properties, require, settle_attributes

_CONTAINERS = frozenset(("g", "a", "switch", "svg"))
_WITHOUT_OUTLINE = frozenset(("text", "flowRoot", "image", "foreignObject"))
_DRAWN = SHAPES | _CONTAINERS | _WITHOUT_OUTLINE | {"use"}
_MARKERS = ("marker-start", "marker-mid", "marker-end")
_MEASURING = ("fill-box", "stroke-box")
_OF_STROKE = (
    *(
        f"stroke-{name}"
        for name in ("opacity", "width", "linecap", "linejoin", "miterlimit", "dasharray", "dashoffset")
    ),
    "paint-order",
    "vector-effect",
)
_WHOLE_VIEWPORT = ("0", "0", "100%", "100%")
_OPAQUE = FlatPaint(BLACK)

Nodes = list[Shape | Group]


class Builder:
    """Turns elements into shapes on the canvas. `pixel` is the canvas units in one of the file's pixels."""

    def __init__(self, index: Index, pixel: float) -> None:
        self.painted: dict[Element, None] = {}  # in order
        self.ignored: set[str] = set()
        self.shadows: dict[Element, dict[str, str]] = {}
        self.has_costly_shadows = False
        self._shadow_budget = limits.Budget()
        self._index = index
        self._budget = limits.Budget()
        self._painter = Painter(index, self._budget, self.ignored)
        self._stroker = Stroker(index, self._budget, pixel)
        self._geometry: list[Points] = []  # on the canvas, for the bounds of the groups under way

    def draw(self, element: Element, outer: Context, use: Element | None = None) -> Nodes:
        """Give the shapes and groups that an element draws. `use` is the element that refers to it."""
        self._budget.spend(limits.ELEMENTS)
        is_symbol = element.tag == "symbol" and use is not None
        if not (element.tag in _DRAWN or is_symbol) or not _passes_conditions(element):
            return []
        style = self._index.style(element, outer.style)
        if style.get("display") == "none" and not is_symbol:
            return []
        self._budget.spend(limits.EXPANDED_TEXT, sum(map(len, [*element.attrib.values(), *style.values()])))
        opacity = 1.0 if outer.role == "clip" else values.fraction(style.get("opacity"))
        context = self._enter(element, outer)._replace(style=style, visible=outer.visible and opacity > 0)
        self._check(element, context)
        context = context.under(self._transform(element, context, use))
        if element.tag == "use":
            context = context.under(Affine(origin=context.point(element)))
        if context.is_flat:
            return []
        first = len(self._geometry)
        nodes = self._content(element, context, use)
        if context.role in _MEASURING:
            return []
        # Even with nothing to act on, since resvg will follow the references too.
        masks = self._effects(element, context, self._bounds_since(first, context))
        if self.shadows.get(element, {}).get("display"):
            return []
        if not nodes or (opacity == 1 and not masks):
            return nodes
        self._budget.spend(limits.LAYERS)
        return [Group(nodes, opacity, masks)]

    def _check(self, element: Element, context: Context) -> None:
        """Refuse what is not understood, of all that acts on the element as a whole."""
        if element is not self._index.root:
            settle_attributes(element)
        if context.visible and element.tag not in _WITHOUT_OUTLINE:
            require(context.style, "display", "opacity", "visibility", "clip-path", "mask", "filter")
            refuse_unread_properties(context.style)

    def _transform(self, element: Element, context: Context, use: Element | None = None) -> Affine:
        def measure(with_strokes: bool) -> Box:
            first = len(self._geometry)
            local = context._replace(matrix=Affine(), role="stroke-box" if with_strokes else "fill-box")
            self._content(element, local, use)
            box = self._bounds_since(first, local)()
            del self._geometry[first:]
            return box

        return own_transform(element, context, self._index, measure)

    def _enter(self, element: Element, context: Context) -> Context:
        if element in context.above:
            raise reference_loop(element.tag)
        limits.DEPTH.check(len(context.above))
        return context._replace(above=(*context.above, element))

    def _children(self, element: Element, context: Context) -> Nodes:
        return [node for child in element for node in self.draw(child, context)]

    def _content(self, element: Element, context: Context, use: Element | None) -> Nodes:
        if element.tag in SHAPES:
            return self._shape(element, context)
        if element.tag in _WITHOUT_OUTLINE:
            refusals.refuse_if_visible(element, context, self._index)
            return []
        if element.tag == "use":
            target = self._find(element.get("href", ""), "a use element", context)
            return [] if target is None else self.draw(target, context._replace(host=context.style), element)
        if element.tag == "switch":
            chosen = [child for child in element if child.tag in _DRAWN and _passes_conditions(child)]
            return self.draw(chosen[0], context) if chosen else []
        if element.tag in ("svg", "symbol") and element is not self._index.root:
            return self._viewport(element, context, use)
        return self._children(element, context)

    def _viewport(self, element: Element, context: Context, use: Element | None) -> Nodes:
        sizes = (
            {} if use is None else {key: value for key, value in use.items() if key in ("width", "height")}
        )
        box = x, y, width, height = context.box(Element("", element.attrib | sizes), _WHOLE_VIEWPORT)
        if min(width, height) <= 0:
            return []
        view = values.view_box(element.attrib) or (0, 0, width, height)
        fit = values.fit(view, (width, height), element.get("preserveAspectRatio", ""))
        inner = context.under(Affine(origin=complex(x, y)) @ fit)._replace(viewport=view[2:])
        return self._cropped(self._children(element, inner), box, context)

    def _cropped(self, nodes: Nodes, box: Box, context: Context) -> Nodes:
        require(context.style, "overflow")
        if not nodes or context.style.get("overflow") in ("visible", "auto"):
            return nodes
        self._budget.spend(limits.LAYERS)
        return [Group(nodes, masks=[Mask(_on_canvas([rectangle(box)], context, _OPAQUE))])]

    def _shape(self, element: Element, context: Context) -> Nodes:
        parts = subpaths(element, context, self._budget)
        if not parts:
            return []
        contours, style = [part.cubics for part in parts], context.style
        self._geometry.append(context.matrix(np.concatenate(contours)))
        if context.role == "stroke-box" and style.get("stroke", "none") != "none":
            self._geometry += [
                context.matrix(each) for each in self._stroker.contours(element, parts, context)
            ]
        if context.role in _MEASURING:
            return []
        if context.role == "clip":
            require(style, "clip-rule")
            shape = _on_canvas(contours, context, _OPAQUE, style.get("clip-rule"))
            return [shape] if style.get("visibility") not in ("hidden", "collapse") else []
        if context.role == "paint":
            self.painted[element] = None
        box = cache(lambda: bounds(sample(np.concatenate(contours))))
        shown = style if context.is_shown else {}
        require(shown, *_MARKERS)
        layers: dict[str, Nodes] = {
            "fill": [],
            "stroke": [],
            "markers": self._markers(element, parts, context),
        }
        if fill := self._painter.paint("fill", context, box):
            require(shown, "fill-opacity", "fill-rule")
            layers["fill"] = [_on_canvas(contours, context, fill, style.get("fill-rule"))]
        stroke = self._painter.paint("stroke", context, box)
        require(shown if stroke else {}, *_OF_STROKE)
        if stroke and (outline := self._stroker.contours(element, parts, context)):
            layers["stroke"] = [_on_canvas(outline, context, stroke)]
        if style.get("visibility") in ("hidden", "collapse"):
            return []
        order = dict.fromkeys([*style.get("paint-order", "").split(), *layers])
        return [node for name in order for node in layers.get(name, [])]

    def _markers(self, element: Element, parts: list[Subpath], context: Context) -> Nodes:
        found = {name: self._linked(name, "marker", context) for name in _MARKERS}
        if all(marker is None for marker in found.values()):
            return []
        nodes, width = [], self._stroker.width(element, context)
        for vertex in markers.vertices(parts):
            marker = found[vertex.property]
            # A marker's content often inherits the very property that refers to it.
            if marker is None or marker in context.above:
                continue
            self._budget.spend(limits.ELEMENTS)
            settle_attributes(marker)
            if placement := markers.place(marker, vertex, width, context):
                with self._inside(marker, context.under(placement.matrix)) as inner:
                    inner = inner._replace(viewport=placement.viewport, host=context.style)
                    nodes += self._cropped(self._children(marker, inner), placement.window, inner)
        return nodes

    def _effects(self, element: Element, context: Context, box: Callable[[], Box]) -> list[Mask]:
        style = context.style
        masks = self._clips(context, box)
        if context.role == "clip":
            return masks
        if style.get("filter", "none") != "none":
            self._filter(element, context, box)
        if style.get("mix-blend-mode", "normal") != "normal":
            self._budget.spend(limits.LAYERS)
            self.ignored.add("a blend mode")
        return masks + self._masks(context, box)

    def _filter(self, element: Element, context: Context, box: Callable[[], Box]) -> None:
        """Set drop shadows aside. In a mask a shadow decides what shows, so there it stays a filter."""
        rest = filters = context.style["filter"]
        if context.role == "paint":
            if shadows.is_shadow_copy(element, filters, self._index):
                rest, self.shadows[element] = "none", {"display": "none"}
            elif (rest := shadows.without_shadows(filters, self._index)) != filters:
                self.shadows[element] = {"filter": rest}
        if rest != filters:
            try:
                refusals.check_filter(context, box, self._index, self._shadow_budget)
            except Rejection:
                self.has_costly_shadows = True
        if rest != "none":
            context = context._replace(style=context.style | {"filter": rest})
            refusals.check_filter(context, box, self._index, self._budget)
            self.ignored.add(refusals.FILTER_EFFECT)

    def _clips(self, context: Context, box: Callable[[], Box]) -> list[Mask]:
        if (clip := self._linked("clip-path", "clipPath", context)) is None:
            return []
        self._budget.spend(limits.LAYERS)
        with self._inside(clip, context._replace(role="clip")) as outer:
            inner = outer.under(self._transform(clip, outer))
            if clip.get("clipPathUnits") == "objectBoundingBox":
                inner = inner.under(Affine.onto(box()))
            children = [child for child in clip if child.tag not in _CONTAINERS]
            content = Group([node for child in children for node in self.draw(child, inner)])
            return [Mask(content), *self._clips(outer, box)]

    def _masks(self, context: Context, box: Callable[[], Box]) -> list[Mask]:
        if (mask := self._linked("mask", "mask", context)) is None:
            return []
        self._budget.spend(limits.LAYERS)
        with self._inside(mask, context._replace(role="mask")) as outer:
            frame, region = outer.region(mask, "maskUnits", box)
            by_box = mask.get("maskContentUnits") == "objectBoundingBox"
            content = self._children(mask, outer.under(Affine.onto(box())) if by_box else outer)
            return [
                Mask(Group(content if min(region[2:]) > 0 else []), outer.style.get("mask-type") != "alpha"),
                Mask(_on_canvas([rectangle(region)], frame, _OPAQUE)),
                *self._masks(outer, box),
            ]

    @contextmanager
    def _inside(self, element: Element, context: Context) -> Iterator[Context]:
        """A clip, mask or marker has the style of its own place in the file, and adds to no bounds."""
        first, style = len(self._geometry), self._index.style_in_place(element)
        settle_attributes(element)
        require(style, "mask-type", "clip-path", "mask")
        yield self._enter(element, context)._replace(style=style)
        del self._geometry[first:]

    def _bounds_since(self, first: int, context: Context) -> Callable[[], Box]:
        last = len(self._geometry)
        if first == last:
            return lambda: (0, 0, 0, 0)
        return cache(
            lambda: bounds(context.matrix.inverse()(sample(np.concatenate(self._geometry[first:last]))))
        )

    def _linked(self, name: str, tag: str, context: Context) -> Element | None:
        address, _ = values.split_url(context.style.get(name, "none"))
        if address is None:
            return None
        found = self._find(address, f"a {name}", context)
        return found if found is not None and found.tag == tag else None

    def _find(self, address: str, what: str, context: Context) -> Element | None:
        """A reference out of the file does no harm where nothing shows."""
        return (
            self._index.find(address, what) if context.is_shown or address.strip().startswith("#") else None
        )


def _on_canvas(contours: list[Points], context: Context, paint: Paint, rule: str | None = None) -> Shape:
    placed = [context.matrix(contour) for contour in contours]
    if not np.abs(np.concatenate(placed)).max() <= limits.MAX_COORDINATE:
        raise limits.huge_coordinate()
    return Shape(placed, rule == "evenodd", paint)


def _passes_conditions(element: Element) -> bool:
    """As for a reader with no extensions, in English."""
    languages = [word.strip().split("-")[0] for word in element.get("systemLanguage", "en").split(",")]
    return "requiredExtensions" not in element.attrib and "en" in languages

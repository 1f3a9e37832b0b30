"""A sprite sheet, which only defines symbols, as one SVG file for each of them."""

import re
from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from pipeline.rejection import Rejection
from pipeline.svg import limits
from pipeline.svg.model import Affine
from pipeline.svg.reading import values
from pipeline.svg.reading.context import Context
from pipeline.svg.reading.document import file_text, parse_document, parse_text, to_bytes
from pipeline.svg.reading.shapes import SHAPES, subpaths
from pipeline.svg.reading.spelling import ANIMATIONS

_SYMBOL_TAG = re.compile(r"[<:]symbol\b", re.IGNORECASE)
_HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_PAINT = re.compile(rb"\b(fill|stroke)\s*[=:]\s*+(?![\"']?(?:none|freeze|remove))|fill-rule", re.IGNORECASE)
_STROKE_SETTING = re.compile(rb"stroke-(width|line)", re.IGNORECASE)
_CUE = re.compile(r"(?<![^\s;])([^\s;]+)\.(?:begin|end)")
_SAMPLED = 40  # symbols of a sheet
_LINE_SHARE = 0.4
_PLACEMENT = ("x", "y", "width", "height", "viewBox")


def split_sprite_sheet(data: bytes) -> dict[str, bytes] | None:
    """A stand-alone SVG file for each symbol, by id, with the definitions and styles that it needs.

    The result is None for a file that has no symbol, draws something itself or cannot be parsed.
    """
    try:
        if not _SYMBOL_TAG.search(text := file_text(data)):
            return None
        root = parse_text(text, limits.SHEET_ELEMENTS)
        if _draws(root):
            return None
        sheet = _Sheet(root)
        symbols = {name: element for name, element in sheet.ids.items() if element.tag == "symbol"}
        return {name: sheet.file_for(symbol) for name, symbol in symbols.items()} or None
    except Rejection:
        return None


def symbols_without_their_stroke(files: dict[str, bytes]) -> set[str]:
    """Name the line icons among a sheet's files that leave their stroke to the page.

    They state no paint. One such icon may be all closed shapes, so the sheet is judged as a whole.
    """
    unpainted = [name for name, data in files.items() if not _PAINT.search(data)]
    sample = unpainted[:: 1 + len(unpainted) // _SAMPLED]
    lines = sum(_is_drawn_in_lines(files[name]) for name in sample)
    if lines <= _LINE_SHARE * len(sample):
        return set()
    return {name for name, data in files.items() if not _PAINT.search(data) or _paints_only_a_part(data)}


def _paints_only_a_part(data: bytes) -> bool:
    """Whether some shapes state their paint, as a line icon's dots do, and the others get it from nowhere."""
    try:
        elements = list(parse_document(data).iter())
    except Rejection:
        return False
    painted = [each for each in elements if _PAINT.search(to_bytes(Element("a", each.attrib)))]
    if any(each.tag == "style" for each in elements) or any(each.tag not in SHAPES for each in painted):
        return False
    return len(painted) < sum(each.tag in SHAPES for each in elements)


def _is_drawn_in_lines(data: bytes) -> bool:
    """Whether a file sets up a stroke, or has a path that ends far from its start."""
    if _STROKE_SETTING.search(data):
        return True
    context, budget = Context(Affine(), (100, 100), {}), limits.Budget()
    try:
        shapes = [each for each in parse_document(data).iter() if each.tag in SHAPES]
        paths = [path.cubics for shape in shapes for path in subpaths(shape, context, budget)]
    except Rejection:
        return False
    size = max((np.abs(path - paths[0][0, 0]).max() for path in paths), default=0)
    return any(abs(path[-1, 3] - path[0, 0]) > 0.05 * size for path in paths)


def _draws(element: Element) -> bool:
    if element.get("display") == "none" or _HIDDEN.search(element.get("style", "")):
        return False
    if element.tag in ("svg", "g", "a", "switch"):
        return any(map(_draws, element))
    return element.tag in SHAPES or element.tag in ("use", "text", "image")


class _Sheet:
    def __init__(self, root: Element) -> None:
        self._root = root
        self._parents = {child: parent for parent in root.iter() for child in parent}
        self._budget = limits.Budget()
        self.ids: dict[str, Element] = {}
        for element in root.iter():
            if name := element.get("id"):
                self.ids.setdefault(name, element)
        self._animations: defaultdict[str, list[Element]] = defaultdict(
            list
        )  # by the address of their target
        for element in root.iter():
            if element.tag in ANIMATIONS and "href" in element.attrib:
                self._animations[element.attrib["href"].strip()].append(element)
        self._styles = list(root.iter("style"))
        private = {style for symbol in root.iter("symbol") for style in symbol.iter("style")}
        self._shared_styles = [style for style in self._styles if style not in private]

    def file_for(self, symbol: Element) -> bytes:
        """The symbol as a page shows it with `use`, on a canvas of its own size."""
        # Sheets are joined from files whose class names clash, so a symbol with styles gets no other's.
        styles = self._styles if symbol.find(".//style") is None else self._shared_styles
        root = Element("svg", self._canvas(symbol), style="display:inline!important")
        root.extend(styles)
        shown = Element("symbol", {key: value for key, value in symbol.items() if key not in _PLACEMENT})
        shown.set("overflow", "visible")  # the canvas crops it
        shown.extend(symbol)
        for element in self._needed(symbol, styles):
            self._surroundings(element, root).append(shown if element is symbol else element)
        SubElement(root, "use", href=f"#{symbol.get('id')}")
        data = to_bytes(root)
        self._budget.spend(limits.SHEET_BYTES, len(data))
        return data

    def _canvas(self, symbol: Element) -> dict[str, str]:
        for element in (symbol, self._root):
            if "viewBox" in element.attrib:
                return {"viewBox": element.attrib["viewBox"]}
            if all(values.length(element.get(side), 0) for side in ("width", "height")):
                return {side: element.attrib[side] for side in ("width", "height")}
        return {}

    def _needed(self, symbol: Element, styles: list[Element]) -> list[Element]:
        """The symbol, and all that it or the styles refer to, however indirectly."""
        needed, held = [symbol], set(symbol.iter())
        waiting = [symbol, *styles]
        while waiting:
            for element in waiting.pop().iter():
                for found in self._linked(element):
                    if found is not None and found not in held and found is not self._root:
                        held.update(found.iter())
                        needed.append(found)
                        waiting.append(found)
        return needed

    def _linked(self, element: Element) -> list[Element | None]:
        """What an element refers to, the animations that it waits for, and those that act on it."""
        text = " ".join([element.text or "", *element.attrib.values()])
        addresses = (element.get("href", "").strip(), *values.addresses(text))
        names = [address[1:] for address in addresses if address.startswith("#")]
        names += _CUE.findall(f"{element.get('begin', '')};{element.get('end', '')}".replace("\\", ""))
        return [*map(self.ids.get, names), *self._animations.get(f"#{element.get('id')}", [])]

    def _surroundings(self, element: Element, root: Element) -> Element:
        """Empty copies of an element's ancestors, which selectors name and clips and masks inherit from."""
        parent = self._parents[element]
        if parent is self._root:
            kept = {key: value for key, value in parent.items() if key not in _PLACEMENT}
            return SubElement(root, "defs", kept)
        return SubElement(self._surroundings(parent, root), parent.tag, parent.attrib)

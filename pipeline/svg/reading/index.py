"""A document's elements with their references and computed styles."""

import re
from xml.etree.ElementTree import Element

from pipeline.rejection import Limit, Rejection
from pipeline.svg import limits
from pipeline.svg.reading import values, vocabulary
from pipeline.svg.reading.colours import COLOUR_PROPERTIES, plain_paint, prefers_dark
from pipeline.svg.reading.css import cascade
from pipeline.svg.reading.spelling import INHERITED
from pipeline.svg.reading.vocabulary import UNREAD

Style = dict[str, str]

# A fallback may hold functions three deep, as in light-dark(color-mix(in srgb, rgb(0 0 0), red), red).
_FALLBACK = r"(?:[^()]++|(?<!var)\(" * 3 + r"[^()]*+" + r"\))*+" * 3
_VARIABLE = re.compile(rf"var\(\s*+(--[\w-]++)\s*+(?:,({_FALLBACK}))?\)")
_FIRST = ("color-scheme", "color")  # other colours depend on these
_LONGEST_VALUE = Limit(10_000, "characters in one style value")
_VARIABLES = Limit(1_000, "CSS variables")
_SUBSTITUTIONS = Limit(20_000, "uses of CSS variables")


def unsupported(what: str) -> Rejection:
    """Make the rejection for a file that uses a feature which the reader lacks."""
    return Rejection(
        "unsupported_feature", f"It uses {what}, which cannot be read; redraw it with plain shapes."
    )


def reference_loop(tag: str) -> Rejection:
    """Make the rejection for a file whose elements refer to each other in a loop."""
    return Rejection("reference_loop", f"Its {tag} elements refer to each other in a loop.")


class Index:
    """Finds a document's elements by id, and computes their styles."""

    def __init__(self, root: Element) -> None:
        self.root = root
        self._budget = limits.Budget()
        self._respelt: dict[Element, Style] = {}
        self._restated: dict[Element, Style] = {}
        self._ids = {element.get("id"): element for element in reversed(list(root.iter()))}
        self._parents = {child: parent for parent in root.iter() for child in parent}
        self._expanded_size(root, {}, [])
        self._own, self._missed, self._styled = cascade(root)
        self._in_place: dict[Element, Style] = {}

    def find(self, address: str, what: str) -> Element | None:
        """Find the element at an address such as "#id". `what` names the reference in a rejection."""
        name = values.local_id(address, what)
        return self._ids.get(name) if name else None

    def parent(self, element: Element) -> Element | None:
        """Give an element's parent in the file."""
        return self._parents.get(element)

    def own(self, element: Element) -> Style:
        """Give the properties that are set on an element itself, as they are written."""
        return self._own[element]

    def styled(self, element: Element) -> set[str]:
        """Name the properties that CSS sets on an element."""
        return self._styled[element]

    def put_first(self, element: Element, style: Style) -> None:
        """Add a bottom element with exactly this style. Selectors such as :nth-child do not count it."""
        self.root.insert(0, element)
        self._parents[element], self._own[element], self._missed[element] = self.root, style, set(style)

    def style(self, element: Element, parent: Style) -> Style:
        """Compute an element's style under `parent`, which need not be its parent's in the file."""
        own = self._own[element]
        style = {name: value for name, value in parent.items() if name in INHERITED or name.startswith("--")}
        style |= {name: value for name, value in own.items() if name.startswith("--")}
        _VARIABLES.check(len(style))
        for name in dict.fromkeys((*_FIRST, *own)):
            if name not in own or name.startswith("--"):
                continue
            declared = own[name]
            _LONGEST_VALUE.check(len(declared))
            value = _plain(name, self._substitute(declared, style) if "var(" in declared else declared, style)
            if value == "inherit" or (name, value) == ("color", "currentColor"):
                style |= {name: parent[name]} if name in parent else {}
            elif value == "initial":
                style.pop(name, None)
            elif value not in ("", "unset"):
                style[name] = value
            is_news = value != declared or name in self._missed[element]
            if is_news and (name in INHERITED or value) and UNREAD not in value:
                _record(self._respelt, element, name, value or "inherit")
        if "font-size" in own:
            outer = float(parent.get("font-size", values.FONT_SIZE))
            style["font-size"] = str(vocabulary.font_size(style.get("font-size", "medium"), outer))
        return style

    def style_in_place(self, element: Element) -> Style:
        """Compute the style that an element has where it stands in the file."""
        if element not in self._in_place:
            parent = self._parents.get(element)
            self._in_place[element] = self.style(
                element, {} if parent is None else self.style_in_place(parent)
            )
        return self._in_place[element]

    def restate(self, element: Element, name: str, value: str) -> None:
        """Record a property in terms that resvg knows, where the file uses ones that only browsers do."""
        _record(self._restated, element, name, value)

    def restatements(self) -> dict[Element, Style]:
        """List the properties to force on each element, so that resvg draws what a browser would."""
        return self._respelt | {
            element: self._respelt.get(element, {}) | style for element, style in self._restated.items()
        }

    def later_siblings(self, element: Element) -> list[Element]:
        """List the elements that follow this one under the same parent."""
        siblings = list(self._parents.get(element, [element]))
        return siblings[siblings.index(element) + 1 :]

    def _expanded_size(self, element: Element, known: dict[Element, int], above: list[Element]) -> int:
        """resvg expands every use element, even a hidden one, so they all count."""
        if element in above:
            raise reference_loop("use")
        if element not in known:
            limits.DEPTH.check(len(above))
            inner = list(element)
            address = element.get("href", "").strip()
            if element.tag == "use" and address.startswith("#") and address[1:] in self._ids:
                inner.append(self._ids[address[1:]])
            path = [*above, element]
            known[element] = 1 + sum(self._expanded_size(child, known, path) for child in inner)
            limits.ELEMENTS.check(known[element])
        return known[element]

    def _substitute(self, value: str, variables: Style) -> str:
        """CSS variables, innermost first. An unknown one without a fallback leaves nothing."""
        while match := _VARIABLE.search(value):
            value = value[: match.start()] + variables.get(match[1], match[2] or "") + value[match.end() :]
            _LONGEST_VALUE.check(len(value))
            self._budget.spend(_SUBSTITUTIONS)
        return value.strip()


def _plain(name: str, value: str, style: Style) -> str:
    """The value in its standard spelling, or marked as not understood."""
    if value.startswith(UNREAD):
        return value
    if (plain := vocabulary.global_keyword(value)) is not None:
        return plain
    if name in COLOUR_PROPERTIES:
        plain = plain_paint(value, style.get("color", "black"), prefers_dark(style))
    else:
        plain = vocabulary.plain_value(name, value)
    return UNREAD + value if plain is None else plain


def _record(styles: dict[Element, Style], element: Element, name: str, value: str) -> None:
    if styles.setdefault(element, {}).setdefault(name, value) != value:
        raise unsupported(f"a {name} that differs between copies of one element")

"""The cascade: each element's own properties, from attributes, style sheets and its style."""

import re
from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree.ElementTree import Element

import cssselect2
import tinycss2

from pipeline.rejection import Rejection
from pipeline.svg import limits
from pipeline.svg.colours import COLOUR_PROPERTIES, for_resvg
from pipeline.svg.document import external_reference

INHERITED = frozenset(
    """clip-rule color fill fill-opacity fill-rule font-size marker-end marker-mid marker-start paint-order
    stroke stroke-dasharray stroke-dashoffset stroke-linecap stroke-linejoin stroke-miterlimit stroke-opacity
    stroke-width visibility""".split()  # noqa: SIM905
)
_ATTRIBUTES = INHERITED.union(
    """clip-path display filter mask mask-type opacity overflow stop-color stop-opacity transform
    transform-origin vector-effect""".split()  # noqa: SIM905
)
_SHORTHANDS = {"marker": ("marker-start", "marker-mid", "marker-end")}
_ON_SCREEN = re.compile(r"(only )?(all|screen)?( and )?(\(prefers-color-scheme: ?light\))?")

Declarations = list[tuple[str, str, bool]]  # name, value, whether important


def cascade(root: Element) -> dict[Element, dict[str, str]]:
    """Give the properties that each element sets itself, by CSS's rules of priority. None is inherited."""
    matched = _match_sheets(root)
    parsed: dict[str, Declarations] = {"": []}
    budget = limits.Budget()
    result = {}
    for element in root.iter():
        if (style := element.get("style", "")) not in parsed:
            budget.spend(limits.STYLE_TEXT, len(style))
            parsed[style] = _declarations(style)
        own = {name: value.strip() for name, value in element.items() if name in _ATTRIBUTES}
        for name, value, _ in sorted(matched.get(element, []) + parsed[style], key=lambda entry: entry[2]):
            # An invalid colour leaves the one before it in force.
            if name not in own or name not in COLOUR_PROPERTIES or "var(" in value or for_resvg(value):
                own[name] = value
        result[element] = own
    return result


def _match_sheets(root: Element) -> dict[Element, Declarations]:
    sheets = [style.text or "" for style in root.iter("style") if style.get("type", "") in ("", "text/css")]
    # An embedded font is most of such a sheet, and only text could use it.
    text = re.sub(r"base64,[\w+/=\s]*", "", "\n".join(sheets))
    if not text.strip():
        return {}
    limits.STYLE_TEXT.check(len(text))
    steps = 0

    class CountingWrapper(cssselect2.ElementWrapper):  # type: ignore[misc]
        """A selector with several combinators can take exponential time, all of it spent looking here."""

        def __getattribute__(self, name: str) -> Any:
            nonlocal steps
            steps += 1
            limits.STYLE_STEPS.check(steps)
            return object.__getattribute__(self, name)

    matcher = cssselect2.Matcher()
    limits.SELECTORS.check(text.count("{"))
    for rule in _rules(tinycss2.parse_stylesheet(text, skip_comments=True, skip_whitespace=True)):
        limits.SELECTORS.check(matcher.order + rule.prelude.count(","))
        try:
            selectors = cssselect2.compile_selector_list(rule.prelude)
        except (cssselect2.SelectorError, SyntaxError, MemoryError):
            continue
        declarations = _declarations(rule.content)
        for selector in selectors:
            if not selector.pseudo_element:
                matcher.add_selector(selector, declarations)
    matched = {}
    for wrapper in CountingWrapper.from_xml_root(root).iter_subtree():
        matches = matcher.match(wrapper)
        steps += sum(len(match[-1]) + 1 for match in matches)
        matched[wrapper.etree_element] = [entry for match in matches for entry in match[-1]]
    return matched


def _rules(rules: Iterable[Any]) -> Iterator[Any]:
    for rule in rules:
        if rule.type == "qualified-rule":
            yield rule
        elif rule.type == "at-rule":
            condition = " ".join(tinycss2.serialize(rule.prelude).lower().split())
            if rule.lower_at_keyword == "import":
                raise external_reference("an imported style sheet")
            applies = rule.lower_at_keyword == "media" and _ON_SCREEN.fullmatch(condition)
            if rule.content and (applies or rule.lower_at_keyword == "layer"):
                yield from _rules(tinycss2.parse_rule_list(rule.content))


def _declarations(source: Any) -> Declarations:
    declarations = []
    for entry in tinycss2.parse_blocks_contents(source, skip_comments=True, skip_whitespace=True):
        if entry.type == "qualified-rule":
            raise Rejection("unsupported_feature", "It uses nested CSS rules, which cannot be read.")
        if entry.type == "declaration":
            value = tinycss2.serialize(token for token in entry.value if token.type != "comment").strip()
            name = entry.name if entry.name.startswith("--") else entry.lower_name
            declarations += [(each, value, entry.important) for each in _SHORTHANDS.get(name, (name,))]
    return declarations

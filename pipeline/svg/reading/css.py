"""The cascade: each element's own properties, from attributes, style sheets and its style."""

import re
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import cssselect2
import tinycss2

from pipeline.rejection import Rejection
from pipeline.svg import limits
from pipeline.svg.reading.sheets import Rule, rules_in_force
from pipeline.svg.reading.spelling import PRESENTATION, property_name
from pipeline.svg.reading.vocabulary import UNREAD, is_placeholder

_OWN_STYLE = 1 << 31  # an element's own style is above every layer
_SHORTHANDS = {"marker": ("marker-start", "marker-mid", "marker-end"), "font": ("font-size",)}
# Selectors that resvg certainly matches: types, classes and ids, one inside another.
_BASIC_SELECTORS = re.compile(r"[\w\s.#,>*-]*")
# These never match a still picture, or belong to one browser.
_IDLE_SELECTORS = re.compile(r"::|:-|:(hover|focus|active|host)")


class Declaration(NamedTuple):
    """One property's value in a rule or a style."""

    name: str
    value: str
    important: bool
    resvg_misses: bool
    layer: int = _OWN_STYLE


class Cascade(NamedTuple):
    """The outcome for each element of a file."""

    own: dict[Element, dict[str, str]]
    missed: dict[Element, set[str]]  # the properties for which resvg may arrive at another value
    styled: dict[Element, set[str]]  # those that CSS sets, and not only an attribute


def cascade(root: Element) -> Cascade:
    """Work out which value wins for each property that is set on each element, before inheritance."""
    matched = _match_sheets(root)
    parsed: dict[str, list[Declaration]] = {"": []}
    budget = limits.Budget()
    result = Cascade({}, {}, {})
    for element in root.iter():
        if (style := element.get("style", "")) not in parsed:
            budget.spend(limits.STYLE_TEXT, len(style))
            parsed[style] = declarations_in(style)
        own = {name: value.strip() for name, value in element.items() if name in PRESENTATION}
        missed, styled = set(), set()
        for entry in sorted(matched.get(element, []) + parsed[style], key=_precedence):
            skipped = entry.name in own and is_placeholder(entry.value)
            if not skipped:
                own.pop(entry.name, None)  # the order tells whether a shorthand or its longhand won
                own[entry.name] = entry.value
                styled.add(entry.name)
            if entry.name in PRESENTATION and (skipped or entry.resvg_misses):
                missed.add(entry.name)
        result.own[element] = own
        result.missed[element] = missed
        result.styled[element] = styled
    return result


def _precedence(entry: Declaration) -> tuple[bool, bool, int]:
    """Among important declarations the order of layers is reversed."""
    return entry.important, entry.layer == _OWN_STYLE, -entry.layer if entry.important else entry.layer


def sheet_text(root: Element) -> str:
    """Join a document's style sheets into one."""
    sheets = [
        f"@media {style.get('media')}{{{style.text or ''}}}" if style.get("media") else style.text or ""
        for style in root.iter("style")
        if style.get("type", "").lower() in ("", "text/css")
    ]
    # An embedded font is most of such a sheet, and only text could use it.
    return re.sub(r"base64,[\w+/=\s]*", "", "\n".join(sheets))


def _match_sheets(root: Element) -> dict[Element, list[Declaration]]:
    if not (text := sheet_text(root)).strip():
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
    # resvg loses its place at a semicolon in an imported address.
    has_import = "@import" in text.lower()
    for rule in rules_in_force(text):
        if rule.source.type == "at-rule":
            continue
        limits.SELECTORS.check(matcher.order + rule.source.prelude.count(","))
        spelt = tinycss2.serialize(rule.source.prelude).strip()
        selectors = _selectors(rule, spelt)
        missed = has_import or rule.is_nested or not _BASIC_SELECTORS.fullmatch(spelt)
        declarations = [
            entry._replace(
                value=f"{UNREAD}{entry.value} under {rule.doubt}" if rule.doubt else entry.value,
                resvg_misses=missed or entry.resvg_misses,
                layer=rule.layer,
            )
            for entry in (declarations_in(rule.source.content) if selectors else ())
        ]
        for selector in selectors:
            if not selector.pseudo_element:
                matcher.add_selector(selector, declarations)
    matched = {}
    for wrapper in CountingWrapper.from_xml_root(root).iter_subtree():
        matches = matcher.match(wrapper)
        steps += sum(len(match[-1]) + 1 for match in matches)
        matched[wrapper.etree_element] = [entry for match in matches for entry in match[-1]]
    return matched


def _selectors(rule: Rule, spelt: str) -> list[Any]:
    """Browsers skip a rule that is malformed, but they may know a selector that we do not."""
    try:
        return list(cssselect2.compile_selector_list(rule.source.prelude))
    except (cssselect2.SelectorError, SyntaxError, MemoryError, NotImplementedError):
        may_match = any(
            re.search(r":\w|\|", part) and not _IDLE_SELECTORS.search(part) for part in spelt.split(",")
        )
        names = [entry.name for entry in declarations_in(rule.source.content)] if may_match else []
        if any(name in PRESENTATION or name.startswith("animation") for name in names):
            raise Rejection(
                "unsupported_feature", f'It uses the CSS selector "{spelt[:80]}", which cannot be read.'
            ) from None
        return []


def declarations_in(source: Any) -> list[Declaration]:
    """Read the declarations of a style, or of a rule's content."""
    declarations = []
    has_stumbled = False
    for entry in tinycss2.parse_blocks_contents(source, skip_comments=True, skip_whitespace=True):
        if entry.type in ("qualified-rule", "at-rule"):
            raise Rejection("unsupported_feature", "It uses nested CSS rules, which cannot be read.")
        if entry.type == "declaration":
            value = tinycss2.serialize(token for token in entry.value if token.type != "comment").strip()
            name = property_name(entry.name)
            # resvg reads no further than a variable, or a function within a function.
            has_stumbled |= name.startswith("--") or value.count("(") > 1
            for each in _SHORTHANDS.get(name, (name,)):
                declarations.append(
                    Declaration(each, value, entry.important, has_stumbled or name != entry.name)
                )
    return declarations

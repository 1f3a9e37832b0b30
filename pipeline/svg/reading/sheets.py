"""Which rules of a style sheet are in force, for a large, still picture on a light screen."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import tinycss2

from pipeline.picture.canvas import CANVAS
from pipeline.svg.reading import values
from pipeline.svg.reading.document import external_reference, is_font_sheet

_SCREEN = {
    "prefers-color-scheme": "light",
    "prefers-contrast": "no-preference",
    "prefers-reduced-motion": "no-preference",
    "prefers-reduced-transparency": "no-preference",
    "forced-colors": "none",
    "-ms-high-contrast": "none",
    "inverted-colors": "none",
    "color-gamut": "srgb",
    "hover": "hover",
    "pointer": "fine",
}
_UNLAYERED = 1 << 30
_KEYFRAMES = ("keyframes", "-webkit-keyframes")


class Rule(NamedTuple):
    """A rule with selectors or keyframes, and the at-rules around it."""

    source: Any  # tinycss2's rule
    layer: int  # a higher one wins
    is_nested: bool
    doubt: str  # the at-rule around it whose condition is not understood, if any


def rules_in_force(text: str) -> Iterator[Rule]:
    """The rules of a sheet in order, less those under a condition that is known to be false."""
    parsed = tinycss2.parse_stylesheet(text, skip_comments=True, skip_whitespace=True)
    return _within(parsed, Rule(None, _UNLAYERED, False, ""), {})


def _within(rules: Iterable[Any], outer: Rule, layers: dict[str, int]) -> Iterator[Rule]:
    for rule in rules:
        if rule.type == "qualified-rule" or getattr(rule, "lower_at_keyword", "") in _KEYFRAMES:
            yield outer._replace(source=rule)
        if rule.type != "at-rule":
            continue
        keyword, inner = rule.lower_at_keyword, outer._replace(is_nested=True)
        condition = " ".join(tinycss2.serialize(rule.prelude).lower().split())
        if keyword == "import" and not is_font_sheet(condition):
            raise external_reference("an imported style sheet")
        if keyword == "layer":
            for name in condition.split(","):
                layer = layers.setdefault(name.strip() or str(len(layers)), len(layers))
            inner = inner._replace(layer=min(layer, outer.layer))
        elif keyword in ("media", "supports", "container", "scope"):
            holds = {"media": _media, "supports": _supports}.get(keyword, lambda _: None)(condition)
            if holds is False:
                continue
            inner = inner if holds else inner._replace(doubt=f"@{keyword} {condition}")
        else:
            continue
        yield from _within(tinycss2.parse_rule_list(rule.content or []), inner, layers)


def _media(condition: str) -> bool | None:
    """None stands for unknown, here and below."""
    answers = []
    for query in map(str.strip, condition.split(",")):
        terms = [_term(term) for term in re.sub("^(only|not) ", "", query).split(" and ")]
        answer = False if False in terms else None if None in terms else True
        answers.append(not answer if query.startswith("not ") and answer is not None else answer)
    return True if True in answers else None if None in answers else False


def _term(term: str) -> bool | None:
    if not (match := re.fullmatch(r"\( ?([\w-]+) ?: ?([^() ]+) ?\)", term)):
        return {"": True, "all": True, "screen": True, "print": False, "speech": False}.get(term)
    name, value = match.groups()
    if re.fullmatch("(min|max)-(width|height)", name) and (side := values.length(value, 0)) is not None:
        return side <= CANVAS if name.startswith("min") else side >= CANVAS
    return value == _SCREEN[name] if name in _SCREEN else None


def _supports(condition: str) -> bool | None:
    """Files ask about colours and variables, and all of those are read or refused."""
    match = re.fullmatch(r"(not ?)?\( ?(?:color|fill|stroke|--[\w-]+) ?:[^:]*\)", condition)
    return not match[1] if match else None

"""Write the last state of CSS animations into the elements that they animate."""

import math
import re
from collections import defaultdict
from itertools import cycle
from typing import Any
from xml.etree.ElementTree import Element

import tinycss2

from pipeline.svg import limits
from pipeline.svg.reading import values
from pipeline.svg.reading.css import declarations_in, sheet_text
from pipeline.svg.reading.index import Index
from pipeline.svg.reading.shapes import CSS_GEOMETRY
from pipeline.svg.reading.sheets import rules_in_force
from pipeline.svg.reading.vocabulary import UNREAD
from pipeline.svg.settling.states import LONGEST_WAIT, is_harmless_loop, set_property, unsettled

Frames = dict[str, dict[float, str]]  # each property's values, by their share of the duration
Settings = dict[str, str]  # one animation's longhands, without `animation-`

_TIME = r"[-+]?[\d.]+m?s|calc\(.*"
# Each longhand's first value, and the words of the shorthand that it takes, in the order of their claims.
_LONGHANDS = {
    "duration": ("0s", _TIME),
    "delay": ("0s", _TIME),
    "timing-function": ("ease", r"linear|ease(-in)?(-out)?|step-(start|end)|(cubic-bezier|steps|linear)\(.*"),
    "iteration-count": ("1", r"infinite|\+?[\d.]+"),
    "direction": ("normal", "normal|reverse|alternate|alternate-reverse"),
    "fill-mode": ("none", "none|forwards|backwards|both"),
    "play-state": ("running", "running|paused"),
    "name": ("none", r"[\"'_a-z-].*|[^\x00-\x7f].*"),
    "composition": ("replace", "replace"),
    "timeline": ("auto", "auto"),
}
_EASING = "animation-timing-function"
_AT_FIRST = {"transform": "none", "opacity": "1", "fill-opacity": "1", "stroke-opacity": "1"}


def settle_keyframes(root: Element) -> list[tuple[Element, str]]:
    """Change a tree to where its CSS animations end. Return the elements and properties that loop."""
    if "keyframes" not in (text := sheet_text(root)).lower():
        return []
    index, named, budget = Index(root), _keyframes(text), limits.Budget()
    loops = []
    for element in root.iter():
        if not {"animation", "animation-name"} & index.own(element).keys():
            continue
        style = index.style_in_place(element)
        for settings in _animations(style) if style.get("display") != "none" else ():
            budget.spend(limits.ANIMATIONS)
            if not (frames := named.get(settings["name"].strip("\"'"))):
                continue
            budget.spend(limits.STYLE_STEPS, sum(map(len, frames.values())))
            if (share := _resting_share(settings, frames)) is None:
                continue
            for name, stops in frames.items():
                if name == _EASING:
                    continue
                if share == math.inf:
                    beneath = style.get(name, _AT_FIRST.get(name, ""))
                    if not is_harmless_loop(
                        element, name, [*({0: beneath, 1: beneath} | stops).values()], index
                    ):
                        loops.append((element, name))
                        continue
                at = 0 if share == math.inf else share
                if at in stops:
                    budget.spend(limits.STYLE_TEXT, len(stops[at]))
                    _write(element, name, stops[at])
                elif 0 < at < 1:
                    raise unsettled("it stops between two keyframes")
    return loops


def _keyframes(text: str) -> dict[str, Frames]:
    named = {}
    rules = [rule for rule in rules_in_force(text) if rule.source.type == "at-rule"]
    # Of two with one name the later wins, but a prefixed one never does.
    for rule in sorted(rules, key=lambda rule: (rule.layer, rule.source.lower_at_keyword == "keyframes")):
        if rule.doubt:
            raise unsettled(f"its keyframes are under {rule.doubt[:60]}")
        frames: Frames = defaultdict(dict)
        budget = limits.Budget()
        for frame in tinycss2.parse_rule_list(rule.source.content or []):
            if frame.type != "qualified-rule":
                continue
            entries = [entry for entry in declarations_in(frame.content) if not entry.important]
            for [word, *_] in filter(None, _lists(frame.prelude)):
                budget.spend(limits.STYLE_STEPS, len(entries))
                share = {"from": 0.0, "to": 1.0}.get(word.lower())
                share = values.length(word, 1) if word.endswith("%") else share
                if share is None or not 0 <= round(share, 5) <= 1:
                    raise unsettled(f'it has a keyframe at "{word[:40]}"')
                for entry in entries:
                    frames[entry.name][round(share, 5)] = entry.value
        named["".join(_lists(rule.source.prelude)[0]).strip("\"'")] = frames
    return named


def _lists(tokens: list[Any]) -> list[list[str]]:
    """The words between each pair of commas."""
    lists: list[list[str]] = [[]]
    for token in tokens:
        if token == ",":
            lists.append([])
        elif token.type not in ("whitespace", "comment"):
            lists[-1].append(token.serialize())
    return lists


def _animations(style: dict[str, str]) -> list[Settings]:
    """A style lists its properties from the weakest up, so a shorthand resets the longhands before it."""
    longhands = {name: [first] for name, (first, _) in _LONGHANDS.items()}
    for name, value in style.items():
        if not name.startswith("animation"):
            continue
        if value.startswith(UNREAD):
            raise unsettled(f'its {name} is "{value[1:60]}"')
        lists = _lists(tinycss2.parse_component_value_list(value))
        if name == "animation":
            layers = [_shorthand(words) for words in lists]
            longhands = {key: [layer[key] for layer in layers] for key in longhands}
        elif (key := name.removeprefix("animation-")) in longhands:
            longhands[key] = [
                " ".join(words) if key == "name" else " ".join(words).lower() for words in lists
            ]
    columns = (each if key == "name" else cycle(each) for key, each in longhands.items())
    return [dict(zip(longhands, row, strict=True)) for row in zip(*columns, strict=False)]


def _shorthand(words: list[str]) -> Settings:
    found: Settings = {}
    for word in words:
        key = next((key for key in _LONGHANDS if key not in found and _fits(key, word)), None)
        if key is None:
            raise unsettled(f'its animation has the word "{word[:40]}"')
        found[key] = word if key == "name" else word.lower()
    return {key: first for key, (first, _) in _LONGHANDS.items()} | found


def _fits(key: str, word: str) -> bool:
    return bool(re.fullmatch(_LONGHANDS[key][1], word, re.IGNORECASE | re.DOTALL))


def _resting_share(settings: Settings, frames: Frames) -> float | None:
    """Where among its keyframes an animation is held: None if it lets go, and infinity if it loops."""
    for key, word in settings.items():
        if not _fits(key, word):
            raise unsettled(f'its animation-{key} is "{word[:40]}"')
    count = math.inf if settings["iteration-count"] == "infinite" else _amount(settings["iteration-count"])
    length, delay = _amount(settings["duration"]), _amount(settings["delay"])
    turns, is_over = count, True
    if settings["play-state"] == "paused":
        if math.isnan(length + delay):
            raise unsettled("it is paused at a time that is calculated")
        if delay > 0 and settings["fill-mode"] not in ("backwards", "both"):
            return None
        if delay > 0 or (length and -delay < count * length):
            turns, is_over = -delay / length if delay < 0 else 0, False
    elif count == math.inf or count * length > LONGEST_WAIT or delay > LONGEST_WAIT:
        return math.inf
    if is_over and settings["fill-mode"] not in ("forwards", "both"):
        return None
    if not math.isfinite(turns):
        raise unsettled("its animation-iteration-count is no plain number")
    repeats = max(0, math.ceil(turns) - 1) if is_over else math.floor(round(turns, 5))
    direction = settings["direction"]
    is_back = direction.endswith("reverse") != (direction.startswith("alternate") and repeats % 2 == 1)
    share = round(1 - (turns - repeats) if is_back else turns - repeats, 5)
    for easing in (settings["timing-function"], *frames.get(_EASING, {}).values()):
        # These leave a keyframe at once, or never arrive at the next.
        ends_short = easing.startswith("linear(") and not re.search(r",\s*1(\s+100%)?\s*\)", easing)
        if ends_short or (share < 1 and re.search(r"start|both|linear\(", easing)):
            raise unsettled(f"it is eased by {easing[:40]}")
    return share


def _amount(word: str) -> float:
    """A count, or a time in seconds. It is NaN if it is calculated."""
    amount = values.length(word.removesuffix("s").removesuffix("m"), 0)
    return math.nan if amount is None else amount / (1000 if word.endswith("ms") else 1)


def _write(element: Element, name: str, value: str) -> None:
    """The reader and resvg take geometry from attributes."""
    if name == "d" and (path := re.fullmatch(r"""path\(\s*["']([^"']*)["']\s*\)""", value)):
        element.set("d", path[1])
        return
    if name in CSS_GEOMETRY.get(element.tag, ()):
        element.set(name, value)
    set_property(element, name, value)

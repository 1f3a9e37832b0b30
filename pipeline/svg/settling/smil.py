"""Write the last state of SMIL animations into the elements that they animate."""

import math
import re
from collections import defaultdict
from xml.etree.ElementTree import Element

from pipeline.svg import limits
from pipeline.svg.reading.index import Index
from pipeline.svg.reading.spelling import ANIMATIONS, INHERITED, PRESENTATION, respelt
from pipeline.svg.settling.frames import combined, frames_of, is_additive, motion_at, value_at
from pipeline.svg.settling.states import LONGEST_WAIT, is_harmless_loop, set_property, unsettled
from pipeline.svg.settling.timing import Run, duration, last_runs

_MOTION = "its position"
_TRANSFORMS = ("transform", "gradientTransform", "patternTransform")
_ZERO_AT_FIRST = ("x", "y", "x1", "y1", "x2", "y2", "cx", "cy", "r", "stroke-dashoffset", "offset")


def settle_smil(root: Element) -> list[tuple[Element, str]]:
    """Change a tree to where its SMIL animations end. Return the elements and attributes that loop."""
    if not (animations := [each for each in root.iter() if each.tag in ANIMATIONS]):
        return []
    limits.ANIMATIONS.check(len(animations))
    has_script = any(each.tag == "script" or "onload" in each.attrib for each in root.iter())
    if has_script and any(each.get("begin", "").strip() == "indefinite" for each in animations):
        raise unsettled("a script may start it")
    index, runs, budget = Index(root), last_runs(animations), limits.Budget()
    # One that begins later lies on top.
    stacks: defaultdict[Element | None, dict[str, list[Element]]] = defaultdict(dict)
    for each in sorted(runs, key=lambda each: run.begin if (run := runs[each]) else math.inf):
        target = index.find(each.attrib["href"], "an animation") if each.get("href") else index.parent(each)
        stacks[target].setdefault(_attribute(each), []).append(each)
    loops = []
    for target in filter(stacks.__contains__, root.iter()):
        for name in sorted(filter(None, stacks[target]), key=_MOTION.__eq__):
            beneath = value = _beneath(target, name, index, stacks)
            is_set = False
            for each in stacks[target][name]:
                if (turns := _turns(each, runs[each])) is None:
                    continue
                if turns == math.inf:
                    if not _is_harmless(each, runs[each], target, name, value, index):
                        loops.append((target, name))
                        continue
                    turns = 0
                if name == _MOTION:
                    own = motion_at(each, turns, index, budget)
                elif frames := frames_of(each, value):
                    own = _spelt(each, value_at(each, frames, turns))
                else:
                    continue
                if is_additive(each):
                    own = f"{value} {own}" if each.tag != "animate" else combined(value, 1, own, 1)
                budget.spend(limits.EXPANDED_TEXT, len(value) + len(own))
                value, is_set = own, True
            if is_set and (value or beneath):
                _write(target, name, value, index)
    return loops


def _attribute(animation: Element) -> str:
    if animation.tag == "animateMotion":
        return _MOTION
    [name] = respelt({animation.get("attributeName", "").strip().removeprefix("xlink:"): ""})
    is_known = re.fullmatch(r"[a-zA-Z][a-zA-Z\d-]*|", name) and name not in ("id", "style", "xmlns")
    if (
        animation.tag == "discard"
        or not is_known
        or (name and (name in _TRANSFORMS) != (animation.tag == "animateTransform"))
    ):
        raise unsettled(f"not every browser plays its {animation.tag} of {name[:40] or 'an element'}")
    return name


def _turns(animation: Element, run: Run | None) -> float | None:
    """How many times an animation has played when it is held, or None if it lets go at its end."""
    if run is None or run.begin > LONGEST_WAIT:
        return math.inf
    if run.end == math.inf:
        return 0 if duration(animation) == math.inf else math.inf
    if run.end > LONGEST_WAIT:
        return math.inf
    return (run.end - run.begin) / duration(animation) if animation.get("fill") == "freeze" else None


def _is_harmless(
    animation: Element, run: Run | None, target: Element, name: str, beneath: str, index: Index
) -> bool:
    if name == _MOTION or (is_additive(animation) and animation.tag == "animate"):
        return False
    frames = [_spelt(animation, each) for each in frames_of(animation, beneath)]
    if run is None or run.end < math.inf or run.begin > LONGEST_WAIT:  # it is not always playing
        frames.append(beneath or "none")
    return is_harmless_loop(target, name, frames, index)


def _spelt(animation: Element, value: str) -> str:
    return f"{animation.get('type', 'translate')}({value})" if animation.tag == "animateTransform" else value


def _beneath(
    target: Element, name: str, index: Index, stacks: dict[Element | None, dict[str, list[Element]]]
) -> str:
    """An attribute's value without its animations. It is empty if that is not known."""
    default = "0" if name in _ZERO_AT_FIRST else "1" if name.endswith(("opacity", "stroke-width")) else ""
    if name not in PRESENTATION or name == "transform":
        return target.get(name, default)
    at: Element | None = target
    # What it inherits may be animated too, or come from a use element.
    while name in INHERITED and at is not None and name not in index.own(at):
        if at.tag in ("defs", "symbol") or name in stacks.get(at := index.parent(at), {}):
            return ""
    return index.style_in_place(target).get(name, default)


def _write(target: Element, name: str, value: str, index: Index) -> None:
    if name == _MOTION:
        if index.styled(target) & {"transform", "transform-box"} or "transform-origin" in index.own(target):
            raise unsettled("it moves a shape that CSS transforms")
        target.set("transform", f"{value} {target.get('transform', '')}".strip())
    elif name in PRESENTATION and name != "transform":
        set_property(target, name, value)
    else:
        target.set(name, value)

"""The value of one SMIL animation at a moment. Values are text, and arithmetic acts on their numbers."""

import cmath
import math
import re
from bisect import bisect_right
from xml.etree.ElementTree import Element

import numpy as np

from pipeline.svg import limits
from pipeline.svg.reading import values
from pipeline.svg.reading.index import Index
from pipeline.svg.reading.pathdata import NUMBER, parse_path_data
from pipeline.svg.settling.states import unsettled

_ALONG = np.linspace(0, 1, 65)
_BEZIER = np.stack([math.comb(3, k) * _ALONG**k * (1 - _ALONG) ** (3 - k) for k in range(4)])


def is_to_only(animation: Element) -> bool:
    """Whether an animation starts from the value beneath it, which it then never adds to."""
    return "to" in animation.attrib and not {"from", "values"} & animation.attrib.keys()


def is_additive(animation: Element) -> bool:
    """Whether an animation adds to the value beneath it."""
    if animation.tag == "set" or is_to_only(animation):
        return False
    by_only = "by" in animation.attrib and not {"from", "values", "path"} & animation.attrib.keys()
    return by_only or animation.get("additive") == "sum"


def frames_of(animation: Element, beneath: str) -> list[str]:
    """List the values that an animation passes through. A transform's have all their numbers."""
    given = {
        name: _whole(animation, animation.attrib[name])
        for name in ("from", "to", "by")
        if name in animation.attrib
    }
    if animation.tag != "set" and "values" in animation.attrib:
        listed = animation.attrib["values"].strip().removesuffix(";")
        limits.ANIMATION_CUES.check(listed.count(";"))
        return [_whole(animation, each) for each in listed.split(";")]
    if animation.tag == "set":
        return [given["to"]] if "to" in given else []
    if "to" in given:
        is_plain = animation.tag == "animate"
        return [
            given.get("from") or (beneath if is_plain else combined(given["to"], 0, given["to"], 0)),
            given["to"],
        ]
    if "by" in given:
        start = given.get("from") or combined(given["by"], 0, given["by"], 0)
        return [start, combined(start, 1, given["by"], 1)]
    return []


def value_at(animation: Element, frames: list[str], turns: float) -> str:
    """Give an animation's own value after it has played `turns` times."""
    repeats, share = _split(turns)
    step, part = _place(animation, len(frames), share)
    value = combined(frames[step], 1 - part, frames[step + 1], part) if part else frames[step]
    if (
        repeats
        and animation.get("accumulate") == "sum"
        and animation.tag != "set"
        and not is_to_only(animation)
    ):
        return combined(value, 1, frames[-1], repeats)
    return value


def motion_at(animation: Element, turns: float, index: Index, budget: limits.Budget) -> str:
    """Give the transform of an animateMotion after it has played `turns` times."""
    link = animation.find("mpath")
    track = None if link is None else index.find(link.get("href", ""), "a motion path")
    data = animation.get("path") if track is None else track.get("d")
    rotate = animation.get("rotate", "0").strip()
    if track is not None and len(track):
        raise unsettled("its motion path is animated too")
    if not data:
        if (
            link is not None
            or rotate != "0"
            or "keyPoints" in animation.attrib
            or not (frames := frames_of(animation, ""))
        ):
            raise unsettled("its motion has no path")
        return f"translate({value_at(animation, frames, turns)})"
    repeats, share = _split(turns)
    if stops := animation.get("keyPoints", "").strip().removesuffix(";"):
        share = values.fraction(value_at(animation, stops.split(";"), share))
    elif 0 < share < 1 and (animation.get("calcMode", "paced") != "paced"):
        raise unsettled("it stops part of the way along a path")
    budget.spend(limits.EXPANDED_TEXT, len(data))
    if not (subpaths := parse_path_data(data, budget)):
        raise unsettled("its motion has no path")
    points = np.concatenate([subpath.cubics for subpath in subpaths]) @ _BEZIER
    starts, steps = points[:, :-1].ravel(), np.diff(points).ravel()
    reached = np.cumsum(np.abs(steps))
    at = int(np.searchsorted(reached, max(share * reached[-1] * (1 - 1e-12), min(1e-12, reached[-1]))))
    place = starts[at] + steps[at] - cmath.rect(reached[at] - share * reached[-1], cmath.phase(steps[at]))
    place += repeats * points[-1, -1] * (animation.get("accumulate") == "sum")
    heading = math.degrees(cmath.phase(steps[at]))
    angle = {"auto": f"{heading:.6f}", "auto-reverse": f"{heading + 180:.6f}"}.get(rotate, "0")
    if angle == "0" and rotate != "0":
        raise unsettled("browsers differ over a motion's fixed rotate")
    return f"translate({place.real:.9g} {place.imag:.9g}) rotate({angle})"


def combined(one: str, weight: float, other: str, other_weight: float) -> str:
    """Give the weighted sum of two values that differ only in their numbers."""
    forms = {re.sub(r"[\s,]|px", "", re.sub(NUMBER, "0", each)) for each in (one, other)}
    # The digits of a colour and the flags of an arc are not amounts.
    if len(forms) > 1 or not re.fullmatch("[0%MmLlHhVvCcSsQqTtZz]+", forms.pop()):
        raise unsettled(f'"{one[:20]}" and "{other[:20]}" cannot be added')
    others = iter(re.findall(NUMBER, other))
    return re.sub(
        NUMBER,
        lambda found: f" {values.number(found[0]) * weight + values.number(next(others)) * other_weight:.9g}",
        one,
    ).strip()


def _whole(animation: Element, value: str) -> str:
    if animation.tag != "animateTransform":
        return value.strip()
    if not (numbers := values.numbers(value)):
        raise unsettled(f'its transform has the value "{value[:40]}"')
    rest = {"translate": [0.0], "scale": numbers, "rotate": [0.0, 0.0]}.get(
        animation.get("type", "translate"), []
    )
    return " ".join(f"{each:.9g}" for each in numbers + (rest if len(numbers) == 1 else []))


def _split(turns: float) -> tuple[int, float]:
    """The repeats before the last, and how far that one gets."""
    repeats = max(0, math.ceil(round(turns, 5)) - 1)
    return repeats, round(turns - repeats, 5)


def _place(animation: Element, count: int, share: float) -> tuple[int, float]:
    """The frame that a share of the duration has reached, and how far it is towards the next."""
    if animation.tag == "set":
        return 0, 0
    mode = animation.get("calcMode", "paced" if animation.tag == "animateMotion" else "linear")
    times = [step / max(1, count - (mode != "discrete")) for step in range(count)]
    # Browsers drop an animation with these slips, though its author meant it to play.
    if "keyTimes" in animation.attrib and mode != "paced":
        times = values.numbers(animation.attrib["keyTimes"].replace(";", " ")) or []
        last = times[-1:] == [1] or (mode == "discrete" and max(times, default=2) <= 1)
        if len(times) != count or times[0] or times != sorted(times) or not last:
            raise unsettled("its keyTimes do not fit its values")
    splines = values.numbers(animation.get("keySplines", "").replace(";", " ")) or []
    if mode == "spline" and (len(splines) != 4 * (count - 1) or not all(0 <= each <= 1 for each in splines)):
        raise unsettled("its keySplines do not fit its values")
    step = bisect_right(times, share) - 1
    if mode == "discrete" or step == count - 1 or share == 0:
        return step, 0
    part = (share - times[step]) / (times[step + 1] - times[step])
    if mode == "paced" and count > 2:
        raise unsettled("it stops part of the way through paced values")
    if mode == "spline":
        x1, y1, x2, y2 = splines[4 * step : 4 * step + 4]
        part = float(np.interp(part, np.array([0, x1, x2, 1]) @ _BEZIER, np.array([0, y1, y2, 1]) @ _BEZIER))
    return step, part

"""When each SMIL animation plays for the last time, if nobody touches the picture."""

import math
import re
from bisect import bisect_left
from collections import defaultdict
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple
from xml.etree.ElementTree import Element

from pipeline.svg import limits
from pipeline.svg.settling.states import unsettled

_CLOCK = re.compile(r"([-+]?)(?:(?:(\d+):)?(\d+):)?(\d+\.?\d*|\.\d+)(h|min|s|ms|)")
_SECONDS = {"h": 3600, "min": 60, "s": 1, "ms": 0.001, "": 1}
_CUE = re.compile(r"(.+)\.(begin|end)(?:Event)?([-+].+)?")
_BY_HAND = re.compile(
    r"indefinite|accessKey\(.*|(.+\.)?((dbl)?click|(mouse|pointer|touch|key|focus)[a-z]*|blur|activate)([-+].+)?"
)


class Run(NamedTuple):
    """One playing of an animation, in seconds. It may never end."""

    begin: float
    end: float


class _Cue(NamedTuple):
    """One entry of a begin or end list."""

    source: Element | None  # the animation that it waits for
    event: str  # begin or end
    offset: float


def last_runs(animations: list[Element]) -> dict[Element, Run | None]:
    """Give the last run of each animation that plays at all. It is None if there is always another."""
    ids = {each.attrib["id"]: each for each in reversed(animations) if "id" in each.attrib}
    budget = limits.Budget()
    begins = {each: _cues(each.get("begin") or "0", ids, budget) for each in animations}
    ends = {each: _cues(each.get("end", ""), ids, budget) for each in animations}
    playing = _set_off(begins)
    order: TopologicalSorter[Element] = TopologicalSorter()
    for each in filter(playing.__contains__, animations):
        sources = [cue.source for cue in begins[each] + ends[each] if cue.source is not None]
        order.add(each, *filter(playing.__contains__, sources))
    with suppress(CycleError):  # those on a cycle or after one never become ready
        order.prepare()
    runs: dict[Element, list[Run]] = {}
    while ready := order.get_ready():
        for each in ready:
            runs[each] = _runs(each, _times(begins[each], runs, budget), _times(ends[each], runs, budget))
        order.done(*ready)
    return {
        each: runs[each][-1] if each in runs else None
        for each in animations
        if each in playing and runs.get(each) != []
    }


def duration(animation: Element, name: str = "dur") -> float:
    """Read a duration in seconds. One that is missing has no end."""
    text = animation.get(name, "").strip()
    if text in ("", "indefinite", "media"):
        return math.inf
    if not (seconds := _clock(text)) or not 1e-9 < seconds < math.inf:
        raise unsettled(f'its {name} is "{text[:40]}"')
    return seconds


def _clock(text: str) -> float | None:
    if not (match := _CLOCK.fullmatch(text)):
        return None
    sign, hours, minutes, seconds, unit = match.groups("0")
    total = 3600 * float(hours) + 60 * float(minutes) + float(seconds) * _SECONDS[unit]
    return -total if sign == "-" else total


def _cues(text: str, ids: dict[str, Element], budget: limits.Budget) -> list[_Cue]:
    """Those that need a person, or an animation that is not there, are left out."""
    budget.spend(limits.ANIMATION_CUES, text.count(";"))
    cues = []
    for entry in filter(None, re.sub(r"[\s\\]", "", text).split(";")):
        limits.CUE_TEXT.check(len(entry))
        if (offset := _clock(entry)) is not None:
            cues.append(_Cue(None, "", offset))
        elif (match := _CUE.fullmatch(entry)) and (offset := _clock(match[3] or "0")) is not None:
            cues += [_Cue(ids[match[1]], match[2], offset)] if match[1] in ids else []
        elif not _BY_HAND.fullmatch(entry):
            raise unsettled(f'it waits for "{entry[:40]}"')
    return cues


def _set_off(begins: dict[Element, list[_Cue]]) -> set[Element]:
    """The animations that the clock starts, and all that those start."""
    followers = defaultdict(list)
    for animation, cues in begins.items():
        for cue in cues:
            followers[cue.source].append(animation)
    playing, waiting = set(), followers.pop(None, [])
    while waiting:
        playing.add(animation := waiting.pop())
        waiting += followers.pop(animation, [])
    return playing


def _times(cues: list[_Cue], runs: dict[Element, list[Run]], budget: limits.Budget) -> list[float]:
    times = [cue.offset for cue in cues if cue.source is None]
    for source, event, offset in cues:
        if source is None:
            continue
        budget.spend(limits.ANIMATION_CUES, len(runs.get(source, [])))
        times += [(begin if event == "begin" else end) + offset for begin, end in runs.get(source, [])]
    return sorted({round(time, 6) for time in times if time < math.inf})


def _runs(animation: Element, begins: list[float], ends: list[float]) -> list[Run]:
    length, restart = _active_duration(animation), animation.get("restart")
    runs: list[Run] = []
    for begin in begins:
        if runs and (restart == "never" or (restart == "whenNotActive" and begin < runs[-1].end)):
            continue
        later = bisect_left(ends, begin + 1e-7)
        if ends and later == len(ends):
            raise unsettled("it begins after its last end")
        if runs:
            runs[-1] = Run(runs[-1].begin, min(runs[-1].end, begin))
        runs.append(Run(begin, min([begin + length, *ends[later : later + 1]])))
    if runs and runs[-1].end <= 0:
        raise unsettled("it ends before the file is shown")
    return runs


def _active_duration(animation: Element) -> float:
    length = duration(animation)
    if animation.get("repeatCount") or animation.get("repeatDur"):
        length = min(length * duration(animation, "repeatCount"), duration(animation, "repeatDur"))
    if _clock(animation.get("min", "0").strip()):
        raise unsettled("it has a min")
    return min(length, duration(animation, "max"))

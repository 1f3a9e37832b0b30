"""Finding JSON objects in a model's text, also those that are not quite JSON.

The json-repair library reads a faulty object. It always finds some reading: it completes `"angle": 1` where
`10` was cut off, and keeps one of two values. So the keys that decide a move are taken as they were written.
"""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import json_repair

# The value of a key that one object gives twice, with different values.
CONFLICT = "two different values"

_QUOTES = "\"'`\u201c\u201d\u201e\u2018\u2019\u00ab\u00bb"
_QUOTE, _COLON, _COMMA = f"[{_QUOTES}]", "[:\uff1a]", "[,;\uff0c]"
_COMMENT = r"(?://|#)[^\n]*\n|/\*.{0,400}?\*/"
_KEY = rf"{_QUOTE}?\b[a-z]\w{{0,40}}{_QUOTE}?\s*{_COLON}"
_OBJECT_START = re.compile(rf'\{{(?:\s|{_COMMENT})*+(?:"|{_KEY})', re.I | re.S)
_VALUE_END = rf"(?:\s|{_COMMA})*+(?:\}}|//|/\*|#|{_KEY}|\Z)"
_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=lambda pairs: _with_lower_case_keys(pairs))
# Repair takes quadratic time on some texts, and no honest object is this long.
_LONGEST_REPAIR = 20_000


@dataclass(frozen=True)
class FoundObject:
    """An object in a text. Its keys are in lower case. It is not `complete` if the text ends inside it."""

    fields: dict[str, Any]
    start: int
    end: int
    complete: bool = True


def find_objects(text: str, key: str, exact: Sequence[str] = ()) -> Iterator[FoundObject]:
    """Yield each object in the text that has `key`.

    Where an object needs repair, the value of each key in `exact` is the text that was written for it, less
    its quotes.

    >>> [found.fields for found in find_objects("So: {'type': 'STOP',}", "type")]
    [{'type': 'STOP'}]
    """
    starts = [match.start() for match in _OBJECT_START.finditer(text)]
    mentions = [match.start("key") for match in _field(key).finditer(text)]
    closers, lone_closers = _closing_braces(text)
    end = 0
    for start in starts:
        if start < end:
            continue
        if (found := _valid_object(text, start)) is not None:
            if key in found.fields:
                end = found.end
                yield found
            continue
        stop = closers.get(start, len(text))
        # A lone brace in the reasoning seems to close the object, and leaves the real one with no partner.
        before_next = bisect_left(lone_closers, (_next(starts, stop) or len(text)) + 1)
        stop = max([stop, *lone_closers[:before_next][-1:]])
        if (mention := _next(mentions, start)) is not None and mention < stop:
            end = stop
            yield _repaired(text, start, stop, key, exact)


def valid_spans(text: str) -> Iterator[range]:
    """Yield where the text holds an object that is valid JSON."""
    end = 0
    for match in _OBJECT_START.finditer(text):
        if match.start() >= end and (found := _valid_object(text, match.start())) is not None:
            end = found.end
            yield range(found.start, end)


def _valid_object(text: str, start: int) -> FoundObject | None:
    try:
        fields, end = _DECODER.raw_decode(text, start)
    except (ValueError, RecursionError):
        return None
    return FoundObject(fields, start, end)


def _repaired(text: str, start: int, end: int, key: str, exact: Sequence[str]) -> FoundObject:
    source = text[start:end]
    try:
        fields = _holder_of(key, json_repair.loads(source[:_LONGEST_REPAIR]))
    except (ValueError, RecursionError):
        fields = {}
    last_value = 0
    for name in dict.fromkeys([key, *exact]):
        matches = list(_field(name).finditer(source))
        # A bare word before a colon is a key only in an object that does not quote that key.
        matches = [match for match in matches if match["quote"]] or matches
        last_value = max([last_value, *(match.end() for match in matches)])
        if name in exact:
            values = {match["value"].strip().strip(_QUOTES).strip().upper() for match in matches}
            fields[name] = CONFLICT if len(values) > 1 else next(iter(values), None)
    return FoundObject(fields, start, end, complete="}" in source[last_value:])


def _field(name: str) -> re.Pattern[str]:
    """Match a key, and all that is written for it up to the next key, comment or closing brace."""
    key = rf"(?:(?<!\\)(?P<quote>{_QUOTE})|(?:[{{\n]|{_COMMA})[ \t]*+)(?P<key>{name})(?(quote){_QUOTE})"
    value = rf"(?P<value>.{{0,200}}?(?={_VALUE_END})|.{{200}})"
    return re.compile(rf"{key}\s*{_COLON}(?:\s|{_COMMENT})*+{value}", re.I | re.S)


def _holder_of(key: str, value: Any) -> dict[str, Any]:
    """Return the outermost object in a repaired value that has the key, or else its outermost object."""
    first: dict[str, Any] = {}
    for item in (queue := [value]):
        if isinstance(item, dict):
            fields = _with_lower_case_keys([(name.strip(_QUOTES), inner) for name, inner in item.items()])
            if key in fields:
                return fields
            first = first or fields
            queue.extend(item.values())
        elif isinstance(item, list):
            queue.extend(item)
    return first


def _with_lower_case_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for written, value in pairs:
        key = written.strip().lower()
        fields[key] = CONFLICT if key != "cot" and key in fields and fields[key] != value else value
    return fields


def _closing_braces(text: str) -> tuple[dict[int, int], list[int]]:
    """Return where the partner of each opening brace ends, and where the closing braces with none end.

    Braces inside strings count too, because the quotes of a faulty object cannot be trusted.
    """
    closers, lone, opened = {}, [], []
    for brace in re.finditer("[{}]", text):
        if brace[0] == "{":
            opened.append(brace.start())
        elif opened:
            closers[opened.pop()] = brace.end()
        else:
            lone.append(brace.end())
    return closers, lone


def _next(places: list[int], start: int) -> int | None:
    index = bisect_left(places, start)
    return places[index] if index < len(places) else None

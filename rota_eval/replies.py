"""From a model's text to a move. Lenient about the wrapping, strict about the move."""

import json
import re
from collections.abc import Iterator
from typing import Any

from rota.actions import ANGLES, DIRECTIONS, STOP, action_index
from rota_eval.prompts import ANGLE_LIST
from rota_eval.records import Decision, storable

# This many replies in a row with no legal move end an episode.
BAD_REPLIES = 3

_OBJECT_START = re.compile(r'\{\s*"')
_ANGLE_TEXT = re.compile(r"\s*([0-9]{1,3}(?:\.0*)?)\s*(?:°|deg|degrees?)?\s*", re.IGNORECASE)
_THINKING = re.compile(r"\A\s*<(think|thinking)>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
_CONFLICT = "two different values"


class InvalidReply(ValueError):
    """The message says what was wrong, in words for the model."""


def parse_reply(text: str) -> Decision:
    """The one move that the text holds. Raises `InvalidReply` if it holds none, or more than one."""
    answer = _THINKING.sub("", text)
    if not answer.strip():
        raise InvalidReply("the reply was empty")
    candidates = list(json_objects(answer, "type"))
    if not candidates:
        raise InvalidReply('the reply held no complete JSON object with a "type"')
    actions = {_action(fields) for fields in candidates}
    if len(actions) > 1:
        raise InvalidReply("the reply held more than one move")
    cot = candidates[-1].get("cot")
    if not isinstance(cot, str | None):
        cot = json.dumps(cot, ensure_ascii=False)
    return Decision(actions.pop(), cot and storable(cot), text)


def json_objects(text: str, key: str) -> Iterator[dict[str, Any]]:
    """Each JSON object in the text that has this key, with its keys in lower case."""
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_lower_case_keys)
    end = 0
    for start in _OBJECT_START.finditer(text):
        if start.start() < end:
            continue
        try:
            fields, after = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            continue
        if key in fields:
            end = after
            yield fields


def _lower_case_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for written, value in pairs:
        key = written.strip().lower()
        fields[key] = _CONFLICT if key != "cot" and key in fields and fields[key] != value else value
    return fields


def _action(fields: dict[str, Any]) -> int:
    direction = fields["type"].strip().upper() if isinstance(fields["type"], str) else None
    if direction == "STOP":
        return STOP
    if direction not in DIRECTIONS:
        raise InvalidReply(
            f'"type" was {_shown(fields["type"])}, and must be {", ".join(DIRECTIONS)} or STOP'
        )
    angle = fields.get("angle")
    if angle is None:
        raise InvalidReply(f'"angle" was missing, and must be {ANGLE_LIST}')
    if isinstance(angle, str) and (number := _ANGLE_TEXT.fullmatch(angle)):
        angle = float(number[1])
    if isinstance(angle, bool) or angle not in ANGLES:
        raise InvalidReply(f'"angle" was {_shown(fields["angle"])}, and must be {ANGLE_LIST}')
    return action_index(direction, int(angle))


def _shown(value: Any) -> str:
    return "given twice" if value is _CONFLICT else json.dumps(value)[:40]

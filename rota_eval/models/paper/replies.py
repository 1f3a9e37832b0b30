"""Reading a reply by the rules of the paper's authors, which guess wherever a move is not well formed."""

import json
import re
from typing import Any

from rota.actions import ANGLES, DIRECTIONS, STOP, action_index
from rota_eval.records import Decision, storable

_ACTION_KEYS = ("type", "action", "token")
_REASONING_KEYS = ("cot", "reasoning", "analysis", "thought", "why")
_USUAL_ANGLE, _SMALL_ANGLE = 30, 10
_ACTION_WORD = re.compile(rf"\b(?:({'|'.join(DIRECTIONS)})(_SMALL)?|STOP)\b", re.IGNORECASE | re.ASCII)
_FENCED = re.compile(r"```(?:json)?(.*?)```", re.IGNORECASE | re.DOTALL)


def parse_paper_reply(text: str) -> Decision | None:
    """Return the move that the authors' runner would play, or None if the text has no action word.

    It tries the whole reply as a JSON object, then the first fenced block, then the last action word.

    >>> parse_paper_reply('I play {"type": "YAW_POS", "angle": 5}').action == action_index("YAW_POS", 30)
    True
    """
    fenced = _FENCED.search(text)
    for source in (text, fenced[1] if fenced else ""):
        try:
            fields = json.loads(source)
        except (ValueError, RecursionError):
            continue
        if isinstance(fields, dict) and (action := _object_action(fields)) is not None:
            cot = _first(fields, _REASONING_KEYS)
            return Decision(action, cot and storable(str(cot)), text)
    words = list(_ACTION_WORD.finditer(text))
    return Decision(_word_action(words[-1], _USUAL_ANGLE), None, text) if words else None


def _object_action(fields: dict[str, Any]) -> int | None:
    if (word := _ACTION_WORD.fullmatch(str(_first(fields, _ACTION_KEYS)).strip())) is None:
        return None
    if not word[1] or word[2] or fields.get("angle") is None:
        return _word_action(word, _USUAL_ANGLE)
    try:
        angle = int(float(fields["angle"]))
    except (ValueError, TypeError, OverflowError):
        return None
    return _word_action(word, angle) if angle in ANGLES else None


def _word_action(word: re.Match[str], angle: int) -> int:
    return action_index(word[1].upper(), _SMALL_ANGLE if word[2] else angle) if word[1] else STOP


def _first(fields: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((fields[key] for key in keys if fields.get(key)), None)

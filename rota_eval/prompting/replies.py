"""From a model's text to a move. The wrapping is read leniently, but a move is never guessed."""

import json
import re
from dataclasses import replace
from typing import Any

from rota.actions import ANGLES, DIRECTIONS, STOP, action_index, action_parts
from rota_eval.prompting.loose_json import CONFLICT, FoundObject, find_objects
from rota_eval.prompting.prompts import ANGLE_LIST, correction
from rota_eval.prompting.thinking import split_off_thinking
from rota_eval.records import Decision, storable

# This many replies in a row with no legal move end an episode.
BAD_REPLIES = 3

_ANGLE_TEXT = re.compile(r"\s*([0-9]{1,3}(?:\.0*)?)\s*(?:°|deg|degrees?)?\s*", re.IGNORECASE)
_MOVE_WORD = re.compile("PITCH|YAW|ROLL|STOP")
# What may stand before an answer: one sentence that introduces it, and a fence.
_LEAD_IN = re.compile(r"\s*+(?:[^\n{]*[:.]\s*+)?(?:```\w*\s*+)?")


class InvalidReply(ValueError):
    """A reply holds no move that can be played. The message says why, in words for the model."""


class NoMove(Exception):
    """Too many replies in a row held no legal move. The message quotes them."""


def parse_reply(text: str, *, cut_off: bool = False) -> Decision:
    """Return the one move that a reply holds. Raise `InvalidReply` if it holds none, or different ones.

    Thinking is left out, and faults of JSON syntax are repaired. A reply that was `cut_off` may be thinking
    that never reached its closing mark, so its move counts only if it stands where an answer does.

    >>> parse_reply("{'cot': 'It leans left.', 'type': 'ROLL_POS', 'angle': 10,}").cot
    'It leans left.'
    """
    answer, has_thought = split_off_thinking(text)
    if not answer.strip():
        raise InvalidReply("the reply was empty")
    objects = list(find_objects(answer, "type", exact=("type", "angle")))
    objects = [found for found in objects if _is_meant_as_a_move(found)] or objects
    complete = [found for found in objects if found.complete]
    if not complete:
        raise InvalidReply('the reply held no complete JSON object with a "type"')
    action, *others = {_action(found.fields) for found in complete}
    if others or not all(_could_become(action, found) for found in objects if not found.complete):
        raise InvalidReply("the reply held more than one move")
    if cut_off and not has_thought and not _stands_as_an_answer(answer, complete):
        raise InvalidReply("the reply was cut off before its answer")
    cot = complete[-1].fields.get("cot")
    if not isinstance(cot, str | None):
        cot = json.dumps(cot, ensure_ascii=False)
    return Decision(action, cot and storable(cot), text)


class Attempts:
    """The replies to one request for a move. `rejected` lists those that held none."""

    def __init__(self, system: str) -> None:
        self._system = system
        self.rejected: list[str] = []

    def read(self, text: str) -> Decision | str:
        """Return the reply's move, or the correction to send. Raise `NoMove` at the third bad reply."""
        try:
            return replace(parse_reply(text), rejected_replies=self.rejected)
        except InvalidReply as problem:
            self.rejected.append(text)
            if len(self.rejected) < BAD_REPLIES:
                return correction(str(problem), self._system)
            summary = f"{BAD_REPLIES} bad replies in a row; in the last, {problem}."
            raise NoMove(summary + quote_replies(self.rejected)) from None


def quote_replies(replies: list[str]) -> str:
    """Return the replies as numbered paragraphs, for an episode's `end_detail`."""
    return "".join(f"\n\nReply {number}: {reply}" for number, reply in enumerate(replies, 1))


def as_sent_back(text: str) -> str:
    """Return a reply as the next request quotes it: without its thinking, and never empty."""
    return storable(split_off_thinking(text)[0]).strip() or "(nothing)"


def _direction(fields: dict[str, Any]) -> str:
    # Models that learnt Markdown write YAW\_POS.
    return fields["type"].replace("\\", "").strip().upper() if isinstance(fields["type"], str) else ""


def _is_meant_as_a_move(found: FoundObject) -> bool:
    """False for a quote of the reply format, and for an object about something else."""
    written = str(found.fields["type"]).upper()
    return found.fields["type"] is CONFLICT or (bool(_MOVE_WORD.search(written)) and written[0] != "<")


def _could_become(action: int, unfinished: FoundObject) -> bool:
    direction, angle = action_parts(action)
    so_far = unfinished.fields["angle"] or ""
    return direction.startswith(_direction(unfinished.fields)) and str(angle).startswith(so_far)


def _stands_as_an_answer(answer: str, moves: list[FoundObject]) -> bool:
    return bool(_LEAD_IN.fullmatch(answer[: moves[0].start])) or not answer[moves[-1].end :].strip("` \n")


def _action(fields: dict[str, Any]) -> int:
    direction = _direction(fields)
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
    return "given twice" if value is CONFLICT else json.dumps(value)[:40]

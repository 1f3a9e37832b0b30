"""The messages that a model gets. Evaluation and the training export both build them here."""

import json
from dataclasses import dataclass
from pathlib import Path

from rota.actions import ANGLES, action_parts, format_path
from rota.errors import RotaError
from rota.files.text import decode
from rota.protocol import MAX_DECISIONS
from rota_eval.turns import Turn, Visibility

EFFECTS = {
    "PITCH_POS": "the near side moves up",
    "PITCH_NEG": "the near side moves down",
    "YAW_POS": "the near side moves right",
    "YAW_NEG": "the near side moves left",
    "ROLL_POS": "the picture turns clockwise",
    "ROLL_NEG": "the picture turns counter-clockwise",
}
ANGLE_LIST = f"{', '.join(map(str, ANGLES[:-1]))} or {ANGLES[-1]}"
GOAL = (
    "You control a rigid 3D object in front of a fixed camera. Rotate it, one move a turn, until its "
    "silhouette matches the target silhouette."
)
LEGAL_ANGLES = f"The angle is {ANGLE_LIST} degrees. No other angle is legal."
BUDGET = (
    f"You have at most {MAX_DECISIONS} steps. The task ends by itself as soon as the silhouettes match, so "
    "while you are asked for a move they do not match yet."
)
GIVING_UP = "STOP gives up: the task ends as a failure."
# Claude may refuse a request for its reasoning, and Anthropic advises asking for an explanation instead.
EXPLANATION = "a short explanation of the move"
_AS_IN_PAPER = "brief reasoning"
# Not valid JSON on purpose: a model that quotes it has not made a move.
_FORMAT = f'{{"cot": "<%s>", "type": "<a direction, or STOP>", "angle": <{ANGLE_LIST}>}}'
REPLY_FORMAT, _PAPER_FORMAT = _FORMAT % EXPLANATION, _FORMAT % _AS_IN_PAPER

_TARGET = "TARGET, the silhouette to reach. It never changes."
_SHADED = (
    "SHADED, the object as it stands now, drawn a little smaller. Brighter parts are nearer to you, "
    "and the light comes slightly from the right."
)
_OBLIQUE = "SHADED, an oblique view of the object as it stands now."
_CURRENT = "CURRENT, the silhouette of the object as it stands now."


@dataclass(frozen=True)
class Message:
    """One message of a request. Its `parts` are pieces of text and PNG files, in order."""

    role: str
    parts: tuple[str | bytes, ...]


def system_prompt(visibility: Visibility, file: Path | None = None, protocol: str = "default") -> str:
    """Return the system message for these switches, or the text of the file that replaces it.

    Under the "paper" protocol it tells a model what the authors' prompt does, in our own words.
    """
    if file is not None:
        text = decode(file.read_bytes()).text.replace("\r\n", "\n").replace("\r", "\n").strip()
        if "\0" in text:
            raise RotaError(f"The prompt {file} holds zero bytes, so it is not text. Save it as UTF-8.")
        if not text:
            raise RotaError(f"The prompt {file} is empty.")
        return text
    is_paper = protocol == "paper"
    return "\n".join(
        [
            GOAL,
            "",
            describe_panel_and_axes(visibility.shaded, is_paper),
            LEGAL_ANGLES,
            "",
            f"{BUDGET} {GIVING_UP} STOP needs no angle."
            + (" Choose STOP only when you have no further idea." if is_paper else ""),
            "",
            "Reply with one JSON object and nothing else:",
            _PAPER_FORMAT if is_paper else REPLY_FORMAT,
        ]
    )


def reply_format(system: str) -> str:
    """Return the format of a reply in the words of this system message, which later messages keep to."""
    return _PAPER_FORMAT if _PAPER_FORMAT in system else REPLY_FORMAT


def turn_line(steps_used: int, steps_left: int) -> str:
    """Return the words that open a turn."""
    return f"Turn {steps_used + 1}. Steps used: {steps_used}. Steps left: {steps_left}."


def describe_panel_and_axes(shaded: bool = True, is_paper: bool = False) -> str:
    """Return the part of the prompt that explains the pictures and the directions. Questions share it."""
    views = (_TARGET, _OBLIQUE if is_paper else _SHADED, _CURRENT) if shaded else (_TARGET, _CURRENT)
    return "\n".join(
        [
            f"Each panel holds {len(views)} pictures. From left to right:",
            *(f"{number}. {view}" for number, view in enumerate(views, 1)),
            "",
            "A move is a direction and an angle. The axes belong to the screen and do not turn with the "
            "object: PITCH is about the horizontal axis, YAW about the vertical axis, and ROLL about your "
            "line of sight.",
            *(f"- {direction}: {effect}." for direction, effect in EFFECTS.items()),
        ]
    )


def build_messages(turn: Turn, system: str, rgb: bool = False) -> list[Message]:
    """Return the request for one decision: the system message, and a user message with the panels."""
    opening = turn_line(turn.steps_used, turn.steps_left)
    if turn.threshold is not None:
        opening += (
            f"\nThe silhouettes match when their intersection over union (IoU) reaches {turn.threshold:.2f}."
        )
    if turn.iou is not None:
        # Cut, not rounded: 0.8996 must not read as the threshold.
        opening += f" The IoU is now {int(turn.iou * 1000) / 1000:.3f}."
    # Chat templates join parts with nothing between them, so each later text brings its own line breaks.
    parts: list[str | bytes] = [opening]
    cot_name = "explanation" if reply_format(system) == REPLY_FORMAT else "reasoning"
    for frame, decision in turn.history:
        reasoning = f"Your {cot_name}: {decision.cot}\n" if decision.cot else ""
        played = format_path([decision.action]).replace(":", " ")
        parts += [
            f"\n\nTurn {frame.number}: you played {played}.\n{reasoning}The panel before that move:",
            frame.rgb_png if rgb else frame.png,
        ]
    parts += ["\n\nThe current panel:", turn.frame.rgb_png if rgb else turn.frame.png]
    return [Message("system", (system,)), Message("user", tuple(parts))]


def correction(problem: str, system: str) -> str:
    """Return the message that tells a model why its reply was not played, and asks again."""
    again = "Reply again with one JSON object and nothing else:"
    return f"No move was made: {problem}. {again}\n{reply_format(system)}"


def format_reply(action: int, cot: str) -> str:
    """Return a well-formed reply that plays this action, with this reasoning."""
    direction, angle = action_parts(action)
    return json.dumps({"cot": cot, "type": direction, "angle": angle})

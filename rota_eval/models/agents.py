"""Three ways from a turn to a move: one request, ReAct, and Magentic. No agent can run code."""

from collections.abc import Awaitable, Callable
from typing import Any, Literal

from inspect_ai.model import ChatMessage, ChatMessageUser, ContentImage, ContentText
from inspect_ai.tool import ToolDef, ToolError

from rota.protocol import IMAGE_SIZE
from rota_eval.models.dialogue import Dialogue, image_content
from rota_eval.models.setup import MAGENTIC_RESETS, MAGENTIC_ROUNDS, REACT_LOOKS, SPECIALIST_LOOKS
from rota_eval.prompting.loose_json import find_objects
from rota_eval.prompting.prompts import reply_format
from rota_eval.prompting.thinking import split_off_thinking
from rota_eval.records import Decision, storable
from rota_eval.turns import Turn, picture_file

Agent = Callable[[Dialogue, Turn, str], Awaitable[Decision]]

_ZOOMED_SIZE = 2 * IMAGE_SIZE
_REACT = (
    "Before you reply, you may think and then call the tool `look`, to see a panel again or to zoom into one "
    f"of its pictures. You can do so up to {REACT_LOOKS} times a turn, and it costs no step."
)
_TEAM = (
    "A team makes this decision, and each message tells you your part in it. Use the reply format above only "
    "when you are asked for the move."
)
_SPECIALISTS = {
    "observer": "describes how the current pictures differ from the target, and what earlier moves changed",
    "geometer": "works out how the object stands in 3D, and which rotation would bring it closer",
    "critic": "checks a proposed move against the pictures and the earlier turns",
}
_TASK_LEDGER = (
    "You are the orchestrator. Write the task ledger in plain text: what the pictures show, what is "
    "still to be found out, your guesses, and a short plan for these specialists:\n"
    + "\n".join(f"- {name}: {job}." for name, job in _SPECIALISTS.items())
)
_PROGRESS_LEDGER = (
    "You are the orchestrator. Write the progress ledger as one JSON object: "
    '{"ready": <true if the move can be chosen now>, "progress": <false if the team is stuck or in a loop>, '
    f'"speaker": "<{" or ".join(_SPECIALISTS)}>", "instruction": "<what that specialist should do>"}}'
)


def look_tool(turn: Turn, rgb: bool) -> ToolDef:
    """Return the tool `look`. It shows only what the request holds, so the ablations bind an agent too."""
    frames = {frame.number: frame for frame in (*(frame for frame, _ in turn.history), turn.frame)}

    async def look(
        turn: int, view: Literal["panel", "target", "shaded", "current"], zoom: int, x: int, y: int
    ) -> list[ContentText | ContentImage]:
        if turn not in frames:
            raise ToolError(f"You can look at turns {min(frames)} to {max(frames)}.")
        if view == "panel":
            png = frames[turn].rgb_png if rgb else frames[turn].png
            return [ContentText(text=f"The panel of turn {turn}:"), image_content(png)]
        if view not in frames[turn].observation:
            raise ToolError(f"The panel has no {view} picture.")
        if zoom not in (1, 2, 4, 8):
            raise ToolError("The zoom is 1, 2, 4 or 8.")
        side = IMAGE_SIZE // zoom
        left, top = (min(max(centre - side // 2, 0), IMAGE_SIZE - side) for centre in (x, y))
        crop = frames[turn].observation[view][top : top + side, left : left + side]
        enlarged = crop.repeat(_ZOOMED_SIZE // side, axis=0).repeat(_ZOOMED_SIZE // side, axis=1)
        caption = f"Turn {turn}, {view}, x from {left} to {left + side} and y from {top} to {top + side}:"
        return [ContentText(text=caption), image_content(picture_file(enlarged, rgb))]

    return ToolDef(
        look,
        name="look",
        description="See the panel of this turn or an earlier one again, or zoom into one of its pictures.",
        parameters={
            "turn": "The turn's number.",
            "view": "The whole panel, or one of its pictures.",
            "zoom": "1, 2, 4 or 8; 1 is the whole picture. Ignored for the panel.",
            "x": f"The centre of the zoom, from 0 (left) to {IMAGE_SIZE} (right).",
            "y": f"The centre of the zoom, from 0 (top) to {IMAGE_SIZE} (bottom).",
        },
    )


async def direct(dialogue: Dialogue, turn: Turn, system: str) -> Decision:
    """Ask for the move at once."""
    return await dialogue.ask_for_move(dialogue.open_turn(turn, system))


async def react(dialogue: Dialogue, turn: Turn, system: str) -> Decision:
    """Let the model think and look a few times before it moves."""
    request = dialogue.open_turn(turn, f"{system}\n\n{_REACT}")
    return await dialogue.ask_for_move(request, [look_tool(turn, dialogue.rgb)], REACT_LOOKS)


async def magentic(dialogue: Dialogue, turn: Turn, system: str) -> Decision:
    """An orchestrator plans, directs a specialist each round, and plans anew if the team is stuck."""
    request, tools = dialogue.open_turn(turn, f"{system}\n\n{_TEAM}"), [look_tool(turn, dialogue.rgb)]

    def asking(*paragraphs: str) -> list[ChatMessage]:
        return [*request, ChatMessageUser(content="\n\n".join(paragraphs))]

    notes = [f"Task ledger:\n{await dialogue.ask(asking(_TASK_LEDGER))}"]
    resets = 0
    for _ in range(MAGENTIC_ROUNDS):
        ledger = _read_ledger(await dialogue.ask(asking(*notes, _PROGRESS_LEDGER), is_usable=_read_ledger))
        if ledger.get("ready") is True:
            break
        speaker = str(ledger.get("speaker")).strip().lower()
        if ledger.get("progress") is False or speaker not in _SPECIALISTS:
            if resets == MAGENTIC_RESETS:
                break
            resets += 1
            again = asking(*notes, "That plan is stuck. Say why, and start again.", _TASK_LEDGER)
            notes = [f"Task ledger:\n{await dialogue.ask(again)}"]
            continue
        instruction = storable(str(ledger.get("instruction", "Do your part.")))
        role = f"You are the {speaker}, who {_SPECIALISTS[speaker]}. Answer briefly, in plain text."
        answer = await dialogue.ask(asking(*notes, role, instruction), tools, SPECIALIST_LOOKS)
        notes.append(f"The {speaker} was asked: {instruction}\nThe answer: {answer}")
    final = f"You are the orchestrator. Choose the move now, as one JSON object:\n{reply_format(system)}"
    return await dialogue.ask_for_move(asking(*notes, final))


def _read_ledger(text: str) -> dict[str, Any]:
    """A ledger that cannot be read is empty, which counts as being stuck."""
    objects = find_objects(split_off_thinking(text)[0], "ready")
    return [{}, *(found.fields for found in objects if found.complete)][-1]


AGENT_LOOPS: dict[str | None, Agent] = {None: direct, "react": react, "magentic": magentic}

"""The game as four MCP tools."""

from collections.abc import Callable
from typing import Annotated, Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import ContentBlock, ImageContent, TextContent
from pydantic import Field
from starlette.applications import Starlette

from rota_eval.hosting import messages
from rota_eval.hosting.entrant import Entrant
from rota_eval.hosting.gate import entrant_of
from rota_eval.hosting.limits import MOST_BYTES
from rota_eval.play.routing import Refusal, work_for
from rota_eval.prompting import tool_words
from rota_eval.prompting.prompts import GOAL

Blocks = list[ContentBlock]
Call = Context[Any, Any]
Episode = Annotated[messages.Number, Field(description="The episode's number.")]
Turn = Annotated[messages.Number, Field(description="The number of the turn that you are deciding.")]
Practice = Annotated[bool, Field(description="Whether this is a practice episode, which does not count.")]
Cot = Annotated[messages.Cot, Field(description=tool_words.COT)]

_ENTRY = (
    "Your entry has numbered episodes, each of one task, and you have one try at each. Play each to its end "
    "with `start` and `rotate`, and then `close` the entry to get your score."
)
_START = (
    "Begin an episode, or see where one stands, and get its panel. Without a number, it is the first that "
    f"has not ended. {_ENTRY}\n\n{tool_words.RULES}"
)
_CLOSE = "Close your entry for good, and get its score. Every task counts, whether you played it or not."


async def start(call: Call, episode: Episode | None = None, practice: Practice = False) -> Blocks:
    form = messages.Start(episode=episode, practice=practice)
    return await _answer(call, form, lambda entrant: _show(entrant, entrant.start(form)))


async def rotate(
    call: Call,
    episode: Episode,
    turn: Turn,
    direction: Annotated[messages.Direction, Field(description=tool_words.DIRECTION)],
    angle: Annotated[int, Field(description=tool_words.ANGLE)],
    cot: Cot = "",
    practice: Practice = False,
) -> Blocks:
    form = messages.Rotate(
        episode=episode, turn=turn, direction=direction, angle=angle, cot=cot, practice=practice
    )
    return await _answer(call, form, lambda entrant: _show(entrant, entrant.move(form)))


async def stop(call: Call, episode: Episode, turn: Turn, practice: Practice = False) -> Blocks:
    form = messages.Stop(episode=episode, turn=turn, practice=practice)
    return await _answer(call, form, lambda entrant: _show(entrant, entrant.move(form)))


async def close(
    call: Call,
    give_up: Annotated[
        bool, Field(description="Count the episodes that have not ended as failures.")
    ] = False,
) -> Blocks:
    form = messages.Close(give_up=give_up)
    return await _answer(call, form, lambda entrant: [TextContent(text=entrant.close(form).sentence())])


async def _answer(call: Call, form: messages.ForEntry, work: Callable[[Entrant], Blocks]) -> Blocks:
    # The library drops an argument that it does not know, so a misspelt `practice` would play a test task.
    sent = (call.request_context.params or {}).get("arguments") or {}
    if unknown := sorted(sent.keys() - form.model_fields_set):
        known = ", ".join(sorted(form.model_fields_set))
        raise ToolError(f"Nothing was done. This tool has no argument {unknown[0]!r}. It takes {known}.")
    request: Any = call.request_context.request
    try:
        return await work_for(request, lambda: work(entrant_of(request)))
    except Refusal as refusal:
        raise ToolError(str(refusal)) from None


def _show(entrant: Entrant, position: messages.Position) -> Blocks:
    name = f"{'Practice episode' if position.practice else 'Episode'} {position.episode}."
    if position.panel:
        caption = TextContent(text=f"{name} {tool_words.caption(position.turn - 1)}")
        return [caption, ImageContent(data=position.panel, mime_type="image/png")]
    if position.practice:
        return [TextContent(text=f"{name} {tool_words.ENDED} Outcome: {position.outcome}.")]
    left = len(entrant.standing().unfinished)
    step = "Call `start` for the next." if left else "Call `close` for your score."
    return [TextContent(text=f"{name} {tool_words.ENDED} Episodes left: {left}. {step}")]


def mcp_app() -> Starlette:
    """Return the application that answers at /mcp. It keeps no session, so a restart loses none."""
    server = MCPServer("rota-bench", instructions=f"{GOAL} {_ENTRY}", log_level=None, subscriptions=False)
    tools: dict[Callable[..., Any], str] = {
        start: _START,
        rotate: tool_words.ROTATE,
        stop: tool_words.STOP,
        close: _CLOSE,
    }
    for tool, description in tools.items():
        server.add_tool(tool, description=description, structured_output=False)
    return server.streamable_http_app(
        json_response=True,
        stateless_http=True,
        max_request_body_size=MOST_BYTES,
        # `Guard` checks the host and the origin, for all routes alike.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )

"""The game as tools, in the prompt's own words. The MCP server and the `Tools` class both speak them."""

from rota.actions import DIRECTIONS
from rota.protocol import MAX_DECISIONS
from rota_eval.prompting.prompts import (
    BUDGET,
    EXPLANATION,
    GIVING_UP,
    GOAL,
    LEGAL_ANGLES,
    describe_panel_and_axes,
    turn_line,
)

RULES = f"{GOAL}\n\n{describe_panel_and_axes()}\n{LEGAL_ANGLES}\n\n{BUDGET}"
ROTATE = f"Make one move, and get the panel after it.\n\n{RULES}"
STOP = GIVING_UP
DIRECTION = f"{', '.join(DIRECTIONS[:-1])} or {DIRECTIONS[-1]}."
ANGLE = LEGAL_ANGLES
COT = f"{EXPLANATION.capitalize()}."
ENDED = "The task has ended."


def caption(steps_used: int) -> str:
    """Return the words that go before the panel of a turn."""
    return f"{turn_line(steps_used, MAX_DECISIONS - steps_used)}\n\nThe current panel:"

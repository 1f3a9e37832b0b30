"""`--dry-run`: what a model run would send, worked out from real requests that are never sent."""

from dataclasses import dataclass, replace

import numpy as np

from rota.protocol import IMAGE_SIZE, MAX_DECISIONS, SUCCESS_IOU
from rota.render.images import VIEWS, panel
from rota_eval.models import setup as limits
from rota_eval.models.setup import ModelSetup
from rota_eval.prompting.prompts import build_messages
from rota_eval.records import Decision
from rota_eval.turns import Frame, Turn, Visibility

# The paper's nine models that played without an agent averaged 22.2 rotations an episode.
TYPICAL_DECISIONS = 22
PIXELS_PER_TOKEN = 750
# Gemini 3 gives every picture this budget, whatever its size.
GEMINI_3_TOKENS_A_PICTURE = 1120
CHARACTERS_PER_TOKEN = 4
REPLY_TOKENS = 100

# Requests a decision. Typical for ReAct is one look; for Magentic, a plan, two rounds, "ready" and the move.
_TYPICAL_REQUESTS = {None: 1, "react": 2, "magentic": 7}
_MOST_REQUESTS = {
    None: 1,
    "react": 1 + limits.REACT_LOOKS,
    "magentic": 2 + limits.MAGENTIC_ROUNDS * (2 + limits.SPECIALIST_LOOKS),
}


@dataclass(frozen=True)
class Estimate:
    """What a whole run would send and receive."""

    requests: int
    images: int
    input_tokens: int
    output_tokens: int


def tokens_of_picture(setup: ModelSetup, pixels: int) -> float:
    """Estimate the input tokens that this model takes for a picture."""
    return GEMINI_3_TOKENS_A_PICTURE if setup.is_gemini_3 else pixels / PIXELS_PER_TOKEN


def estimate_run(setup: ModelSetup, visibility: Visibility, episodes: int) -> tuple[Estimate, Estimate]:
    """Estimate a typical run, and one where every episode and every reply is as long as it may be."""
    turn = _blank_turn(visibility)
    image_tokens = tokens_of_picture(setup, panel(turn.observation).size)
    earlier = (turn.frame, Decision(0, "x" * CHARACTERS_PER_TOKEN * REPLY_TOKENS))

    def total(decisions: int, requests_each: int, reply_tokens: int) -> Estimate:
        images = characters = 0
        for used in range(decisions):
            shown = used if visibility.history is None else min(used, visibility.history)
            for message in build_messages(replace(turn, history=[earlier] * shown), setup.system):
                images += sum(isinstance(part, bytes) for part in message.parts)
                characters += sum(len(part) for part in message.parts if isinstance(part, str))
        scale = episodes * requests_each
        input_tokens = round(scale * (images * image_tokens + characters / CHARACTERS_PER_TOKEN))
        return Estimate(scale * decisions, scale * images, input_tokens, scale * decisions * reply_tokens)

    longest_reply = setup.sampling["max_tokens"]
    return (
        total(TYPICAL_DECISIONS, _TYPICAL_REQUESTS[setup.agent], min(REPLY_TOKENS, longest_reply)),
        total(MAX_DECISIONS, _MOST_REQUESTS[setup.agent], longest_reply),
    )


def _blank_turn(visibility: Visibility) -> Turn:
    views = [name for name in VIEWS if visibility.shaded or name != "shaded"]
    frame = Frame(1, dict.fromkeys(views, np.zeros((IMAGE_SIZE, IMAGE_SIZE), np.uint8)))
    threshold, iou = (
        SUCCESS_IOU if visibility.feedback in on else None for on in (("threshold", "iou"), ("iou",))
    )
    return Turn(frame, (), MAX_DECISIONS, threshold, iou, np.random.default_rng(0))

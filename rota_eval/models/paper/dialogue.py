"""The requests of one episode under `--protocol paper`, which follows the runner of the paper's authors."""

import asyncio
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from inspect_ai.model import ChatMessage, ChatMessageUser, GenerateConfig, ModelName, ModelOutput
from inspect_ai.tool import ToolChoice, ToolDef

from rota_eval.models.connection import has_json_mode
from rota_eval.models.dialogue import Dialogue, note_change
from rota_eval.models.failures import ProviderError, seconds_before_retry
from rota_eval.models.guard import WITH_TWO_APIS
from rota_eval.models.internals import speaks_openai
from rota_eval.models.paper.replies import parse_paper_reply
from rota_eval.models.wire import Exchange
from rota_eval.prompting.prompts import correction
from rota_eval.prompting.replies import quote_replies
from rota_eval.records import Decision

Result = TypeVar("Result")

_NEARLY_ZERO = 1e-7
_JSON_MODE = re.compile(r"response.?(format|mime)|json.?(object|mode)|structured output", re.IGNORECASE)
_NO_CHAT = re.compile(
    r"v1/responses|responses api|not supported in (the )?/?v1/chat/completions", re.IGNORECASE
)
_TO_RESPONSES = "This model needs OpenAI's Responses API, which takes no seed, in place of chat completions."
_NO_JSON_MODE = "The server refused JSON mode, so it was dropped."
_NO_ZERO = f"The server refused temperature 0, so {_NEARLY_ZERO} was sent."
_OTHER_API = "The requests went to the provider's own API, not to OpenAI-style chat completions."
_NO_WORD = "the reply named no action"


class PaperDialogue(Dialogue):
    """Sends the same request again after any error or any reply with no action word, and then gives up.

    Giving up leaves the episode unscored, so this protocol never ends one as `invalid_reply`.
    """

    rgb = True

    async def ask(
        self,
        messages: list[ChatMessage],
        tools: Sequence[ToolDef] = (),
        looks: int = 0,
        is_usable: Callable[[str], object] = str.strip,
    ) -> str:
        """Return the model's text, whatever it is."""
        return (await self._attempt(messages, tools, looks, False, str))[0]

    async def ask_for_move(
        self, messages: list[ChatMessage], tools: Sequence[ToolDef] = (), looks: int = 0
    ) -> Decision:
        """Return the move that the authors' rules read. Raises `ProviderError` after the last attempt."""
        decision, rejected = await self._attempt(messages, tools, looks, True, parse_paper_reply)
        return replace(decision, rejected_replies=rejected)

    async def _attempt(
        self,
        messages: list[ChatMessage],
        tools: Sequence[ToolDef],
        looks: int,
        wants_move: bool,
        read: Callable[[str], Result | None],
    ) -> tuple[Result, list[str]]:
        attempts = self._setup.limits.retries + 1
        rejected: list[str] = []
        for attempt in range(1, attempts + 1):
            conversation = list(messages)
            try:
                reply = await self._converse(conversation, tools, looks, wants_move)
            except ProviderError as error:
                problem = str(error)
                if error.retry and attempt < attempts:
                    await asyncio.sleep(seconds_before_retry(error, attempt))
                continue
            text = reply.whole if reply.whole.strip() else reply.reasoning
            if (result := read(text)) is not None:
                return result, rejected
            rejected.append(text)
            problem = self._cut_off_message() if reply.cut_off else _NO_WORD
            if self._setup.agent == "magentic":
                messages = [*conversation, ChatMessageUser(content=correction(_NO_WORD, self._setup.system))]
        raise ProviderError(f"{problem} (attempts: {attempts}){quote_replies(rejected)}")

    async def _generate(
        self, messages: list[ChatMessage], tools: Sequence[ToolDef], choice: ToolChoice, exchange: Exchange
    ) -> ModelOutput:
        """Send one request. A setting that the server refuses is changed, at no cost in attempts."""
        model = self._model
        if not speaks_openai(model):
            note_change(self._notes, _OTHER_API + ("" if has_json_mode(model) else " It has no JSON mode."))
        exchange.image_detail = False
        while True:
            changes = self._notes.get("adapted", [])
            self._responses_api = _TO_RESPONSES in changes
            exchange.json_mode &= has_json_mode(model) and _NO_JSON_MODE not in changes
            exchange.sent.clear()
            temperature = _NEARLY_ZERO if _NO_ZERO in changes else None
            self._config = self._config.merge(GenerateConfig(max_retries=0, temperature=temperature))
            try:
                output = await super()._generate(messages, tools, choice, exchange)
            except ProviderError as error:
                is_zero = self._setup.sampling["temperature"] == 0 and temperature is None
                may_switch = not self._responses_api and ModelName(model).api in WITH_TWO_APIS
                if may_switch and _NO_CHAT.search(str(error)):
                    note_change(self._notes, _TO_RESPONSES)
                elif exchange.json_mode and _JSON_MODE.search(str(error)):
                    note_change(self._notes, _NO_JSON_MODE)
                elif is_zero and "temperature" in str(error).lower():
                    note_change(self._notes, _NO_ZERO)
                else:
                    raise
            else:
                # Inspect sends some models, such as gpt-5-pro, there whatever it is asked.
                if exchange.response.get("object") == "response":
                    note_change(self._notes, _TO_RESPONSES)
                return output

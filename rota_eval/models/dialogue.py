"""The requests of one episode under the default protocol: counting them, and asking until there is a move."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol
from urllib.parse import urlsplit

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageUser,
    Content,
    ContentImage,
    ContentText,
    GenerateConfig,
    Model,
    ModelName,
    ModelOutput,
    execute_tools,
)
from inspect_ai.tool import ToolChoice, ToolDef
from inspect_ai.util import LimitExceededError
from tenacity import RetryError

from rota.render.images import data_url
from rota_eval.game import Usage
from rota_eval.models.context import ContextWatch, Size
from rota_eval.models.failures import ProviderError, describe_error, describe_refusal
from rota_eval.models.guard import guarded
from rota_eval.models.internals import running_config
from rota_eval.models.setup import ModelSetup
from rota_eval.models.wire import Exchange, current_exchange
from rota_eval.prompting.prompts import Message, build_messages
from rota_eval.prompting.replies import Attempts, InvalidReply, as_sent_back, parse_reply
from rota_eval.records import Decision, storable
from rota_eval.turns import Turn

_OLLAMA_PORT = 11434


class Metered(Protocol):
    """What a dialogue's requests are counted for: a game, or a question."""

    episode_id: str
    repeat: int
    usage: Usage


@dataclass(frozen=True)
class Reply:
    """What a model answered to one request.

    Inspect takes a `<think>` block out of `text`, while `whole` is the message as the server sent it.
    `reasoning` is what the server filed apart, under `reasoning_content` or `reasoning`.
    """

    text: str
    whole: str
    reasoning: str
    cut_off: bool


def image_content(png: bytes) -> ContentImage:
    """Return a PNG file as part of a message."""
    return ContentImage(image=data_url(png))


class Dialogue:
    """Asks a model on behalf of one game, and adds what that takes to the game's usage.

    `notes` are the run's, and `on_paid` is called after each answered request.
    """

    # Whether pictures are sent with three equal channels, or as one channel of grey.
    rgb = False
    # Whether to use OpenAI's Responses API or its chat completions. None leaves it to the provider.
    _responses_api: bool | None = None

    def __init__(
        self,
        model: Model,
        setup: ModelSetup,
        config: GenerateConfig,
        game: Metered,
        notes: dict[str, Any],
        on_paid: Callable[[], None],
    ) -> None:
        self._model, self._setup, self._config = model, setup, running_config().merge(config)
        self._game, self._notes, self._on_paid = game, notes, on_paid
        self._watch = ContextWatch(game.episode_id, notes)
        self._is_opening = True
        self._cap: int | None = None
        self.last_messages: list[ChatMessage] = []

    def open_turn(self, turn: Turn, system: str) -> list[ChatMessage]:
        """Return the messages with which every request of this turn begins."""
        self._is_opening = True
        return [_to_inspect(message) for message in build_messages(turn, system, self.rgb)]

    async def ask(
        self,
        messages: list[ChatMessage],
        tools: Sequence[ToolDef] = (),
        looks: int = 0,
        is_usable: Callable[[str], object] = str.strip,
    ) -> str:
        """Return the model's text, after at most `looks` rounds of tool calls.

        Raises `ProviderError` if the token cap cut the text off before it was usable.
        """
        reply = await self._converse(messages, tools, looks, wants_move=False)
        text = reply.text if reply.cut_off or reply.whole.strip() else reply.reasoning
        if reply.cut_off and not is_usable(text):
            raise ProviderError(self._cut_off_message())
        return text

    async def ask_for_move(
        self, messages: list[ChatMessage], tools: Sequence[ToolDef] = (), looks: int = 0
    ) -> Decision:
        """Ask until a reply holds a legal move. Raises `NoMove` after too many that hold none."""
        attempts = Attempts(self._setup.system)
        while True:
            reply = await self._converse(messages, tools, 0 if attempts.rejected else looks, wants_move=True)
            if reply.cut_off:
                try:
                    parse_reply(reply.text, cut_off=True)
                except InvalidReply:
                    raise ProviderError(self._cut_off_message()) from None
            # A server that waits in vain for the end of the thinking files the whole answer as reasoning.
            outcome = attempts.read(reply.text if reply.whole.strip() else reply.reasoning or reply.text)
            if isinstance(outcome, Decision):
                return outcome
            messages.append(ChatMessageUser(content=outcome))

    async def _converse(
        self, messages: list[ChatMessage], tools: Sequence[ToolDef], looks: int, wants_move: bool
    ) -> Reply:
        """Answer at most `looks` rounds of tool calls, and add all that is said to `messages`."""
        self.last_messages = messages
        for looks_left in range(looks, -1, -1):
            # In JSON mode a model can call no tool.
            exchange = Exchange(json_mode=self._setup.json_mode and wants_move and not looks_left)
            output = await self._generate(messages, tools, "auto" if looks_left else "none", exchange)
            reply = self._read(output, exchange.response)
            if reply.cut_off or not (output.message.tool_calls and looks_left):
                break
            messages.append(output.message)
            messages.extend((await execute_tools(messages, tools)).messages)
        # Only the text goes on, because providers refuse a tool call that got no answer.
        messages.append(ChatMessageAssistant(content=as_sent_back(reply.text)))
        return reply

    async def _generate(
        self, messages: list[ChatMessage], tools: Sequence[ToolDef], choice: ToolChoice, exchange: Exchange
    ) -> ModelOutput:
        # An agent asks several times a turn. Across turns nothing is shared, since each has another opening.
        exchange.is_continued = self._setup.agent is not None
        token = current_exchange.set(exchange)
        try:
            output = await guarded(self._model, self._responses_api).generate(
                list(messages), tools, choice if tools else None, self._config
            )
        except (LimitExceededError, ProviderError):
            raise
        except RetryError as error:
            last, count = error.last_attempt.exception() or error, error.last_attempt.attempt_number
            message = describe_error(last) + (f" (attempts: {count})" if count > 1 else "")
            raise ProviderError(message, True, getattr(last, "wait", None)) from None
        except Exception as error:
            raise ProviderError(describe_error(error)) from None
        finally:
            current_exchange.reset(token)
        self._record(output, exchange)
        # Inspect hands over these two refusals of the provider as if the model had written them.
        if output.stop_reason == "model_length":
            raise ProviderError("the request is too long for the model's context; try a shorter --history")
        if output.stop_reason == "content_filter":
            raise ProviderError(describe_refusal(output))
        if tokens := _input_tokens(output):
            check = self._watch.check_opening if self._is_opening else self._watch.check_follow_up
            check(_size(messages, tokens), self._is_ollama(exchange.response))
        self._is_opening = False
        return output

    def _record(self, output: ModelOutput, exchange: Exchange) -> None:
        self._cap = exchange.max_tokens
        # Later repeats differ only in their seed.
        if self._game.repeat == 0:
            self._notes.setdefault("sent", {}).update(exchange.sent)
        for sentence in exchange.changes:
            note_change(self._notes, sentence)
        self._game.usage.add(requests=1)
        if (used := output.usage) is not None:
            read = _input_tokens(output)
            # Some providers count hidden reasoning only in the total.
            written = max(used.output_tokens, used.total_tokens - read)
            self._game.usage.add(input_tokens=read, output_tokens=written)
            if used.input_tokens_cache_read:
                self._game.usage.add(cache_read_tokens=used.input_tokens_cache_read)
            if used.input_tokens_cache_write:
                self._game.usage.add(cache_write_tokens=used.input_tokens_cache_write)
        self._on_paid()

    def _read(self, output: ModelOutput, response: dict[str, Any]) -> Reply:
        choice = (response.get("choices") or [{}])[0]
        message = choice.get("message") or {}
        whole, reasoning = (
            message.get("content"),
            message.get("reasoning_content") or message.get("reasoning"),
        )
        # Some servers call every ending "stop", and some have a word of their own for the cap.
        is_at_cap = bool(self._cap and output.usage and output.usage.output_tokens >= self._cap)
        ending = str(choice.get("finish_reason")).lower()
        return Reply(
            text=storable(output.completion),
            whole=storable(whole if whole and isinstance(whole, str) else output.completion),
            reasoning=storable(reasoning) if isinstance(reasoning, str) else "",
            cut_off=output.stop_reason == "max_tokens" or is_at_cap or ending in ("max_tokens", "max_length"),
        )

    def _is_ollama(self, response: dict[str, Any]) -> bool:
        return (
            ModelName(self._model).api == "ollama"
            or response.get("system_fingerprint") == "fp_ollama"
            or urlsplit(self._model.api.base_url or "").port == _OLLAMA_PORT
        )

    def _cut_off_message(self) -> str:
        return (
            f"the reply was cut off at --max-tokens {self._cap} before it gave an answer (thinking counts "
            "too). Repeat the command with a higher --max-tokens to carry on"
        )


def note_change(notes: dict[str, Any], sentence: str) -> None:
    """Record in a run's notes, once, that its requests are not quite what its settings say."""
    notes["adapted"] = list(dict.fromkeys([*notes.get("adapted", []), sentence]))


def _to_inspect(message: Message) -> ChatMessage:
    if message.role == "system":
        return ChatMessageSystem(content="".join(map(str, message.parts)))
    content: list[Content] = [
        ContentText(text=part) if isinstance(part, str) else image_content(part) for part in message.parts
    ]
    return ChatMessageUser(content=content)


def _input_tokens(output: ModelOutput) -> int:
    if (used := output.usage) is None:
        return 0
    return used.input_tokens + (used.input_tokens_cache_read or 0) + (used.input_tokens_cache_write or 0)


def _size(messages: list[ChatMessage], tokens: int) -> Size:
    images = sum(part.type == "image" for message in messages for part in message.content_list)
    return Size(images, sum(len(storable(message.text).encode()) for message in messages), tokens)

"""The requests of one episode: counting them, and asking until a reply holds a move."""

from collections.abc import Callable, Sequence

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
    ModelOutput,
    execute_tools,
)
from inspect_ai.tool import ToolChoice, ToolDef
from inspect_ai.util import LimitExceededError
from tenacity import RetryError

from rota.images import data_url
from rota_eval.game import Usage
from rota_eval.models.connection import ProviderError, describe_error, guard
from rota_eval.prompts import Message
from rota_eval.records import Decision, storable
from rota_eval.replies import Attempts, as_sent_back


def image_content(png: bytes) -> ContentImage:
    return ContentImage(image=data_url(png))


def to_inspect(message: Message) -> ChatMessage:
    if message.role == "system":
        return ChatMessageSystem(content="".join(map(str, message.parts)))
    content: list[Content] = [
        ContentText(text=part) if isinstance(part, str) else image_content(part) for part in message.parts
    ]
    return ChatMessageUser(content=content)


class Dialogue:
    """`on_paid` is called whenever `usage` has grown."""

    def __init__(
        self, model: Model, config: GenerateConfig, usage: Usage, on_paid: Callable[[], None]
    ) -> None:
        guard(model)
        self._model, self._config, self._usage, self._on_paid = model, config, usage, on_paid
        self.last_messages: list[ChatMessage] = []

    async def ask(self, messages: list[ChatMessage], tools: Sequence[ToolDef] = (), looks: int = 0) -> str:
        """The model's text, after at most `looks` rounds of tool calls. Adds all of it to `messages`."""
        self.last_messages = messages
        for looks_left in range(looks, -1, -1):
            output = await self._generate(messages, tools, "auto" if looks_left else "none")
            text = storable(output.completion)
            if not (output.message.tool_calls and looks_left):
                break
            messages.append(output.message)
            messages.extend((await execute_tools(messages, tools)).messages)
        # Providers refuse a conversation with an empty message, or with a tool call that got no answer.
        is_plain = text.strip() and text == output.completion and not output.message.tool_calls
        messages.append(output.message if is_plain else ChatMessageAssistant(content=as_sent_back(text)))
        return text

    async def ask_for_move(
        self, messages: list[ChatMessage], tools: Sequence[ToolDef] = (), looks: int = 0
    ) -> Decision:
        attempts = Attempts()
        while True:
            outcome = attempts.read(await self.ask(messages, tools, 0 if attempts.rejected else looks))
            if isinstance(outcome, Decision):
                return outcome
            messages.append(ChatMessageUser(content=outcome))

    async def _generate(
        self, messages: list[ChatMessage], tools: Sequence[ToolDef], choice: ToolChoice
    ) -> ModelOutput:
        try:
            output = await self._model.generate(
                list(messages), tools, choice if tools else None, self._config
            )
        except LimitExceededError:
            raise
        except RetryError as error:
            last = error.last_attempt
            raise ProviderError(
                f"{describe_error(last.exception() or error)} (attempts: {last.attempt_number})"
            ) from None
        except Exception as error:
            raise ProviderError(describe_error(error)) from None
        self._count(output)
        if not output.choices:
            raise ProviderError("the server's answer held no message")
        # Inspect hands over these two refusals of the provider as if the model had written them.
        if output.stop_reason == "model_length":
            raise ProviderError("the request is too long for the model's context; try a shorter --history")
        if output.stop_reason == "content_filter":
            raise ProviderError("the provider's content filter blocked the request or the reply")
        return output

    def _count(self, output: ModelOutput) -> None:
        self._usage.add(requests=1)
        if (used := output.usage) is not None:
            read = (
                used.input_tokens + (used.input_tokens_cache_read or 0) + (used.input_tokens_cache_write or 0)
            )
            # Some providers count hidden reasoning only in the total.
            self._usage.add(
                input_tokens=read, output_tokens=max(used.output_tokens, used.total_tokens - read)
            )
        self._on_paid()

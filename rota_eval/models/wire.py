"""Changes to a request that Inspect has no setting for. They are made on the provider's own client."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from inspect_ai.model import GenerateConfig

from rota_eval.models.failures import ProviderError, failure_in_chat
from rota_eval.models.setup import JSON_OBJECT

_CLIENTS_TIMEOUT = 600
# Anthropic's least thinking budget, and also what is kept free for the answer.
_LEAST_BUDGET = 1024


@dataclass
class Exchange:
    """What one request needs beyond Inspect's config, and what its answer held beyond Inspect's output.

    `sent` gets the sampling settings as they went out, `changes` a sentence for each one that had to be
    changed, `max_tokens` the cap that was in force, and `response` the provider's answer as it came.
    """

    json_mode: bool = False
    image_detail: bool = True
    sent: dict[str, Any] = field(default_factory=dict)
    changes: list[str] = field(default_factory=list)
    max_tokens: int | None = None
    response: dict[str, Any] = field(default_factory=dict)


current_exchange: ContextVar[Exchange | None] = ContextVar("current_exchange", default=None)


def speaks_openai(api: Any) -> bool:
    """Return whether one of Inspect's providers sends its requests with OpenAI's client."""
    return any(kind.__name__ in ("OpenAIAPI", "OpenAICompatibleAPI") for kind in type(api).__mro__)


def has_json_mode(api: Any) -> bool:
    """Return whether this provider can be asked to answer with a JSON object."""
    return speaks_openai(api) or hasattr(api, "model_client")


def adjust_client(api: Any, timeout: int | None) -> None:
    """Make the provider's client follow the current exchange, and neither retry nor follow a redirect."""
    client: Any = getattr(api, "client", None)
    if hasattr(client, "max_retries"):
        client.max_retries = 0
        if timeout is not None and timeout > _CLIENTS_TIMEOUT:
            client.timeout = timeout
    http: Any = getattr(client, "_client", None)
    if hasattr(http, "follow_redirects"):
        http.follow_redirects = False
    if speaks_openai(api) and client is not None:
        _wrap(client.chat.completions, "create", _create_chat)
        _wrap(client.responses, "create", _create_response)
    if hasattr(api, "model_client"):
        _wrap(api, "model_client", _google_client)


def fit_thinking_budget(api: Any, config: GenerateConfig, exchange: Exchange) -> GenerateConfig:
    """Return the config with Anthropic's thinking budget below the token cap, as that API requires."""
    if type(api).__name__ != "AnthropicAPI" or config.max_tokens is None:
        return config
    cap, wanted = config.max_tokens, api.completion_config(config)[0].get("thinking", {}).get("budget_tokens")
    if wanted is None or wanted < cap:
        return config
    if cap <= _LEAST_BUDGET:
        raise ProviderError(f"with --reasoning-effort, Anthropic needs --max-tokens above {_LEAST_BUDGET}")
    budget = max(cap - _LEAST_BUDGET, _LEAST_BUDGET)
    exchange.changes.append(
        f"The thinking budget of {wanted:,} tokens was lowered to {budget:,}, to fit --max-tokens {cap}."
    )
    return config.model_copy(update={"reasoning_tokens": budget})


def _wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    if name not in vars(owner):
        setattr(owner, name, partial(wrapper, getattr(owner, name)))


async def _create_chat(create: Callable[..., Any], /, **request: Any) -> Any:
    exchange = current_exchange.get() or Exchange()
    if exchange.json_mode:
        request["response_format"] = exchange.sent["response_format"] = JSON_OBJECT
    if not exchange.image_detail:
        for message in request["messages"]:
            for part in message["content"] if isinstance(message.get("content"), list) else ():
                part.get("image_url", {}).pop("detail", None)
    answer = await create(**request)
    # Inspect cannot read an answer with no message, and its TypeError would hide the provider's own words.
    if hasattr(answer, "model_dump") and not (answer.choices and answer.choices[0].message):
        raise ProviderError(str(failure_in_chat(answer.model_dump(warnings=False))), retry=True)
    return answer


async def _create_response(create: Callable[..., Any], /, **request: Any) -> Any:
    if (exchange := current_exchange.get()) and exchange.json_mode:
        request["text"] = (request.get("text") or {}) | {"format": JSON_OBJECT}
        exchange.sent["response_format"] = JSON_OBJECT
    return await create(**request)


def _google_client(make: Callable[[Any], Any], options: Any = None) -> Any:
    """Google's client is made anew for each request, on aiohttp or on httpx."""
    if options is not None:
        staying = {"allow_redirects": False, "follow_redirects": False}
        options.async_client_args = (options.async_client_args or {}) | staying
        if (exchange := current_exchange.get()) and exchange.json_mode:
            options.extra_body = {"generationConfig": {"responseMimeType": "application/json"}}
            exchange.sent["response_mime_type"] = "application/json"
    return make(options)

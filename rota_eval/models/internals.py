"""All that we use of Inspect beyond its public API, because it has no setting for these things.

tests/rota_eval/models/test_inspect_internals.py says which of them a version of Inspect has changed.
"""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from inspect_ai.model import GenerateConfig, Model, ModelName
from inspect_ai.model._generate_config import active_generate_config

from rota_eval.models.failures import ProviderError, failure_in_chat
from rota_eval.models.setup import JSON_OBJECT
from rota_eval.models.wire import Exchange, current_exchange

_CLIENTS_TIMEOUT = 600


def running_config() -> GenerateConfig:
    """Return the running task's config, which Inspect applies only to the model that it was given."""
    return active_generate_config()


def speaks_openai(model: Model) -> bool:
    """Return whether the model's provider sends its requests with OpenAI's client."""
    if ModelName(model).api in ("vllm", "sglang"):  # these may make their client at the first request
        return True
    openai = sys.modules.get("openai")
    return openai is not None and isinstance(_client(model), openai.AsyncOpenAI)


def uses_responses_api(model: Model) -> bool:
    """Return whether the requests go to OpenAI's Responses API, and not to chat completions."""
    return bool(getattr(model.api, "responses_api", False))


def thinking_budget(model: Model, config: GenerateConfig) -> int | None:
    """Return the tokens of thinking that Inspect would ask of Anthropic, if this model takes a budget."""
    api: Any = model.api
    budget: int | None = api.completion_config(config)[0].get("thinking", {}).get("budget_tokens")
    return budget


def client_keys(model: Model) -> list[Any]:
    """Return the secrets that the provider's client may have found by itself."""
    return [getattr(_client(model), name, None) for name in ("api_key", "auth_token")]


def adjust_client(model: Model, timeout: int | None) -> None:
    """Make the provider's client follow the current exchange, and neither retry nor follow a redirect.

    Client arguments cannot do this: vLLM's and Ollama's providers pass none on, and under `inspect eval` the
    client is not ours to make.
    """
    client, provider = _client(model), ModelName(model).api
    if hasattr(client, "max_retries"):
        client.max_retries = 0
        if timeout is not None and timeout > _CLIENTS_TIMEOUT:
            client.timeout = timeout
    http: Any = getattr(client, "_client", None)
    if hasattr(http, "follow_redirects"):
        http.follow_redirects = False
    if client is not None and speaks_openai(model):
        _wrap(client.chat.completions, "create", _create_chat)
        _wrap(client.responses, "create", _create_response)
    elif provider == "google":
        _wrap(model.api, "model_client", _google_client)
    elif provider == "mockllm":
        _wrap(model.api, "count_text_tokens", _count_without_vocabulary)


def _client(model: Model) -> Any:
    return getattr(model.api, "client", None)


def _wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    if name not in vars(owner):
        setattr(owner, name, partial(wrapper, getattr(owner, name)))


async def _create_chat(create: Callable[..., Any], /, **request: Any) -> Any:
    if not (current_exchange.get() or Exchange()).image_detail:
        for message in request["messages"]:
            for part in message["content"] if isinstance(message.get("content"), list) else ():
                part.get("image_url", {}).pop("detail", None)
    answer = await create(**_with_cache_choice(request))
    # Inspect cannot read an answer with no message, and its TypeError would hide the provider's own words.
    if hasattr(answer, "model_dump") and not (answer.choices and answer.choices[0].message):
        raise ProviderError(str(failure_in_chat(answer.model_dump(warnings=False))), retry=True)
    return answer


async def _create_response(create: Callable[..., Any], /, **request: Any) -> Any:
    """Inspect passes no `text` of `extra_body` on to the Responses API."""
    if (exchange := current_exchange.get()) and exchange.json_mode:
        request["text"] = (request.get("text") or {}) | {"format": JSON_OBJECT}
        exchange.sent["response_format"] = JSON_OBJECT
    return await create(**_with_cache_choice(request))


def _with_cache_choice(request: dict[str, Any]) -> dict[str, Any]:
    """In explicit mode OpenAI caches only up to a marked place, and we mark none."""
    if not (current_exchange.get() or Exchange()).declines_cache:
        return request
    options = {"prompt_cache_options": {"mode": "explicit"}}
    return request | {"extra_body": options | (request.get("extra_body") or {})}


def _google_client(make: Callable[[Any], Any], options: Any = None) -> Any:
    """Google's client is made anew for each request, on aiohttp or on httpx."""
    if options is not None:
        staying = {"allow_redirects": False, "follow_redirects": False}
        options.async_client_args = (options.async_client_args or {}) | staying
        if (exchange := current_exchange.get()) and exchange.json_mode:
            options.extra_body = {"generationConfig": {"responseMimeType": "application/json"}}
            exchange.sent["response_mime_type"] = "application/json"
    return make(options)


async def _count_without_vocabulary(count: Callable[[str], Any], text: str) -> int:
    """Inspect's mock model would download a vocabulary to count its tokens."""
    return len(text) // 4

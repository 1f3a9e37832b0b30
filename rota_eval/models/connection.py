"""An Inspect model whose retries are bounded, whose errors hold no key, and which fetches nothing else."""

import os
import random
import re
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from typing import Any

from inspect_ai.model import GenerateConfig, Model, ModelCall, get_model

from rota.errors import RotaError
from rota_eval.models.addresses import Address
from rota_eval.models.setup import Limits, ModelSetup, missing_extra

_LONGEST_WAIT = 60
_CLIENTS_TIMEOUT = 600
_SHORTEST_KEY = 6
_NO_KEY = "none"
_SAMPLING_FIELD = re.compile(
    r"temperature|seed|top_?p|max_?\w*tokens|reasoning\w*|thinking\w*|output_config", re.I
)

# Set to a dict, this gets the sampling settings of each answered request, as Inspect put them on the wire.
sent_settings: ContextVar[dict[str, Any] | None] = ContextVar("sent_settings", default=None)


class ProviderError(Exception):
    """A request failed, which says nothing about the model's skill."""

    def __init__(self, message: str, retry: Any = False) -> None:
        super().__init__(message)
        self.retry = retry


def bounded_config(limits: Limits, **sampling: Any) -> GenerateConfig:
    return GenerateConfig(
        max_connections=limits.concurrency,
        max_retries=limits.retries,
        attempt_timeout=limits.timeout,
        **sampling,
    )


def connect(setup: ModelSetup, address: Address) -> Model:
    """Makes the client. Sends nothing."""
    arguments = dict(setup.model_args)
    if address.may_need_no_key and not os.environ.get(address.key_variable):
        arguments["api_key"] = _NO_KEY  # the clients insist on one
    if address.provider == "openai" and not address.is_providers_own_model:
        arguments.setdefault("responses_api", False)
    if address.provider == "vllm":
        arguments["lazy_init"] = False
    # Inspect's last resort for every provider, which a user of `rota eval` has not chosen.
    os.environ.pop("INSPECT_EVAL_MODEL_BASE_URL", None)
    try:
        config = bounded_config(setup.limits, **setup.sampling)
        return get_model(address.name, config=config, base_url=address.base_url, memoize=False, **arguments)
    except Exception as error:
        text = " ".join(re.sub(r"\[/?(bold|blue)\]|ERROR: ", "", str(error).replace("\n\n", ". ")).split())
        if "pip install" in text and address.provider in ("openai", "openai-api", "anthropic", "google"):
            raise missing_extra(f"the {address.provider} client") from None
        raise RotaError(f"Cannot set up {setup.model}: {text}") from None


def guard(model: Model) -> None:
    """Put our rules, for which Inspect has no settings, between its retry loop and the provider's client."""
    api: Any = model.api
    if "generate" in vars(api):
        return
    send, classify = api.generate, api.should_retry

    async def generate(*arguments: Any, **keywords: Any) -> Any:
        _restrain(getattr(api, "client", None), keywords.get("config", model.config).attempt_timeout)
        try:
            result = await send(*arguments, **keywords)
        except Exception as error:
            result = error, None
        output, call = result if isinstance(result, tuple) else (result, None)
        if isinstance(output, Exception):
            # A server may quote the key in its error, which Inspect would log. Only the clean text goes on.
            message = _without_keys(describe_error(output), api)
            if call is not None:
                call.response = {"error": message}
            raise ProviderError(message, classify(output))
        if call is not None and (sent := sent_settings.get()) is not None:
            sent.update(_sampling_fields(call))
        return result

    async def count_text_tokens(text: str) -> int:
        return len(text) // 4  # Inspect's own estimate downloads a vocabulary

    api.generate, api.count_text_tokens = generate, count_text_tokens
    api.should_retry = lambda error: error.retry if isinstance(error, ProviderError) else classify(error)
    api.retry_wait = lambda: _seconds_before_retry
    if hasattr(api, "model_client"):
        api.model_client = partial(_google_client, api.model_client)


def _google_client(make: Callable[[Any], Any], options: Any = None) -> Any:
    """Google's client is made for each request, on aiohttp or on httpx. Neither may follow a redirect."""
    if options is not None:
        staying = {"allow_redirects": False, "follow_redirects": False}
        options.async_client_args = (options.async_client_args or {}) | staying
    return make(options)


def _restrain(client: Any, timeout: int | None) -> None:
    """The OpenAI and Anthropic clients have retries and a time-out of their own, and follow redirects."""
    if hasattr(client, "max_retries"):
        client.max_retries = 0
        if timeout is not None and timeout > _CLIENTS_TIMEOUT:
            client.timeout = timeout
    if hasattr(http := getattr(client, "_client", None), "follow_redirects"):
        http.follow_redirects = False  # type: ignore[union-attr]


def _seconds_before_retry(state: Any) -> float:
    asked = getattr(getattr(state.outcome.exception(), "retry", None), "retry_after", None)
    backoff = 2 ** min(state.attempt_number, 10) * random.uniform(0.5, 1)
    return float(min(backoff if asked is None else asked, _LONGEST_WAIT))


def describe_error(error: BaseException) -> str:
    if isinstance(error, ProviderError):
        return str(error)
    cause = f" ({error.__cause__})" if error.__cause__ and str(error.__cause__) else ""
    return f"{type(error).__name__}: {error}{cause}"


def _without_keys(text: str, api: Any) -> str:
    client = getattr(api, "client", None)
    for key in (api.api_key, getattr(client, "api_key", None), getattr(client, "auth_token", None)):
        # Piece by piece, because a key with a stray line break is quoted in escaped form.
        for piece in key.split() if isinstance(key, str) else ():
            if len(piece) >= _SHORTEST_KEY:
                text = text.replace(piece, "[key]")
    return " ".join(text.split())[:600]


def _sampling_fields(call: ModelCall) -> dict[str, Any]:
    fields = dict(call.request)
    for nested in ("generation_config", "extra_body"):
        if isinstance(inner := fields.get(nested), dict):
            fields |= inner
    return {
        name: value for name, value in fields.items() if _SAMPLING_FIELD.fullmatch(name) and value is not None
    }

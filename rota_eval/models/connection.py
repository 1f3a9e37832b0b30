"""An Inspect model whose retries are bounded, whose errors hold no key, and which fetches nothing else."""

import json
import os
import re
from typing import Any

from inspect_ai.model import GenerateConfig, Model, ModelCall, get_model

from rota.errors import RotaError
from rota_eval.models.addresses import Address
from rota_eval.models.failures import (
    ProviderError,
    describe_error,
    failure_in_output,
    seconds_before_retry,
    wait_in_body,
    with_advice,
)
from rota_eval.models.setup import Limits, ModelSetup, missing_extra
from rota_eval.models.wire import (
    Exchange,
    adjust_client,
    current_exchange,
    fit_thinking_budget,
    has_json_mode,
)

_SHORTEST_KEY = 6
_NO_KEY = "none"
_SAMPLING_FIELD = re.compile(
    r"temperature|seed|top_?p|max_?\w*tokens|reasoning\w*|thinking\w*|output_config", re.I
)


def bounded_config(limits: Limits, **sampling: Any) -> GenerateConfig:
    """Return a config with our limits. Inspect's own defaults retry and wait for ever."""
    return GenerateConfig(
        max_connections=limits.concurrency,
        max_retries=limits.retries,
        attempt_timeout=limits.timeout,
        **sampling,
    )


def connect(setup: ModelSetup, address: Address) -> Model:
    """Make the model's client, without sending anything. Raises `RotaError` if that cannot be done."""
    arguments = dict(setup.model_args)
    if address.may_need_no_key and not os.environ.get(address.key_variable):
        arguments["api_key"] = _NO_KEY  # the clients insist on one
    if address.provider == "openai" and not address.is_providers_own_model:
        arguments.setdefault("responses_api", False)
    if address.provider == "vllm":
        arguments["lazy_init"] = False
        _forget_vllm_addresses()
    # Inspect's last resort for every provider, which a user of `rota eval` has not chosen.
    os.environ.pop("INSPECT_EVAL_MODEL_BASE_URL", None)
    try:
        config = bounded_config(setup.limits, **setup.sampling)
        model = get_model(address.name, config=config, base_url=address.base_url, memoize=False, **arguments)
    except Exception as error:
        text = " ".join(re.sub(r"\[/?(bold|blue)\]|ERROR: ", "", str(error).replace("\n\n", ". ")).split())
        if "pip install" in text and address.provider in ("openai", "openai-api", "anthropic", "google"):
            raise missing_extra(f"the {address.provider} client") from None
        raise RotaError(f"Cannot set up {setup.model}: {with_advice(text)}") from None
    check_json_mode(setup, model)
    return model


def _forget_vllm_addresses() -> None:
    """Inspect remembers a server by its model's name, so a second run would ask the first run's server."""
    from inspect_ai.model._providers._vllm_lora import _vllm_servers

    for name in [name for name, server in _vllm_servers.items() if server.process is None]:
        del _vllm_servers[name]


def check_json_mode(setup: ModelSetup, model: Model) -> None:
    """Raise `RotaError` if JSON mode was asked of a provider that has none."""
    if setup.json_mode and setup.protocol != "paper" and not has_json_mode(model.api):
        raise RotaError(f"The provider of {model} has no JSON mode. Leave out --json-mode.")


def guard(model: Model) -> None:
    """Put our rules, for which Inspect has no settings, between its retry loop and the provider's client."""
    api: Any = model.api
    if "generate" in vars(api):
        return
    send, classify = api.generate, api.should_retry

    async def generate(input: Any, tools: Any, tool_choice: Any, config: GenerateConfig) -> Any:
        exchange = current_exchange.get() or Exchange()
        adjust_client(api, config.attempt_timeout)
        try:
            result = await send(input, tools, tool_choice, fit_thinking_budget(api, config, exchange))
        except Exception as error:
            result = error, None
        output, call = result if isinstance(result, tuple) else (result, None)
        exchange.max_tokens, exchange.response = config.max_tokens, (call and call.response) or {}
        if not isinstance(output, Exception) and (failure := failure_in_output(output, exchange.response)):
            output = ProviderError(failure, retry=True)
        if isinstance(output, Exception):
            # A server may quote the key in its error, which Inspect would log. Only the clean text goes on.
            message = _without_keys(describe_error(output), api)
            if call is not None:
                call.response = {"error": message}
            advised, retry = with_advice(message), should_retry(output)
            wait = wait_in_body(output) or getattr(retry, "retry_after", None)
            # What the user has to put right does not pass by itself, whatever its HTTP status.
            raise ProviderError(advised, retry if advised == message else False, wait)
        if call is not None:
            exchange.sent |= _sampling_fields(call)
        return result

    def should_retry(error: Exception) -> Any:
        if isinstance(error, ProviderError):
            return error.retry
        return isinstance(error, json.JSONDecodeError) or classify(error)

    async def count_text_tokens(text: str) -> int:
        return len(text) // 4  # Inspect's own estimate downloads a vocabulary

    api.generate, api.count_text_tokens, api.should_retry = generate, count_text_tokens, should_retry
    api.retry_wait = lambda: _wait


def _wait(state: Any) -> float:
    return seconds_before_retry(state.outcome.exception(), state.attempt_number)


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

"""A provider of Inspect's that wraps another, and puts our rules between the retry loop and the client."""

import json
import re
from functools import lru_cache
from typing import Any

from inspect_ai.model import (
    ChatMessage,
    GenerateConfig,
    Model,
    ModelAPI,
    ModelCall,
    ModelName,
    get_model,
    modelapi,
)
from inspect_ai.tool import ToolChoice, ToolInfo

from rota_eval.models import internals
from rota_eval.models.failures import (
    ProviderError,
    describe_error,
    failure_in_output,
    seconds_before_retry,
    wait_in_body,
    with_advice,
)
from rota_eval.models.setup import JSON_OBJECT, writes_cache_unasked
from rota_eval.models.wire import Exchange, current_exchange

# The providers that speak both of OpenAI's APIs, and take the argument `responses_api`.
WITH_TWO_APIS = ("openai", "openai-api")

_SHORTEST_KEY = 6
# Anthropic's least thinking budget, and also what is kept free for the answer.
_LEAST_BUDGET = 1024
_SAMPLING_FIELD = re.compile(
    r"temperature|seed|top_?p|max_?\w*tokens|reasoning\w*|thinking\w*|output_config|response_format", re.I
)
# The public methods of `ModelAPI` that we answer ourselves. The wrapped provider answers all the others.
_OURS = {"generate", "should_retry", "retry_wait", "count_text_tokens"}


@lru_cache(maxsize=8)
def guarded(model: Model, responses_api: bool | None = None) -> Model:
    """Return the model behind our rules. Inspect's log names its requests `rota-guard/PROVIDER/NAME`.

    `responses_api` chooses between OpenAI's two APIs, where the provider has both.
    """
    is_other_api = responses_api not in (None, internals.uses_responses_api(model))
    if is_other_api and ModelName(model).api in WITH_TWO_APIS:
        arguments: dict[str, Any] = model.model_args | {"responses_api": responses_api}
        address, key = model.api.base_url, model.api.api_key
        model = get_model(
            str(model), config=model.config, base_url=address, api_key=key, memoize=False, **arguments
        )
    return Model(GuardedAPI(model), model.config)


@modelapi(name="rota-guard")
class GuardedAPI(ModelAPI):
    """Retries failures that look like answers, waits as asked, and lets no key into an error."""

    def __init__(self, wrapped: Model) -> None:
        super().__init__(str(wrapped), wrapped.api.base_url)
        self._wrapped, self._provider = wrapped, ModelName(wrapped).api
        for name, member in vars(ModelAPI).items():
            if callable(member) and not name.startswith("_") and name not in _OURS:
                setattr(self, name, getattr(wrapped.api, name))

    async def generate(
        self, input: list[ChatMessage], tools: list[ToolInfo], tool_choice: ToolChoice, config: GenerateConfig
    ) -> Any:
        """Send one request, and raise `ProviderError` unless the answer is the model's own."""
        exchange = current_exchange.get() or Exchange()
        internals.adjust_client(self._wrapped, config.attempt_timeout)
        result: Any
        try:
            result = await self._wrapped.api.generate(input, tools, tool_choice, self._fit(config, exchange))
        except Exception as error:
            result = error, None
        output, call = result if isinstance(result, tuple) else (result, None)
        exchange.max_tokens, exchange.response = config.max_tokens, (call and call.response) or {}
        if not isinstance(output, Exception) and (failure := failure_in_output(output, exchange.response)):
            output = ProviderError(failure, retry=True)
        if isinstance(output, Exception):
            # A server may quote the key in its error, which Inspect would log. Only the clean text goes on.
            message = self._without_keys(describe_error(output))
            if call is not None:
                call.response = {"error": message}
            advised, retry = with_advice(message), self.should_retry(output)
            wait = wait_in_body(output) or getattr(retry, "retry_after", None)
            # What the user has to put right does not pass by itself, whatever its HTTP status.
            raise ProviderError(advised, retry if advised == message else False, wait)
        if call is not None:
            exchange.sent |= _sampling_fields(call)
        return result

    def should_retry(self, ex: Exception) -> Any:
        """Say whether another attempt may help."""
        if isinstance(ex, ProviderError):
            return ex.retry
        return isinstance(ex, json.JSONDecodeError) or self._wrapped.api.should_retry(ex)

    def retry_wait(self) -> Any:
        """Give the rule for the wait between attempts."""
        return lambda state: seconds_before_retry(state.outcome.exception(), state.attempt_number)

    async def count_text_tokens(self, text: str) -> int:
        """Estimate by length, because Inspect's own estimate downloads a vocabulary."""
        return len(text) // 4

    def _fit(self, config: GenerateConfig, exchange: Exchange) -> GenerateConfig:
        """Return the config with what this request and this provider need."""
        model, changes = self._wrapped, GenerateConfig()
        if config.cache_prompt is None and not exchange.is_continued:
            changes.cache_prompt = False  # writing to a cache costs extra
        is_off = False in (config.cache_prompt, changes.cache_prompt)
        exchange.declines_cache = is_off and writes_cache_unasked(str(model))
        if self._provider == "openai" and config.reasoning_summary is None:
            changes.reasoning_summary = "none"  # or Inspect pays for a probe, to learn if it may ask for one
        if exchange.json_mode and internals.speaks_openai(model) and not internals.uses_responses_api(model):
            changes.extra_body = (config.extra_body or {}) | {"response_format": JSON_OBJECT}
        if self._provider == "anthropic" and config.max_tokens is not None:
            wanted = internals.thinking_budget(model, config)
            changes.reasoning_tokens = _lowered_budget(wanted, config.max_tokens, exchange)
        return config.merge(changes)

    def _without_keys(self, text: str) -> str:
        for key in (self._wrapped.api.api_key, *internals.client_keys(self._wrapped)):
            # Piece by piece, because a key with a stray line break is quoted in escaped form.
            for piece in key.split() if isinstance(key, str) else ():
                if len(piece) >= _SHORTEST_KEY:
                    text = text.replace(piece, "[key]")
        return " ".join(text.split())[:600]


def _lowered_budget(wanted: int | None, cap: int, exchange: Exchange) -> int | None:
    """Return a thinking budget below the token cap, as Anthropic requires, or None if `wanted` is one."""
    if wanted is None or wanted < cap:
        return None
    if cap <= _LEAST_BUDGET:
        raise ProviderError(f"with --reasoning-effort, Anthropic needs --max-tokens above {_LEAST_BUDGET}")
    budget = max(cap - _LEAST_BUDGET, _LEAST_BUDGET)
    exchange.changes.append(
        f"The thinking budget of {wanted:,} tokens was lowered to {budget:,}, to fit --max-tokens {cap}."
    )
    return budget


def _sampling_fields(call: ModelCall) -> dict[str, Any]:
    fields = dict(call.request)
    for nested in ("generation_config", "extra_body"):
        if isinstance(inner := fields.get(nested), dict):
            fields |= inner
    return {
        name: value for name, value in fields.items() if _SAMPLING_FIELD.fullmatch(name) and value is not None
    }

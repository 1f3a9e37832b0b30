"""Where a model's requests go. Nothing is sent to an address that the user did not choose."""

import os
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from rota.errors import RotaError

# Inspect's providers whose name says who gets the request, or that run in this process.
_NAMED = frozenset(
    "openai anthropic google azureai bedrock cloudflare deepseek fireworks grok groq hf "  # noqa: SIM905
    "hf-inference-providers meta mistral mockllm moonshot openrouter perplexity sagemaker sambanova "
    "together".split()
)
# Kinds of server, each with the address it often has. Inspect would try that, or start a server itself.
_SERVERS = {
    "openai-api": "http://localhost:8000/v1",
    "vllm": "http://localhost:8000/v1",
    "sglang": "http://localhost:30000/v1",
    "ollama": "http://localhost:11434/v1",
    "llama-cpp-python": "http://localhost:8000/v1",
    "litellm-proxy": "http://localhost:4000",
}
# `openai/NAME` is also a common way to name a local model, and `google/gemma-3` is a repository's name.
_OWN_MODELS = {
    "openai": re.compile(r"gpt-(?!oss)|chatgpt-|o\d|ft:|azure/|bedrock/"),
    "anthropic": re.compile(r"claude-|azure/|bedrock/|vertex/"),
    "google": re.compile(r"(models/)?gemini-|vertex/"),
}
_PLAIN_SERVICE = "rota"
_SECRET_ARGUMENT = re.compile(r"key|secret|password|credential|auth|header|token$|url|endpoint|port", re.I)


@dataclass(frozen=True)
class Address:
    """Where a model is served. `name` is Inspect's name for it; with no `base_url`, its provider has it."""

    name: str
    base_url: str | None
    key_variable: str

    @property
    def provider(self) -> str:
        """Inspect's name for the provider, such as "openai"."""
        return self.name.partition("/")[0]

    @property
    def is_providers_own_model(self) -> bool:
        """Whether the name alone says who serves the model, so that no address is needed."""
        pattern = _OWN_MODELS.get(self.provider)
        return self.provider in _NAMED and (not pattern or bool(pattern.match(self.name.partition("/")[2])))

    @property
    def may_need_no_key(self) -> bool:
        """Whether this is a server that the user named, and not a cloud that finds its own credentials."""
        is_cloud = self.name.split("/")[1] in ("azure", "bedrock", "vertex")
        return self.base_url is not None and self.provider in (*_SERVERS, *_OWN_MODELS) and not is_cloud


def resolve_address(model: str, base_url: str | None) -> Address:
    """Return where this model is served. Raises `RotaError` if the user has not said."""
    provider, _, rest = model.partition("/")
    if not model.strip() or model.endswith("/"):
        raise RotaError(f"{model!r} is not a model's name. Give one such as openai/gpt-5.")
    if not rest or provider not in _NAMED | _SERVERS.keys():
        provider, rest = "openai-api", f"{_PLAIN_SERVICE}/{model}"
    elif provider == "openai-api" and "/" not in rest:
        rest = f"{_PLAIN_SERVICE}/{rest}"
    service = rest.partition("/")[0] if provider == "openai-api" else provider
    prefix = service.upper().replace("-", "_")
    source = "--base-url" if base_url is not None else f"{prefix}_BASE_URL"
    if base_url is None:
        base_url = os.environ.get(source) or None
    address = Address(f"{provider}/{rest}", base_url, f"{prefix}_API_KEY")
    if base_url is not None:
        check_url(base_url, source, address.key_variable, _SERVERS["openai-api"])
    elif not address.is_providers_own_model:
        example = _SERVERS.get(provider, _SERVERS["openai-api"])
        raise RotaError(
            f"There is no address for the model {model}, and none is assumed. Give its server with "
            f"--base-url (such as {example}) or {source}. A hosted model is named with its provider: "
            "openai/gpt-..., anthropic/claude-... or google/gemini-..."
        )
    return address


def check_model_args(names: list[str]) -> None:
    """Raise `RotaError` if an argument's name suggests a key or an address, which a run must not record."""
    for name in names:
        if _SECRET_ARGUMENT.search(name):
            raise RotaError(
                f"--model-arg {name} is refused. Keys go in the environment, and the address in --base-url."
            )


def check_url(url: str, source: str, key_variable: str, example: str) -> None:
    """Refuse all but a plain web address. The messages never repeat the URL, which may hold a key."""
    try:
        parts = urlsplit(url)
        is_web_address = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_web_address = False
    if not is_web_address:
        raise RotaError(f"{source} must be an http or https address, such as {example}.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise RotaError(f"{source} must hold no password and no query. Put the key in {key_variable}.")

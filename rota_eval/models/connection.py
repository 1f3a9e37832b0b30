"""Making an Inspect model whose retries are bounded, and which asks only the address that was chosen."""

import os
import re
from typing import Any

from inspect_ai.model import GenerateConfig, Model, ModelName, get_model

from rota.errors import RotaError
from rota_eval.models.addresses import Address
from rota_eval.models.failures import with_advice
from rota_eval.models.internals import speaks_openai
from rota_eval.models.setup import Limits, ModelSetup, missing_extra

_NO_KEY = "none"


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
    if address.provider == "anthropic":
        arguments.setdefault("cache_ttl", "5m")  # Inspect may otherwise go over to a dearer cache
    # Inspect's last resort for every provider, which a user of `rota eval` has not chosen.
    os.environ.pop("INSPECT_EVAL_MODEL_BASE_URL", None)
    try:
        if address.provider == "vllm":
            # Inspect remembers a server by its model's name until a model of that name is closed.
            get_model(address.name, base_url=address.base_url, memoize=False).api.close()
        config = bounded_config(setup.limits, **setup.sampling)
        model = get_model(address.name, config=config, base_url=address.base_url, memoize=False, **arguments)
    except Exception as error:
        text = " ".join(re.sub(r"\[/?(bold|blue)\]|ERROR: ", "", str(error).replace("\n\n", ". ")).split())
        if "pip install" in text and address.provider in ("openai", "openai-api", "anthropic", "google"):
            raise missing_extra(f"the {address.provider} client") from None
        raise RotaError(f"Cannot set up {setup.model}: {with_advice(text)}") from None
    check_json_mode(setup, model)
    return model


def has_json_mode(model: Model) -> bool:
    """Return whether the model's provider can be asked to answer with a JSON object."""
    return speaks_openai(model) or ModelName(model).api == "google"


def check_json_mode(setup: ModelSetup, model: Model) -> None:
    """Raise `RotaError` if JSON mode was asked of a provider that has none."""
    if setup.json_mode and setup.protocol != "paper" and not has_json_mode(model):
        raise RotaError(f"The provider of {model} has no JSON mode. Leave out --json-mode.")

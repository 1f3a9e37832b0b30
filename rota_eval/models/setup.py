"""The choices that make a model's run, and which of them may change when it is resumed."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from rota.errors import RotaError
from rota_eval.runs.spending import raise_token_cap
from rota_eval.runs.store import Run

AGENTS = ("react", "magentic")
PAPER_SAMPLING: dict[str, Any] = {"temperature": 0.0, "max_tokens": 8192}
REACT_LOOKS = 4
MAGENTIC_ROUNDS, MAGENTIC_RESETS, SPECIALIST_LOOKS = 4, 1, 1
JSON_OBJECT = {"type": "json_object"}
PRICES = ("input", "output", "cache_read", "cache_write")

# From Anthropic's price list. Its other models read their cache at 0.1 times the price of input.
_CHEAPER_READS = {r"(fable|mythos)-5[-.]1\b": 0.025, r"(opus|sonnet)-5[-.]5\b": 0.05}
_GEMINI_3_OR_LATER = re.compile(r"gemini-([3-9]|\d\d)")
_GEMINI_LOOPS = (
    "Google warns that Gemini 3 may loop or reason worse at a temperature below 1. To follow its advice, "
    "give --temperature 1."
)

# Inspect keeps these providers' other arguments for a server that it would start itself.
_ARGUMENTS_IN_USE = {
    "vllm": {"client_timeout", "is_mistral", "lazy_init", "retry_delay"},
    "sglang": {"retry_delay"},
}


@dataclass(frozen=True)
class Limits:
    """How many requests are open at once, how often one is repeated, and the seconds for one attempt."""

    concurrency: int = 4
    retries: int = 5
    timeout: int = 600


# The default limits of each protocol.
PROTOCOLS = {"default": Limits(), "paper": Limits(retries=2, timeout=1500)}


@dataclass(frozen=True)
class ModelSetup:
    """A model, and how it is asked.

    `system` is the system message. `sampling` holds fields of Inspect's `GenerateConfig`, where None leaves
    one out of the request. `prices` are US dollars for a million tokens, by the names in `PRICES`.
    """

    model: str
    system: str
    agent: str | None = None
    sampling: dict[str, Any] = field(default_factory=PAPER_SAMPLING.copy)
    model_args: dict[str, Any] = field(default_factory=dict)
    base_url: str | None = None
    limits: Limits = field(default_factory=Limits)
    prices: dict[str, float] | None = None
    protocol: str = "default"
    json_mode: bool = False

    @property
    def player(self) -> str:
        """The name that the run and its reports give the model, with its agent."""
        return self.model if self.agent is None else f"{self.model} + {self.agent}"

    @property
    def is_gemini_3(self) -> bool:
        """Whether the model is Gemini 3 or a later one, from any provider."""
        return _GEMINI_3_OR_LATER.search(self.model) is not None

    def billed_prices(self) -> dict[str, float] | None:
        """Return the prices. Those of the prompt cache that were not given follow from the price of input."""
        if self.prices is None or not ("claude" in self.model or writes_cache_unasked(self.model)):
            return self.prices
        reading = next((it for name, it in _CHEAPER_READS.items() if re.search(name, self.model)), 0.1)
        writing = 2 if self.model_args.get("cache_ttl") == "1h" else 1.25
        shares = {"cache_read": reading, "cache_write": writing}
        return {name: share * self.prices["input"] for name, share in shares.items()} | self.prices

    def warnings(self) -> list[str]:
        """Return a sentence for each setting that the model's maker advises against."""
        temperature = self.sampling.get("temperature")
        return [_GEMINI_LOOPS] if self.is_gemini_3 and temperature is not None and temperature < 1 else []

    def settings(self) -> dict[str, Any]:
        """Return all that may change the model's play, and so is compared on resume."""
        return {
            "model": self.model,
            "agent": self.agent,
            "protocol": self.protocol,
            "json_mode": self.json_mode,
            **self.sampling,
            "model_args": self.model_args,
            "prompt": self.system,
        }

    def carry_on(self, run: Run) -> Run:
        """Return a stored run as this setup resumes it: with a higher token cap, if one is now given."""
        # Runs from before these two settings existed had these values.
        settings = {"protocol": "default", "json_mode": False} | run.settings
        raise_token_cap(settings, notes := dict(run.notes), self.sampling["max_tokens"], len(run.scored))
        return replace(run, settings=settings, notes=notes)

    def check_arguments(self, earlier: Run | None) -> None:
        """Refuse arguments that would have no effect, unless the stored run was begun with them."""
        is_as_begun = earlier and earlier.settings.get("model_args") == self.model_args
        if (unused := self._unused_arguments()) and not is_as_begun:
            raise RotaError(
                f"--model-arg {unused[0]} would have no effect on a server that is already running. Set it "
                "on the server or, for an argument of the client, name the model openai-api/LAB/NAME. "
                "For JSON mode, give --json-mode."
            )

    def departures(self) -> list[str]:
        """Return a sentence for each way in which the requests are not what the settings suggest."""
        sentences = [
            f"--model-arg {name} has no effect, and is not sent." for name in self._unused_arguments()
        ]
        if self.protocol == "paper":
            sentences += [
                f"The run set {name} to {value}, unlike the paper's protocol."
                for name, value in self.sampling.items()
                if value != PAPER_SAMPLING.get(name)
            ]
        return sentences

    def _unused_arguments(self) -> list[str]:
        in_use = _ARGUMENTS_IN_USE.get(self.model.partition("/")[0])
        return [] if in_use is None else sorted(self.model_args.keys() - in_use)


def writes_cache_unasked(model: str) -> bool:
    """Say whether this is GPT-5.6 or later, which bills for a prompt cache unless told to write none."""
    version = re.search(r"\bgpt-(\d)(?:\.(\d+))?\b", model)
    return version is not None and (int(version[1]), int(version[2] or 0)) >= (5, 6)


def missing_extra(what: str) -> RotaError:
    """Return the error for a library of the `eval` extra that is not installed."""
    return RotaError(
        f'--model needs {what}, from the `eval` extra. In a clone, run: pip install -e ".[eval]"'
    )

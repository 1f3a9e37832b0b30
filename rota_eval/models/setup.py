"""The choices that make a model run, and the way in to the parts that need the `eval` extra."""

import importlib.util
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rota.errors import RotaError
from rota_eval.evaluation import Plan
from rota_eval.runs import Run

AGENTS = ("react", "magentic")
PAPER_SAMPLING: dict[str, Any] = {"temperature": 0.0, "max_tokens": 8192}
REACT_LOOKS = 4
MAGENTIC_ROUNDS, MAGENTIC_RESETS, SPECIALIST_LOOKS = 4, 1, 1


@dataclass(frozen=True)
class Limits:
    """Inspect's own defaults retry and wait for ever. `timeout` is in seconds, for one attempt."""

    concurrency: int = 4
    retries: int = 5
    timeout: int = 600


@dataclass(frozen=True)
class ModelSetup:
    """`sampling` holds fields of Inspect's GenerateConfig; None leaves one out of the request."""

    model: str
    system: str
    agent: str | None = None
    sampling: dict[str, Any] = field(default_factory=PAPER_SAMPLING.copy)
    model_args: dict[str, Any] = field(default_factory=dict)
    base_url: str | None = None
    limits: Limits = field(default_factory=Limits)
    prices: dict[str, float] | None = None

    @property
    def player(self) -> str:
        return self.model if self.agent is None else f"{self.model} + {self.agent}"

    def settings(self) -> dict[str, Any]:
        """What may change a model's play, and so must stay the same on resume."""
        return {
            "model": self.model,
            "agent": self.agent,
            **self.sampling,
            "model_args": self.model_args,
            "prompt": self.system,
        }


def evaluate_model(setup: ModelSetup, plan: Plan, folder: Path) -> Run:
    if importlib.util.find_spec("inspect_ai") is None:
        raise missing_extra("Inspect AI")
    # Inspect would take keys and addresses from a .env file in any folder above this one.
    os.environ["PYTHON_DOTENV_DISABLED"] = "1"
    from rota_eval.models.runner import run_model

    return run_model(setup, plan, folder)


def missing_extra(what: str) -> RotaError:
    return RotaError(
        f'--model needs {what}, from the `eval` extra. In a clone, run: pip install -e ".[eval]"'
    )

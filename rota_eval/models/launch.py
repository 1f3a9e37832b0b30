"""The way in to the parts of a model's run that need the `eval` extra."""

import importlib.util
import os
from pathlib import Path

from rota_eval.models.setup import ModelSetup, missing_extra
from rota_eval.runs.evaluation import Plan
from rota_eval.runs.store import Run


def prepare_inspect() -> None:
    """Call this before Inspect is imported. Raises `RotaError` if it is not installed."""
    if importlib.util.find_spec("inspect_ai") is None:
        raise missing_extra("Inspect AI")
    # Inspect would take keys and addresses from a .env file in any folder above this one.
    os.environ["PYTHON_DOTENV_DISABLED"] = "1"


def evaluate_model(setup: ModelSetup, plan: Plan, folder: Path) -> Run:
    """Let a model play the plan's episodes that the run in `folder` still lacks, and return the run."""
    prepare_inspect()
    from rota_eval.models.runner import run_model

    return run_model(setup, plan, folder)

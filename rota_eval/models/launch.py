"""The way in to the parts of a model's run that need the `eval` extra."""

import importlib.util
import os
from pathlib import Path
from typing import TYPE_CHECKING

from rota_eval.models.setup import ModelSetup, missing_extra
from rota_eval.runs.evaluation import Plan, evaluating
from rota_eval.runs.store import Run

if TYPE_CHECKING:
    from rota_eval.models.runner import Runner


def prepare_inspect() -> None:
    """Call this before Inspect is imported. Raises `RotaError` if it is not installed."""
    if importlib.util.find_spec("inspect_ai") is None:
        raise missing_extra("Inspect AI")
    # Inspect would take keys and addresses from a .env file in any folder above this one.
    os.environ["PYTHON_DOTENV_DISABLED"] = "1"


def ready_to_play(setup: ModelSetup) -> "Runner":
    """Set a model up, without sending or writing anything."""
    prepare_inspect()
    from rota_eval.models.runner import Runner

    return Runner(setup)


def evaluate_model(setup: ModelSetup, plan: Plan, folder: Path) -> Run:
    """Let a model play the plan's episodes that the run in `folder` still lacks, and return the run."""
    runner = ready_to_play(setup)
    with evaluating(folder, plan, setup.player, setup.settings(), setup.carry_on) as evaluation:
        runner.play(evaluation, folder)
    return evaluation.run

"""The Dagster instance that `rota build` and `rota dev` share, so that the UI shows every build."""

import os
import sys
from pathlib import Path
from typing import Any

import dagster as dg
import yaml

from rota.files.locks import wait_for_folder
from rota.files.writing import write_durably

OUR_HOME = Path("build/dagster")

# Capturing a step's output would take the progress bars off the terminal.
_NO_LOG_CAPTURE = {
    "module": "dagster.core.storage.noop_compute_log_manager",
    "class": "NoOpComputeLogManager",
}
# These hold for a build's own process, in whatever folder. They are never written to a user's.
_FOR_A_BUILD: dict[str, Any] = {"telemetry": {"enabled": False}, "compute_logs": _NO_LOG_CAPTURE}
_FOR_OUR_FOLDER = {
    **_FOR_A_BUILD,
    "nux": {"enabled": False},  # no newsletter form over the first page
    # A killed build stays "started" in the history, and must not hold up later ones.
    "concurrency": {"runs": {"max_concurrent_runs": -1}},
}


def home_folder() -> Path:
    """Where the history lies."""
    return Path(os.environ.get("DAGSTER_HOME") or OUR_HOME).expanduser().absolute()


def open_instance() -> dg.DagsterInstance:
    """Open the instance at $DAGSTER_HOME or build/dagster. A build can do without, so trouble only warns."""
    home = home_folder()
    try:
        home.mkdir(parents=True, exist_ok=True)
        with wait_for_folder(home / "history"):  # two first builds would both create the databases
            if home.resolve() == OUR_HOME.resolve() and not (home / "dagster.yaml").exists():
                write_durably(home / "dagster.yaml", yaml.safe_dump(_FOR_OUR_FOLDER).encode())
            instance = dg.DagsterInstance.local_temp(str(home), overrides=_FOR_A_BUILD)
            instance.get_runs(limit=1)
    except Exception as error:
        return without_history(home, error)
    return instance


def without_history(home: str | Path, error: BaseException) -> dg.DagsterInstance:
    """Say why the history cannot be kept, and return an instance that lives in memory."""
    cause = str(error).strip().partition("\n")[0]
    print(
        f"rota: this build is left out of Dagster's history, as {home} is unusable: {cause}", file=sys.stderr
    )
    return dg.DagsterInstance.ephemeral(settings={"telemetry": {"enabled": False}})

"""The Dagster instance that `rota build` and `make dev` share, so that the UI shows every build."""

import os
import sys
from pathlib import Path

import dagster as dg

from rota.files.locks import wait_for_folder

DEFAULT_HOME = Path("build/dagster")

_SETTINGS = """\
telemetry:
  enabled: false
# No newsletter form over the first page.
nux:
  enabled: false
# Capturing a step's output would take the progress bars off the terminal.
compute_logs:
  module: dagster.core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
# A killed build stays "started" in the history, and must not hold up later ones.
concurrency:
  runs:
    max_concurrent_runs: -1
"""


def open_instance() -> dg.DagsterInstance:
    """Open the instance at $DAGSTER_HOME or build/dagster. A build can do without, so trouble only warns."""
    home = Path(os.environ.get("DAGSTER_HOME") or DEFAULT_HOME).absolute()
    try:
        home.mkdir(parents=True, exist_ok=True)
        with wait_for_folder(home / "history"):  # two first builds would both create the databases
            settings = home / "dagster.yaml"
            if not settings.exists():
                (draft := home / ".dagster.yaml").write_text(_SETTINGS)
                draft.replace(settings)
            instance = dg.DagsterInstance.from_config(str(home))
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


if __name__ == "__main__":
    open_instance().dispose()

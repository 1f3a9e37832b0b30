"""The Dagster instance that `rota build` and `make dev` share, so that the UI shows every build."""

import os
import sys
from pathlib import Path
from typing import Any

import dagster as dg
from filelock import FileLock
from sqlalchemy.exc import SQLAlchemyError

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
    """The one at $DAGSTER_HOME, else build/dagster. A build does not need it, so trouble only warns."""
    home = Path(os.environ.get("DAGSTER_HOME") or DEFAULT_HOME).absolute()
    try:
        home.mkdir(parents=True, exist_ok=True)
        with FileLock(home / ".lock"):  # two first builds would both create the databases
            settings = home / "dagster.yaml"
            if not settings.exists():
                (draft := home / ".dagster.yaml").write_text(_SETTINGS)
                draft.replace(settings)
            instance = dg.DagsterInstance.from_config(str(home))
            instance.get_runs(limit=1)
    except Exception as error:
        _warn(home, error)
        return dg.DagsterInstance.ephemeral(settings={"telemetry": {"enabled": False}})
    _stop_recording_on_failure(instance, home)
    return instance


def _stop_recording_on_failure(instance: dg.DagsterInstance, home: Path) -> None:
    """On a full disk Dagster would fail the run, and print the SQL of every event that it cannot store."""
    record, broken = instance.handle_new_event, False

    def record_while_possible(*arguments: Any, **keywords: Any) -> None:
        nonlocal broken
        try:
            if not broken:
                record(*arguments, **keywords)
        except (SQLAlchemyError, OSError) as error:
            broken = True
            _warn(home, error)

    instance.handle_new_event = record_while_possible  # type: ignore[method-assign]


def _warn(home: Path, error: Exception) -> None:
    cause = str(error).strip().partition("\n")[0]
    print(
        f"rota: this build is left out of Dagster's history, as {home} is unusable: {cause}", file=sys.stderr
    )


if __name__ == "__main__":
    open_instance().dispose()

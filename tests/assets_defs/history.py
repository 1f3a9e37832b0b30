"""Reading what Dagster has stored of a test's runs."""

from pathlib import Path

import dagster as dg

from assets_defs.definitions import ASSETS, CHECKS

SECRET = 83749201658392017465938271046


def open_history():
    Path("build/dagster").mkdir(parents=True, exist_ok=True)
    return dg.DagsterInstance.local_temp("build/dagster", overrides={"telemetry": {"enabled": False}})


def check_states():
    """Each planned check's latest state. Without a result, Dagster's UI goes by the fate of its run."""
    states = {}
    with open_history() as instance:
        for key in (spec.key for it in [*ASSETS, *CHECKS] for spec in it.check_specs):
            if record := instance.get_latest_asset_check_evaluation_record(key):
                state, run = record.status.value, instance.get_run_by_id(record.run_id)
                if state == "PLANNED":
                    state = "EXECUTION_FAILED" if run and run.is_failure else "SKIPPED"
                states[f"{key.asset_key.to_user_string()}.{key.name}"] = state
    return states

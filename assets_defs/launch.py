"""The way from `rota build` into Dagster.

Loading Dagster and storing its events is most of a build that has nothing to compute. So a build that only
repeats the newest run in the history is not recorded again.
"""

import sys

from assets_defs.home import dagster_home
from pipeline.engine.cache import pack, unpack
from pipeline.engine.calls import Tally, fingerprint
from pipeline.engine.run import BuildRun
from pipeline.engine.stage import Step

_LAST_RECORDED = "latest", "recorded"


def materialize(run: BuildRun, optional_checks: bool = False) -> None:
    """Run all stages and checks, and have the history show it. Raise `RotaError` if a check finds a fault."""
    if not optional_checks and _repeats_the_history(run):
        print("rota: nothing has changed, so Dagster's history keeps its last run.", file=sys.stderr)
        return
    from assets_defs.execution import execute

    if execute(run, optional_checks):
        outcomes = {name: _outcome(run, name) for name in run.graph.stages}
        run.cache.write(*_LAST_RECORDED, pack((_circumstances(run), outcomes)))


def _repeats_the_history(run: BuildRun) -> bool:
    """Go through the build for as long as it is as last recorded. Dagster takes over the tables so far."""
    if not (recorded := run.cache.read(*_LAST_RECORDED)):
        return False
    circumstances, outcomes = unpack(recorded)
    if circumstances is None or circumstances != _circumstances(run):
        return False
    if all(_repeats(run, stage, outcomes[name]) for name, stage in run.graph.stages.items()):
        return True
    run.faults.clear()
    run.tallies.pop("checks", None)
    return False


def _repeats(run: BuildRun, stage: Step, outcome: object) -> bool:
    run.materialize_ahead(stage.name)
    if run.tallies.get(stage.label or stage.name, Tally()).misses or _outcome(run, stage.name) != outcome:
        return False
    return not any(
        run.check(check.name, {name: run.latest(name) for name in check.inputs})
        for check in run.graph.checks.values()
        if check.guards == stage.name and not check.prerequisite
    )


def _outcome(run: BuildRun, name: str) -> object:
    return run.items(name).table.version, run.warnings[name]


def _circumstances(run: BuildRun) -> str | None:
    """A hash of the settings, the code and the history's last change. It is None if that cannot be told."""
    runs = dagster_home() / "history" / "runs.db"
    if not runs.is_file() or runs.with_name("runs.db-wal").exists():  # another program has it open
        return None
    code = [step.code_version for step in run.graph]
    return fingerprint((run.settings, code, runs, runs.stat().st_mtime_ns))

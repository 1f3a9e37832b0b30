"""Runs of any size that take no play: copies of one solved and one failed episode."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from rota_eval.report.entries import NamedRun
from rota_eval.report.measures.paper import RELEASE_DIGEST
from rota_eval.runs.store import Run
from tests.rota_eval.support import played


@cache
def _failed_and_solved():
    return played("ROLL_POS:10", "ROLL_NEG:30 STOP"), played("ROLL_POS:10", "ROLL_NEG:10")


def episodes(tasks, solved=0):
    """An episode on each of so many tasks, of which the first `solved` succeed by the shortest path."""
    return [
        replace(_failed_and_solved()[index < solved], task_id=f"t{index:03}", episode_id=f"t{index:03}:0")
        for index in range(tasks)
    ]


def entry(name, episodes, digest=RELEASE_DIGEST, notes=None, **settings):
    return NamedRun(
        name, Run(Path(name), name, digest, "gone", {"split": "test", **settings}, notes or {}, episodes)
    )

"""The earlier release, as an asset."""

from collections.abc import Iterator

from pipeline.engine.stage import check, stage
from pipeline.release.inheritance import Inheritance
from pipeline.versions.parent import Parent
from rota.release import schema


@stage(when="extend", otherwise=Inheritance())
def inherited(parent: Parent) -> Inheritance:
    """The tasks that go on from the release which `extend` names. It is empty in a first version."""
    return parent.inheritance()


@check()
def earlier_solids_are_remembered(inherited: Inheritance, parent: Parent) -> Iterator[str]:
    """Each solid and task of an earlier version goes on, or is recorded as retired."""
    if not parent.stands_in:
        tables = (
            inherited.release.table(["solid_id"], name) for name in (schema.TASKS_FOLDER, schema.RETIRED_FILE)
        )
        earlier = {name for table in tables for name in table["solid_id"].to_pylist()}
        for name in sorted(earlier - set(inherited.solids) - set(inherited.retired_solids)):
            yield f"{name}: it is retired without a record, so a look-alike could change sides."
        recorded = {row["task_id"] for row in inherited.retired}
        for name in sorted(set(inherited.release) - set(inherited.kept) - recorded):
            yield f"{name}: the task is retired without a record."

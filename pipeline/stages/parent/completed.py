"""What inherited tasks lack: the steps that format 1 did not store, or a proof that is now asked for."""

from collections import defaultdict
from collections.abc import Iterator

from pipeline.engine.stage import check, stage
from pipeline.engine.tables import Items, Origin
from pipeline.geometry.views import views_of
from pipeline.release.inheritance import Inheritance
from pipeline.release.stored import stored_files
from pipeline.results import Completed, StoredSolid, Surface
from pipeline.stages.paths.proofs import prove_shortest
from pipeline.stages.paths.steps import walk_along
from rota.actions import apply_path
from rota.release import schema
from rota.task import LoadedSolid


@stage(when="extend", otherwise={})
def incomplete(inherited: Inheritance, proof_enabled: bool) -> Iterator[tuple[Origin, StoredSolid]]:
    """The inherited solids whose tasks lack their steps, or a proof that is now asked for."""
    release, tasks = inherited.release, defaultdict(list)
    if (
        stored_files(release, schema.STEPS_FOLDER)
        and proof_enabled <= release.manifest.recipe["proof"]["enabled"]
    ):
        return
    for task_id, earlier in inherited.kept.items():
        tasks[earlier.icon].append(release[task_id])
    for icon, (first, *others) in tasks.items():
        paths = {task.task_id: (task.scramble, task.reference_path) for task in (first, *others)}
        yield icon, StoredSolid(Surface(first.vertices, first.faces), first.symmetries, paths)


@stage(when="extend", otherwise={})
def completed(incomplete: StoredSolid, proof_enabled: bool, proof_work_budget: int) -> Completed:
    """Their steps and proofs. A path changes only if the prover finds a shorter one."""
    solid, tasks = LoadedSolid(views_of(incomplete.mesh), incomplete.symmetries), {}
    for task_id, (scramble, path) in incomplete.paths.items():
        start = apply_path(scramble)
        proved = prove_shortest(solid.views, start, len(path), proof_work_budget) if proof_enabled else None
        best = (proved and proved.shorter) or path
        tasks[task_id] = best, proved.status if proved else None, walk_along(best, solid, start)
    return Completed(tasks)


@check()
def inherited_tasks_are_complete(completed: Items[Completed]) -> Iterator[str]:
    """No inherited solid was lost to a crash or a bug."""
    for icon, _, why in completed.table.rejects:
        yield f"{icon.title} could not be completed. {why}"

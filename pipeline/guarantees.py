"""What must hold after each stage. Each function returns its faults; any fault stops a build."""

from pipeline import audit, roster, stages
from pipeline.build import Build
from pipeline.rejection import Rejection
from pipeline.scrambles import inverse_restores_identity
from pipeline.solids import RADIUS_ALLOWANCE
from pipeline.verify import leakage_faults
from rota.protocol import SPHERE_RADIUS, SUCCESS_IOU


def outlines_are_valid(build: Build) -> list[str]:
    """Every outline is a valid polygon set: no self-intersection is left."""
    return [
        f"{name}: the outline is not valid."
        for name, entry in build.outlines.items()
        if not entry.note["valid"]
    ]


def solids_are_watertight(build: Build) -> list[str]:
    """trimesh finds every solid closed and consistently wound."""
    return [
        f"{name}: not watertight." for name, entry in build.solids.items() if not entry.note["watertight"]
    ]


def solids_are_inside_the_sphere(build: Build) -> list[str]:
    """No vertex is farther than 28 units from the centre."""
    limit = SPHERE_RADIUS + RADIUS_ALLOWANCE
    return [
        f"{name}: outside the sphere." for name, entry in build.solids.items() if entry.note["radius"] > limit
    ]


def fronts_match_their_icons(build: Build) -> list[str]:
    """Every solid that goes on has a `front_iou` of at least the recipe's threshold, 0.98 by default."""
    least = build.recipe.fidelity.min_front_iou
    return [
        f"{name}: front_iou {entry.note:.4f}."
        for name, entry in build.fidelity.items()
        if not entry.note >= least
    ]


def inverses_restore_the_identity(build: Build) -> list[str]:
    """Replaying each scramble's inverse gives the target pose."""
    starts = ((task_id, entry.note) for task_id, entry in build.scrambles.items())
    return [
        f"{task_id}: its inverse misses."
        for task_id, start in starts
        if not inverse_restores_identity(start.path)
    ]


def no_task_starts_solved(build: Build) -> list[str]:
    """Every initial IoU is under 0.9."""
    return [
        f"{task_id}: starts solved."
        for task_id, entry in build.scrambles.items()
        if entry.note.iou >= SUCCESS_IOU
    ]


def references_replay_to_success(build: Build) -> list[str]:
    """Under the episode's rules, each reference path succeeds on its last rotation and not before."""
    replays = build.examine_references(stages.REPLAYS)
    return [
        f"{task_id}: the reference path does not replay to success."
        for task_id, result in replays.items()
        if isinstance(result, Rejection) or not result.note
    ]


def every_icon_is_accounted_for(build: Build) -> list[str]:
    """Each icon is a task or a reject, and the published recipe has no rejects."""
    solids, rejects = build.solid_ids, build.rejects()
    if len(solids) + len(rejects) != len(build.icons):
        return [f"{len(build.icons)} icons gave {len(solids)} solids and {len(rejects)} rejects."]
    if build.recipe.published:
        return [
            f"{roster.ICON_FOLDER / row['icon']}.svg must make a task. {row['detail']}" for row in rejects
        ]
    return []


def rays_agree_with_the_renderer(build: Build) -> list[str]:
    """Open3D's rays give the same silhouettes and depths at each task's target, initial and solved pose."""
    faults = (
        f"{task_id}: {result}" if isinstance(result, Rejection) else audit.audit_fault(task_id, *result.note)
        for task_id, result in build.examine_references(stages.RAYCAST).items()
    )
    return [fault for fault in faults if fault]


def split_is_sound(build: Build) -> list[str]:
    """Test tasks are long enough and as many as asked, and no family of a new release is on both sides."""
    recipe, faults = build.recipe, []
    for task_id, split in build.splits.items():
        length = build.planned[task_id].published_length or len(build.references[task_id].note.path)
        if split == "test" and length < recipe.split.min_length:
            faults.append(f"{task_id}: a test task of only {length} rotations.")
    size, asked = sum(split == "test" for split in build.splits.values()), recipe.split.test_size
    asked = roster.TEST_SIZE if asked is None else asked
    if size > asked or (recipe.published and recipe.limit is None and size != asked):
        faults.append(f"The test split has {size} tasks, not {asked}.")
    if not recipe.published:
        families = (build.families[build.planned[task_id].solid_id] for task_id in build.splits)
        faults += leakage_faults(families, build.splits.values())
    return faults

"""Checks of the split: by itself, and against the release that is being extended or made again."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from pipeline.engine.stage import check
from pipeline.engine.tables import Items
from pipeline.look_alikes.matcher import look_alikes
from pipeline.release.inheritance import Inheritance
from pipeline.release.verify.tasks import leakage_faults
from pipeline.release.write.rows import digest_of
from pipeline.results import Families, Reference, Scramble, Solid, Splits, Styles, Target
from pipeline.sources.roster import TEST_SIZE, Roster
from pipeline.stages.release.splits import too_large
from pipeline.stages.tasks.twins import new_shapes
from pipeline.versions.rebuild import Original

if TYPE_CHECKING:
    from pipeline.config.recipe import SplitSettings


@check()
def icons_could_fill_the_test_split(
    icons: Items[bytes], inherited: Inheritance, scramble_per_icon: int, custom: bool, split: "SplitSettings"
) -> Iterator[str]:
    """An impossible test size is refused before any work."""
    if split.test_size is None or not custom:
        return
    if split.test_size < (kept := len(inherited.test_ids)):
        yield (
            f"A test split of {split.test_size} is impossible: the earlier release has {kept} test tasks, "
            "and none may move to train. Leave --test-size out, or retire some with --exclude."
        )
    elif icons and split.test_size > (most := kept + len(icons) * scramble_per_icon):
        yield too_large(split.test_size, most, split.min_length, inherited)


@check()
def scrambles_could_fill_the_test_split(
    scrambles: Items[Scramble],
    inherited: Inheritance,
    roster: Roster | None,
    split: "SplitSettings",
    reference_max_length: int,
) -> Iterator[str]:
    """An impossible test size is refused before the searches: no path is longer than its scramble."""
    if not (split.test_size and scrambles):
        return
    if roster:
        longest = [task.length for task in roster.values()]
    else:
        longest = [min(len(start.path), reference_max_length) for start in scrambles.values()]
    most = sum(length >= split.min_length for length in longest) + len(inherited.test_ids)
    if split.test_size > most:
        yield too_large(split.test_size, most, split.min_length, inherited)


@check()
def split_is_sound(
    splits: Splits,
    inherited: Inheritance,
    references: Items[Reference],
    families: Families,
    roster: Roster | None,
    split: "SplitSettings",
) -> Iterator[str]:
    """Each task has a side, test tasks are long enough and as many as asked, and no new family is split."""
    if set(splits) != {*references, *inherited.kept} or not set(splits.values()) <= {"train", "test"}:
        yield "Not every task is in exactly one of train and test."
        return
    test = [task_id for task_id, side in splits.items() if side == "test"]
    for task_id in (task_id for task_id in test if task_id not in inherited.kept):
        length = roster[references.origin(task_id).name].length if roster else len(references[task_id].path)
        if length < split.min_length:
            yield f"{task_id}: a test task of only {length} rotations."
    usual = len(inherited.test_ids) if inherited else TEST_SIZE
    asked = usual if split.test_size is None else split.test_size
    if len(test) > asked or (roster and len(splits) == len(roster) and len(test) != asked):
        yield f"The test split has {len(test)} tasks, not {asked}."
    if not roster:
        names = (families[inherited.icon_of(task_id, references).id] for task_id in splits)
        yield from leakage_faults(names, splits.values(), inherited.split_families)


@check()
def earlier_tasks_are_kept(splits: Splits, inherited: Inheritance) -> Iterator[str]:
    """Each task that goes on from the earlier release is on the side where it is stored there."""
    for task_id in inherited.kept:
        if (side := splits.get(task_id)) != (stored := inherited.release[task_id].split):
            yield f"{task_id}: it has moved from {stored} to {side}."


@check()
def no_look_alike_changes_side(
    splits: Splits,
    inherited: Inheritance,
    solids: Items[Solid],
    targets: Items[Target],
    references: Items[Reference],
    styles: Styles,
    family_iou: float,
) -> Iterator[str]:
    """Compared afresh, no new task looks like a kept or retired one of the earlier release's other side."""
    for side, other_side in (("train", "test"), ("test", "train")):
        if names := _solids_on(side, splits, references):
            new = new_shapes(names, solids, targets)
            for own, other, _ in look_alikes(new, inherited.shapes_on(other_side), family_iou, styles):
                yield f"{own.icon.title} is in {side}, but looks like {other.described}."


@check()
def train_has_no_look_alike_of_test(
    splits: Splits,
    solids: Items[Solid],
    targets: Items[Target],
    references: Items[Reference],
    styles: Styles,
    family_iou: float,
) -> Iterator[str]:
    """Compared afresh, no new test task looks like a new train task. The paper's split is not held to it."""
    if styles.as_before:
        return
    test, train = (
        new_shapes(_solids_on(side, splits, references), solids, targets) for side in ("test", "train")
    )
    for own, other, _ in look_alikes(test, train, family_iou, styles):
        yield f"{own.icon.title} is in test, but looks like {other.described} in train."


def _solids_on(side: str, splits: Splits, references: Items[Reference]) -> list[str]:
    return sorted({references.origin(task).id for task in references if splits.get(task) == side})


@check()
def rebuilt_tasks_are_the_same(
    splits: Splits,
    inherited: Inheritance,
    scrambles: Items[Scramble],
    original: Original | None,
    libraries: dict[str, str | None],
) -> Iterator[str]:
    """With `--from`, the tasks have the digest of the release that is being made again."""
    if original and digest_of(splits, inherited, scrambles) != original.manifest.digest:
        yield f"The same icons and recipe no longer give the tasks of {original.folder}: the digest differs."
        yield from original.other_libraries(libraries)

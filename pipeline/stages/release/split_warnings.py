"""What a maintainer should know of a split that is sound, but perhaps not what they meant."""

import hashlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pipeline.engine.stage import warning
from pipeline.engine.tables import Items
from pipeline.release.inheritance import Inheritance
from pipeline.results import Reference, Scramble, Splits, Target
from pipeline.stages.release.splits import traits_of, wanted_test_size
from pipeline.versions.profile import Profile, shortfalls

if TYPE_CHECKING:
    from pipeline.config.recipe import SplitSettings

_ENOUGH_TEST_ICONS = 30


@warning()
def split_is_as_large_as_asked(
    splits: Splits, custom: bool, split: "SplitSettings", inherited: Inheritance
) -> Iterator[str]:
    """Whole families filled the test split."""
    size, wanted = (
        list(splits.values()).count("test"),
        wanted_test_size(split.test_size, len(splits), inherited),
    )
    if custom and size < wanted:
        yield (
            f"The test split has {size} tasks, not {wanted}: a family goes there whole or not at all, "
            f"and only if all its paths have split.min_length ({split.min_length}) rotations."
        )


@warning()
def split_has_enough_icons(
    splits: Splits, inherited: Inheritance, references: Items[Reference]
) -> Iterator[str]:
    """The test tasks are not many scrambles of a few icons."""
    test = [
        inherited.icon_of(task_id, references).sha256 for task_id, side in splits.items() if side == "test"
    ]
    if (icons := len(set(test))) < _ENOUGH_TEST_ICONS and len(test) >= 2 * icons > 0:
        yield (
            f"The {len(test)} test tasks come from only {icons} of the icons, so a score says little of "
            "other shapes. Lower --scrambles-per-icon, raise --test-size, or add icons."
        )


@warning()
def split_is_like_its_model(
    splits: Splits,
    inherited: Inheritance,
    targets: Items[Target],
    scrambles: Items[Scramble],
    references: Items[Reference],
    like: Profile | None,
) -> Iterator[str]:
    """With `--like`, the icons sufficed to match the other release's test split."""
    if like:
        test = (task_id for task_id, side in splits.items() if side == "test")
        yield from shortfalls(
            Profile.of(traits_of(test, inherited, targets, scrambles, references).values()), like
        )


@warning()
def tasks_are_distinct(scrambles: Items[Scramble], targets: Items[Target], custom: bool) -> Iterator[str]:
    """No two tasks have the same target and the same start."""
    if not custom:
        return
    fronts = {name: hashlib.sha256(target.png).digest() for name, target in targets.items()}
    starts = {
        (fronts[scrambles.origin(name).id], hashlib.sha256(start.png).digest())
        for name, start in scrambles.items()
    }
    if (count := len(starts)) < len(scrambles):
        yield (
            f"The {len(scrambles):,} tasks hold only {count:,} distinct starts; the others are duplicates. "
            "Lower --scrambles-per-icon, raise scramble.max_length, or --exclude copies of an icon."
        )

"""From a recipe that names files and folders to one that a manifest can hold, and to what they contain."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.config.making import asks_nothing_new, inherited_recipe, stored_recipe, with_settings
from pipeline.config.recipe import Recipe
from pipeline.sources.roster import PUBLISHED
from pipeline.versions.exclude_lists import read_patterns
from pipeline.versions.known_icons import KnownIcons
from pipeline.versions.parent import Parent
from pipeline.versions.profile import PUBLISHED_PROFILE, Profile, aimed_at, profile_of
from pipeline.versions.rebuild import Original
from rota.errors import RotaError
from rota.release import Release, schema
from rota.release.manifest import Manifest, read_manifest
from rota.release.parquet import read_columns
from rota.release.reader import DEFAULT_RELEASE


@dataclass(frozen=True)
class Request:
    """A recipe with no local path in it, and the settings that stand for what it names."""

    recipe: Recipe
    parent: Parent | None = None
    original: Original | None = None
    like: Profile | None = None
    # The folder that has the shapes of each release to avoid, by its digest. The published one needs none.
    avoid: dict[str, Path | None] = field(default_factory=dict)
    source_names: dict[Path, str] = field(default_factory=dict)


def resolve(asked: Recipe, icon_paths: Sequence[Path]) -> Request:
    """Read what the recipe names. No icon is read."""
    if asked.extend == PUBLISHED and not Path(PUBLISHED).exists():
        raise RotaError(
            f"--extend takes a folder. `rota build` makes the published one in {DEFAULT_RELEASE}."
        )
    if asked.from_release:
        return _again(asked, Path(asked.from_release), icon_paths)
    avoid = {_recorded_name(name): None if name == PUBLISHED else Path(name) for name in asked.icons.avoid}
    source_names = dict(_pinned(value, icon_paths) for value in asked.icons.source_names)
    like = _profile_named(asked.split.like) if asked.split.like else None
    is_too_strict = (
        like
        and "min_length" not in asked.split.model_fields_set
        and min(like.lengths) < asked.split.min_length
    )
    recorded = {
        "icons.exclude": asked.icons.exclude and _patterns(asked, icon_paths, source_names),
        "icons.avoid": list(avoid),
        "icons.source_names": list(source_names.values()),
        "split.like": asked.split.like and _recorded_name(asked.split.like),
        "split.min_length": like and is_too_strict and min(like.lengths),
    }
    recipe = with_settings(asked, {name: value for name, value in recorded.items() if value})
    if not asked.extend:
        return Request(recipe, None, None, like, avoid, source_names)
    manifest = _whole_manifest(folder := Path(asked.extend), "--extend")
    earlier, avoid = (
        stored_recipe(manifest.recipe, f"The recipe of {folder}"),
        still_avoided(folder, manifest) | avoid,
    )
    is_same, recipe = asks_nothing_new(earlier, recipe), inherited_recipe(earlier, recipe)
    avoided = list(dict.fromkeys([*recipe.icons.avoid, *avoid]))
    if icon_paths and (unknown := [name for name in avoided if name not in avoid]):
        raise RotaError(
            f"{folder} avoids the release {unknown[0][:12]}, but does not hold its shapes. Give that "
            "release as --avoid once more, and later versions will. If it is gone for good, say so with "
            "`icons.avoid = []` in a recipe."
        )
    recipe = with_settings(recipe, {"icons.avoid": avoided, "extend": manifest.digest})
    parent = Parent(folder, manifest, tuple(recipe.icons.exclude), has_the_asked_recipe=is_same)
    return Request(recipe, parent, None, like or aimed_at(manifest), avoid, source_names)


def _patterns(asked: Recipe, icon_paths: Sequence[Path], source_names: dict[Path, str]) -> list[str]:
    folder = Path(asked.extend) if asked.extend else None
    earlier = Parent(folder, _whole_manifest(folder, "--extend"), ()).open() if folder else None
    known = KnownIcons.of_build(icon_paths, source_names, earlier, asked.scramble.per_icon)
    return read_patterns(asked.icons.exclude, known)


def _again(asked: Recipe, folder: Path, icon_paths: Sequence[Path]) -> Request:
    manifest, parent = _whole_manifest(folder, "--from"), None
    if manifest.seed is None:
        raise RotaError(f"--from: {folder} is a public copy without its seed; give the private release.")
    if manifest.is_published and icon_paths:
        raise RotaError(f"{folder} has the published icons, which come with rota-bench. Leave --icons out.")
    credits = {f"credits.{key}": value for key, value in asked.credits if value}
    recipe = with_settings(stored_recipe(manifest.recipe, f"The recipe of {folder}"), credits)
    if asked.extend:
        earlier = _whole_manifest(Path(asked.extend), "--extend")
        if earlier.digest != recipe.extend:
            raise RotaError(f"{asked.extend} is not the release that {folder} extends.")
        parent = Parent(Path(asked.extend), earlier, tuple(recipe.icons.exclude))
    elif recipe.extend:
        parent = Parent(folder, manifest, (), stands_in=True)
    return Request(
        recipe, parent, Original(folder, manifest), aimed_at(manifest), still_avoided(folder, manifest)
    )


def still_avoided(folder: Path, manifest: Manifest) -> dict[str, Path | None]:
    """The releases that this one avoids and knows the shapes of. No later version can drop them."""
    known: dict[str, Path | None] = {PUBLISHED: None}
    if schema.AVOIDED_FILE in manifest.files:
        known |= dict.fromkeys(read_columns(folder / schema.AVOIDED_FILE, ["release"])[0].to_pylist(), folder)
    return {name: known[name] for name in manifest.recipe["icons"]["avoid"] if name in known}


def _whole_manifest(folder: Path, flag: str) -> Manifest:
    if (manifest := read_manifest(folder)).held_out:
        raise RotaError(
            f"{flag}: {folder} is a public copy without its test split; give the private release."
        )
    return manifest


def _recorded_name(name: str) -> str:
    """What a manifest calls another release, which is never a local path."""
    return name if name == PUBLISHED else read_manifest(Path(name)).digest


def _profile_named(name: str) -> Profile:
    if name == PUBLISHED:
        return PUBLISHED_PROFILE
    if not _whole_manifest(Path(name), "--like").counts.get("test"):
        raise RotaError(f"--like: {name} has no test task to be like.")
    return profile_of(Release(name))


def _pinned(value: str, icon_paths: Sequence[Path]) -> tuple[Path, str]:
    name, has_path, path = value.partition("=")
    if not has_path and len(icon_paths) != 1:
        raise RotaError(
            f"--source-name {value} needs one source of --icons. With several, write {value}=PATH."
        )
    return Path(path) if has_path else icon_paths[0], name

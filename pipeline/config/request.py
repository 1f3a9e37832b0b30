"""From a recipe that names files and folders to one that a manifest can hold, and to what they contain."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pipeline.config.recipe import Recipe, asks_nothing_new, inherited_recipe, recorded_recipe, with_settings
from pipeline.versions.exclusions import read_patterns
from pipeline.versions.naming import PUBLISHED, recorded_name, whole_manifest
from pipeline.versions.parent import Parent
from pipeline.versions.profile import Profile, aimed_at, profile_named
from pipeline.versions.rebuild import Original
from rota.errors import RotaError
from rota.release import schema
from rota.release.parquet import read_columns
from rota.release.reader import DEFAULT_RELEASE


@dataclass(frozen=True)
class Request:
    """A recipe with no local path in it, and the settings that stand for what it names."""

    recipe: Recipe
    parent: Parent | None = None
    original: Original | None = None
    like: Profile | None = None
    # The folder of each release to avoid, by its recorded name. The published one needs none.
    avoid: dict[str, Path | None] = field(default_factory=dict)
    source_names: dict[Path, str] = field(default_factory=dict)


def resolve(asked: Recipe, icon_paths: Sequence[Path]) -> Request:
    """Read what the recipe names. Only manifests and small files are opened."""
    if asked.extend == PUBLISHED and not Path(PUBLISHED).exists():
        raise RotaError(
            f"--extend takes a folder. `rota build` makes the published one in {DEFAULT_RELEASE}."
        )
    if asked.from_release:
        return _again(asked, Path(asked.from_release), icon_paths)
    avoid = {recorded_name(name): None if name == PUBLISHED else Path(name) for name in asked.icons.avoid}
    source_names = dict(_pinned(value, icon_paths) for value in asked.icons.source_names)
    like = profile_named(asked.split.like) if asked.split.like else None
    recorded = {
        "icons.exclude": read_patterns(asked.icons.exclude, icon_paths),
        "icons.avoid": list(avoid),
        "icons.source_names": list(source_names.values()),
        "split.like": asked.split.like and recorded_name(asked.split.like),
        "extend": asked.extend and whole_manifest(Path(asked.extend), "--extend")["digest"],
    }
    recipe, parent = with_settings(asked, {key: value for key, value in recorded.items() if value}), None
    if (
        like
        and min(like.lengths) < asked.split.min_length
        and "min_length" not in asked.split.model_fields_set
    ):
        recipe = with_settings(recipe, {"split.min_length": min(like.lengths)})
    if asked.extend:
        folder = Path(asked.extend)
        manifest = whole_manifest(folder, "--extend")
        earlier, avoid = recorded_recipe(manifest, folder), _still_avoided(folder, manifest) | avoid
        is_same, recipe = asks_nothing_new(earlier, recipe), inherited_recipe(earlier, recipe)
        recipe = with_settings(recipe, {"icons.avoid": list(dict.fromkeys([*recipe.icons.avoid, *avoid]))})
        if icon_paths and (unknown := [name for name in recipe.icons.avoid if name not in avoid]):
            raise RotaError(
                f"{folder} avoids the release {unknown[0][:12]}, but does not hold its shapes. Give that "
                "release as --avoid once more, and later versions will. If it is gone for good, say so with "
                "`icons.avoid = []` in a recipe."
            )
        parent = Parent(folder, manifest, tuple(recipe.icons.exclude), None, is_same)
        like = like or aimed_at(manifest)
    return Request(recipe, parent, None, like, avoid, source_names)


def _still_avoided(folder: Path, manifest: Mapping[str, Any]) -> dict[str, Path | None]:
    """The releases that this one avoids and knows the shapes of. No later version can drop them."""
    known: dict[str, Path | None] = {PUBLISHED: None}
    if schema.AVOIDED_FILE in manifest["files"]:
        known |= dict.fromkeys(read_columns(folder / schema.AVOIDED_FILE, ["release"])[0].to_pylist(), folder)
    return {
        name: known[name] for name in manifest["recipe"].get("icons", {}).get("avoid", ()) if name in known
    }


def _again(asked: Recipe, folder: Path, icon_paths: Sequence[Path]) -> Request:
    manifest = whole_manifest(folder, "--from")
    if "seed" not in manifest["recipe"]:
        raise RotaError(f"--from: {folder} is a public copy without its seed; give the private release.")
    credits = {f"credits.{key}": value for key, value in asked.credits if value}
    recipe, original = with_settings(recorded_recipe(manifest, folder), credits), Original(folder, manifest)
    if recipe.published and icon_paths:
        raise RotaError(f"{folder} has the published icons, which come with rota-bench. Leave --icons out.")
    parent = None
    if asked.extend:
        earlier = whole_manifest(Path(asked.extend), "--extend")
        if earlier["digest"] != recipe.extend:
            raise RotaError(f"{asked.extend} is not the release that {folder} extends.")
        parent = Parent(Path(asked.extend), earlier, tuple(recipe.icons.exclude))
    elif recipe.extend:
        parent = Parent(folder, manifest, (), original.icons)
    return Request(recipe, parent, original, aimed_at(manifest), _still_avoided(folder, manifest))


def _pinned(value: str, icon_paths: Sequence[Path]) -> tuple[Path, str]:
    name, has_path, path = value.partition("=")
    if not has_path and len(icon_paths) != 1:
        raise RotaError(
            f"--source-name {value} needs one source of --icons. With several, write {value}=PATH."
        )
    return Path(path) if has_path else icon_paths[0], name

"""Making a recipe of a file, flags and an earlier release. Settings have names like `split.test_size`."""

import difflib
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pipeline.config.options import OPTIONS, Options, given
from pipeline.config.recipe import HARD_ENOUGH_TO_TEST, SETTINGS, Recipe
from rota.errors import RotaError
from rota.files.text import decode
from rota.protocol import MAX_DECISIONS


def make_recipe(options: Options) -> Recipe:
    """Read the file, and override it with the flags. Releases and lists of names are still paths here."""
    flags = {OPTIONS[key].name: it for key, it in given(options).items() if OPTIONS[key] in SETTINGS.values()}
    if isinstance(flags.get("seed"), str):
        with suppress(ValueError):
            flags["seed"] = int(flags["seed"])
    settings = _read(Path(config)) if (config := options.get("config")) else {}
    if "from_release" in (asked := settings | flags):
        if others := sorted(name for name in asked if not SETTINGS[name].with_from):
            raise RotaError(
                f"--from takes the whole recipe from the release, so it takes no {', '.join(others)}."
            )
        return recipe_of(asked)
    is_custom = options.get("icons") or any(SETTINGS[name].pinned for name in flags)
    if settings.setdefault("name", "custom" if is_custom or config else "published") == "published":
        settings.setdefault("proof.enabled", True)
    if (most := settings.get("reference.max_length", MAX_DECISIONS)) < HARD_ENOUGH_TO_TEST:
        # The usual scrambles are seldom this easy, and the usual split would take none of them.
        settings.setdefault("split.min_length", 1)
        if not {"scramble.min_length", "scramble.max_length"} & settings.keys():
            settings |= {"scramble.min_length": 1, "scramble.max_length": 2 * most}
    recipe = recipe_of(_overridden(settings, flags))
    if recipe.published and (is_custom or any(SETTINGS[name].pinned for name in departures(recipe))):
        raise RotaError(
            f'{config}: name = "published" pins the icons, scrambles and split, so it takes no other icons, '
            "seed, filter, scramble or reference settings, and no other release. "
            "Remove that line to make a custom release."
        )
    return recipe


def inherited_recipe(earlier: Recipe, asked: Recipe) -> Recipe:
    """The recipe of a release's next version: its own, with what is now asked on top."""
    kept = {
        name: value for name, value in flattened(earlier.model_dump()).items() if SETTINGS[name].inherited
    }
    origin = "The earlier release's recipe, with this build's options"
    return recipe_of(_overridden(kept, _stated(asked)), origin)


def asks_nothing_new(earlier: Recipe, asked: Recipe) -> bool:
    """Whether a release was built with every setting that is now asked of its next version."""
    then = flattened(earlier.model_dump())
    return _overridden(then, _stated(asked)) | {"extend": earlier.extend} == then


def with_settings(recipe: Recipe, changes: Mapping[str, Any]) -> Recipe:
    """Change some settings."""
    return recipe_of(_stated(recipe) | dict(changes))


def departures(recipe: Recipe) -> dict[str, Any]:
    """The settings that are not at their default."""
    return {name: it for name, it in flattened(recipe.model_dump()).items() if it != SETTINGS[name].default}


def public_part(recipe: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a manifest's settings that a copy without the test split may show."""
    return _nested(
        {name: it for name, it in flattened(recipe).items() if name in SETTINGS and SETTINGS[name].public}
    )


def recipe_of(settings: Mapping[str, Any], origin: str = "The build's options") -> Recipe:
    """Check settings, by name or by section. `origin` says in an error where they come from."""
    try:
        return Recipe.model_validate(_nested(settings))
    except ValidationError as error:
        raise RotaError(f"{origin}: " + " ".join(dict.fromkeys(map(_explain, error.errors())))) from None


def stored_recipe(sections: Mapping[str, Any], origin: str) -> Recipe:
    """Read a manifest's recipe. A count from before there were limits is lowered to its limit."""
    settings = flattened(sections)
    for name, value in settings.items():
        if name in SETTINGS and type(value) is int:
            settings[name] = min(value, SETTINGS[name].schema.get("maximum", value))
    return recipe_of(settings, origin)


def flattened(sections: Mapping[str, Any]) -> dict[str, Any]:
    """Turn settings by section into settings by name."""
    settings: dict[str, Any] = {}
    for key, value in sections.items():
        is_section = isinstance(value, dict)
        settings |= {f"{key}.{inner}": it for inner, it in value.items()} if is_section else {key: value}
    return settings


def _nested(settings: Mapping[str, Any]) -> dict[str, Any]:
    sections: dict[str, Any] = {}
    for name, value in settings.items():
        section, _, key = name.rpartition(".")
        (sections.setdefault(section, {}) if section else sections)[key] = value
    return sections


def _stated(recipe: Recipe) -> dict[str, Any]:
    return flattened(recipe.model_dump(exclude_unset=True))


def _overridden(settings: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """The items of an inherited list add up, unless the new list is empty."""
    added = {
        name: list(dict.fromkeys([*settings.get(name, ()), *items]))
        for name, items in changes.items()
        if items and SETTINGS[name].kind is list and SETTINGS[name].inherited
    }
    return settings | dict(changes) | added


def _read(path: Path) -> dict[str, Any]:
    if path.name == "manifest.json":
        raise RotaError(f"{path} is a manifest, not a recipe. To build it again, use --from {path.parent}.")
    try:
        settings = _stated(recipe_of(tomllib.loads(decode(path.read_bytes()).text), str(path)))
    except OSError as error:
        raise RotaError(f"{path}: cannot read the recipe: {error.strerror}.") from None
    except tomllib.TOMLDecodeError as error:
        raise RotaError(f"{path}: the recipe is not valid TOML: {error}.") from None
    for name, value in settings.items():
        if beside := SETTINGS[name].path:
            is_list = isinstance(value, list)
            settings[name] = (
                [beside(path.parent, it) for it in value] if is_list else beside(path.parent, value)
            )
    return settings


def _explain(problem: Any) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        guesses = difflib.get_close_matches(key, SETTINGS, 1)
        hint = f"Did you mean `{guesses[0]}`?" if guesses else f"The settings are {', '.join(SETTINGS)}."
        return f"unknown setting `{key}`. {hint}"
    if problem["loc"][0] == "seed":
        # A long one may be a secret with a slip in it.
        value = f" = {problem['input']!r}" * (len(str(problem["input"])) < 12)
        return f'`seed`{value}: give a whole number, or "random".'
    if problem["type"] == "model_type":
        return f"`{key}` is a section: write [{key}] with its settings below."
    if problem["type"] == "value_error":
        return f"[{key}] {problem['ctx']['error']}."
    return f"`{key}` = {problem['input']!r}: {problem['msg'].lower()}."

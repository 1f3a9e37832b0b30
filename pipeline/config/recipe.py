"""Every setting that shapes a release, and the TOML file that sets them."""

import difflib
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import chardet
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    field_serializer,
    field_validator,
    model_validator,
)

from pipeline.proof import WORK_BUDGET
from rota import scramble
from rota.errors import RotaError
from rota.protocol import MAX_DECISIONS, SUCCESS_IOU
from rota.search import beam, exhaustive

Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1)]
Moves = Annotated[int, Field(ge=1, le=MAX_DECISIONS)]

_HARD_ENOUGH_TO_TEST = 4
_LONG_NUMBER = re.compile(r"-?[0-9]{16,1000}")
_PINNED = ("seed", "filter", "scramble", "reference", "icons", "extend")
_NAMED_ONLY_IF_SET = ("thicken", "reference", "icons", "exclude", "avoid", "source_names", "like", "extend")
# The settings that describe one build, or its icons, and that the next version does not take over.
_NOT_INHERITED = ("limit", "credits", "icons.source_names", "split.test_size", "dataset.version")

# The setting that each flag of `rota build` overrides.
FLAGS = {
    "seed": "seed",
    "limit": "limit",
    "extend": "extend",
    "from_release": "from_release",
    "test_size": "split.test_size",
    "like": "split.like",
    "scrambles_per_icon": "scramble.per_icon",
    "prove": "proof.enabled",
    "exclude": "icons.exclude",
    "avoid": "icons.avoid",
    "source_name": "icons.source_names",
    "author": "credits.author",
    "license": "credits.license",
}
_MAKE_CUSTOM = {"seed", "extend", "split.like", "icons.exclude", "icons.avoid", "icons.source_names"}
_GO_WITH_FROM = {"from_release", "extend", "credits.author", "credits.license"}


class Section(BaseModel):
    """A table of the recipe's file. docs/building.md explains every setting."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    def __repr_args__(self) -> Iterator[tuple[str | None, Any]]:
        """A build's default folder is named after the repr, so it leaves out what must not rename one."""
        for name, value in super().__repr_args__():
            if name not in _NAMED_ONLY_IF_SET or value != type(self).model_fields[name].default:
                yield name, value


class IconSettings(Section):
    leave_out_text: bool = False
    exclude: list[str] = []
    avoid: list[str] = []
    source_names: list[str] = []


class CreditSettings(Section):
    author: str | None = None
    license: str | None = None


class FilterSettings(Section):
    thicken: Annotated[float, Field(ge=0, le=0.1)] = 0.01
    min_largest_piece: Share = 0.985
    join_gap: Share = 0.01
    min_circle_fill: Share = 0.28
    min_box_fill: Share = 0.08
    max_aspect: Annotated[float, Field(ge=1)] = 2.2


class FidelitySettings(Section):
    min_front_iou: Share = 0.98


class LengthRange(Section):
    min_length: Moves = 1
    max_length: Moves = MAX_DECISIONS

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min_length > self.max_length:
            raise ValueError(f"min_length ({self.min_length}) is above max_length ({self.max_length})")
        return self


class ScrambleSettings(LengthRange):
    min_length: Moves = scramble.LENGTHS[0]
    max_length: Moves = scramble.LENGTHS[1]
    draws: Count = scramble.DRAWS
    max_initial_iou: Annotated[float, Field(gt=0, le=SUCCESS_IOU)] = SUCCESS_IOU
    per_icon: Count = 1


class ReferenceSettings(LengthRange):
    draws: Count = 100


class SearchSettings(Section):
    beam_width: Count = 4
    beam_depth: Moves = beam.DEPTH
    pose_budget: Annotated[int, Field(ge=0)] = exhaustive.POSE_BUDGET
    max_length: Annotated[int, Field(ge=1, le=exhaustive.MAX_LENGTH)] = exhaustive.MAX_LENGTH


class ProofSettings(Section):
    enabled: bool = False
    work_budget: Annotated[int, Field(ge=0)] = WORK_BUDGET


class FamilySettings(Section):
    iou: Annotated[float, Field(ge=0.5, le=1)] = 0.95


class SplitSettings(Section):
    test_size: Annotated[int, Field(ge=0)] | None = None
    min_length: Count = _HARD_ENOUGH_TO_TEST
    like: str | None = None


class DatasetSettings(Section):
    name: str | None = None
    version: str | None = None
    description: str | None = None
    citation: str | None = None


class Recipe(Section):
    """Every setting that shapes a release. The defaults give the published one."""

    name: Literal["published", "custom"] = "published"
    seed: int | Literal["random"] = 0
    limit: Count | None = None
    extend: str | None = None
    from_release: str | None = Field(default=None, repr=False)
    filter: FilterSettings = FilterSettings()
    fidelity: FidelitySettings = FidelitySettings()
    scramble: ScrambleSettings = ScrambleSettings()
    search: SearchSettings = SearchSettings()
    family: FamilySettings = FamilySettings()
    split: SplitSettings = SplitSettings()
    proof: ProofSettings = Field(default=ProofSettings(), repr=False)
    reference: ReferenceSettings = ReferenceSettings()
    icons: IconSettings = IconSettings()
    credits: CreditSettings = Field(default=CreditSettings(), repr=False)
    dataset: DatasetSettings = Field(default=DatasetSettings(), repr=False)

    @field_serializer("seed")
    def _seed_as_text(self, seed: int | str) -> int | str:
        """Readers of JSON round a number of over 15 digits."""
        return str(seed) if _LONG_NUMBER.fullmatch(str(seed)) else seed

    @field_validator("seed", mode="before")
    @classmethod
    def _seed_from_text(cls, seed: object) -> object:
        return int(seed) if isinstance(seed, str) and _LONG_NUMBER.fullmatch(seed) else seed

    @property
    def published(self) -> bool:
        """Whether the roster pins the icons, scrambles and split."""
        return self.name == "published"


def make_recipe(config: Path | None = None, *, own_icons: bool = False, **flags: Any) -> Recipe:
    """Read the file, and override it with the flags. Setting what the roster pins makes it custom.

    The flags are named as in `FLAGS`. Releases and lists of names are still paths here.
    """
    given = {FLAGS[flag]: value for flag, value in flags.items() if value not in (None, [], ())}
    custom = own_icons or given.get("scramble.per_icon", 1) != 1 or bool(_MAKE_CUSTOM & given.keys())
    settings = _flattened(_validate(_read_toml(config) if config else {}, str(config)), exclude_unset=True)
    if config:
        settings = {key: _beside(config, key, value) for key, value in settings.items()}
    if "from_release" in (asked := settings | given):
        if others := sorted(asked.keys() - _GO_WITH_FROM):
            raise RotaError(
                f"--from takes the whole recipe from the release, so it takes no {', '.join(others)}."
            )
        return _validate(_nested(asked), "The build's options")
    settings.setdefault("name", "custom" if custom or config else "published")
    if settings["name"] == "published":
        settings.setdefault("proof.enabled", True)
    if (most := settings.get("reference.max_length", MAX_DECISIONS)) < _HARD_ENOUGH_TO_TEST:
        # The usual scrambles are seldom this easy, and the usual split would take none of them.
        settings.setdefault("split.min_length", 1)
        if not {"scramble.min_length", "scramble.max_length"} & settings.keys():
            settings |= {"scramble.min_length": 1, "scramble.max_length": 2 * most}
    recipe = _validate(_nested(_overridden(settings, given)), "The build's options")
    pinned = [key for key in _PINNED if getattr(recipe, key) != getattr(Recipe(), key)]
    if recipe.published and (custom or pinned or recipe.split.like):
        raise RotaError(
            f'{config}: name = "published" pins the icons, scrambles and split, so it takes no other icons, '
            "seed, filter, scramble or reference settings, and no other release. "
            "Remove that line to make a custom release."
        )
    return recipe


def recorded_recipe(manifest: Mapping[str, Any], folder: Path) -> Recipe:
    """The recipe that a release was built with."""
    settings = dict(manifest["recipe"])
    if settings.get("name") != "published":
        # A manifest that lacks `thicken` is from before the filter did that.
        settings["filter"] = {"thicken": 0} | settings.get("filter", {})
    return _validate(settings, f"The recipe of {folder}")


def inherited_recipe(earlier: Recipe, asked: Recipe) -> Recipe:
    """The recipe of a release's next version: its own, with what is now asked on top."""
    kept = {
        key: value
        for key, value in _flattened(earlier).items()
        if not {key, key.partition(".")[0]} & set(_NOT_INHERITED)
    }
    settings = _overridden(kept, _flattened(asked, exclude_unset=True))
    return _validate(_nested(settings), "The earlier release's recipe, with this build's options")


def asks_nothing_new(earlier: Recipe, asked: Recipe) -> bool:
    """Whether a release was built with every setting that is now asked of its next version."""
    then = _flattened(earlier)
    return _overridden(then, _flattened(asked, exclude_unset=True)) | {"extend": earlier.extend} == then


def with_settings(recipe: Recipe, changes: Mapping[str, Any]) -> Recipe:
    """Change some settings, which are named as in `split.test_size`."""
    return _validate(_nested(_flattened(recipe, exclude_unset=True) | dict(changes)), "The build's options")


def _overridden(settings: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """What is excluded or avoided adds up, unless the new list is empty."""
    added = {
        key: list(dict.fromkeys([*settings.get(key, ()), *changes[key]]))
        for key in ("icons.exclude", "icons.avoid")
        if changes.get(key)
    }
    return settings | dict(changes) | added


def _beside(config: Path, key: str, value: Any) -> Any:
    """A path in a recipe's file starts from the file's folder."""
    if isinstance(value, list):
        return [_beside(config, key, item) for item in value]
    if key in ("extend", "from_release", "split.like", "icons.avoid") and value != "published":
        return str(config.parent / value)
    if key == "icons.exclude" and (config.parent / value).is_file():
        return str(config.parent / value)
    if key == "icons.source_names" and "=" in value:
        name, _, path = value.partition("=")
        return f"{name}={config.parent / path}"
    return value


def _flattened(recipe: Recipe, exclude_unset: bool = False) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for key, value in recipe.model_dump(exclude_unset=exclude_unset).items():
        is_section = isinstance(value, dict)
        settings |= {f"{key}.{inner}": it for inner, it in value.items()} if is_section else {key: value}
    return settings


def _nested(settings: Mapping[str, Any]) -> dict[str, Any]:
    sections: dict[str, Any] = {}
    for name, value in settings.items():
        section, _, key = name.rpartition(".")
        (sections.setdefault(section, {}) if section else sections)[key] = value
    return sections


def _read_toml(path: Path) -> dict[str, Any]:
    if path.name == "manifest.json":
        raise RotaError(f"{path} is a manifest, not a recipe. To build it again, use --from {path.parent}.")
    try:
        data = path.read_bytes()
        found = chardet.detect(
            data, include_encodings=["utf-8", "utf-8-sig", "utf-16"], no_match_encoding="utf-8"
        )
        return tomllib.loads(data.decode(found["encoding"] or "utf-8"))
    except OSError as error:
        raise RotaError(f"{path}: cannot read the recipe: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise RotaError(f"{path}: the recipe is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise RotaError(f"{path}: the recipe is not valid TOML: {error}.") from None


def _validate(settings: dict[str, Any], origin: str) -> Recipe:
    try:
        return Recipe.model_validate(settings)
    except ValidationError as error:
        raise RotaError(f"{origin}: " + " ".join(dict.fromkeys(map(_explain, error.errors())))) from None


def _explain(problem: Any) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        guesses = difflib.get_close_matches(key, setting_names(), 1)
        hint = (
            f"Did you mean `{guesses[0]}`?" if guesses else f"The settings are {', '.join(setting_names())}."
        )
        return f"unknown setting `{key}`. {hint}"
    if problem["loc"][0] == "seed":
        return f'`seed` = {problem["input"]!r}: give a whole number, or "random".'
    if problem["type"] == "model_type":
        return f"`{key}` is a section: write [{key}] with its settings below."
    if problem["type"] == "value_error":
        return f"[{key}] {problem['ctx']['error']}."
    return f"`{key}` = {problem['input']!r}: {problem['msg'].lower()}."


def setting_names() -> list[str]:
    """The names of all settings, such as `seed` and `split.test_size`."""
    return list(_flattened(Recipe()))

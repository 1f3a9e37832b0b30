"""Every setting that shapes a release, and the TOML file that sets them."""

import difflib
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import chardet
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from pipeline.proof import WORK_BUDGET
from rota import scramble
from rota.errors import RotaError
from rota.protocol import MAX_DECISIONS, SUCCESS_IOU
from rota.search import beam, exhaustive

Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1)]
Moves = Annotated[int, Field(ge=1, le=MAX_DECISIONS)]

_HARD_ENOUGH_TO_TEST = 4
_PINNED = ("seed", "filter", "scramble", "reference", "icons")
_NAMED_ONLY_IF_SET = ("thicken", "reference", "icons")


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
    filter: FilterSettings = FilterSettings()
    fidelity: FidelitySettings = FidelitySettings()
    scramble: ScrambleSettings = ScrambleSettings()
    search: SearchSettings = SearchSettings()
    family: FamilySettings = FamilySettings()
    split: SplitSettings = SplitSettings()
    proof: ProofSettings = Field(default=ProofSettings(), repr=False)
    reference: ReferenceSettings = ReferenceSettings()
    icons: IconSettings = IconSettings()
    dataset: DatasetSettings = Field(default=DatasetSettings(), repr=False)

    @property
    def published(self) -> bool:
        """Whether the roster pins the icons, scrambles and split."""
        return self.name == "published"


def make_recipe(
    config: Path | None = None,
    *,
    own_icons: bool = False,
    seed: int | str | None = None,
    limit: int | None = None,
    test_size: int | None = None,
    scrambles_per_icon: int | None = None,
    prove: bool | None = None,
) -> Recipe:
    """Read the file, and override it with the arguments. Setting what the roster pins makes it custom."""
    custom = own_icons or seed is not None or scrambles_per_icon not in (None, 1)
    settings = _read_toml(config) if config else {}
    settings.setdefault("name", "custom" if custom or config else "published")
    settings = _validate(settings, str(config)).model_dump(exclude_unset=True)
    settings |= {name: settings.get(name, {}) for name in ("split", "scramble", "proof")}
    settings["proof"].setdefault("enabled", settings["name"] == "published")
    if (most := settings.get("reference", {}).get("max_length", MAX_DECISIONS)) < _HARD_ENOUGH_TO_TEST:
        # The usual scrambles are seldom this easy, and the usual split would take none of them.
        settings["split"].setdefault("min_length", 1)
        if not {"min_length", "max_length"} & set(settings["scramble"]):
            settings["scramble"] |= {"min_length": 1, "max_length": 2 * most}
    for section, key, value in (
        (settings, "seed", seed),
        (settings, "limit", limit),
        (settings["split"], "test_size", test_size),
        (settings["scramble"], "per_icon", scrambles_per_icon),
        (settings["proof"], "enabled", prove),
    ):
        if value is not None:
            section[key] = value
    recipe = _validate(settings, "The build's options")
    pinned = [key for key in _PINNED if getattr(recipe, key) != getattr(Recipe(), key)]
    if recipe.published and (custom or pinned):
        raise RotaError(
            f'{config}: name = "published" pins the icons and scrambles, so it takes no other icons, seed, '
            "filter, scramble or reference settings. Remove that line to make a custom release."
        )
    return recipe


def _read_toml(path: Path) -> dict[str, Any]:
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
    names = []
    for key, value in Recipe().model_dump().items():
        names += [f"{key}.{inner}" for inner in value] if isinstance(value, dict) else [key]
    return names

"""Every setting that shapes a release, and the TOML file that sets them."""

import difflib
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from rota import scramble
from rota.errors import RotaError
from rota.proof import WORK_BUDGET
from rota.protocol import MAX_DECISIONS, SUCCESS_IOU
from rota.search import beam, exhaustive
from rota.text import decode_text

Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1)]
Moves = Annotated[int, Field(ge=1, le=MAX_DECISIONS)]


class Section(BaseModel):
    """A table of the recipe's file. docs/building.md explains every setting."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class FilterSettings(Section):
    min_largest_piece: Share = 0.985
    join_gap: Share = 0.01
    min_circle_fill: Share = 0.28
    min_box_fill: Share = 0.08
    max_aspect: Annotated[float, Field(ge=1)] = 2.2


class FidelitySettings(Section):
    min_front_iou: Share = 0.98


class ScrambleSettings(Section):
    min_length: Moves = scramble.LENGTHS[0]
    max_length: Moves = scramble.LENGTHS[1]
    draws: Count = scramble.DRAWS
    max_initial_iou: Annotated[float, Field(gt=0, le=SUCCESS_IOU)] = SUCCESS_IOU
    per_icon: Count = 1

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min_length > self.max_length:
            raise ValueError(f"min_length ({self.min_length}) is above max_length ({self.max_length})")
        return self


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
    min_length: Count = 4


class Recipe(Section):
    """Every setting that shapes a release. The defaults give the published one."""

    name: Literal["published", "custom"] = "published"
    seed: int = 0
    limit: Count | None = None
    filter: FilterSettings = FilterSettings()
    fidelity: FidelitySettings = FidelitySettings()
    scramble: ScrambleSettings = ScrambleSettings()
    search: SearchSettings = SearchSettings()
    family: FamilySettings = FamilySettings()
    split: SplitSettings = SplitSettings()
    # The repr names a build's default folder, and a release is the same one with or without its proofs.
    proof: ProofSettings = Field(ProofSettings(), repr=False)

    @property
    def published(self) -> bool:
        """Whether the roster pins the icons, scrambles and split."""
        return self.name == "published"


def make_recipe(
    config: Path | None = None,
    *,
    own_icons: bool = False,
    seed: int | None = None,
    limit: int | None = None,
    test_size: int | None = None,
    scrambles_per_icon: int | None = None,
    prove: bool | None = None,
) -> Recipe:
    """Read the file, and override it with the arguments. Setting what the roster pins makes it custom."""
    custom = own_icons or seed is not None or scrambles_per_icon not in (None, 1)
    settings = _read_toml(config) if config else {}
    settings.setdefault("name", "custom" if custom or config else "published")
    settings = _validate(settings, str(config)).model_dump()
    for section, key, value in (
        (settings, "seed", seed),
        (settings, "limit", limit),
        (settings["split"], "test_size", test_size),
        (settings["scramble"], "per_icon", scrambles_per_icon),
        (settings["proof"], "enabled", prove or None),
    ):
        if value is not None:
            section[key] = value
    recipe = _validate(settings, "The build's options")
    pinned = [key for key in ("seed", "filter", "scramble") if getattr(recipe, key) != getattr(Recipe(), key)]
    if recipe.published and (custom or pinned):
        raise RotaError(
            f'{config}: name = "published" pins the icons and scrambles, so it takes no other icons, seed, '
            "filter or scramble settings. Remove that line to make a custom release."
        )
    return recipe


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(decode_text(path.read_bytes()))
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
        raise RotaError(f"{origin}: " + " ".join(_explain(problem) for problem in error.errors())) from None


def _explain(problem: Any) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        guesses = difflib.get_close_matches(key, setting_names(), 1)
        hint = (
            f"Did you mean `{guesses[0]}`?" if guesses else f"The settings are {', '.join(setting_names())}."
        )
        return f"unknown setting `{key}`. {hint}"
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

"""Every setting that shapes a release. To add one, write its field here, and name it in a stage."""

import re
from datetime import date
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, field_serializer, field_validator, model_validator

from pipeline.config.fields import Section, setting, settings_in
from pipeline.look_alikes import LOOK_ALIKE_IOU
from pipeline.proof import WORK_BUDGET
from pipeline.sources.roster import PUBLISHED
from rota import scramble
from rota.limits import MAX_POSE_BUDGET, MAX_TASKS
from rota.protocol import MAX_DECISIONS, SUCCESS_IOU
from rota.search import beam, exhaustive

Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1, le=10_000)]
Amount = Annotated[int, Field(ge=0)]
Moves = Annotated[int, Field(ge=1, le=MAX_DECISIONS)]

HARD_ENOUGH_TO_TEST = 4
_WEB_ADDRESS = re.compile(r"https?://[\w.:\[\]-]+(/[\w./%~+@:=-]*)?")
_LONG_NUMBER = re.compile(r"-?[0-9]{16,1000}")


def _release(folder: Path, value: str) -> str:
    return value if value == PUBLISHED else str(folder / value)


def _file_or_name(folder: Path, value: str) -> str:
    return str(folder / value) if (folder / value).is_file() else value


def _name_and_path(folder: Path, value: str) -> str:
    name, has_path, path = value.partition("=")
    return f"{name}={folder / path}" if has_path else name


# A rule for making tasks, which the paper has fixed for its own.
_rule = partial(setting, public=True, pinned=True)
_credit = partial(setting, inherited=False, describes=True, with_from=True)
_words = partial(setting, public=True, describes=True)


class IconSettings(Section):
    """Which icons go in."""

    leave_out_text: bool = setting(
        False, "Drop live text, such as a site's credit line, instead of refusing the file.", pinned=True
    )
    exclude: list[str] = setting(
        [],
        "Leave out or retire an icon, a pattern, a task id, or a file of them.",
        "--exclude NAME",
        pinned=True,
        path=_file_or_name,
    )
    avoid: list[str] = setting(
        [],
        "Reject the look-alikes of that release's icons, or of `published`.",
        "--avoid RELEASE",
        pinned=True,
        path=_release,
    )
    source_names: list[str] = setting(
        [],
        "The name of a source of icons, in place of its folder's.",
        "--source-name NAME[=PATH]",
        pinned=True,
        inherited=False,
        path=_name_and_path,
    )


class CreditSettings(Section):
    """The credit of icons that name none."""

    author: str | None = _credit(None, "The author of icons that name none.", "--author NAME")
    license: str | None = _credit(None, "The licence of icons that name none.", "--license NAME")


class FilterSettings(Section):
    """Which outlines are solid enough to make a task."""

    thicken: Annotated[Share, Field(le=0.1)] = _rule(
        0.01, "Measure it grown by this share of its longer side."
    )
    min_largest_piece: Share = _rule(0.985, "The least share of its area in one piece.")
    join_gap: Share = _rule(0.01, "A gap under this share of its longer side joins two pieces.")
    min_circle_fill: Share = _rule(0.28, "The least share of its enclosing circle that it fills.")
    min_box_fill: Share = _rule(0.08, "The least share of its bounding box that it fills.")
    max_aspect: Annotated[float, Field(ge=1)] = _rule(2.2, "The most for its longer side over its shorter.")


class FidelitySettings(Section):
    """How well a solid must match its icon."""

    min_front_iou: Share = setting(0.98, "The least IoU with the icon's picture.", public=True)


class LengthRange(Section):
    min_length: int
    max_length: int

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min_length > self.max_length:
            raise ValueError(f"min_length ({self.min_length}) is above max_length ({self.max_length})")
        return self


class ScrambleSettings(LengthRange):
    """How a task's start is drawn."""

    min_length: Moves = _rule(scramble.LENGTHS[0], "The fewest 30-degree rotations.")
    max_length: Moves = _rule(scramble.LENGTHS[1], "The most 30-degree rotations.")
    draws: Count = _rule(scramble.DRAWS, "Tries before an icon is rejected as too round.")
    max_initial_iou: Annotated[float, Field(gt=0, le=SUCCESS_IOU)] = _rule(
        SUCCESS_IOU, "A start with this IoU or more is drawn again."
    )
    per_icon: Count = _rule(1, "Tasks to make of each solid.", "--scrambles-per-icon N")


class ReferenceSettings(LengthRange):
    """How hard the tasks are. A start is drawn again until its shortest path is in this range."""

    min_length: Moves = _rule(1, "The fewest moves of a task's reference path.")
    max_length: Moves = _rule(MAX_DECISIONS, "The most moves of a task's reference path.")
    draws: Count = _rule(100, "Starts to try for each task.")


class SearchSettings(Section):
    """The searches for a reference path."""

    beam_width: Count = setting(4, "States that the beam keeps. The paper's is 256.", public=True)
    beam_depth: Moves = setting(beam.DEPTH, "The beam's longest path.", public=True)
    pose_budget: Annotated[Amount, Field(le=MAX_POSE_BUDGET)] = setting(
        exhaustive.POSE_BUDGET, "Poses that the exhaustive search may render. 0 turns it off.", public=True
    )
    max_length: Annotated[int, Field(ge=1, le=exhaustive.MAX_LENGTH)] = setting(
        exhaustive.MAX_LENGTH, "The exhaustive search's longest path.", public=True
    )


class ProofSettings(Section):
    """The proof that no path is shorter."""

    enabled: bool = setting(
        False,
        "Prove each reference path shortest. The published recipe does.",
        "--prove",
        public=True,
        describes=True,
    )
    work_budget: Annotated[Amount, Field(le=10**9)] = setting(
        WORK_BUDGET, "Renders for a task, after which it is `undecided`.", public=True, describes=True
    )


class FamilySettings(Section):
    """Which icons are look-alikes, and so stay on one side of the split."""

    iou: Annotated[Share, Field(ge=0.5)] = setting(
        LOOK_ALIKE_IOU, "Their targets reach this IoU when turned or mirrored.", public=True
    )


class SplitSettings(Section):
    """The test split."""

    test_size: Annotated[Amount, Field(le=MAX_TASKS)] | None = setting(
        None, "Tasks in the test split. Unset, it is 100, or 15% if fewer.", "--test-size N", inherited=False
    )
    min_length: Count = setting(HARD_ENOUGH_TO_TEST, "A task with a shorter path stays in train.")
    like: str | None = setting(
        None,
        "Choose a test split like that release's, or like `published`.",
        "--like RELEASE",
        pinned=True,
        path=_release,
    )


class DatasetSettings(Section):
    """The words of the dataset card."""

    name: str | None = _words(None, "The dataset's title.")
    version: str | None = _words(None, "Its version, such as 1.0.0.", inherited=False)
    description: str | None = _words(None, "Some paragraphs of plain text.")
    citation: str | None = _words(None, "A BibTeX entry, or a sentence.")
    creator: str | None = _words(None, "The person or organisation that made it.")
    url: str | None = _words(None, "The address of its page.")
    date_published: str | None = _words(None, "The day of this version, as 2026-12-31.", inherited=False)
    server: str | None = _words(None, "The address at which `rota serve` scores a held-out test split.")

    @field_validator("url", "server")
    @classmethod
    def _is_an_address(cls, text: str | None) -> str | None:
        if text and not _WEB_ADDRESS.fullmatch(text):
            raise ValueError("must be a plain http or https address, with no password")
        return text

    @field_validator("date_published", mode="before")
    @classmethod
    def _is_a_day(cls, day: object) -> str | None:
        try:  # TOML has dates of its own
            return date.fromisoformat(str(day)).isoformat() if day else None
        except ValueError:
            raise ValueError("must be a day, such as 2026-12-31") from None


class Recipe(Section):
    """Every setting that shapes a release. The defaults give the published one."""

    name: Literal["published", "custom"] = setting(
        "published", "`published` keeps the paper's tasks. A file without a name is `custom`.", public=True
    )
    seed: int | Literal["random"] = setting(
        0, "Draw new scrambles from this seed. `random` draws a secret one.", "--seed N", pinned=True
    )
    limit: Annotated[int, Field(ge=1, le=MAX_TASKS)] | None = setting(
        None, "Keep only the first N icons.", "--limit N", inherited=False
    )
    extend: str | None = setting(
        None,
        "Keep that release's tasks on their sides, and add the icons.",
        "--extend RELEASE",
        pinned=True,
        with_from=True,
        path=_release,
    )
    from_release: str | None = setting(
        None,
        "Build that release again, from its manifest and icons.",
        "--from RELEASE",
        with_from=True,
        path=_release,
    )
    filter: FilterSettings = FilterSettings()
    fidelity: FidelitySettings = FidelitySettings()
    scramble: ScrambleSettings = ScrambleSettings()
    search: SearchSettings = SearchSettings()
    family: FamilySettings = FamilySettings()
    split: SplitSettings = SplitSettings()
    proof: ProofSettings = ProofSettings()
    reference: ReferenceSettings = ReferenceSettings()
    icons: IconSettings = IconSettings()
    credits: CreditSettings = CreditSettings()
    dataset: DatasetSettings = DatasetSettings()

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
        return self.name == PUBLISHED


SETTINGS = {it.name: it for it in settings_in(Recipe)}

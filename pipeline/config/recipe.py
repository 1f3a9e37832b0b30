"""Every setting that shapes a release. To add one, write its field here, and name it in a stage."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, field_serializer, field_validator, model_validator

from pipeline.config.fields import Section, Setting, settings_in
from pipeline.look_alikes import LOOK_ALIKE_IOU
from pipeline.proof import WORK_BUDGET
from pipeline.sources.roster import PUBLISHED
from rota import scramble
from rota.protocol import MAX_DECISIONS, SUCCESS_IOU
from rota.search import beam, exhaustive

Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1)]
Amount = Annotated[int, Field(ge=0)]
Moves = Annotated[int, Field(ge=1, le=MAX_DECISIONS)]

HARD_ENOUGH_TO_TEST = 4
_LONG_NUMBER = re.compile(r"-?[0-9]{16,1000}")


def _release(folder: Path, value: str) -> str:
    return value if value == PUBLISHED else str(folder / value)


def _file_or_name(folder: Path, value: str) -> str:
    return str(folder / value) if (folder / value).is_file() else value


def _name_and_path(folder: Path, value: str) -> str:
    name, has_path, path = value.partition("=")
    return f"{name}={folder / path}" if has_path else name


def _rule(meaning: str, flag: str | None = None) -> Setting:
    """A rule for making tasks, which the paper has fixed for its own."""
    return Setting(meaning, flag, public=True, pinned=True)


class IconSettings(Section):
    """Which icons go in."""

    leave_out_text: Annotated[
        bool,
        Setting("Drop live text, such as a site's credit line, instead of refusing the file.", pinned=True),
    ] = False
    exclude: Annotated[
        list[str],
        Setting(
            "Leave out or retire an icon, a pattern, a task id, or a file of them.",
            "--exclude NAME",
            pinned=True,
            path=_file_or_name,
        ),
    ] = []
    avoid: Annotated[
        list[str],
        Setting(
            "Reject the look-alikes of that release's icons, or of `published`.",
            "--avoid RELEASE",
            pinned=True,
            path=_release,
        ),
    ] = []
    source_names: Annotated[
        list[str],
        Setting(
            "The name of a source of icons, in place of its folder's.",
            "--source-name NAME[=PATH]",
            pinned=True,
            inherited=False,
            path=_name_and_path,
        ),
    ] = []


def _credit(meaning: str, flag: str) -> Setting:
    return Setting(meaning, flag, inherited=False, describes=True, with_from=True)


class CreditSettings(Section):
    """The credit of icons that name none."""

    author: Annotated[str | None, _credit("The author of icons that name none.", "--author NAME")] = None
    license: Annotated[str | None, _credit("The licence of icons that name none.", "--license NAME")] = None


class FilterSettings(Section):
    """Which outlines are solid enough to make a task."""

    thicken: Annotated[Share, Field(le=0.1), _rule("Measure it grown by this share of its longer side.")] = (
        0.01
    )
    min_largest_piece: Annotated[Share, _rule("The least share of its area in one piece.")] = 0.985
    join_gap: Annotated[Share, _rule("A gap under this share of its longer side joins two pieces.")] = 0.01
    min_circle_fill: Annotated[Share, _rule("The least share of its enclosing circle that it fills.")] = 0.28
    min_box_fill: Annotated[Share, _rule("The least share of its bounding box that it fills.")] = 0.08
    max_aspect: Annotated[float, Field(ge=1), _rule("The most for its longer side over its shorter.")] = 2.2


class FidelitySettings(Section):
    """How well a solid must match its icon."""

    min_front_iou: Annotated[Share, Setting("The least IoU with the icon's picture.", public=True)] = 0.98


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

    min_length: Annotated[Moves, _rule("The fewest 30-degree rotations.")] = scramble.LENGTHS[0]
    max_length: Annotated[Moves, _rule("The most 30-degree rotations.")] = scramble.LENGTHS[1]
    draws: Annotated[Count, _rule("Tries before an icon is rejected as too round.")] = scramble.DRAWS
    max_initial_iou: Annotated[
        float, Field(gt=0, le=SUCCESS_IOU), _rule("A start with this IoU or more is drawn again.")
    ] = SUCCESS_IOU
    per_icon: Annotated[Count, _rule("Tasks to make of each solid.", "--scrambles-per-icon N")] = 1


class ReferenceSettings(LengthRange):
    """How hard the tasks are. A start is drawn again until its shortest path is in this range."""

    min_length: Annotated[Moves, _rule("The fewest moves of a task's reference path.")] = 1
    max_length: Annotated[Moves, _rule("The most moves of a task's reference path.")] = MAX_DECISIONS
    draws: Annotated[Count, _rule("Starts to try for each task.")] = 100


class SearchSettings(Section):
    """The searches for a reference path."""

    beam_width: Annotated[Count, Setting("States that the beam keeps. The paper's is 256.", public=True)] = 4
    beam_depth: Annotated[Moves, Setting("The beam's longest path.", public=True)] = beam.DEPTH
    pose_budget: Annotated[
        Amount, Setting("Poses that the exhaustive search may render. 0 turns it off.", public=True)
    ] = exhaustive.POSE_BUDGET
    max_length: Annotated[
        Count, Field(le=exhaustive.MAX_LENGTH), Setting("The exhaustive search's longest path.", public=True)
    ] = exhaustive.MAX_LENGTH


class ProofSettings(Section):
    """The proof that no path is shorter."""

    enabled: Annotated[
        bool,
        Setting(
            "Prove each reference path shortest. The published recipe does.",
            "--prove",
            public=True,
            describes=True,
        ),
    ] = False
    work_budget: Annotated[
        Amount, Setting("Renders for a task, after which it is `undecided`.", public=True, describes=True)
    ] = WORK_BUDGET


class FamilySettings(Section):
    """Which icons are look-alikes, and so stay on one side of the split."""

    iou: Annotated[
        Share, Field(ge=0.5), Setting("Their targets reach this IoU when turned or mirrored.", public=True)
    ] = LOOK_ALIKE_IOU


class SplitSettings(Section):
    """The test split."""

    test_size: Annotated[
        Amount | None,
        Setting(
            "Tasks in the test split. Unset, it is 100, or 15% if fewer.", "--test-size N", inherited=False
        ),
    ] = None
    min_length: Annotated[Count, Setting("A task with a shorter path stays in train.")] = HARD_ENOUGH_TO_TEST
    like: Annotated[
        str | None,
        Setting(
            "Choose a test split like that release's, or like `published`.",
            "--like RELEASE",
            pinned=True,
            path=_release,
        ),
    ] = None


def _words(meaning: str, inherited: bool = True) -> Setting:
    return Setting(meaning, public=True, describes=True, inherited=inherited)


class DatasetSettings(Section):
    """The words of the dataset card."""

    name: Annotated[str | None, _words("The dataset's title.")] = None
    version: Annotated[str | None, _words("Its version, such as 1.0.0.", inherited=False)] = None
    description: Annotated[str | None, _words("Some paragraphs of plain text.")] = None
    citation: Annotated[str | None, _words("A BibTeX entry, or a sentence.")] = None


class Recipe(Section):
    """Every setting that shapes a release. The defaults give the published one."""

    name: Annotated[
        Literal["published", "custom"],
        Setting("`published` keeps the paper's tasks. A file without a name is `custom`.", public=True),
    ] = "published"
    seed: Annotated[
        int | Literal["random"],
        Setting("Draw new scrambles from this seed. `random` draws a secret one.", "--seed N", pinned=True),
    ] = 0
    limit: Annotated[Count | None, Setting("Keep only the first N icons.", "--limit N", inherited=False)] = (
        None
    )
    extend: Annotated[
        str | None,
        Setting(
            "Keep that release's tasks on their sides, and add the icons.",
            "--extend RELEASE",
            pinned=True,
            with_from=True,
            path=_release,
        ),
    ] = None
    from_release: Annotated[
        str | None,
        Setting(
            "Build that release again, from its manifest and icons.",
            "--from RELEASE",
            with_from=True,
            path=_release,
        ),
    ] = None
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


SETTINGS = {setting.name: setting for setting in settings_in(Recipe)}

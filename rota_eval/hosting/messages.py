"""What an entrant sends and gets. These classes are the whole of it, whichever way it plays."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from rota.actions import DIRECTIONS
from rota_eval.hosting.limits import MOST_COT_CHARACTERS

Number = Annotated[int, Field(ge=1, le=10**9)]
Cot = Annotated[str, Field(max_length=MOST_COT_CHARACTERS)]
Direction = Annotated[str, Field(json_schema_extra={"enum": [*DIRECTIONS]})]


class ForEntry(BaseModel):
    """With `entry`, a request that is repeated late cannot land in the entrant's next entry."""

    # A misspelt `practice` must not play a test task.
    model_config = ConfigDict(extra="forbid")

    entry: Number | None = None


class Start(ForEntry):
    """Without an `episode`, it is the first that has not ended."""

    episode: Number | None = None
    practice: bool = False


class AtTurn(ForEntry):
    """A turn of an episode, counted from 1."""

    episode: Number
    turn: Number
    practice: bool = False


class Stop(AtTurn):
    """Gives the episode up at that turn."""

    cot: Cot | None = None


class Rotate(Stop):
    """The move of that turn."""

    direction: Direction
    angle: int


class Close(ForEntry):
    """`give_up` agrees that the episodes which have not ended count as failures."""

    give_up: bool = False


class PlayedMove(BaseModel):
    """A move of the entrant's own, as in "YAW_POS:30"."""

    move: str
    cot: str | None


class Position(BaseModel):
    """An episode now. Until it is `over`, `panel` is a PNG file in base64. Only practice has an `outcome`."""

    episode: int
    practice: bool
    turn: int
    steps_left: int
    over: bool
    outcome: str | None
    panel: str | None
    moves: list[PlayedMove] | None = None


class Score(BaseModel):
    """The result of a closed entry, with the 95% interval of its success."""

    entry: int
    success_pct: float
    success_low: float
    success_high: float
    spl: float

    def sentence(self) -> str:
        """Say it in words."""
        return (
            f"Entry {self.entry} is closed. Success: {self.success_pct:.1f}% "
            f"(95% interval {self.success_low:.1f} to {self.success_high:.1f}). SPL: {self.spl:.3f}."
        )


class Standing(BaseModel):
    """An entrant's open entry, or else its last one, and the scores of those that are closed."""

    format: Literal["rota-host-1"] = "rota-host-1"
    entrant: str
    track: str
    entry: int
    entries: int
    closed: bool
    episodes: int
    unfinished: list[int]
    practice_episodes: int
    scores: list[Score]

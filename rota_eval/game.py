"""An episode in play. Baselines, users' players, models and the export all move through these classes."""

import hashlib
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import numpy as np

from rota.actions import format_path
from rota.arrays import Bytes
from rota.episode import Episode
from rota.protocol import MAX_DECISIONS, SUCCESS_IOU
from rota.render.silhouette import unpack
from rota.task import Task
from rota_eval.records import Decision, EarlyEnd, EpisodeRecord, episode_id, record_episode
from rota_eval.turns import Frame, Turn, Visibility


def seeded(name: str) -> np.random.Generator:
    """Return the random stream that belongs to this name."""
    return np.random.default_rng(int.from_bytes(hashlib.sha256(name.encode()).digest()[:16]))


@dataclass
class Usage:
    """What an episode took from a provider. Tokens stay None if the server counts none."""

    requests: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None

    @classmethod
    def of(cls, record: object) -> "Usage":
        """Return the counts that a stored episode or answer holds."""
        return cls(**{count.name: getattr(record, count.name) for count in fields(cls)})

    def add(self, **amounts: int) -> None:
        """Add to the counts that are named."""
        for name, amount in amounts.items():
            setattr(self, name, (getattr(self, name) or 0) + amount)


class Seat(ABC):
    """The player's side of an episode: its turns, and the decisions made so far."""

    def __init__(self, name: str, visibility: Visibility, repeat: int, seed: int) -> None:
        self.visibility, self.repeat, self.episode_id = visibility, repeat, episode_id(name, repeat)
        self.rng = seeded(f"{seed}:{self.episode_id}")
        self.decisions: list[Decision] = []
        self.usage = Usage()
        self.started: float | None = time.time()
        self.early_end: EarlyEnd | None = None
        self.end_detail: str | None = None
        self._frames: dict[int, Frame] = {}

    @property
    @abstractmethod
    def over(self) -> bool:
        """Whether the episode has ended, by the rules or early."""

    @abstractmethod
    def play(self, decision: Decision) -> None:
        """Make a move."""

    @abstractmethod
    def _observation(self) -> Mapping[str, Bytes]:
        """The views that the player gets now."""

    def outcome(self) -> dict[str, Any]:
        """Return what is known on this side of how the episode stands, for Inspect's log."""
        return {"path": format_path(decision.action for decision in self.decisions)}

    def turn(self) -> Turn:
        """Return what the player may see for its next decision."""
        used, kept = len(self.decisions), self.visibility.history
        first = 0 if kept is None else max(0, used - kept)
        return Turn(
            frame=self._frame(),
            history=tuple((self._frames[index], self.decisions[index]) for index in range(first, used)),
            steps_left=MAX_DECISIONS - used,
            threshold=None if self.visibility.feedback == "none" else SUCCESS_IOU,
            iou=self.outcome()["final_iou"] if self.visibility.feedback == "iou" else None,
            rng=self.rng,
        )

    def end_early(self, reason: EarlyEnd, detail: str) -> None:
        """End the episode because no move arrived."""
        self.early_end, self.end_detail = reason, detail

    def replay(self, decisions: Iterable[Decision]) -> None:
        """Play decisions that were made before, and keep their frames for the history."""
        for decision in decisions:
            self._frame()
            self.play(decision)

    def state(self) -> dict[str, Any]:
        """Return the game as data for JSON, from which `Plan.restore_game` makes it again."""
        return {
            "episode_id": self.episode_id,
            "decisions": [asdict(decision) for decision in self.decisions],
            "usage": asdict(self.usage),
            "early_end": self.early_end,
            "end_detail": self.end_detail,
            "started": self.started,
        }

    def _frame(self) -> Frame:
        """Drawn on demand, because the baselines never look."""
        index = len(self.decisions)
        if index not in self._frames:
            self._frames[index] = Frame(index + 1, self._observation())
        return self._frames[index]


class Game(Seat):
    """An episode that is played beside its task.

    A player that is being evaluated gets only `turn()`, because `task` and `episode` give the answer away.
    """

    def __init__(
        self,
        task: Task,
        visibility: Visibility,
        repeat: int = 0,
        seed: int = 0,
        decisions: Iterable[Decision] = (),
        fresh_start: bool = False,
    ) -> None:
        super().__init__(task.task_id, visibility, repeat, seed)
        self.task, self._fresh_start = task, fresh_start
        self.episode = Episode(task.solid.views, task.initial_pose)
        self.ious = [self.episode.iou]
        self.replay(decisions)

    @property
    def over(self) -> bool:
        return self.episode.end_reason is not None or self.early_end is not None

    def play(self, decision: Decision) -> None:
        self.episode.step(decision.action)
        self.decisions.append(decision)
        self.ious.append(self.episode.iou)

    def outcome(self) -> dict[str, Any]:
        return super().outcome() | {
            "success": float(self.episode.success),
            "final_iou": self.episode.iou,
            "rotations": self.episode.rotations,
            "end_reason": self.episode.end_reason or self.early_end,
        }

    def record(self, player: str) -> EpisodeRecord:
        """Return the finished game as a run stores it."""
        record = record_episode(
            self.task,
            self.decisions,
            player=player,
            repeat=self.repeat,
            early_end=self.early_end,
            end_detail=self.end_detail,
            started=self.started,
        )
        if self._fresh_start:
            scramble, path = format_path(self.task.scramble), format_path(self.task.reference_path)
            record = replace(record, scramble=scramble, reference_path=path)
        return replace(record, **asdict(self.usage))

    def _observation(self) -> Mapping[str, Bytes]:
        if self.visibility.shaded:
            return self.episode.observation()
        return {"target": unpack(self.task.solid.views.target), "current": unpack(self.episode.silhouette)}

"""The record of one episode: what a player decided, and everything that follows from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import pairwise
from typing import Literal

import numpy as np

from rota.actions import (
    ANGLES,
    ROTATIONS,
    STOP,
    action_index,
    action_parts,
    apply_path,
    compose,
    format_path,
    parse_path,
)
from rota.arrays import Floats
from rota.episode import Episode
from rota.protocol import MAX_DECISIONS, STAGNATION_LIMIT
from rota.search.moves_left import MovesLeft
from rota.task import Task
from rota_eval.coverage import surface_coverage

EarlyEnd = Literal["invalid_reply", "error"]
# Each way in which an episode can end has this one name, in the tables and wherever it is shown.
END_MEANINGS = {
    "success": "The silhouettes matched.",
    "stagnation": f"{STAGNATION_LIMIT} rotations in a row brought no new best IoU.",
    "budget": f"All {MAX_DECISIONS} steps were used.",
    "stop": "The player gave up.",
    "invalid_reply": "Three replies in a row held no legal move. This counts as a failure.",
    "error": "No usable answer arrived. The episode is not scored, and a resumed run tries it again.",
}
END_REASONS = tuple(END_MEANINGS)

# Pose errors closer than this are equal: arccos is only good to about a millionth of a degree.
SAME_DEGREES = 1e-5


@dataclass(frozen=True, slots=True)
class Decision:
    """A player's move: an action index, with the reasoning (`cot`) and the reply that it came in, if any.

    >>> Decision(24, cot="I give up.").action
    24
    """

    action: int
    cot: str | None = None
    reply: str | None = None
    seconds: float | None = None
    rejected_replies: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class StepRecord:
    """A row of steps.parquet."""

    step: int
    action: str
    angle: int
    pose_before: list[float]
    pose_after: list[float]
    iou_before: float
    iou_after: float
    pose_error_before: float
    pose_error_after: float
    effective_direction: bool | None
    angle_gap_deg: float | None
    angle_loss_deg: float | None
    cot: str | None
    reply: str | None
    rejected_replies: list[str]
    seconds: float | None
    moves_left_before: int | None = None
    moves_left_after: int | None = None
    shortest_move: str | None = None

    @property
    def moves_gained(self) -> int | None:
        """1, 0 or -1. It is None for STOP, and where the moves left are not known."""
        if self.action == "STOP" or self.moves_left_before is None or self.moves_left_after is None:
            return None
        return self.moves_left_before - self.moves_left_after

    @property
    def better_move(self) -> str | None:
        """A move that gains, if this one is known not to."""
        return self.shortest_move if self.moves_gained in (0, -1) or self.action == "STOP" else None

    @property
    def index(self) -> int:
        """The action as the env numbers it."""
        return action_index(self.action, self.angle)


@dataclass(frozen=True, slots=True)
class EpisodeRecord:
    """A row of episodes.parquet, with its steps."""

    episode_id: str
    task_id: str
    icon: str
    player: str
    participant: str | None
    repeat: int
    success: bool
    end_reason: str
    end_detail: str | None
    rotations: int
    reference_length: int
    initial_iou: float
    final_iou: float
    surface_coverage: float
    steps: list[StepRecord]
    requests: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    scramble: str | None = None
    reference_path: str | None = None
    # These tell when and where it was played, not how.
    started_at: datetime | None = field(default=None, compare=False)
    split: str | None = field(default=None, compare=False)
    split_digest: str | None = field(default=None, compare=False)

    def task_as_played(self, task: Task) -> Task:
        """Return the release's task with this episode's start, which `--scramble-lengths` may have moved."""
        if self.scramble is None or self.reference_path is None:
            return task
        return with_start(task, parse_path(self.scramble), parse_path(self.reference_path))

    @property
    def scored(self) -> bool:
        """Whether the episode counts. One that ended as `error` says nothing about the player."""
        return self.end_reason != "error"

    @property
    def lacks_moves_left(self) -> bool:
        """Whether it has steps, and the moves left before none of them."""
        return bool(self.steps) and all(step.moves_left_before is None for step in self.steps)

    @property
    def actions(self) -> list[int]:
        """The index of each action, in order."""
        return [step.index for step in self.steps]


def with_start(task: Task, scramble: Sequence[int], path: Sequence[int]) -> Task:
    """Return the task as it is after another scramble, which this path solves."""
    pose = apply_path(scramble)
    return replace(
        task,
        scramble=tuple(scramble),
        initial_pose=pose,
        initial_iou=float(task.iou(pose)),
        reference_path=tuple(path),
        reference_length=len(path),
        reference_iou=float(task.iou(apply_path(path, pose))),
        published_length=None,
        search_finished=False,
    )


def with_moves_left(episode: EpisodeRecord, release: Mapping[str, Task]) -> EpisodeRecord:
    """Search for the moves left at each step, unless the episode has them or the release lacks its task."""
    if episode.task_id not in release or not episode.lacks_moves_left:
        return episode
    task = episode.task_as_played(release[episode.task_id])
    follower = MovesLeft(task, task.initial_pose)
    distances = [follower.distance, *map(follower.step, episode.actions)]
    steps = [
        replace(
            step,
            moves_left_before=before.moves,
            moves_left_after=after.moves,
            shortest_move=format_path(before.path[:1]) if before.path and before.moves else None,
        )
        for step, (before, after) in zip(episode.steps, pairwise(distances), strict=True)
    ]
    return replace(episode, steps=steps)


def end_share(episodes: Sequence[EpisodeRecord], reason: str) -> float:
    """Return the percentage of these episodes, errors included, that ended for this reason."""
    return 100 * sum(episode.end_reason == reason for episode in episodes) / max(len(episodes), 1)


def episode_id(task_id: str, repeat: int = 0, participant: str | None = None) -> str:
    """Return the name of an episode within its run: `TASK:REPEAT`, or `TASK:REPEAT:PARTICIPANT`."""
    return f"{task_id}:{repeat}" if participant is None else f"{task_id}:{repeat}:{participant}"


def record_episode(
    task: Task,
    decisions: Sequence[Decision],
    *,
    player: str,
    participant: str | None = None,
    repeat: int = 0,
    early_end: EarlyEnd | None = None,
    end_detail: str | None = None,
    started: float | None = None,
) -> EpisodeRecord:
    """Replay the decisions under the rules. They must end the episode, unless `early_end` says what did.

    `started` is a Unix time.
    """
    episode = Episode(task.solid.views, task.initial_pose)
    visited, ious = [episode.pose], [episode.iou]
    for decision in decisions:
        episode.step(decision.action)
        visited.append(episode.pose)
        ious.append(episode.iou)
    end_reason = episode.end_reason or early_end
    if end_reason is None:
        raise ValueError(f"the episode of {task.task_id} has not ended after {len(decisions)} decisions")
    poses = np.array(visited)
    flat_poses, errors = poses.reshape(-1, 9).tolist(), task.pose_error(poses).tolist()
    options = _errors_along_direction(task, poses[:-1], episode.actions)
    verdicts = list(map(judge_angle, episode.actions, errors, options))
    steps = [
        StepRecord(
            number + 1,
            *action_parts(decision.action),
            pose_before=flat_poses[number],
            pose_after=flat_poses[number + 1],
            iou_before=ious[number],
            iou_after=ious[number + 1],
            pose_error_before=errors[number],
            pose_error_after=errors[number + 1],
            effective_direction=verdicts[number][0],
            angle_gap_deg=verdicts[number][1],
            angle_loss_deg=verdicts[number][2],
            cot=decision.cot and storable(decision.cot),
            reply=decision.reply and storable(decision.reply),
            rejected_replies=[storable(reply) for reply in decision.rejected_replies],
            seconds=decision.seconds,
        )
        for number, decision in enumerate(decisions)
    ]
    return EpisodeRecord(
        episode_id=episode_id(task.task_id, repeat, participant),
        task_id=task.task_id,
        icon=task.icon,
        player=player,
        participant=participant,
        repeat=repeat,
        success=episode.success,
        end_reason=end_reason,
        end_detail=end_detail and storable(end_detail),
        rotations=episode.rotations,
        reference_length=task.reference_length,
        initial_iou=ious[0],
        final_iou=episode.iou,
        surface_coverage=surface_coverage(task.solid.mesh, poses),
        steps=steps,
        started_at=None if started is None else _in_utc(started),
    )


def _in_utc(unix_time: float) -> datetime:
    return datetime.fromtimestamp(round(unix_time, 3), UTC).replace(tzinfo=None)


def _errors_along_direction(task: Task, poses: Floats, actions: Sequence[int]) -> list[list[float]]:
    """For each action, the pose error after each legal angle of its direction. STOP's row means nothing."""
    by_direction = ROTATIONS.reshape(-1, len(ANGLES), 3, 3)
    turns = by_direction[np.array(actions, np.intp) % STOP // len(ANGLES)]
    successors = compose(turns, poses[:, None]).reshape(-1, 3, 3)
    errors: list[list[float]] = task.pose_error(successors).reshape(-1, len(ANGLES)).tolist()
    return errors


def judge_angle(
    action: int, error_before: float, errors_by_angle: Sequence[float]
) -> tuple[bool | None, float | None, float | None]:
    """Return whether a move's direction could lower the pose error and, if so, its angle gap and loss."""
    if action == STOP:
        return None, None, None
    least = min(errors_by_angle)
    if least >= error_before - SAME_DEGREES:
        return False, None, None
    chosen = action % len(ANGLES)
    gap = min(
        abs(angle - ANGLES[chosen])
        for angle, error in zip(ANGLES, errors_by_angle, strict=True)
        if error <= least + SAME_DEGREES
    )
    return True, float(gap), errors_by_angle[chosen] - least if gap else 0.0


def storable(text: str) -> str:
    """Return the text with "?" for each half of a surrogate pair, which JSON can carry and UTF-8 cannot."""
    return text.encode("utf-8", "replace").decode()

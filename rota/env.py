"""The Gymnasium env `rota/Align-v0`."""

import operator
import os
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from rota.actions import STOP, apply_path
from rota.arrays import Bytes, Floats
from rota.episode import Episode
from rota.errors import RotaError
from rota.images import VIEWS, panel
from rota.protocol import IMAGE_SIZE
from rota.release import DEFAULT_RELEASE, Release
from rota.scramble import draw_scramble
from rota.task import Task

Observation = dict[str, Bytes]

_TASK_DRAWS = 100


class AlignEnv(gym.Env[Observation, int]):
    """Turn a solid, one rotation at a time, until its silhouette matches the target.

    Observation: `target`, `shaded` and `current`, each (320, 320) uint8.

    Action: `4 * direction + angle`, with the directions PITCH_POS, PITCH_NEG, YAW_POS, YAW_NEG, ROLL_POS,
    ROLL_NEG and the angles 30, 10, 5, 1 degrees. 24 is STOP.

    Reward: 1 on success, an IoU of at least 0.9; else 0.

    End: `success`, `stop` and `stagnation` (12 rotations without a new best IoU) terminate; `budget`
    (48 decisions) truncates.

    Info: `task_id`, `iou`, `pose`, `success` and `end_reason` (None until the end). It is privileged:
    do not show it to a player that is being evaluated.

    Arguments:
        release: a release folder, or what `rota.load` returned.
        split: `train`, `test`, or None for all tasks. `reset` draws from it with the env's generator.
        scramble_lengths: (shortest, longest). If given, each reset draws a fresh scramble of that many
            30-degree rotations, in place of the task's own.
        render_mode: `rgb_array` renders the panel.

    Options of `reset`: `task_id`, any task of the release; `scramble_lengths`, for this episode alone.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 2}  # noqa: RUF012 (Gymnasium's own attribute)

    def __init__(
        self,
        release: str | os.PathLike[str] | Release = DEFAULT_RELEASE,
        split: str | None = "test",
        scramble_lengths: tuple[int, int] | None = None,
        render_mode: str | None = None,
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise ValueError(f"render_mode is 'rgb_array' or None, not {render_mode!r}")
        self.release = release if isinstance(release, Release) else Release(release)
        self.render_mode = render_mode
        self._scramble_lengths = _checked_lengths(scramble_lengths)
        self._task_ids = self.release.task_ids(split)
        if not self._task_ids:
            raise RotaError(
                f"{self.release.path} has no {split} tasks. Pass split=None to use all its tasks."
            )
        shape = (IMAGE_SIZE, IMAGE_SIZE)
        self.observation_space: gym.Space[Any] = spaces.Dict(
            {name: spaces.Box(0, 255, shape, np.uint8) for name in VIEWS}
        )
        self.action_space: gym.Space[Any] = spaces.Discrete(STOP + 1)
        self._playing: tuple[str, Episode] | None = None

    @property
    def task(self) -> Task:
        """The task of the current episode."""
        return self.release[self._current()[0]]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        chosen = dict(options or {})
        task_id = chosen.pop("task_id", None)
        lengths = _checked_lengths(chosen.pop("scramble_lengths", self._scramble_lengths))
        if chosen:
            raise ValueError(
                f"unknown reset options {sorted(chosen)}; there are task_id and scramble_lengths"
            )
        task, pose = self._draw_start(task_id, lengths)
        episode = Episode(task.solid.views, pose)
        self._playing = task.task_id, episode
        return episode.observation(), self._info()

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        episode = self._current()[1]
        episode.step(operator.index(action))
        truncated = episode.end_reason == "budget"
        terminated = episode.end_reason is not None and not truncated
        return episode.observation(), float(episode.success), terminated, truncated, self._info()

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return np.repeat(panel(self._current()[1].observation())[..., None], 3, axis=2)

    def _draw_start(self, task_id: str | None, lengths: tuple[int, int] | None) -> tuple[Task, Floats]:
        def below(count: int) -> int:
            return int(self.np_random.integers(count))

        for _ in range(_TASK_DRAWS):
            task = self.release[self._task_ids[below(len(self._task_ids))] if task_id is None else task_id]
            if lengths is None:
                return task, task.initial_pose
            scramble = draw_scramble(task.solid.views, below, lengths)
            if scramble is not None:
                return task, apply_path(scramble)
        raise RotaError(
            f"{task.task_id} is too round: every scramble of {lengths} rotations leaves it solved."
        )

    def _current(self) -> tuple[str, Episode]:
        if self._playing is None:
            raise gym.error.ResetNeeded("call reset() first")
        return self._playing

    def _info(self) -> dict[str, Any]:
        task_id, episode = self._current()
        return {
            "task_id": task_id,
            "iou": episode.iou,
            "pose": episode.pose.copy(),
            "success": episode.success,
            "end_reason": episode.end_reason,
        }


def _checked_lengths(lengths: Any) -> tuple[int, int] | None:
    if lengths is None:
        return None
    if np.shape(lengths) != (2,) or not 1 <= lengths[0] <= lengths[1]:
        raise ValueError(f"scramble_lengths is (shortest, longest), both at least 1, not {lengths!r}")
    return operator.index(lengths[0]), operator.index(lengths[1])

"""The Gymnasium env `rota/Align-v0`."""

import operator
import os
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from rota.actions import STOP
from rota.arrays import Bytes
from rota.envs.guidance import Teacher, checked_teacher, exact_advice, teacher_actions
from rota.envs.observations import Layout, ObservationPainter
from rota.envs.starts import Starts
from rota.episode import Episode
from rota.protocol import IMAGE_SIZE
from rota.release.reader import DEFAULT_RELEASE, Release
from rota.render.images import VIEWS, panel
from rota.search.moves_left import MovesLeft
from rota.task import Task

Observation = dict[str, Bytes]

_ONLY_ROW = np.zeros(1, np.int64)


class AlignEnv(gym.Env[Any, int]):
    """Turn a solid, one rotation at a time, until its silhouette matches the target.

        env = gym.make("rota/Align-v0", split="train", size=64, stack=True)
        pictures, info = env.reset(seed=0)
        pictures, reward, terminated, truncated, info = env.step(rota.action_index("YAW_POS", 30))

    The observation is a dict of `target`, `shaded` and `current`, each (320, 320) uint8, unless `size`,
    `views` or `stack` say otherwise. Those change only what is shown: success is judged at full size.

    An action is `4 * direction + angle`. The directions are PITCH_POS, PITCH_NEG, YAW_POS, YAW_NEG, ROLL_POS
    and ROLL_NEG, and the angles are 30, 10, 5 and 1 degrees. Action 24 is STOP.

    The reward is 1 on success, which is an IoU of at least 0.9, and 0 otherwise. Success, STOP and stagnation
    (12 rotations without a new best IoU) terminate the episode. The budget of 48 decisions truncates it.

    The info has `task_id`, `iou`, `pose`, `success` (also as `is_success`) and `end_reason`, which is None
    until the end. Do not show it to a player that is being evaluated.

    Arguments:
        release: a release folder, or what `rota.load` returned.
        split: `train`, `test`, or `all` (or None). `reset` draws from it with the env's generator.
            `train`, the default, leaves out the tasks that share a family with a test task.
        scramble_lengths: (shortest, longest). If given, each reset draws a fresh scramble of that many
            30-degree rotations, in place of the task's own.
        render_mode: `rgb_array` renders the full-size panel.
        task_ids: the tasks to draw from, in place of the split. Use it to hold some out.
        size: the width and height of each view, from 24 to 320.
        views: which of the three views to draw.
        stack: if true, the observation is one (views, size, size) array, in the order of `views`.
        teacher: if true, the info also has `teacher_action`, the rotation that most lowers the pose error.
            With `exact` it begins a shortest path, and `moves_left` is that path's length, or -1 if the
            search gave up.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 2}  # noqa: RUF012 (Gymnasium's own attribute)

    def __init__(
        self,
        release: str | os.PathLike[str] | Release = DEFAULT_RELEASE,
        split: str | None = "train",
        scramble_lengths: tuple[int, int] | None = None,
        render_mode: str | None = None,
        *,
        task_ids: Sequence[str] | None = None,
        size: int = IMAGE_SIZE,
        views: Sequence[str] = VIEWS,
        stack: bool = False,
        teacher: Teacher = False,
    ) -> None:
        self.render_mode = checked_render_mode(render_mode)
        self._layout = Layout(size, views, stack)
        self._starts = Starts(release, split, task_ids, scramble_lengths)
        self.release = self._starts.release
        self.observation_space: gym.Space[Any] = self._layout.space()
        self.action_space: gym.Space[Any] = spaces.Discrete(STOP + 1)
        self._painter, self._teacher = ObservationPainter(self._layout, 1), checked_teacher(teacher)
        self._follower: MovesLeft | None = None
        self._playing: tuple[str, Episode] | None = None

    @property
    def task(self) -> Task:
        """The task of the current episode."""
        return self.release[self._current()[0]]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start an episode. `options` may set its `task_id`, and its `scramble_lengths` or its `pose`."""
        super().reset(seed=seed)
        task, pose = self._starts.draw(self.np_random, self._starts.read_options(options))
        self._playing = task.task_id, Episode(task.solid.views, pose)
        self._painter.place(0, task.solid.views)
        if self._teacher == "exact":
            self._follower = MovesLeft(task, pose)
        return self._observation(), self._info()

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Play one action, and return the observation, reward, terminated, truncated and info."""
        episode = self._current()[1]
        episode.step(operator.index(action))
        if self._follower:
            self._follower.step(episode.actions[-1])
        truncated = episode.end_reason == "budget"
        terminated = episode.end_reason is not None and not truncated
        return self._observation(), float(episode.success), terminated, truncated, self._info()

    def render(self) -> Any:
        """Draw the full-size panel in RGB, if `render_mode` is `rgb_array`."""
        return None if self.render_mode is None else rgb_panel(self._current()[1])

    def _current(self) -> tuple[str, Episode]:
        if self._playing is None:
            raise gym.error.ResetNeeded("call reset() first")
        return self._playing

    def _observation(self) -> Any:
        episode, layout = self._current()[1], self._layout
        if (layout.size, layout.views, layout.stack) == (IMAGE_SIZE, VIEWS, False):
            return episode.observation()  # the same pictures, without a copy of each
        pictures = layout.empty(1)
        self._painter.draw(_ONLY_ROW, episode.pose[None], episode.silhouette[None], pictures)
        return layout.present(pictures[0])

    def _info(self) -> dict[str, Any]:
        task_id, episode = self._current()
        info: dict[str, Any] = {
            "task_id": task_id,
            "iou": episode.iou,
            "pose": episode.pose.copy(),
            "success": episode.success,
            "is_success": episode.success,  # the name that Stable-Baselines3 reads
            "end_reason": episode.end_reason,
        }
        if self._teacher:
            symmetries = np.array([self.task.symmetries])
            counts = np.array([symmetries.shape[1]])
            info["teacher_action"] = int(teacher_actions(episode.pose[None], symmetries, counts)[0])
        if self._follower:
            info |= exact_advice(self._follower.distance, info["teacher_action"])
        return info


def checked_render_mode(render_mode: str | None) -> str | None:
    """Return `render_mode` if the envs have it, and raise a ValueError if not."""
    if render_mode not in (None, "rgb_array"):
        raise ValueError(f"render_mode is 'rgb_array' or None, not {render_mode!r}")
    return render_mode


def rgb_panel(episode: Episode) -> Bytes:
    """Draw an episode's panel with three equal channels, as Gymnasium's video recorder expects."""
    return np.repeat(panel(episode.observation())[..., None], 3, axis=2)

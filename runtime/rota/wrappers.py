"""Wrappers of `rota/Align-v0` for training."""

from typing import Any, SupportsFloat, cast

import gymnasium as gym
import numpy as np

from rota.arrays import Bytes
from rota.envs.env import AlignEnv, Observation
from rota.envs.guidance import Measure, checked_measure
from rota.protocol import IMAGE_SIZE
from rota.render.images import panel
from rota.search.moves_left import MovesLeft


class PanelObservation(gym.ObservationWrapper[Bytes, int, Observation], gym.utils.RecordConstructorArgs):
    """Observe the single panel that a model sees. With all three views it is (320, 972) uint8.

    env = PanelObservation(gym.make("rota/Align-v0"))
    """

    def __init__(self, env: gym.Env[Observation, int]) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.ObservationWrapper.__init__(self, env)
        views = env.observation_space
        if not isinstance(views, gym.spaces.Dict) or any(
            space.shape != (IMAGE_SIZE, IMAGE_SIZE) for space in views.values()
        ):
            raise ValueError("a panel is made of the full-size views, so make the env without size and stack")
        blank = {name: np.zeros(space.shape or (), np.uint8) for name, space in views.items()}
        self.observation_space = gym.spaces.Box(0, 255, panel(blank).shape, np.uint8)

    def observation(self, observation: Observation) -> Bytes:
        """Put the views side by side."""
        return panel(observation)


class ShapedReward(gym.Wrapper[Any, int, Any, int], gym.utils.RecordConstructorArgs):
    """Add each step's progress to the reward, times `weight`.

    That is the fall in `moves_left` on a shortest path, the rise in `iou`, or the fall in `pose_error` / 180.
    Only the first rewards every move of a shortest path, and the others cost less. The additions of an
    episode sum to its net progress, so going in circles earns nothing.

        env = ShapedReward(gym.make("rota/Align-v0"), "moves_left", weight=0.1)
    """

    def __init__(self, env: gym.Env[Any, int], measure: Measure = "moves_left", weight: float = 1.0) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, measure=measure, weight=weight)
        gym.Wrapper.__init__(self, env)
        self._measure, self._weight = checked_measure(measure, "measure"), weight
        self._progress = 0.0
        self._follower: MovesLeft | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start an episode, and note where its progress is counted from."""
        observation, info = self.env.reset(seed=seed, options=options)
        if self._measure == "moves_left":
            self._follower = MovesLeft(cast(AlignEnv, self.unwrapped).task, info["pose"])
        self._progress = self._progress_at(info)
        return observation, info

    def step(self, action: int) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        """Play one action, and add its progress to the reward."""
        observation, reward, terminated, truncated, info = self.env.step(action)
        if self._follower:
            self._follower.move_to(info["pose"])
        before, self._progress = self._progress, self._progress_at(info)
        return (
            observation,
            float(reward) + self._weight * (self._progress - before),
            terminated,
            truncated,
            info,
        )

    def _progress_at(self, info: dict[str, Any]) -> float:
        if self._follower:
            return -self._follower.distance.least
        if self._measure == "iou":
            return float(info["iou"])
        return -float(cast(AlignEnv, self.unwrapped).task.pose_error(info["pose"])) / 180

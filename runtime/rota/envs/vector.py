"""The Gymnasium vector env `rota/AlignVec-v0`."""

import os
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from rota.actions import STOP
from rota.arrays import Flags, Floats, Ints
from rota.cores import usable_cores
from rota.envs.batch import Batch
from rota.envs.env import AlignEnv, checked_render_mode, rgb_panel
from rota.envs.guidance import (
    Measure,
    Teacher,
    checked_measure,
    checked_teacher,
    exact_advice,
    pose_errors,
    teacher_actions,
)
from rota.envs.observations import Layout
from rota.envs.starts import StartRequest, Starts
from rota.episode import BUDGET, END_REASONS, PLAYING, SUCCESS, Episode
from rota.limits import MAX_BATCH_BYTES, MAX_ENVS, MAX_WORKERS, checked_count
from rota.protocol import IMAGE_SIZE
from rota.release.reader import DEFAULT_RELEASE, Release
from rota.render.images import VIEWS

Info = dict[str, Any]

_END_REASONS = np.array(END_REASONS, object)


class AlignVectorEnv(VectorEnv[Any, Any, Any]):
    """Many `rota/Align-v0` envs, stepped together in compiled code on all cores.

    With the same seed and actions it gives what Gymnasium's `SyncVectorEnv` of single envs gives.

        envs = gym.make_vec("rota/AlignVec-v0", 256, split="train", size=64, stack=True, teacher=True)
        pictures, info = envs.reset(seed=0)
        pictures, rewards, terminated, truncated, info = envs.step(info["teacher_action"])

    It takes the arguments of `AlignEnv`, and these:
        num_envs: how many episodes run at once: up to 100,000, and 2 GB of pictures a step.
        autoreset_mode: `NextStep`, `SameStep` or `Disabled`, as Gymnasium defines them.
        shaping: `moves_left`, `iou` or `pose_error` adds each step's progress to the reward, as
            `ShapedReward` does.
        shaping_weight: what that progress is multiplied by.
        threads: how many threads to use, up to 1,024. The default is one for each core.
            Results do not depend on it.
    """

    metadata = AlignEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        *,
        release: str | os.PathLike[str] | Release = DEFAULT_RELEASE,
        split: str | None = "train",
        scramble_lengths: tuple[int, int] | None = None,
        render_mode: str | None = None,
        task_ids: Sequence[str] | None = None,
        size: int = IMAGE_SIZE,
        views: Sequence[str] = VIEWS,
        stack: bool = False,
        teacher: Teacher = False,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        shaping: Measure | None = None,
        shaping_weight: float = 1.0,
        threads: int | None = None,
    ) -> None:
        self.num_envs = checked_count(num_envs, "num_envs", 1, MAX_ENVS)
        self.render_mode = checked_render_mode(render_mode)
        self.autoreset_mode = _checked_mode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self._shaping = None if shaping is None else checked_measure(shaping, "shaping")
        self._shaping_weight, self._teacher = float(shaping_weight), checked_teacher(teacher)
        self._layout = Layout(size, views, stack)
        if self.num_envs > (most := MAX_BATCH_BYTES // self._layout.empty(1).nbytes):
            raise ValueError(f"num_envs is at most {most:,} with these views at size {size}, not {num_envs}")
        self._starts = Starts(release, split, task_ids, scramble_lengths)
        self.release = self._starts.release
        self.single_observation_space = self._layout.space()
        self.single_action_space = gym.spaces.Discrete(STOP + 1)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        threads = usable_cores() if threads is None else checked_count(threads, "threads", 1, MAX_WORKERS)
        self._batch = Batch(
            self.num_envs, self._layout, threads, teacher == "exact" or shaping == "moves_left"
        )
        self._generators_and_seeds = [seeding.np_random() for _ in range(self.num_envs)]
        self._everyone = np.ones(self.num_envs, bool)
        self._started = False

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        """Start new episodes. Env `i` is seeded with `seed + i`, or with `seed[i]` if `seed` is a list.

        The options are those of the single env, and `reset_mask`, a bool array of the envs to reset. Here
        `task_id` may also be a list, and `pose` an (N, 3, 3) array, with an entry for each env.
        """
        chosen = dict(options or {})
        mask = self._checked_mask(chosen.pop("reset_mask", self._everyone))
        request = self._starts.read_options(chosen)
        task_ids = self._one_each(request.task_id, "task_id")
        poses = self._one_each(
            request.pose, "pose", is_one=request.pose is not None and request.pose.ndim == 2
        )
        seeds = range(int(seed), int(seed) + self.num_envs) if isinstance(seed, int | np.integer) else seed
        for row, own_seed in enumerate(self._one_each(seeds, "seed")):
            if mask[row] and own_seed is not None:
                self._generators_and_seeds[row] = seeding.np_random(int(own_seed))
        rows = np.flatnonzero(mask).tolist()
        self._start({row: request._replace(task_id=task_ids[row], pose=poses[row]) for row in rows})
        self._started = True
        pictures = self._layout.empty(self.num_envs)
        self._batch.look(np.arange(self.num_envs), pictures)
        return self._layout.present(pictures), self._info(mask)

    def step(self, actions: ArrayLike) -> tuple[Any, Floats, Flags, Flags, Info]:
        """Play one action in each env. If any action is illegal, raise an error and play none."""
        self._require_reset()
        batch, moves = self._batch, self._checked_actions(actions)
        playing = batch.ends == PLAYING
        if self.autoreset_mode == AutoresetMode.DISABLED and not playing.all():
            raise gym.error.ResetNeeded(
                f"the episodes of envs {np.flatnonzero(~playing).tolist()} have ended, and autoreset is "
                "disabled; call reset(options={'reset_mask': terminated | truncated})"
            )
        self._restart(~playing)
        before, pictures = self._progress(), self._layout.empty(self.num_envs)
        batch.step(np.flatnonzero(playing), moves, pictures)
        rewards = (batch.ends == SUCCESS) + self._shaping_weight * playing * (self._progress() - before)
        ended, truncated = batch.ends != PLAYING, batch.ends == BUDGET

        final: Info = {}
        if self.autoreset_mode == AutoresetMode.SAME_STEP and ended.any():
            last_seen = np.full(self.num_envs, None, object)
            for row in np.flatnonzero(ended):
                last_seen[row] = self._layout.present(pictures[row].copy())
            final = _with_masks({"final_obs": last_seen, "final_info": self._info(ended)}, ended)
            self._restart(ended)
            batch.look(np.flatnonzero(ended), pictures)
        info = self._info(self._everyone) | final
        return self._layout.present(pictures), rewards, ended & ~truncated, truncated, info

    def render(self) -> Any:
        """Draw each env's full-size panel in RGB, if `render_mode` is `rgb_array`."""
        if self.render_mode is None:
            return None
        self._require_reset()
        states = zip(self._batch.task_ids, self._batch.poses, strict=True)
        return tuple(rgb_panel(Episode(self.release[task_id].solid.views, pose)) for task_id, pose in states)

    @property
    def np_random(self) -> Any:
        """Each env's generator, as a tuple."""
        return tuple(generator for generator, _ in self._generators_and_seeds)

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        # Gymnasium gives -1 as the seed of a generator that was set directly.
        self._generators_and_seeds = [(own, -1) for own in generator.spawn(self.num_envs)]

    @property
    def np_random_seed(self) -> Any:
        """Each env's seed, as a tuple."""
        return tuple(seed for _, seed in self._generators_and_seeds)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Give an attribute of the single env, such as `task`, for each env."""
        return self.call(name)

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Give an attribute of the single env for each env, or what its method `render` returns."""
        if name in ("np_random", "np_random_seed"):
            return tuple(getattr(self, name))
        if name == "render":
            return self.render(*args, **kwargs) or (None,) * self.num_envs
        if name == "task":
            self._require_reset()
            return tuple(self.release[task_id] for task_id in self._batch.task_ids)
        shared = {
            "release": self.release,
            "render_mode": self.render_mode,
            "metadata": AlignEnv.metadata,
            "observation_space": self.single_observation_space,
            "action_space": self.single_action_space,
        }
        if name not in shared:
            known = ", ".join(["task", "render", "np_random", "np_random_seed", *shared])
            raise AttributeError(f"the envs of a batch have no {name!r}; they have {known}")
        return (shared[name],) * self.num_envs

    def _start(self, requests: dict[int, StartRequest]) -> None:
        # All are drawn before any begins, so that an unknown task leaves every episode as it was.
        starts = {
            row: self._starts.draw(self._generators_and_seeds[row][0], request)
            for row, request in requests.items()
        }
        for row, (task, pose) in starts.items():
            self._batch.start(row, task, pose)

    def _restart(self, mask: Flags) -> None:
        self._start(dict.fromkeys(np.flatnonzero(mask).tolist(), self._starts.usual))

    def _progress(self) -> Floats:
        batch = self._batch
        if self._shaping == "moves_left":
            return -np.array([follower.distance.least for follower in batch.followers.values()], np.float64)
        if self._shaping == "pose_error":
            return -pose_errors(batch.poses, batch.symmetries.items, batch.symmetries.lengths) / 180
        return batch.ious.copy() if self._shaping == "iou" else np.zeros(self.num_envs)

    def _info(self, mask: Flags) -> Info:
        batch = self._batch
        info = {
            "task_id": batch.task_ids.copy(),
            "iou": batch.ious.copy(),
            "pose": batch.poses.copy(),
            "success": batch.ends == SUCCESS,
            "is_success": batch.ends == SUCCESS,
            "end_reason": _END_REASONS[batch.ends],
        }
        if self._teacher:
            symmetries = batch.symmetries
            info["teacher_action"] = teacher_actions(batch.poses, symmetries.items, symmetries.lengths)
        if self._teacher == "exact":
            distances = (follower.distance for follower in batch.followers.values())
            advice = list(map(exact_advice, distances, info["teacher_action"]))
            info |= {key: np.array([each[key] for each in advice], np.int64) for key in advice[0]}
        if not mask.all():
            for values in info.values():
                values[~mask] = None if values.dtype == object else 0
        return _with_masks(info, mask)

    def _require_reset(self) -> None:
        if not self._started:
            raise gym.error.ResetNeeded("call reset() first")

    def _one_each(self, value: Any, name: str, is_one: bool = False) -> list[Any]:
        is_one = is_one or value is None or isinstance(value, str)
        values = [value] * self.num_envs if is_one else list(value)
        if len(values) != self.num_envs:
            raise ValueError(f"{name} has {len(values)} entries, but there are {self.num_envs} envs")
        return values

    def _checked_mask(self, given: ArrayLike) -> Flags:
        mask = np.asarray(given)
        if mask.dtype != bool or mask.shape != (self.num_envs,):
            raise ValueError(f"reset_mask is {self.num_envs} bools, not {mask.dtype} of shape {mask.shape}")
        if not mask.all():
            self._require_reset()
        return mask

    def _checked_actions(self, given: ArrayLike) -> Ints:
        actions = np.asarray(given)
        if actions.dtype.kind not in "iu" or actions.shape != (self.num_envs,):
            raise ValueError(
                f"actions are {self.num_envs} whole numbers, not {actions.dtype} of shape {actions.shape}"
            )
        if len(illegal := np.flatnonzero((actions < 0) | (actions > STOP))):
            raise ValueError(
                f"an action is a whole number from 0 to {STOP}, not {actions[illegal[0]]} (env {illegal[0]})"
            )
        return actions.astype(np.int64)


def _with_masks(info: Info, mask: Flags) -> Info:
    """Gymnasium pairs each key of a batch's info with `_key`, which says which envs have a value."""
    return info | {f"_{key}": mask.copy() for key in info}


def _checked_mode(mode: str | AutoresetMode) -> AutoresetMode:
    try:
        return AutoresetMode(mode)
    except ValueError:
        names = ", ".join(repr(known.value) for known in AutoresetMode)
        raise ValueError(f"autoreset_mode is one of {names}, not {mode!r}") from None

"""The tools of `rota serve` as a plain class, for a trainer that calls them itself."""

import os
from typing import Any

from PIL import Image

from rota.actions import STOP, action_index
from rota.envs.env import AlignEnv
from rota.episode import Episode
from rota.release.reader import DEFAULT_RELEASE, Release
from rota.render.images import panel
from rota.search.moves_left import MovesLeft
from rota_eval.prompting import tool_words
from rota_eval.prompting.prompts import system_prompt
from rota_eval.turns import Visibility

Parts = list[dict[str, Any]]


class Tools:
    """One episode at a time, played by calling tools. The class suits TRL's `environment_factory`.

    `reset` starts an episode, and `rotate` and `stop` are the tools. Each returns the parts of a message: a
    text and, until the episode has ended, the panel as a PIL image.

    Arguments:
        release, split, scramble_lengths: where the starts come from, as in the env.

    `system` is the system message of `rota eval`, for a model that replies in that format.

    Example:
        tools = Tools(scramble_lengths=(1, 3))
        caption, panel = tools.reset(seed=0)
        parts = tools.rotate("YAW_POS", 30)
    """

    system = system_prompt(Visibility())

    def __init__(
        self,
        release: str | os.PathLike[str] | Release = DEFAULT_RELEASE,
        split: str = "train",
        scramble_lengths: tuple[int, int] | None = None,
    ) -> None:
        self._starts = AlignEnv(release, split, scramble_lengths)
        self._playing: Episode | None = None

    def reset(self, seed: int | None = None, **other_columns: Any) -> Parts:
        """Start an episode. The same seed gives the same start."""
        self._start = self._starts.reset(seed=seed)[1]["pose"]
        self._playing = Episode(self._starts.task.solid.views, self._start)
        return self._parts()

    def rotate(self, direction: str, angle: int) -> Parts:
        if direction == "STOP":
            return self.stop()
        return self._play(action_index(direction, angle))

    def stop(self) -> Parts:
        return self._play(STOP)

    # A trainer reads a tool's description from its docstring.
    rotate.__doc__ = (
        f"{tool_words.ROTATE}\n\nArgs:\n    direction: {tool_words.DIRECTION}\n    angle: {tool_words.ANGLE}"
    )
    stop.__doc__ = tool_words.STOP

    def get_reward(self) -> float:
        """Return 1 if the episode has succeeded, else 0."""
        return float(self._episode.success)

    @property
    def actions(self) -> list[int]:
        """The moves played so far."""
        return list(self._episode.actions)

    @property
    def end_reason(self) -> str | None:
        """`success`, `stop`, `stagnation` or `budget`. It is None until the end."""
        return self._episode.end_reason

    @property
    def moves_gained(self) -> int:
        """How much shorter a shortest path is now than at the start. Shape a reward with it."""
        follower = MovesLeft(self._starts.task, self._start)
        distances = [follower.distance, *map(follower.step, self.actions)]
        return distances[0].least - distances[-1].least

    @property
    def _episode(self) -> Episode:
        if self._playing is None:
            raise RuntimeError("there is no episode yet; call reset first")
        return self._playing

    def _play(self, action: int) -> Parts:
        if self.end_reason is None:
            self._episode.step(action)
        return self._parts()

    def _parts(self) -> Parts:
        if self.end_reason is not None:
            return [{"type": "text", "text": tool_words.ENDED}]
        picture = Image.fromarray(panel(self._episode.observation()))
        return [
            {"type": "text", "text": tool_words.caption(len(self.actions))},
            {"type": "image", "image": picture},
        ]

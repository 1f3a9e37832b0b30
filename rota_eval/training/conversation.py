"""An episode as text and pictures, for reinforcement learning with a vision-language model."""

import io
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike
from PIL import Image

from rota.arrays import Floats
from rota.errors import RotaError
from rota.limits import MAX_COUNT, checked_count
from rota.poses import as_pose
from rota.protocol import SUCCESS_IOU
from rota.task import Task
from rota_eval.game import Game
from rota_eval.prompting.prompts import Message, build_messages, system_prompt
from rota_eval.prompting.replies import Attempts, InvalidReply, NoMove, as_sent_back, parse_reply
from rota_eval.records import Decision
from rota_eval.training.formats import chat, pictures
from rota_eval.turns import Visibility


class Conversation:
    """One episode that a model plays in words, with the prompt, parser and rules of `rota eval --model`.

    Each move has a fresh request, so `messages` is not a transcript that grows.

    Arguments:
        task: a task of a release.
        pose: where to start, in place of the task's own initial pose.
        shaded, history, feedback: what the model sees, as in `rota eval`. A `history` of None is all turns.
        system: a text that replaces the system message.

    Example:
        conversation = Conversation(task, history=2)
        while not conversation.done:
            reward = conversation.step(my_model(conversation.messages, conversation.images))
    """

    def __init__(
        self,
        task: Task,
        *,
        pose: ArrayLike | None = None,
        shaded: bool = True,
        history: int | None = None,
        feedback: str = "none",
        system: str | None = None,
    ) -> None:
        visibility = Visibility(shaded, history, feedback)
        checked_count(history or 0, "history", 0, MAX_COUNT)
        self._system = system_prompt(visibility) if system is None else system
        self._game = Game(
            task if pose is None else replace(task, initial_pose=as_pose(pose).copy()), visibility
        )
        if self.iou >= SUCCESS_IOU:
            raise RotaError(f"{task.task_id} already matches its target at this pose. Start from another.")
        self._begin_turn()

    @property
    def messages(self) -> list[dict[str, Any]]:
        """The request to answer now, for a chat template. Each `{"type": "image"}` stands for a picture."""
        return chat(self._open_request())

    @property
    def images(self) -> list[Image.Image]:
        """The pictures of the request, in order and in 8-bit grey."""
        return [Image.open(io.BytesIO(png)) for png in pictures(self._open_request())]

    def step(self, reply: str, *, cut_off: bool = False) -> float:
        """Play the move in the model's reply, and return the reward: 1 on success, else 0.

        If the reply holds no legal move, the next request says what was wrong and asks again. The third
        such reply in a row ends the episode. Set `cut_off` if the reply hit your limit on tokens: then, if it
        holds no finished move, the episode ends at once as an `error`.
        """
        if not isinstance(reply, str):
            raise TypeError(f"a reply is the model's text, not a {type(reply).__name__}")
        request = self._open_request()
        try:
            if cut_off:
                parse_reply(reply, cut_off=True)
            outcome = self._attempts.read(reply)
        except InvalidReply as problem:
            self._game.end_early("error", str(problem))
            return 0.0
        except NoMove as failure:
            self._game.end_early("invalid_reply", str(failure))
            return 0.0
        if isinstance(outcome, Decision):
            self._game.play(outcome)
            if not self.done:
                self._begin_turn()
        else:
            request += [Message("assistant", (as_sent_back(reply),)), Message("user", (outcome,))]
        return float(self._game.episode.success)

    @property
    def done(self) -> bool:
        """Whether the episode has ended."""
        return self._game.over

    @property
    def end_reason(self) -> str | None:
        """`success`, `stop`, `stagnation`, `budget`, `invalid_reply` or `error`. It is None until the end."""
        return self._game.early_end or self._game.episode.end_reason

    @property
    def actions(self) -> list[int]:
        """The moves played so far. A reply that holds no legal move adds none."""
        return list(self._game.episode.actions)

    @property
    def pose(self) -> Floats:
        """The (3, 3) pose now. Shape a reward with it, but do not show it to the model."""
        return self._game.episode.pose.copy()

    @property
    def iou(self) -> float:
        """The IoU of the current silhouette with the target."""
        return self._game.episode.iou

    def _begin_turn(self) -> None:
        self._request = build_messages(self._game.turn(), self._system)
        self._attempts = Attempts(self._system)

    def _open_request(self) -> list[Message]:
        if self.done:
            raise RuntimeError(f"the episode has ended ({self.end_reason}); start a new Conversation")
        return self._request

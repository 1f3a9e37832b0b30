"""Train a vision-language model on whole episodes, with TRL's GRPOTrainer and `rota_eval.Conversation`.

python examples/finetune_grpo.py --model build/sft --history 2 --out build/grpo

The model plays a group of episodes from one fresh scramble. Every reply of an episode is then made more or
less likely by how that episode's return compares with the group's. Start from a model that already gives
legal replies, such as the one from finetune_sft.py: if all the episodes fail alike, nothing is learned.
"""

import argparse
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import vlm  # first, as it says what to install

# isort: split
import datasets
import gymnasium as gym
import torch
from trl import GRPOConfig, GRPOTrainer
from trl.data_utils import prepare_multimodal_messages
from trl.models import unwrap_model_for_generation

from rota import RotaError
from rota_eval import Conversation

# A poor player's moves mostly lead away from the target. Giving up has to be worse, or it learns that.
GIVING_UP = -1.0


@dataclass
class Rollout:
    """An episode in play. Each of its `turns` holds a request, and the tokens that the model answered."""

    conversation: Conversation
    turns: list[dict[str, Any]] = field(default_factory=list)
    reward: float = 0.0


class EpisodeTrainer(GRPOTrainer):
    """GRPO in which every turn is a sample of its own, and carries the return of its episode.

    TRL's own multi-turn modes train on one transcript that grows, but each of our turns is a fresh request
    with its own pictures. So this class plays the episodes first, and hands TRL their turns as a group of
    samples. The advantages, the loss and the optimizer steps are TRL's.
    """

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.env = gym.make(
            "rota/Align-v0",
            release=options.release,
            split="train",
            scramble_lengths=tuple(options.scramble_lengths),
        )
        model, processor = vlm.load(options)
        group = options.episodes * options.turns
        config = GRPOConfig(
            num_generations=group,
            per_device_train_batch_size=1,
            gradient_accumulation_steps=group,
            max_completion_length=options.max_tokens,
            # A sampled picture token would have no picture to go with it.
            generation_kwargs={"suppress_tokens": [model.config.image_token_id]},
            pad_to_multiple_of=None,
            **vlm.trainer_settings(options),
        )
        # A row of the data set is only the seed of a start. The prompts come from playing.
        seeds = range(options.seed * options.steps, (options.seed + 1) * options.steps)
        starts = datasets.Dataset.from_list([{"prompt": "", "seed": seed} for seed in seeds])
        super().__init__(
            model,
            reward_funcs=episode_return,
            args=config,
            train_dataset=starts,
            processing_class=processor,
            rollout_func=lambda prompts, trainer: trainer.played_tokens(),
        )
        self.samples: list[dict[str, Any]] = []

    def _generate_and_score_completions(self, inputs: list[dict[str, Any]]) -> dict[str, Any]:
        # Each episode fills the same number of samples, so the group's mean is that of the episodes.
        # One that ended early repeats its turns.
        turns = self.options.turns
        rollouts = self.play([row["seed"] for row in inputs[::turns]])
        self.samples = [
            rollout.turns[index % len(rollout.turns)] | {"reward": rollout.reward}
            for rollout in rollouts
            for index in range(turns)
        ]
        for rollout in rollouts:
            self._log_metric("episodes/turns", len(rollout.turns))
            self._log_metric("episodes/moves", len(rollout.conversation.actions))
            self._log_metric("episodes/success", rollout.conversation.end_reason == "success")
        return super()._generate_and_score_completions(self.samples)

    def played_tokens(self) -> dict[str, Any]:
        """Return the samples' tokens, in place of those that TRL would generate now."""
        tokens = {key: [sample[key] for sample in self.samples] for key in ("prompt_ids", "completion_ids")}
        return tokens | {"logprobs": None}

    def play(self, seeds: list[int]) -> list[Rollout]:
        """Play an episode for each seed, side by side, for at most `--turns` replies each."""
        starts = [(self.env.reset(seed=seed)[1]["pose"], self.env.unwrapped.task) for seed in seeds]
        rollouts = [
            Rollout(Conversation(task, pose=pose, history=self.options.history)) for pose, task in starts
        ]
        for _ in range(self.options.turns):
            if playing := [rollout for rollout in rollouts if not rollout.conversation.done]:
                self.take_turn(playing)
        for rollout, (pose, task) in zip(rollouts, starts, strict=True):
            # Success alone is too rare at first, so turning toward the target counts as well.
            progress = float(task.pose_error(pose) - task.pose_error(rollout.conversation.pose)) / 180
            gave_up = rollout.conversation.end_reason in ("stop", "invalid_reply", "error")
            rollout.reward += GIVING_UP if gave_up else progress
        return rollouts

    def take_turn(self, rollouts: list[Rollout]) -> None:
        """Sample one reply in each episode, and play it."""
        turns = [{"prompt": r.conversation.messages, "images": r.conversation.images} for r in rollouts]
        batch = self.processing_class.apply_chat_template(
            [prepare_multimodal_messages(turn["prompt"], turn["images"]) for turn in turns],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            processor_kwargs={"padding": True, "padding_side": "left"},
        ).to(self.accelerator.device)
        with (
            unwrap_model_for_generation(
                self.model_wrapped, self.accelerator, generation_kwargs=self.generation_kwargs
            ) as model,
            torch.no_grad(),
        ):
            sequences = model.generate(**batch, generation_config=self.generation_config)
        for row, (rollout, turn) in enumerate(zip(rollouts, turns, strict=True)):
            prompt = batch["input_ids"][row][batch["attention_mask"][row].bool()].tolist()
            reply = sequences[row, batch["input_ids"].shape[1] :].tolist()
            end = next((n for n, token in enumerate(reply, 1) if token in self.eos_token_ids), len(reply))
            rollout.turns.append(turn | {"prompt_ids": prompt, "completion_ids": reply[:end]})
            text = self.processing_class.decode(reply[:end], skip_special_tokens=True)
            rollout.reward += rollout.conversation.step(
                text, cut_off=reply[end - 1] not in self.eos_token_ids
            )


def episode_return(reward: list[float], **other_columns: Any) -> list[float]:
    """TRL's reward function. It gets the samples' columns, which hold the returns already."""
    return reward


def train(options: argparse.Namespace) -> None:
    """Train for `--steps` steps, and save the model and the trainer's log."""
    if options.scramble_lengths[0] > options.scramble_lengths[1]:
        raise RotaError("--scramble-lengths takes the shortest first.")
    trainer = EpisodeTrainer(options)
    trainer.train()
    trainer.save_state()
    vlm.save(trainer.model, trainer.processing_class, options.out)


def new_parser() -> argparse.ArgumentParser:
    """Return the parser of this example's command line."""
    parser = vlm.new_parser(__doc__, steps=200, learning_rate=2e-5)
    add = parser.add_argument
    add("--release", type=Path, default=Path("build/release"), metavar="DIR", help="(default: %(default)s)")
    add(
        "--episodes",
        type=vlm.at_least(2),
        default=8,
        help="in a group, and so in a step (default: %(default)s)",
    )
    add("--turns", type=vlm.at_least(1), default=6, help="cut an episode off here (default: %(default)s)")
    add("--history", type=vlm.at_least(0), help="earlier turns to show (default: all)")
    add("--max-tokens", type=vlm.at_least(1), default=64, help="of a reply (default: %(default)s)")
    add(
        "--scramble-lengths",
        type=vlm.at_least(1),
        nargs=2,
        default=(1, 3),
        metavar=("MIN", "MAX"),
        help="of the fresh scrambles (default: 1 3)",
    )
    return parser


if __name__ == "__main__":
    vlm.run(train, new_parser())

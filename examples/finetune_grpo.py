"""Train a vision-language model on whole episodes, with TRL's GRPOTrainer and `rota_eval.Tools`.

python examples/finetune_grpo.py --model build/sft --out build/grpo

The model plays a group of episodes from one fresh scramble. Every reply of an episode is then made more or
less likely by how that episode's return compares with the group's. Start from a model that already gives
legal replies, such as the one from finetune_sft.py: if all the episodes fail alike, nothing is learned.
"""

import argparse
import copy
from functools import partial
from pathlib import Path
from typing import Any

import vlm  # first, as it says what to install

# isort: split
import datasets
from trl import GRPOConfig, GRPOTrainer

import rota
from rota_eval import Tools

# A poor player's moves mostly lead away from the target. Giving up has to be worse, or it learns that.
GIVING_UP = -1.0

# Put before a model's own chat template, this turns tool calls and their results into plain messages.
AS_PLAIN_MESSAGES = """
{%- set plain = namespace(messages=[]) %}
{%- for message in messages %}
{%- set role = 'user' if message.role == 'tool' else message.role %}
{%- set call = [{'type': 'text', 'text': message.tool_calls | tojson}] if message.tool_calls else none %}
{%- set plain.messages = plain.messages + [{'role': role, 'content': call or message.content}] %}
{%- endfor %}
{%- set messages, tools = plain.messages, none -%}
"""
# The JSON reply that `rota eval` asks for, read as a call of `rotate`.
REPLY_AS_A_CALL = {
    "open_pattern": r'"type":\s*"(?P<direction>\w+)",\s*"angle":',
    "close": "}",
    "repeats": True,
    "content": "json",
    "transform": {
        "type": "function",
        "function": {"name": "rotate", "arguments": {"direction": "{direction}", "angle": "{content}"}},
    },
}


def with_replies_as_calls(processor: Any) -> Any:
    """Return a processor with which a model keeps the prompt and the replies of `rota eval`."""
    processor, hello = (
        copy.deepcopy(processor),
        [{"role": "user", "content": [{"type": "text", "text": "?"}]}],
    )
    without, opening = (
        processor.apply_chat_template(hello, add_generation_prompt=it) for it in (False, True)
    )
    processor.chat_template = AS_PLAIN_MESSAGES + processor.chat_template
    processor.tokenizer.response_template = {
        "defaults": {"role": "assistant"},
        "start_anchor": opening.removeprefix(without),
        "fields": {"tool_calls": REPLY_AS_A_CALL, "content": {"content": "text"}},
    }
    if hasattr(processor.image_processor, "do_image_splitting"):

        class OneRowAPicture(type(processor.image_processor)):
            """TRL gives all of a batch's pictures as one list, which SmolVLM would take for one sample's."""

            def __call__(self, images: Any, **options: Any) -> Any:
                if isinstance(images[0], list):
                    return super().__call__(images, **options)
                return {"pixel_values": super().__call__([[it] for it in images], **options)["pixel_values"]}

        processor.image_processor.__class__ = OneRowAPicture
    return processor


def new_trainer(options: argparse.Namespace, model: Any, processor: Any) -> GRPOTrainer:
    """Return TRL's trainer, which plays the episodes by calling the tools."""

    def progress(environments: list[Tools], **columns: Any) -> list[float]:
        """Added to the reward for success, which alone is too rare at first."""
        return [
            GIVING_UP
            if tools.end_reason == "stop" or (not tools.end_reason and len(tools.actions) < options.turns)
            else tools.moves_gained / (options.turns + 1)
            for tools in environments
        ]

    config = GRPOConfig(
        num_generations=options.episodes,
        per_device_train_batch_size=1,
        gradient_accumulation_steps=options.episodes,
        max_tool_calling_iterations=options.turns,
        # That covers a whole episode with its panels. A single reply has the limit below.
        max_completion_length=model.config.text_config.max_position_embeddings,
        # A sampled picture token would have no picture to go with it.
        generation_kwargs={
            "max_new_tokens": options.max_tokens,
            "suppress_tokens": [model.config.image_token_id],
        },
        pad_to_multiple_of=None,
        **vlm.trainer_settings(options),
    )
    # A row of the data set is only the seed of a start, whose panel `Tools.reset` adds to the prompt.
    prompt = [{"role": "system", "content": Tools.system}, {"role": "user", "content": ""}]
    seeds = range(options.seed * options.steps, (options.seed + 1) * options.steps)
    return GRPOTrainer(
        model,
        reward_funcs=progress,
        args=config,
        train_dataset=datasets.Dataset.from_list([{"prompt": prompt, "seed": seed} for seed in seeds]),
        processing_class=with_replies_as_calls(processor),
        environment_factory=partial(
            Tools, rota.load(options.release), "train", tuple(options.scramble_lengths)
        ),
    )


def train(options: argparse.Namespace) -> None:
    """Train for `--steps` steps, and save the model and the trainer's log."""
    if options.scramble_lengths[0] > options.scramble_lengths[1]:
        raise rota.RotaError("--scramble-lengths takes the shortest first.")
    model, processor = vlm.load(options)
    trainer = new_trainer(options, model, processor)
    trainer.train()
    trainer.save_state()
    vlm.save(trainer.model, processor, options.out)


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

"""The examples in the real TRL trainers, on a tiny random model."""

import importlib
import json
import sys
from pathlib import Path

import pytest

from rota.actions import ROTATION_COUNT
from rota_cli.main import main
from rota_eval import Conversation
from rota_eval.prompting.prompts import format_reply
from tests.tools import import_extra

pytestmark = [
    pytest.mark.slow,
    pytest.mark.extras,
    pytest.mark.filterwarnings("ignore:You are using 'rollout_func'"),
]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    import_extra("trl", "finetune")
    from tests.examples.finetuning.tiny import save_tiny_model

    return save_tiny_model(tmp_path_factory.mktemp("tiny"))


@pytest.fixture
def example(model, tmp_path, monkeypatch):
    """Gives an example's module, with these arguments as its command line."""
    import datasets

    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "examples")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)

    def load(name, *arguments):
        given = [f"{name}.py", "--model", model, "--out", tmp_path / "tuned", *arguments]
        monkeypatch.setattr(sys, "argv", list(map(str, given)))
        return importlib.import_module(name)

    return load


@pytest.fixture
def export(release_path, tmp_path):
    def write(name):
        options = ["--limit", "1", "--history", "2", "--mistakes", "1", "--cot", "template", "--format", name]
        assert main(["export", "--release", str(release_path), "--out", str(tmp_path / name), *options]) == 0
        return tmp_path / name

    return write


def changed_weights(before, after):
    from safetensors.torch import load_file

    old, new = (load_file(folder / "model.safetensors") for folder in (before, after))
    return [name for name in old if not old[name].equal(new[name])]


def test_the_loss_is_on_the_answer_alone_even_in_a_long_row(example, export):
    sft = example("finetune_sft", export("prompt-completion"), "--batch-size", 3)
    trainer = sft.new_trainer(sft.new_parser().parse_args())
    learned = []
    for batch in trainer.get_train_dataloader():
        assert batch["attention_mask"].sum(dim=1).min() > 1024
        learned += [trainer.processing_class.decode(row[row != -100]) for row in batch["labels"]]
    answers = [turn[0]["content"][0]["text"] for turn in trainer.train_dataset["completion"]]
    assert sorted(learned) == sorted(f"{answer}<end_of_utterance>" for answer in answers)


def test_sft_saves_a_whole_model_with_the_chosen_layers_tuned(example, export, model, tmp_path):
    sft = example("finetune_sft", export("prompt-completion"), "--steps", 1, "--layers", 1, "--batch-size", 2)
    sft.vlm.run(sft.train, sft.new_parser())
    changed = changed_weights(model, tmp_path / "tuned")
    assert len(changed) == 7 and all("text_model.layers.1." in name for name in changed)
    with pytest.raises(SystemExit, match="new or empty folder"):
        sft.vlm.run(sft.train, sft.new_parser())


def test_sft_refuses_the_format_whose_prompts_it_would_learn(example, export):
    sft = example("finetune_sft", export("messages"))
    with pytest.raises(SystemExit, match="--format prompt-completion"):
        sft.vlm.run(sft.train, sft.new_parser())


def test_grpo_trains_on_every_turn_with_its_own_pictures_and_its_episodes_advantage(
    example, model, release_path, tmp_path, monkeypatch
):
    import torch

    sizes = ["--steps", 2, "--episodes", 2, "--turns", 3, "--max-tokens", 8, "--history", 1]
    grpo = example("finetune_grpo", "--release", release_path, *sizes)
    seen, conversations, trained = {}, [], []

    class Legal(Conversation):
        """A random model writes no JSON, so its text picks a move. Every second episode stops at turn 2."""

        def step(self, reply, cut_off):
            if not self.actions:
                conversations.append(self)
            stops = conversations.index(self) % 2 and self.actions
            move = format_reply(sum(reply.encode()) % ROTATION_COUNT, str(conversations.index(self)))
            seen.setdefault(self, []).append((self.messages, self.images))
            return super().step('{"type": "STOP"}' if stops else move)

    class Watched(grpo.EpisodeTrainer):
        def compute_loss(self, model, inputs, **options):
            trained.append(inputs)
            return super().compute_loss(model, inputs, **options)

    monkeypatch.setattr(grpo, "Conversation", Legal)
    monkeypatch.setattr(grpo, "EpisodeTrainer", Watched)
    grpo.vlm.run(grpo.train, grpo.new_parser())

    processor = grpo.vlm.AutoProcessor.from_pretrained(model)
    assert [len(seen[conversation]) for conversation in conversations] == [3, 2, 3, 2]
    assert seen[conversations[0]][0] == seen[conversations[1]][0] != seen[conversations[2]][0]
    for number, conversation in enumerate(conversations):
        # Of a step's six samples, the three of the episode that gave up are worse than the others.
        step = trained[number // 2 * 6 :][:6]
        samples = [sample for sample in step if (sample["advantages"].item() < 0) == bool(number % 2)]
        assert len(samples) == 3
        for messages, images in seen[conversation]:
            text = processor.apply_chat_template(messages, add_generation_prompt=True)
            shown = processor(text=[text], images=[images], return_tensors="pt")
            assert any(
                torch.equal(sample["prompt_ids"][sample["prompt_mask"].bool()], shown["input_ids"][0])
                and torch.equal(sample["pixel_values"][:, : len(images)], shown["pixel_values"])
                for sample in samples
            )
    assert json.loads((tmp_path / "tuned/trainer_state.json").read_text())["global_step"] == 2
    assert changed_weights(model, tmp_path / "tuned")

"""The examples in the real TRL trainers, on a tiny random model."""

import importlib
import json
import sys
from pathlib import Path

import pytest

from rota_cli.main import main
from rota_eval import Tools
from rota_eval.prompting.prompts import format_reply
from tests.tools import import_extra

pytestmark = [
    pytest.mark.slow,
    pytest.mark.extras,
    pytest.mark.filterwarnings("ignore:You are using 'environment_factory'"),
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


def test_grpo_plays_through_the_tools_and_trains_each_episode_on_its_own_pictures(
    example, model, release_path, tmp_path, monkeypatch
):
    import torch
    from transformers import Idefics3ForConditionalGeneration

    sizes = ["--steps", 2, "--episodes", 2, "--turns", 3, "--scramble-lengths", 8, 8]
    grpo = example("finetune_grpo", "--release", release_path, *sizes)
    processor, episodes, trained = grpo.vlm.AutoProcessor.from_pretrained(model), [], []

    class Watched(Tools):
        def _parts(self):
            if not self.actions:
                self.shown = []
                episodes.append(self.shown)
            self.shown.append((parts := super()._parts())[1]["image"])
            return parts

    def generate(self, input_ids, **options):
        """A random model writes no JSON. Of two episodes, the second makes no move at its second turn."""
        is_opening = "Turn 2." not in processor.decode(input_ids[0])
        moves = [format_reply(row * 5, "") for row in range(len(input_ids))]
        replies = [move if is_opening or not row else "I give up." for row, move in enumerate(moves)]
        tokens = processor.tokenizer(
            [f"{it}<end_of_utterance>" for it in replies], padding=True, padding_side="right"
        )
        return torch.cat([input_ids, torch.tensor(tokens["input_ids"])], dim=1)

    class Trainer(grpo.GRPOTrainer):
        def compute_loss(self, model, inputs, **options):
            trained.append(inputs)
            return super().compute_loss(model, inputs, **options)

    monkeypatch.setattr(grpo, "Tools", Watched)
    monkeypatch.setattr(grpo, "GRPOTrainer", Trainer)
    monkeypatch.setattr(Idefics3ForConditionalGeneration, "generate", generate)
    grpo.vlm.run(grpo.train, grpo.new_parser())

    assert [len(shown) for shown in episodes] == [4, 2, 4, 2]
    assert episodes[0][0] == episodes[1][0] != episodes[2][0]
    for number, shown in enumerate(episodes):
        step = trained[number // 2 * 2 :][:2]
        (sample,) = [it for it in step if (it["advantages"].item() < 0) == bool(number % 2)]
        pixels = processor.image_processor([shown], return_tensors="pt")["pixel_values"]
        assert torch.equal(sample["pixel_values"].flatten(), pixels.flatten())
        learned = processor.decode(
            sample["completion_ids"][(sample["completion_mask"] * sample["tool_mask"]).bool()]
        )
        assert "Turn" not in learned and learned.count("angle") == (1 if number % 2 else 4)
    assert json.loads((tmp_path / "tuned/trainer_state.json").read_text())["global_step"] == 2
    assert changed_weights(model, tmp_path / "tuned")
    assert grpo.vlm.AutoProcessor.from_pretrained(tmp_path / "tuned").chat_template == processor.chat_template

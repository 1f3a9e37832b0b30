"""Fine-tune a vision-language model on an export, with TRL's SFTTrainer.

rota export --format prompt-completion --history 2 --out build/trl
python examples/finetune_sft.py build/trl --out build/sft
"""

import argparse
from pathlib import Path

import vlm  # first, as it says what to install

# isort: split
import datasets
from trl import SFTConfig, SFTTrainer

from rota import RotaError


def read_rows(export: Path) -> datasets.Dataset:
    """Return the train split of an export in TRL's format."""
    if not any(export.glob("data/train-*.parquet")):
        raise RotaError(f"{export} holds no train rows for TRL. See `rota export --help`.")
    rows = datasets.load_dataset(str(export.resolve()), split="train")
    if "completion" not in rows.column_names:
        raise RotaError(
            f"On {export} TRL would learn the prompts too. Export it with --format prompt-completion."
        )
    return rows


def new_trainer(options: argparse.Namespace) -> SFTTrainer:
    """Return a trainer whose loss is on the answers alone."""
    rows = read_rows(options.export)
    model, processor = vlm.load(options)
    config = SFTConfig(
        # The default keeps the first 1,024 tokens, and the answer comes last.
        max_length=None,
        per_device_train_batch_size=options.batch_size,
        # The default pads to a multiple of 128 tokens, which only a GPU gains from.
        pad_to_multiple_of=None,
        **vlm.trainer_settings(options),
    )
    return SFTTrainer(model, config, train_dataset=rows, processing_class=processor)


def train(options: argparse.Namespace) -> None:
    """Train for `--steps` steps, and save the model and the trainer's log."""
    trainer = new_trainer(options)
    trainer.train()
    trainer.save_state()
    vlm.save(trainer.model, trainer.processing_class, options.out)


def new_parser() -> argparse.ArgumentParser:
    """Return the parser of this example's command line."""
    parser = vlm.new_parser(__doc__, steps=1000, learning_rate=2e-4)
    parser.add_argument("export", type=Path, help="the folder that `rota export` wrote")
    parser.add_argument("--batch-size", type=vlm.at_least(1), default=4, help="(default: %(default)s)")
    return parser


if __name__ == "__main__":
    vlm.run(train, new_parser())

"""What the two fine-tuning examples share: their options, and loading and saving a vision-language model."""

import argparse
import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

try:
    import torch
    import trl  # noqa: F401 (the examples import it next)
    from peft import LoraConfig, PeftModel, get_peft_model
    from transformers import AutoModelForImageTextToText, AutoProcessor
except ImportError as error:
    sys.exit(f'Fine-tuning needs {error.name}. In a clone, run: pip install -e ".[finetune]"')

from rota import RotaError

SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
_LORA_RANK = 16
_LOCK = ".lock"


def at_least(least: int, kind: type = int) -> Callable[[str], Any]:
    """Return an argparse type for finite numbers of this kind, from `least` up."""

    def number(text: str) -> Any:
        if not least <= (value := kind(text)) < math.inf:
            raise argparse.ArgumentTypeError(f"must be a number, at least {least}; got {text!r}")
        return value

    return number


def new_parser(description: str | None, steps: int, learning_rate: float) -> argparse.ArgumentParser:
    """Return a parser with the options of both examples."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--model", default=SMOLVLM, help="a name on the Hugging Face Hub, or a folder (default: %(default)s)")
    add("--out", type=Path, required=True, metavar="DIR", help="a new folder for the tuned model")
    add("--steps", type=at_least(1), default=steps, help="optimizer steps (default: %(default)s)")
    add("--learning-rate", type=at_least(0, float), default=learning_rate, help="(default: %(default)s)")
    add("--layers", type=at_least(1), help="tune only the last so many layers of the language model")
    add(
        "--image-size",
        type=int,
        choices=range(64, 513, 64),
        help="SmolVLM only: show it each panel as one square of this many pixels, in place of tiles",
    )
    add("--seed", type=at_least(0), default=0, help="(default: %(default)s)")
    return parser


def run(train: Callable[[argparse.Namespace], None], parser: argparse.ArgumentParser) -> None:
    """Call `train` with the command line's options, as the only writer of the new folder `--out`."""
    options = parser.parse_args()

    def check() -> None:
        if any(path.name != _LOCK for path in options.out.iterdir()):
            raise RotaError(f"{options.out} is in use. Give --out a new or empty folder.")

    try:
        options.out.mkdir(parents=True, exist_ok=True)
        check()  # before the lock, so that its file does not land among a user's own
        with FileLock(options.out / _LOCK, timeout=0):
            check()
            train(options)
    except Timeout:
        sys.exit(
            f"Another `{parser.prog}` is using {options.out}. Wait for it, or give --out another folder."
        )
    except (RotaError, OSError) as error:
        sys.exit(f"{parser.prog}: error: {error}")
    print(f"Saved the model. Serve it with: transformers serve {options.out}")


def trainer_settings(options: argparse.Namespace) -> dict[str, Any]:
    """Return the settings that TRL's two trainers share. TRL's defaults would need a recent GPU."""
    on_gpu = torch.cuda.is_available()
    return {
        "output_dir": str(options.out),
        "max_steps": options.steps,
        "learning_rate": options.learning_rate,
        "seed": options.seed,
        "bf16": on_gpu and torch.cuda.is_bf16_supported(),
        "activation_checkpointing": on_gpu,
        "dataloader_pin_memory": on_gpu,
        "logging_steps": 1,
        "save_strategy": "no",
        "report_to": "none",
    }


def load(options: argparse.Namespace) -> tuple[PeftModel, Any]:
    """Return the model, frozen but for a new LoRA adapter on its language model, and its processor."""
    torch.manual_seed(options.seed)
    model = AutoModelForImageTextToText.from_pretrained(options.model, dtype=torch.float32)
    processor = AutoProcessor.from_pretrained(options.model)
    if options.image_size:
        if not hasattr(model.config, "scale_factor"):
            raise RotaError(f"--image-size is for SmolVLM, and {options.model} is another kind of model.")
        pixels_a_token = model.config.vision_config.patch_size * model.config.scale_factor
        processor.image_seq_len = (options.image_size // pixels_a_token) ** 2
        processor.image_processor.do_image_splitting = False
        processor.image_processor.do_resize = False
        processor.image_processor.max_image_size = {"longest_edge": options.image_size}
    tuned = set(model.get_decoder().layers[-(options.layers or 0) :].modules())
    names = [name for name, part in model.named_modules() if part in tuned and type(part) is torch.nn.Linear]
    adapter = LoraConfig(r=_LORA_RANK, lora_alpha=2 * _LORA_RANK, target_modules=names)
    return get_peft_model(model, adapter), processor


def save(model: PeftModel, processor: Any, folder: Path) -> None:
    """Save the model with its adapter merged in, so that any server can load the folder."""
    model.merge_and_unload().save_pretrained(folder)
    processor.save_pretrained(folder)

"""The whole loop with a real vision-language model: export, fine-tune, serve, evaluate, and then GRPO.

    python benchmarks/finetune.py build/finetune

It needs the `finetune` and `eval` extras, and downloads SmolVLM-256M. The sizes suit a CPU, so they show
that the parts fit together, not how well a model can learn the task. A second run in the same folder keeps
the steps that are finished.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import datasets
import torch
from measuring import Row, print_table
from transformers import AutoModelForImageTextToText, AutoProcessor
from trl import SFTConfig, SFTTrainer

from rota_cli.arguments import add_release_option
from rota_eval import read_run

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
EXAMPLES = Path(__file__).parent.parent / "examples"
IMAGE_SIZE, LAYERS, HISTORY = 256, 8, 0
SFT = ["--steps", 24, "--batch-size", 2, "--learning-rate", 1e-3]
GRPO = ["--steps", 3, "--episodes", 3, "--turns", 3, "--max-tokens", 32, "--scramble-lengths", 1, 2]
REPLY_TOKENS = 128


def python(*arguments: object, may_fail: bool = False) -> None:
    """Run Python with these arguments. Its output goes to stderr, and so stays out of the table."""
    command = [sys.executable, *map(str, arguments)]
    if subprocess.call(command, stdout=sys.stderr) and not may_fail:
        sys.exit(f"This failed: {' '.join(command)}")


def rota(*arguments: object, may_fail: bool = False) -> None:
    """Run a command of `rota`."""
    code = "import sys; from rota_cli.main import main; sys.exit(main())"
    python("-c", code, *arguments, may_fail=may_fail)


def labels(options: argparse.Namespace) -> Iterator[Row]:
    """Read from the real trainer's batches which tokens are under the loss, with the model's own tiling."""
    processor = AutoProcessor.from_pretrained(options.model)
    model = AutoModelForImageTextToText.from_pretrained(options.model)
    advised = ("prompt-completion", None)
    for name, length in (("messages", None), ("prompt-completion", SFTConfig.max_length), advised):
        export = options.folder / f"labels-{name}"
        few = ["--release", options.release, "--limit", 1, "--history", 2, "--mistakes", 1]
        rota("export", "--format", name, *few, "--out", export)
        rows = datasets.load_dataset(str(export), split="train")
        config = SFTConfig(str(options.folder), max_length=length, bf16=False)
        trainer = SFTTrainer(model, config, train_dataset=rows, processing_class=processor)
        batch = trainer.data_collator([rows[-1]])
        learned = batch["labels"][batch["labels"] != -100]
        text = processor.decode(learned, skip_special_tokens=True).strip()
        answer = rows[-1].get("completion", rows[-1].get("messages"))[-1]["content"][0]["text"]
        counted = f"{len(learned):,} of {int(batch['attention_mask'].sum()):,}"
        title = f"Tokens under the loss: `{name}`, `max_length={length}`"
        if (name, length) == advised:
            yield title, f"{counted}: `{text}`", "the answer only", text == answer
        else:
            yield title, counted, "", True


@contextmanager
def serving(model: Path) -> Iterator[str]:
    """Run `transformers serve` on a free port of loopback, and give its address."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", str(model)]
    command += ["--host", "127.0.0.1", "--port", str(port), "--log-level", "warning"]
    with subprocess.Popen(command, stdout=sys.stderr, env=os.environ | {"HF_HUB_OFFLINE": "1"}) as server:
        try:
            while not _listens(port):
                if server.poll() is not None:
                    sys.exit("The server did not start.")
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def _listens(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def evaluate(options: argparse.Namespace, name: str, least_legal: float | None) -> Iterator[Row]:
    """Serve the model in the folder `name`, and play test tasks with `rota eval`."""
    model, out = options.folder / name, options.folder / f"run-{name}"
    if not (out / "summary.json").exists() or len(read_run(out).episodes) < options.tasks:
        with serving(model) as url:
            rota(
                *("eval", "--model", model, "--base-url", url, "--out", out),
                *("--release", options.release, "--limit", options.tasks, "--history", HISTORY),
                *("--max-tokens", REPLY_TOKENS, "--concurrency", 1),
                may_fail=True,  # a reply that rambles on to the cap leaves its episode unscored
            )
    episodes = read_run(out).episodes
    moves = [(step.action, step.angle) for episode in episodes for step in episode.steps]
    replies = sum(episode.requests or 0 for episode in episodes)
    if not replies:
        sys.exit(f"The server gave no reply. See {out}.")
    legal = f"{len(moves)} of {replies} ({len(moves) / replies:.0%}); {len(set(moves))} different moves"
    target = "" if least_legal is None else f"{least_legal:.0%}"
    yield f"{name}: legal replies", legal, target, len(moves) / replies >= (least_legal or 0)
    ends = ", ".join(f"{count} {end}" for end, count in Counter(e.end_reason for e in episodes).items())
    solved = f"{sum(episode.success for episode in episodes)} of {len(episodes)} ({ends})"
    yield f"{name}: test tasks solved", solved, "", True


def untuned(options: argparse.Namespace) -> Iterator[Row]:
    """Evaluate the model as it is published, on pictures of the size that the tuned one gets."""
    folder = options.folder / "untuned"
    if not (folder / "model.safetensors").exists():
        AutoProcessor.from_pretrained(options.folder / "fine-tuned").save_pretrained(folder)
        AutoModelForImageTextToText.from_pretrained(options.model, dtype=torch.float32).save_pretrained(
            folder
        )
    return evaluate(options, "untuned", None)


def train(script: str, out: Path, *arguments: object) -> list[dict[str, float]]:
    """Run an example unless its model is there, and return the trainer's log of each step."""
    if not (out / "model.safetensors").exists():
        python(EXAMPLES / script, *arguments, "--layers", LAYERS, "--out", out)
    log = json.loads((out / "trainer_state.json").read_text())["log_history"]
    return [entry for entry in log if "grad_norm" in entry]


def fine_tuned(options: argparse.Namespace) -> Iterator[Row]:
    """Export fresh scrambles of train tasks, fine-tune on them, and evaluate."""
    export = options.folder / "export"
    rota(
        *("export", "--format", "prompt-completion", "--scramble-lengths", 6, 16, "--history", HISTORY),
        *("--release", options.release, "--limit", 20, "--out", export),
    )
    start = ["--model", options.model, "--image-size", IMAGE_SIZE]
    log = train("finetune_sft.py", options.folder / "fine-tuned", export, *start, *SFT)
    yield "SFT: loss", f"{log[0]['loss']:.2f} to {log[-1]['loss']:.2f} in {len(log)} steps", "", True
    yield from evaluate(options, "fine-tuned", 0.9)


def grpo(options: argparse.Namespace) -> Iterator[Row]:
    """Train the fine-tuned model on with GRPO, and check that its weights moved."""
    before, after = options.folder / "fine-tuned", options.folder / "grpo"
    start = ["--model", before, "--release", options.release]
    log = train("finetune_grpo.py", after, *start, *GRPO)
    old, new = (AutoModelForImageTextToText.from_pretrained(f).state_dict() for f in (before, after))
    changed = sum(not torch.equal(old[name], new[name]) for name in old)
    moves = sum(entry["tools/call_frequency"] for entry in log) / len(log)
    norms = ", ".join(f"{entry['grad_norm']:.2g}" for entry in log)
    measured = (
        f"{len(log)} steps; {moves:.1f} moves an episode; gradient norms {norms}; {changed} matrices moved"
    )
    yield "GRPO", measured, "optimizer steps on multi-turn episodes", changed > 0 and moves > 1


def main() -> int:
    """Run every part, and print the table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=lambda name: Path(name).resolve(), help="for exports, models and runs")
    add_release_option(parser)
    parser.add_argument("--model", default=MODEL, help="a SmolVLM, by name or folder (default: %(default)s)")
    parser.add_argument("--tasks", type=int, default=5, help="test tasks to play (default: %(default)s)")
    options = parser.parse_args()
    return print_table(row for part in (fine_tuned, untuned, grpo, labels) for row in part(options))


if __name__ == "__main__":
    sys.exit(main())

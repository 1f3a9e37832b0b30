"""Train the learned baseline on the train split. The same command carries on after an interruption.

Example:
  python examples/learned/train.py --out build/learned
  rota eval --policy build/learned/player.py:Player --out build/learned-run
"""

import argparse
import io
import os
import pickle
import sys
import time
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from filelock import FileLock, Timeout
from tqdm import tqdm

import rota

try:
    import torch
except ImportError:
    sys.exit("Training needs PyTorch. In the clone, run: pip install -e '.[train]'")

from curve import Point, curve_csv, curve_png
from network import Network
from player import WEIGHTS, Attempt
from practice import BATCH, practise

LEARNING_RATE = 0.005
HELD_OUT_BATCHES = 32
CHECKPOINT, LOCK = "checkpoint.pt", ".lock"


def hold_out(release: rota.Release) -> tuple[list[str], list[str]]:
    """Divide the train split into tasks to learn from and tasks to measure on. Look-alikes stay together."""
    task_ids = release.training_ids()
    families = sorted({release[task_id].family for task_id in task_ids})
    if len(families) < 2:
        raise rota.RotaError(f"{release.path} needs train tasks of at least two families, to hold one out.")
    held = set(families[::10])
    return (
        [task_id for task_id in task_ids if release[task_id].family not in held],
        [task_id for task_id in task_ids if release[task_id].family in held],
    )


def share_solved(network: Network, release: rota.Release, task_ids: list[str]) -> float:
    """Play these tasks from the full-size pictures, as `rota eval` does."""
    env, solved = gym.make("rota/Align-v0", release=release, task_ids=task_ids), 0
    for task_id in tqdm(task_ids, "held-out tasks", leave=False, disable=None):
        attempt, (observation, info) = Attempt(network), env.reset(options={"task_id": task_id})
        while info["end_reason"] is None:
            observation, _, _, _, info = env.step(attempt.act(observation))
        solved += info["success"]
    return solved / len(task_ids)


class Training:
    """A run in rounds. A round's data depend only on the seed and its number, so resuming is exact."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments, self.release = arguments, rota.load(arguments.release)
        self.settings = {name: getattr(arguments, name) for name in ("seed", "rounds", "round_steps")}
        self.settings["release"] = self.release.digest
        self.learned_ids, self.held_ids = hold_out(self.release)
        torch.manual_seed(arguments.seed)
        self.network = Network().to(arguments.device)
        # Muon is for the wide matrices, and AdamW for the rest.
        weights = list(self.network.parameters())
        wide = {weight for weight in weights if weight.ndim == 2 and min(weight.shape) >= 48}
        self.optimizers = {
            "muon": torch.optim.Muon(
                [weight for weight in weights if weight in wide],
                weight_decay=0.2,
                momentum=0.9,
                adjust_lr_fn="match_rms_adamw",
            ),
            "adamw": torch.optim.AdamW([weight for weight in weights if weight not in wide], fused=True),
        }
        self.steps = arguments.rounds * arguments.round_steps
        self.curve: list[Point] = []

    def run(self) -> None:
        """Train from the checkpoint, or from the start, and save after every round."""
        rounds, steps = self.arguments.rounds, self.arguments.round_steps
        if (self.arguments.out / CHECKPOINT).exists():
            self._resume(self.arguments.out / CHECKPOINT)
        done = self.curve[-1].step if self.curve else 0
        with tqdm(None, "steps", self.steps, initial=done, mininterval=1, disable=None) as progress:
            # Round 0 trains nothing: it measures the untrained network.
            for number in range(len(self.curve), rounds + 1):
                began = time.process_time()
                loss = self._train_round(number, progress) if number else None
                seconds = time.process_time() - began + (self.curve[-1].cpu_seconds if self.curve else 0)
                self.curve.append(Point(number * steps, seconds, loss, *self._measure(number)))
                self._save_checkpoint()
                self._publish()
                progress.write(f"round {number} of {rounds}: {self.curve[-1]}", sys.stderr)

    def _guidance(self, step: int) -> float:
        """The teacher makes half the moves at first, and none in the second half of the training."""
        return 0.5 - step / self.steps

    def _train_round(self, number: int, progress: tqdm) -> float:
        steps = range((number - 1) * self.arguments.round_steps, number * self.arguments.round_steps)
        seed = int(np.random.default_rng([self.arguments.seed, number]).integers(2**31))
        batches = practise(self.network, self.release, self.learned_ids, [*map(self._guidance, steps)], seed)
        losses = []
        for step, loss in zip(steps, batches, strict=True):
            self.network.zero_grad()
            loss.backward()
            rate = LEARNING_RATE * min((step + 1) / 30, 1, (1 - step / self.steps) / 0.7)
            for optimizer in self.optimizers.values():
                optimizer.param_groups[0]["lr"] = rate
                optimizer.step()
            losses.append(loss.item())
            progress.update()
        return float(np.mean(losses))

    @torch.no_grad()
    def _measure(self, number: int) -> tuple[float, float | None]:
        guidance = [self._guidance(number * self.arguments.round_steps)] * HELD_OUT_BATCHES
        loss = float(torch.stack([*practise(self.network, self.release, self.held_ids, guidance, 0)]).mean())
        # Playing at full size is slow, so it follows only rounds 0, 1, 2, 4, 8 and so on, and the last.
        if not self.arguments.play or (number.bit_count() > 1 and number < self.arguments.rounds):
            return loss, None
        return loss, share_solved(self.network, self.release, self.held_ids[: self.arguments.play])

    def _parts(self) -> dict[str, Any]:
        return {"network": self.network, **self.optimizers}

    def _save_checkpoint(self) -> None:
        state = {name: part.state_dict() for name, part in self._parts().items()}
        state |= {"settings": self.settings, "curve": [tuple(point) for point in self.curve]}
        _write(self.arguments.out / CHECKPOINT, _saved(state))

    def _publish(self) -> None:
        """Write the curve, and the weights with the code that plays them, so that the folder stands alone."""
        files = {name: Path(__file__).with_name(name).read_bytes() for name in ("network.py", "player.py")}
        files[WEIGHTS] = _saved(self.network.state_dict())
        files |= {"curve.csv": curve_csv(self.curve), "curve.png": curve_png(self.curve)}
        for name, content in files.items():
            _write(self.arguments.out / name, content)

    def _resume(self, path: Path) -> None:
        try:
            state = torch.load(path, map_location="cpu", weights_only=True)
            changed = [name for name, value in self.settings.items() if state["settings"][name] != value]
            for name, part in self._parts().items():
                part.load_state_dict(state[name])
            self.curve = [Point(*point) for point in state["curve"]]
        except (OSError, EOFError, RuntimeError, LookupError, TypeError, ValueError, pickle.PickleError):
            raise rota.RotaError(
                f"{path} is damaged, or is not a checkpoint of this network. Give --out a new folder."
            ) from None
        if changed:
            earlier = ", ".join(f"--{name.replace('_', '-')} {state['settings'][name]}" for name in changed)
            raise rota.RotaError(f"{path} was made with {earlier}. Keep that, or give --out a new folder.")
        self._publish()
        print(f"Carrying on from step {self.curve[-1].step} of {path}.", file=sys.stderr)


def _write(path: Path, content: bytes) -> None:
    """Replace the file in one step, so that an interruption leaves the old content or the new."""
    with path.with_name(f".{path.name}.partial").open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(path)


def _saved(state: Any) -> bytes:
    buffer = io.BytesIO()
    torch.save(state, buffer)
    return buffer.getvalue()


def parse(argv: list[str] | None) -> argparse.Namespace:
    """Read the command line."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )

    def add(flag: str, default: Any, meaning: str) -> None:
        parser.add_argument(flag, type=type(default), default=default, help=f"{meaning} (default: {default})")

    add("--release", Path("build/release"), "the release whose train split is used")
    add("--out", Path("build/learned"), "the folder for the checkpoint, the curve and the player")
    add("--seed", 0, "fixes the first weights and the training data")
    add("--rounds", 8, "how many rounds to train; a checkpoint follows each")
    add("--round-steps", 256, f"optimizer steps in a round, each on {BATCH} observations")
    add("--play", 30, "how many held-out tasks to play for the learning curve")
    add("--device", "cuda" if torch.cuda.is_available() else "cpu", "the PyTorch device")
    arguments = parser.parse_args(argv)
    if min(arguments.seed, arguments.play) < 0 or min(arguments.rounds, arguments.round_steps - 15) < 1:
        parser.error(
            "--seed and --play are at least 0, --rounds is at least 1, and --round-steps at least 16"
        )
    try:
        torch.zeros(1, device=arguments.device)
    except (RuntimeError, AssertionError, ImportError):  # which of them depends on how PyTorch was built
        parser.error(f"PyTorch cannot use --device {arguments.device}")
    return arguments


def main(argv: list[str] | None = None) -> str | None:
    """Run the command. The result is None, or a message that says why it stopped."""
    arguments = parse(argv)
    out = arguments.out
    try:
        training = Training(arguments)
        out.mkdir(parents=True, exist_ok=True)
        names = {path.name for path in out.iterdir()} - {LOCK, f".{CHECKPOINT}.partial"}
        if names and CHECKPOINT not in names:
            return f"{out} exists and holds no checkpoint. Give --out a new or empty folder."
        with FileLock(out / LOCK, timeout=0):
            training.run()
    except Timeout:
        return f"Another training is using {out}. Wait for it, or give --out another folder."
    except (rota.RotaError, OSError) as error:
        return str(error)
    except KeyboardInterrupt:
        return "Interrupted. The same command carries on from the last finished round."
    print(f"The learning curve is {out / 'curve.png'}. To play the test split, run:")
    print(f"  rota eval --policy {out / 'player.py'}:Player --release {arguments.release} --out {out}-run")
    return None


if __name__ == "__main__":
    sys.exit(main())

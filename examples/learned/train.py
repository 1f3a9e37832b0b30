"""Train the learned baseline on the train split. The same command carries on after an interruption.

Example:
  python examples/learned/train.py --out build/learned
  rota eval --policy build/learned/player.py:Player --out build/learned-run
"""

import argparse
import io
import pickle
import sys
import time
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from tqdm import tqdm

import rota
from rota_eval.files import write_durably
from rota_files import FolderBusy, is_vacant, own_folder

try:
    import torch
except ImportError:
    sys.exit("Training needs PyTorch. In the clone, run: pip install -e '.[train]'")

from curve import Point, curve_csv, curve_png
from network import SIZE, Network, loss_of
from player import WEIGHTS, Attempt

BATCH, ENVS = 32, 128
LEARNING_RATE = 0.01
# This share of the moves is random, so that the network also sees poses off the teacher's way.
DETOURS = 0.3
HELD_OUT_BATCHES = 16
CHECKPOINT = "checkpoint.pt"


def hold_out(release: rota.Release) -> tuple[list[str], list[str]]:
    """Divide the train split into tasks to learn from and tasks to measure on. Look-alikes stay together."""
    task_ids = release.task_ids("train")
    families = sorted({release[task_id].family for task_id in task_ids})
    if len(families) < 2:
        raise rota.RotaError(f"{release.path} needs train tasks of at least two families, to hold one out.")
    held = set(families[::10])
    return (
        [task_id for task_id in task_ids if release[task_id].family not in held],
        [task_id for task_id in task_ids if release[task_id].family in held],
    )


def collect(
    release: rota.Release, task_ids: list[str], batches: int, random: np.random.Generator
) -> list[tuple[torch.Tensor, torch.Tensor]]:
    """Follow the teacher from fresh scrambles, and return shuffled batches of observations and poses."""
    envs = gym.make_vec(
        "rota/AlignVec-v0",
        min(ENVS, 2 * batches),
        release=release,
        task_ids=task_ids,
        scramble_lengths=(6, 16),
        size=SIZE,
        stack=True,
        teacher=True,
        autoreset_mode="SameStep",
    )
    observation, info = envs.reset(seed=int(random.integers(2**31)))
    observations, poses = [], []
    while len(poses) * envs.num_envs < batches * BATCH:
        observations.append(observation)
        poses.append(info["pose"].astype(np.float32))
        detours = random.integers(rota.STOP, size=envs.num_envs)
        actions = np.where(random.random(envs.num_envs) < DETOURS, detours, info["teacher_action"])
        observation, _, _, _, info = envs.step(actions)
    order = random.permutation(batches * BATCH)
    shuffled = (torch.from_numpy(np.concatenate(parts)[order]) for parts in (observations, poses))
    return list(zip(*(tensor.split(BATCH) for tensor in shuffled), strict=True))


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
        self.network = Network().to(arguments.device, memory_format=torch.channels_last)
        self.optimizer = torch.optim.AdamW(self.network.parameters(), fused=True)
        self.schedule = torch.optim.lr_scheduler.OneCycleLR(
            self.optimizer, LEARNING_RATE, arguments.rounds * arguments.round_steps, pct_start=0.1
        )
        self.curve: list[Point] = []

    def run(self) -> None:
        """Train from the checkpoint, or from the start, and save after every round."""
        rounds, steps = self.arguments.rounds, self.arguments.round_steps
        if (self.arguments.out / CHECKPOINT).exists():
            self._resume(self.arguments.out / CHECKPOINT)
        held_out = collect(self.release, self.held_ids, HELD_OUT_BATCHES, np.random.default_rng(0))
        done = self.curve[-1].step if self.curve else 0
        with tqdm(None, "steps", rounds * steps, initial=done, mininterval=1, disable=None) as progress:
            # Round 0 trains nothing: it measures the untrained network.
            for number in range(len(self.curve), rounds + 1):
                began = time.process_time()
                loss = self._train_round(number, progress) if number else None
                seconds = time.process_time() - began + (self.curve[-1].cpu_seconds if self.curve else 0)
                self.curve.append(Point(number * steps, seconds, loss, *self._measure(number, held_out)))
                self._save_checkpoint()
                self._publish()
                progress.write(f"round {number} of {rounds}: {self.curve[-1]}", sys.stderr)

    def _loss(self, observations: torch.Tensor, poses: torch.Tensor) -> torch.Tensor:
        observations, poses = observations.to(self.arguments.device), poses.to(self.arguments.device)
        return loss_of(self.network(observations), observations[:, 0], poses)

    def _train_round(self, number: int, progress: tqdm) -> float:
        random, losses = np.random.default_rng([self.arguments.seed, number]), []
        self.network.train()
        for batch in collect(self.release, self.learned_ids, self.arguments.round_steps, random):
            loss = self._loss(*batch)
            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()
            self.schedule.step()
            losses.append(loss.item())
            progress.update()
        return float(np.mean(losses))

    def _measure(self, number: int, held_out: list[Any]) -> tuple[float, float | None]:
        self.network.eval()
        with torch.no_grad():
            loss = float(np.mean([self._loss(*batch).item() for batch in held_out]))
        # Playing costs as much as a round, so it follows only rounds 0, 1, 2, 4, 8 and so on, and the last.
        if not self.arguments.play or (number.bit_count() > 1 and number < self.arguments.rounds):
            return loss, None
        return loss, share_solved(self.network, self.release, self.held_ids[: self.arguments.play])

    def _parts(self) -> dict[str, Any]:
        return {"network": self.network, "optimizer": self.optimizer, "schedule": self.schedule}

    def _save_checkpoint(self) -> None:
        state = {name: part.state_dict() for name, part in self._parts().items()}
        state |= {"settings": self.settings, "curve": [tuple(point) for point in self.curve]}
        write_durably(self.arguments.out / CHECKPOINT, _saved(state))

    def _publish(self) -> None:
        """Write the curve, and the weights with the code that plays them, so that the folder stands alone."""
        files = {name: Path(__file__).with_name(name).read_bytes() for name in ("network.py", "player.py")}
        files[WEIGHTS] = _saved(self.network.state_dict())
        files |= {"curve.csv": curve_csv(self.curve), "curve.png": curve_png(self.curve)}
        for name, content in files.items():
            write_durably(self.arguments.out / name, content)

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


def _saved(state: Any) -> bytes:
    buffer = io.BytesIO()
    torch.save(state, buffer)
    return buffer.getvalue()


def _parse(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )

    def add(flag: str, default: Any, meaning: str) -> None:
        parser.add_argument(flag, type=type(default), default=default, help=f"{meaning} (default: {default})")

    add("--release", Path("build/release"), "the release whose train split is used")
    add("--out", Path("build/learned"), "the folder for the checkpoint, the curve and the player")
    add("--seed", 0, "fixes the first weights and the training data")
    add("--rounds", 12, "how many rounds to train; a checkpoint follows each")
    add("--round-steps", 128, f"optimizer steps in a round, each on {BATCH} observations")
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
    arguments = _parse(argv)
    out = arguments.out

    def check() -> None:
        if not (is_vacant(out, (f".{CHECKPOINT}",)) or (out / CHECKPOINT).is_file()):
            raise rota.RotaError(f"{out} exists and holds no checkpoint. Give --out a new or empty folder.")

    try:
        training = Training(arguments)
        with own_folder(out, "train", check):
            training.run()
    except FolderBusy:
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

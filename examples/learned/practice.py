"""The network plays many episodes at once, and the teacher labels every turn."""

from collections.abc import Iterator

import gymnasium as gym
import numpy as np
import torch
from network import SIZE, Answer, Network, remember
from teacher import loss_of, right_answer

import rota

BATCH = 128
# Batches take turns, so that one step of the optimizer does not see the same episodes as the last.
_BATCHES_AT_ONCE = 4
# Each solid's symmetries are repeated or cut to this many, so that a batch is one array.
_SYMMETRIES = 24


def practise(
    network: Network, release: rota.Release, task_ids: list[str], guidance: list[float], seed: int
) -> Iterator[torch.Tensor]:
    """Play from fresh scrambles, and yield the loss of one batch for each entry of `guidance`.

    An entry is the share of the moves that the teacher makes. The network makes the rest, and so learns to
    recover from its own mistakes.
    """
    device, random = network.waves.device, torch.Generator().manual_seed(seed)
    in_bfloat16 = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    envs = gym.make_vec(
        "rota/AlignVec-v0",
        BATCH * _BATCHES_AT_ONCE,
        release=release,
        task_ids=task_ids,
        scramble_lengths=(6, 16),
        size=SIZE,
        stack=True,
        autoreset_mode="SameStep",
        threads=torch.get_num_threads(),
    )
    symmetries = {name: np.resize(release[name].symmetries, (_SYMMETRIES, 3, 3)) for name in task_ids}
    pictures, info = envs.reset(seed=seed)
    memory, actions = torch.zeros(envs.num_envs, 3, 3, device=device), np.zeros(envs.num_envs, int)
    for step, guided in enumerate(guidance):
        first = step % _BATCHES_AT_ONCE * BATCH
        rows = slice(first, first + BATCH)
        hidden = info["pose"][rows], np.stack([symmetries[name] for name in info["task_id"][rows]])
        right = right_answer(*(torch.from_numpy(part).float() for part in hidden))
        with torch.autocast("cpu", enabled=in_bfloat16):
            answer = network(torch.from_numpy(pictures[rows]).to(device), memory[rows])
        yield loss_of(answer, Answer(*(label.to(device) for label in right)))

        own = (2 * answer.moves.detach().cpu()).softmax(1)
        chances = torch.where(torch.rand(BATCH, 1, generator=random) < guided, right.moves, own)
        played = chances.multinomial(1, generator=random)[:, 0]
        actions[rows], memory[rows] = played.numpy(), remember(answer.pose.detach(), played)
        if rows.stop == envs.num_envs:
            pictures, _, terminated, truncated, info = envs.step(actions)
            memory[terminated | truncated] = 0

"""The learned baseline as a player for `rota eval`. It plays the move that the network scores highest."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from network import SIZE, Network, remember

import rota
from rota_eval import Turn

WEIGHTS = "weights.pt"


class Attempt:
    """Plays one episode. Call `act` with each full-size observation in turn, and play what it returns."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._memory = torch.zeros(1, 3, 3, device=network.waves.device)

    @torch.inference_mode()
    def act(self, observation: Mapping[str, np.ndarray]) -> int:
        """Look at the observation, and choose the move."""
        pictures = torch.from_numpy(rota.shrink(observation, SIZE, stack=True)).to(self._memory.device)
        answer = self._network(pictures[None], self._memory)
        action = answer.moves.argmax(1)
        self._memory = remember(answer.pose, action)
        return int(action)


class Player:
    """Plays with the weights beside this file: `rota eval --policy build/learned/player.py:Player`."""

    def __init__(self) -> None:
        weights = Path(__file__).with_name(WEIGHTS)
        if not weights.is_file():
            raise rota.RotaError(f"there is no {weights}; use the player.py that train.py put in its --out")
        self._network = Network().eval()
        self._network.load_state_dict(torch.load(weights, map_location="cpu", weights_only=True))

    def __call__(self, turn: Turn) -> int:
        """Choose the action for this turn."""
        if turn.steps_used == 0:
            self._attempt = Attempt(self._network)
        return self._attempt.act(turn.observation)

"""The learned baseline as a player for `rota eval`. It sees the pictures and knows its own moves."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from network import RADIUS, SIZE, Network, read_logits, surface_left
from torch import Tensor

import rota
from rota_eval import Turn

WEIGHTS = "weights.pt"


def _turns(vectors: Tensor) -> Tensor:
    """Make rotation matrices from rotation vectors in radians."""
    return torch.matrix_exp(torch.linalg.cross(torch.eye(3)[None], vectors[:, None]))


def _spread_on_ball(count: int) -> Tensor:
    """Spread unit vectors evenly, on a Fibonacci spiral."""
    place = torch.arange(count) + 0.5
    z, around = 1 - 2 * place / count, place * math.pi * (3 - math.sqrt(5))
    return torch.stack([(1 - z**2).sqrt() * around.cos(), (1 - z**2).sqrt() * around.sin(), z], dim=1)


def _spread_poses(tilts: int, rolls: int) -> Tensor:
    """Spread rotations evenly: a roll about z, then a tilt that takes z to a point of the spiral."""
    x, y, z = _spread_on_ball(tilts).T
    axes = torch.nn.functional.normalize(torch.stack([-y, x, 0 * z], dim=1))
    angles = torch.arange(rolls)[:, None] * torch.tensor([0, 0, 2 * math.pi / rolls])
    return (_turns(axes * z.acos()[:, None])[:, None] @ _turns(angles)).flatten(0, 1)


def _angles(poses: Tensor) -> Tensor:
    """Measure how far each pose is from the goal, in radians."""
    return ((poses.diagonal(dim1=-2, dim2=-1).sum(-1) - 1) / 2).clamp(-1, 1).acos()


# One degree each way about x, y and z, in the order of the actions.
_DIRECTIONS = torch.tensor([[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]]).deg2rad()
_MOVES = _turns((_DIRECTIONS[:, None] * torch.tensor([30, 10, 5, 1])[:, None]).flatten(0, 1))

_GRID = _spread_poses(300, 30)
_GRID_POINTS = 500
_POINTS = RADIUS * torch.cat([_spread_on_ball(_GRID_POINTS), _spread_on_ball(1500)])
# Each round of the refinement keeps this many poses, and tries turning them by this many degrees.
_ROUNDS = ((16, 5), (12, 4), (8, 3), (6, 2), (4, 1.5), (4, 1), (3, 0.7), (2, 0.5))
_NUDGES = {step: _turns(torch.cat([torch.zeros(1, 3), _DIRECTIONS * step])) for _, step in _ROUNDS}
# A symmetric solid fits several poses equally well. This cost for each radian to go picks the nearest.
_DISTANCE_COST = 0.01


class Attempt:
    """Plays one episode. Call `act` with each full-size observation in turn, and play what it returns.

    The network's answers are added up on points that turn with the solid, so every view adds to the evidence.
    The starting pose is taken to be the one at which the target best explains that evidence.
    """

    def __init__(self, network: Network) -> None:
        self._network = network
        self._turned = torch.eye(3)
        self._evidence, self._views = torch.zeros(len(_POINTS)), 0
        self._guesses = torch.zeros(0, 3, 3)

    @torch.inference_mode()
    def act(self, observation: Mapping[str, np.ndarray]) -> int:
        """Look at the observation, and choose the move that brings the likeliest pose nearest the goal."""
        pictures = torch.from_numpy(rota.shrink(observation, SIZE, stack=True))
        if not self._views:
            self._target = pictures[:1]
            self._expected_on_grid = self._expected(_GRID, _POINTS[:_GRID_POINTS])
        logits = self._network(pictures[None].to(self._network.ball.device))[0].cpu()
        self._evidence += read_logits(logits, _POINTS @ self._turned.T)
        self._views += 1
        action = int(_angles(_MOVES @ self._turned @ self._likeliest_start()).argmin())
        self._turned = _MOVES[action] @ self._turned
        return action

    def _expected(self, starts: Tensor, points: Tensor) -> Tensor:
        return surface_left(self._target, starts[None], points)[0]

    def _scores(self, starts: Tensor, expected: Tensor) -> Tensor:
        evidence = self._evidence[: expected.shape[1]]
        fit = expected @ evidence / (len(evidence) * self._views)
        return fit - _DISTANCE_COST * _angles(self._turned @ starts)

    def _likeliest_start(self) -> Tensor:
        """Refine the best poses of a coarse grid, and the last turn's best, by trying small turns."""
        best_on_grid = self._scores(_GRID, self._expected_on_grid).topk(_ROUNDS[0][0]).indices
        starts = torch.cat([self._guesses, _GRID[best_on_grid]])
        for kept, step in _ROUNDS:
            tried = _NUDGES[step] @ starts[:kept, None]
            flat = tried.flatten(0, 1)
            scores, best = self._scores(flat, self._expected(flat, _POINTS)).view(len(tried), -1).max(dim=1)
            starts = tried[torch.arange(len(tried)), best][scores.argsort(descending=True)]
        self._guesses = starts
        return starts[0]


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

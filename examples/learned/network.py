"""The network of the learned baseline: from the three pictures and its memory to a score for each move.

It reads each picture in sectors around the centre, with the same weights for every sector. A roll then only
shifts the sectors, so what it learns at one roll holds at all of them.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

SIZE = 64
SECTORS, _SPOKES, _RINGS = 32, 3, 24
SECTOR_ANGLES = torch.arange(SECTORS) * (2 * math.pi / SECTORS)
_MATCHED, _SUMMED = 48, 16

# The 24 rotations as matrices, in the order of the actions.
_AXES = torch.tensor([[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]])
_TURNS = (_AXES[:, None] * torch.tensor([30, 10, 5, 1])[:, None]).flatten(0, 1).deg2rad()
MOVES = torch.matrix_exp(torch.linalg.cross(torch.eye(3)[None], _TURNS[:, None]))


class Answer(NamedTuple):
    """What the network says about a batch. Only `moves` is played, and `pose` is what it remembers."""

    moves: Tensor  # (batch, 24): a score for each rotation
    pose: Tensor  # (batch, 3, 3): its guess of the pose, which is nearer to zero the less sure it is
    rolls: Tensor  # (batch, 2 * SECTORS): a score for each roll of the front, then for each roll of the back
    tilt: Tensor  # (batch, 2): where on the screen the nearer face points


def remember(pose: Tensor, actions: Tensor) -> Tensor:
    """Make the next turn's memory: the network's guess, turned by the move that was played."""
    return MOVES.to(pose.device)[actions] @ pose


def _in_sectors(pictures: Tensor, reach: float) -> Tensor:
    """Resample (batch, SIZE, SIZE) uint8 pictures, out to `reach` of half their side, sector by sector."""
    angles = (torch.arange(SECTORS * _SPOKES)[:, None] - 1) * (2 * math.pi / (SECTORS * _SPOKES))
    radii = torch.linspace(0.12, 1, _RINGS) * reach
    grid = torch.stack([radii * angles.cos(), radii * angles.sin()], dim=-1).to(pictures.device)
    samples = functional.grid_sample(pictures[None] / 128 - 1, grid[None], align_corners=False)
    return samples.view(len(pictures), SECTORS, _SPOKES * _RINGS)


class _Mix(nn.Module):
    """A residual layer in which each sector hears from the two that are `reach` sectors away."""

    def __init__(self, width: int, reach: int) -> None:
        super().__init__()
        self.reach, self.norm = reach, nn.LayerNorm(width)
        self.layers = nn.Sequential(
            nn.Linear(3 * width, width), nn.ReLU(), nn.Linear(width, width, bias=False)
        )

    def forward(self, sectors: Tensor) -> Tensor:
        own = self.norm(sectors)
        return sectors + self.layers(
            torch.cat([own.roll(self.reach, 1), own, own.roll(-self.reach, 1)], dim=2)
        )


def _encoder(width: int, reaches: tuple[int, ...], outputs: int) -> nn.Module:
    layers = (_Mix(width, reach) for reach in reaches)
    return nn.Sequential(*layers, nn.LayerNorm(width), nn.Linear(width, outputs))


class Network(nn.Module):
    """Compares the current views with the target and its mirror image at every roll, and scores the moves."""

    waves: Tensor
    shifts: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.view_input = nn.Linear(2 * _SPOKES * _RINGS, 96)
        self.sector_bias = nn.Parameter(torch.zeros(SECTORS, 96))
        self.view = _encoder(96, (1, 2, 4, 9), _MATCHED + _SUMMED)
        self.target_input = nn.Linear(_SPOKES * _RINGS, 64)
        self.target = _encoder(64, (1,), _MATCHED)

        # The first Fourier terms sum up the sectors, and keep the direction in which something is seen.
        waves = [wave(count * SECTOR_ANGLES) for count in (1, 2) for wave in (torch.cos, torch.sin)]
        self.register_buffer(
            "waves", torch.stack([torch.full((SECTORS,), 0.5), *waves]) / 8, persistent=False
        )
        # For each roll, the places in a (SECTORS, SECTORS) table of the pairs that it brings together.
        sector = torch.arange(SECTORS)
        self.register_buffer(
            "shifts", sector * SECTORS + (sector - sector[:, None]) % SECTORS, persistent=False
        )

        summary = len(self.waves) * _SUMMED
        self.tilt = nn.Linear(summary, 2)
        widths = (summary + 2 * SECTORS + 2 + 9, 256, 256)
        hidden = (layer for width in widths for layer in (nn.Linear(width, 256), nn.SiLU()))
        self.head = nn.Sequential(*hidden, nn.Linear(256, len(MOVES) + 9))

    def forward(self, pictures: Tensor, memory: Tensor) -> Answer:
        """Answer (batch, 3, SIZE, SIZE) uint8 observations. The (batch, 3, 3) memory starts as zeros."""
        target, shaded, current = pictures.unbind(1)
        # The shaded view is drawn at 0.9 of the silhouettes' scale.
        view = self.view_input(torch.cat([_in_sectors(shaded, 0.81), _in_sectors(current, 0.9)], dim=2))
        matched, summed = self.view(view + self.sector_bias.to(view.dtype)).split([_MATCHED, _SUMMED], dim=2)
        sides = self.target(self.target_input(_in_sectors(torch.cat([target, target.flip(1)]), 0.9)))
        pairs = torch.cat([matched @ side.mT for side in sides.chunk(2)], dim=1).float()
        rolls = pairs.view(len(pairs), 2, -1)[..., self.shifts].mean(3).flatten(1)
        summary = (self.waves @ summed).flatten(1)
        tilt = self.tilt(summary).float()
        # The head may not shape the summary, or it would learn to know the training solids by sight.
        facts = [summary.detach(), 8 * rolls.softmax(1), 4 * tilt, 2 * memory.flatten(1)]
        moves, pose = self.head(torch.cat(facts, dim=1)).float().split([len(MOVES), 9], dim=1)
        return Answer(3 * moves, pose.view(-1, 3, 3), rolls, tilt)

"""What the network should have said, worked out from the hidden pose. Only training uses this."""

import torch
from network import MOVES, SECTOR_ANGLES, Answer
from torch import Tensor
from torch.nn import functional


def _angles(traces: Tensor) -> Tensor:
    return ((traces - 1) / 2).clamp(-1, 1).acos()


def right_answer(poses: Tensor, symmetries: Tensor) -> Answer:
    """Label (batch, 3, 3) poses of solids with (batch, count, 3, 3) symmetries. Scores are probabilities."""
    # A symmetric solid has several goals, and so several poses that look the same.
    alike = poses[:, None] @ symmetries.mT
    trace, nearest = alike.diagonal(dim1=2, dim2=3).sum(2).max(1)
    gains = _angles(trace)[:, None] - _angles((alike.flatten(2) @ MOVES.mT.flatten(1).T).amax(1))
    # Each gain counts as a share of the best, so that the last degree is taught as firmly as the first 30.
    moves = (5 * gains / gains.amax(1, keepdim=True).clamp(min=0.01)).softmax(1)

    side = torch.where(alike[..., 2, 2] < 0, -1, 1)
    roll = torch.atan2(alike[..., 1, 0] - side * alike[..., 0, 1], alike[..., 0, 0] + side * alike[..., 1, 1])
    near_roll = (50 * (roll[..., None] - SECTOR_ANGLES).cos()).softmax(2)
    rolls = torch.cat([(near_roll * (side == facing)[..., None]).mean(1) for facing in (1, -1)], dim=1)
    return Answer(moves, alike[torch.arange(len(poses)), nearest], rolls, alike[:, 0, :2, 2] * side[:, :1])


def loss_of(answer: Answer, right: Answer) -> Tensor:
    """Measure how wrong the move is, and how wrong the three guesses are that help to learn it."""
    return (
        functional.cross_entropy(answer.moves, right.moves)
        + 6 * functional.mse_loss(answer.pose, right.pose)
        + functional.cross_entropy(answer.rolls, right.rolls)
        + 6 * functional.l1_loss(answer.tilt, right.tilt)
    )

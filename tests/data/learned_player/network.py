"""The network of the learned baseline, and the labels that it learns from.

Every solid is carved from the same ball. For each pixel, the network says whether the ball's surface is still
there on the near side, and whether it is still there on the far side, which the solid hides.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

SIZE = 64
RADIUS = 28.0
# The network works on the middle of the shaded view, which is all that the ball can cover.
_BORDER = 4
_SIDE = SIZE - 2 * _BORDER
# Pixels a unit in the full-size views, whose origin is half a pixel past their middle.
_SILHOUETTE_SCALE, _SHADED_SCALE, _HALF_SIDE = 5.0, 4.5, 160


def _read(pictures: Tensor, points: Tensor, scale: float, zoom: float = 1.0) -> Tensor:
    """Interpolate (batch, channels, side, side) pictures under (batch, rows, columns, 3) points."""
    places = (points[..., :2] * scale + 0.5) * (zoom / _HALF_SIDE)
    return functional.grid_sample(pictures, places, align_corners=False)


def _ball() -> Tensor:
    """Find the point of the ball's near side at each of the network's pixels. Beside the ball, z is 0."""
    pixels = (torch.arange(_BORDER, SIZE - _BORDER) + 0.5) * 2 * _HALF_SIDE / SIZE - 0.5
    line = (pixels - _HALF_SIDE) / _SHADED_SCALE
    x, y = torch.meshgrid(line, line, indexing="xy")
    return torch.stack([x, y, (RADIUS**2 - x**2 - y**2).clamp(min=0).sqrt()], dim=-1)


BALL = _ball()


def surface_left(targets: Tensor, poses: Tensor, points: Tensor) -> Tensor:
    """Say, from 0 to 1, whether each of the ball's `points` would be part of the solid at each pose.

    A point is part of it if, turned back by the pose, it lies within the target. `targets` is
    (batch, 64, 64) uint8, `poses` is (batch, poses, 3, 3), and the result is (batch, poses, points).
    """
    turned = (poses[..., :2].mT @ points.T).mT
    return _read(targets[:, None] / 255, turned, _SILHOUETTE_SCALE)[:, 0]


def read_logits(logits: Tensor, points: Tensor) -> Tensor:
    """Look up the network's (2, side, side) answer for one observation at these points of the ball."""
    near, far = _read(logits[None], points[None, None], _SHADED_SCALE, SIZE / _SIDE)[0, :, 0]
    return torch.where(points[:, 2] > 0, near, far)


def loss_of(logits: Tensor, targets: Tensor, poses: Tensor) -> Tensor:
    """Compute the cross-entropy of a batch of answers against the truth, which the hidden poses give."""
    ball = BALL.to(logits.device)
    covered = ball[..., 2] > 0
    near = ball[covered]
    labels = surface_left(targets, poses[:, None], torch.cat([near, near * near.new_tensor([1, 1, -1])]))
    return functional.binary_cross_entropy_with_logits(logits[:, :, covered].flatten(1), labels[:, 0])


def _layer(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Network(nn.Module):
    """A small U-Net, from (batch, 3, 64, 64) uint8 observations to logits for the near and the far side."""

    ball: Tensor

    def __init__(self, width: int = 16) -> None:
        super().__init__()
        self.register_buffer("ball", BALL.clone(), persistent=False)
        self.fine = _layer(6, width, kernel=4, stride=2)
        self.middle = nn.Sequential(_layer(width, 2 * width, stride=2), _layer(2 * width, 2 * width))
        self.coarse = nn.Sequential(
            _layer(2 * width, 4 * width, stride=2),
            _layer(4 * width, 4 * width),
            _layer(4 * width, 2 * width),
            nn.Upsample(scale_factor=2),
        )
        self.middle_again = nn.Sequential(
            _layer(2 * width, 2 * width), _layer(2 * width, width, kernel=1), nn.Upsample(scale_factor=2)
        )
        self.head = nn.Sequential(_layer(width, width), nn.Conv2d(width, 2 * 4, 1), nn.PixelShuffle(2))

    def forward(self, observations: Tensor) -> Tensor:
        """Give (batch, 2, 56, 56) logits. The target is not used: it is what the answer is compared with."""
        fine = self.fine(self._inputs(observations).contiguous(memory_format=torch.channels_last))
        middle = self.middle(fine)
        return self.head(fine + self.middle_again(middle + self.coarse(middle)))

    def _inputs(self, observations: Tensor) -> Tensor:
        ball = self.ball.expand(len(observations), -1, -1, -1)
        shaded = observations[:, 1:2, _BORDER:-_BORDER, _BORDER:-_BORDER].float()
        silhouette = _read(observations[:, 2:] / 255, ball, _SILHOUETTE_SCALE)
        places = ball.permute(0, 3, 1, 2)
        # Where the view is darker than an uncut ball would be, something has been cut away.
        uncut = (110 + 6 * places[:, 2:] + 1.8 * places[:, :1]).clamp(40, 235)
        return torch.cat(
            [shaded / 128 - 1, 2 * silhouette - 1, ((uncut - shaded) / 24).tanh(), places / RADIUS], 1
        )

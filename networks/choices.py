"""A correction made of steps towards other pictures.

A small network learns where to take a ready picture far sooner than it learns to paint one.
"""

import torch
from torch import Tensor
from torch.nn import functional

from cleanplate.networks.movie.warping import spread


def smoother(picture: Tensor, known: Tensor, visible: Tensor) -> list[Tensor]:
    """The steps to a slight blur, to a wide one, and to what is visible, carried inward."""
    pictures = [blurred(picture, known, 2), blurred(picture, known, 8), spread(picture, visible, 4)]
    return [(other - picture) * known for other in pictures]


def blurred(picture: Tensor, weight: Tensor, width: int) -> Tensor:
    sums = functional.avg_pool2d(torch.cat([picture * weight, weight], 1), width)
    sums = functional.avg_pool2d(sums, 3, 1, 1)
    sums = functional.interpolate(sums, scale_factor=width, mode="bilinear")
    return sums[:, :-1] / (sums[:, -1:] + 1e-4)


def mean_level(picture: Tensor, weight: Tensor) -> Tensor:
    total = weight.mean((2, 3), keepdim=True)
    return (picture * weight).mean((2, 3), keepdim=True) / (total + 1e-4)


def correction(found: Tensor, choices: Tensor) -> Tensor:
    """`found` is a colour and then the share of each of the (batch, n, 3, h, w) steps."""
    found = found.float()
    for _ in range(2):  # Or the enlarging layers leave a faint grid.
        found = functional.avg_pool2d(found, 2, 1)
    found = functional.pad(found, (1, 1, 1, 1), "replicate")
    found = functional.interpolate(found, choices.shape[-2:], mode="bilinear")
    return found[:, :3] / 8 + (torch.tanh(found[:, 3:, None]) * choices).sum(1)

"""The polishing network: residual blocks that correct what propagation got wrong."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from cleanplate.networks.layers import Chain
from cleanplate.networks.movie.warping import spread

PICTURES = 4
"""The frame with its fill; then the earlier background, the later one and the subject, each as
its difference from that."""
PLANES = 6
"""The trust in each background, the subject's cover, confidence, visibility and the hole."""
_CHOICES = 6


class Polisher(nn.Module):
    """Gives a correction: a colour, and steps towards each candidate and each smoother picture."""

    size_multiple = 16
    padding = "constant"

    def __init__(self) -> None:
        super().__init__()
        # fmt: off
        self.blocks = Chain(3 * (PICTURES + 2) + PLANES, [
            ("down", 32), ("same", 32), ("down", 32), ("same", 32), ("down", 48), ("same", 48),
            ("down", 48), ("same", 48), ("same", 48), ("up", 48), ("same", 48), ("up", 32),
            ("same", 32), ("up", 32), ("same", 32), ("same", 32), ("same", 3 + _CHOICES),
        ]).silence()
        # fmt: on

    def forward(self, given: Tensor) -> Tensor:
        picture, candidates, planes = torch.split(given, [3, 3 * (PICTURES - 1), PLANES], 1)
        visible, hole = planes[:, 4:5], planes[:, 5:]
        known = (visible + hole).clamp(max=1)
        level = (picture * known).mean((2, 3), keepdim=True) / (
            known.mean((2, 3), keepdim=True) + 1e-4
        )
        smoother = [
            _blurred(picture, known, 2),
            _blurred(picture, known, 8),
            spread(picture, visible, 4),
        ]
        choices = torch.cat([candidates, *((other - picture) * known for other in smoother)], 1)
        # Bounded, so that a highlight is no stranger to the network than white is.
        seen = torch.cat([(picture - level) * known, choices[:, :9], choices[:, 12:]], 1)
        seen = torch.cat([2 * torch.tanh(2 * seen), planes], 1)
        found = self.blocks(seen.contiguous(memory_format=torch.channels_last), []).float()
        for _ in range(2):  # Or the enlarging layers leave a faint grid.
            found = functional.avg_pool2d(found, 2, 1)
        found = functional.pad(found, (1, 1, 1, 1), "replicate")
        found = functional.interpolate(found, scale_factor=2, mode="bilinear")
        steps = torch.tanh(found[:, 3:, None]) * torch.unflatten(choices, 1, (_CHOICES, 3))
        correction: Tensor = found[:, :3] / 8 + steps.sum(1)
        return correction


def _blurred(picture: Tensor, weight: Tensor, width: int) -> Tensor:
    sums = functional.avg_pool2d(torch.cat([picture * weight, weight], 1), width)
    sums = functional.avg_pool2d(sums, 3, 1, 1)
    sums = functional.interpolate(sums, scale_factor=width, mode="bilinear")
    return sums[:, :3] / (sums[:, 3:] + 1e-4)

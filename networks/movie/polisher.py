"""The polishing network: residual blocks that correct what propagation got wrong."""

import torch
from torch import Tensor, nn

from cleanplate.networks.choices import correction, mean_level, smoother
from cleanplate.networks.layers import Chain

PICTURES = 4
"""The frame with its fill; then the earlier background, the later one and the subject, each as
its difference from that."""
PLANES = 6
"""The trust in each background, the subject's cover, confidence, visibility and the hole."""
WIDTHS = 32, 32, 48, 48
_CHOICES = 6


class Polisher(nn.Module):
    """Gives a correction: a colour, and steps towards each candidate and each smoother picture."""

    size_multiple = 16
    padding = "constant"
    allows_bfloat16 = False
    allows_float16 = True
    """On a GPU. What its layers see is bounded."""

    def __init__(self) -> None:
        super().__init__()
        a, b, c, d = WIDTHS
        # fmt: off
        self.blocks = Chain(3 * (PICTURES + 2) + PLANES, [
            ("down", a), ("same", a), ("down", b), ("same", b), ("down", c), ("same", c),
            ("down", d), ("same", d), ("same", d), ("up", c), ("same", c), ("up", b),
            ("same", b), ("up", a), ("same", a), ("same", a), ("same", 3 + _CHOICES),
        ]).silence()
        # fmt: on

    def forward(self, given: Tensor) -> Tensor:
        picture, candidates, planes = torch.split(given, [3, 3 * (PICTURES - 1), PLANES], 1)
        visible, hole = planes[:, 4:5], planes[:, 5:]
        known = (visible + hole).clamp(max=1)
        choices = torch.cat([candidates, *smoother(picture, known, visible)], 1)
        contrast = (picture - mean_level(picture, known)) * known
        # Bounded, so that a highlight is no stranger to the network than white is.
        seen = torch.cat([contrast, choices[:, :9], choices[:, 12:]], 1)
        seen = torch.cat([2 * torch.tanh(2 * seen), planes], 1)
        found = self.blocks(seen.contiguous(memory_format=torch.channels_last), [])
        return correction(found, torch.unflatten(choices, 1, (_CHOICES, 3)))

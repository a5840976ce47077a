"""Chains of convolutions, described by tables such as the papers print."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from torch import Tensor, nn
from torch.nn import functional

Step = Literal["down", "same", "up"]
Table = Sequence[tuple[Step, int]]
"""For each layer, what it does to the picture's size and how many channels it gives."""


def same(channels: int, count: int) -> Table:
    return [("same", channels)] * count


@dataclass(frozen=True)
class Style:
    """A `lean` chain learns in fewer steps and runs faster than one of convolutions and ELUs.

    Its layers that keep their shape are residual blocks, and the others are linear. Without
    `bias`, its output scales with its input.
    """

    lean: bool = True
    bias: bool = True


LEAN = Style()


class Residual(nn.Module):
    def __init__(self, channels: int, bias: bool) -> None:
        super().__init__()
        self.gather = nn.Conv2d(channels, channels, 3, padding=1, bias=bias)
        # Dilating one tap changes no sum, but keeps torch on one thread off a path 3 times slower.
        self.mix = nn.Conv2d(channels, channels, 1, dilation=2, bias=bias)

    def forward(self, features: Tensor) -> Tensor:
        change: Tensor = self.mix(functional.leaky_relu(self.gather(features), 0.1, inplace=True))
        return change.add_(features)


def _layer(step: Step, inputs: int, outputs: int, style: Style, first: bool) -> nn.Module:
    if style.lean and step == "up":
        return nn.ConvTranspose2d(inputs, outputs, 2, 2, bias=style.bias)
    if style.lean and step == "same" and inputs == outputs and not first:
        return Residual(inputs, style.bias)
    convolution = nn.Conv2d(inputs, outputs, 3, 2 if step == "down" else 1, 1, bias=style.bias)
    if not style.lean:  # With no skips, torch's own first weights let no signal through.
        nn.init.kaiming_normal_(convolution.weight, a=0.5)
    if style.lean or first:
        return convolution
    # The activation comes first, so that a chain ends on a linear layer.
    resize = nn.Upsample(scale_factor=2) if step == "up" else nn.Identity()
    return nn.Sequential(nn.ELU(), resize, convolution)


class Chain(nn.Module):
    """Runs a table. Each `up` layer adds what the matching `down` layer put on `skips`."""

    def __init__(self, inputs: int, table: Table, style: Style = LEAN, first: bool = True) -> None:
        super().__init__()
        self.steps = [step for step, _ in table]
        widths = [inputs, *(channels for _, channels in table)]
        self.layers = nn.ModuleList(
            _layer(step, widths[index], widths[index + 1], style, first and index == 0)
            for index, step in enumerate(self.steps)
        )

    def silence(self) -> Chain:
        """Zeroes the last layer, so that a chain that gives a correction starts by giving none."""
        for parameter in self.layers[-1].parameters():
            nn.init.zeros_(parameter)
        return self

    def forward(self, features: Tensor, skips: list[Tensor] | None = None) -> Tensor:
        for step, layer in zip(self.steps, self.layers, strict=True):
            if step == "down" and skips is not None:
                skips.append(features)
            features = layer(features)
            if step == "up" and skips:
                skip = skips.pop()
                if skip.shape[1] == features.shape[1]:
                    features = features + skip
        return features

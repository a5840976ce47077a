"""The four parts of the generator: encoder, non-local blocks, decoder and refinement network."""

from dataclasses import dataclass
from enum import IntEnum

import torch
from torch import Tensor, nn

from cleanplate.networks.layers import Chain, Style, Table
from cleanplate.networks.vrn.non_local import NonLocal


class Depth(IntEnum):
    """How much of the generator runs. Training brings the parts in one step at a time."""

    ENCODER_DECODER = 1
    NON_LOCAL = 2
    REFINED = 3


@dataclass(frozen=True)
class Layout:
    encoder: Table
    blocks: int
    window: int | None
    decoder: Table
    refiner: Table
    """A U-Net. Its last layer gives a picture, which is added to the decoder's."""
    tail: Table
    """Blends the refined picture with the input. May be empty."""
    style: Style

    @property
    def size_multiple(self) -> int:
        halvings = [
            sum(step == "down" for step, _ in table)
            for table in (self.encoder, self.decoder, self.refiner)
        ]
        windows = (self.window or 1) << halvings[0]
        return max(windows, 1 << (halvings[0] + halvings[1]), 1 << halvings[2])


class Generator(nn.Module):
    def __init__(self, inputs: int, layout: Layout) -> None:
        super().__init__()
        style, features, outputs = layout.style, layout.encoder[-1][1], layout.decoder[-1][1]
        self.lean = style.lean
        self.encoder = Chain(inputs, layout.encoder, style)
        self.non_local = nn.ModuleList(
            NonLocal(features, layout.window, style.bias) for _ in range(layout.blocks)
        )
        self.decoder = Chain(features, layout.decoder, style, first=False).silence()
        self.refiner = Chain(outputs + inputs, layout.refiner, style).silence()
        self.tail = Chain(outputs + inputs, layout.tail, style).silence() if layout.tail else None

    def forward(self, clip: Tensor, depth: Depth = Depth.REFINED) -> Tensor:
        """Restores the first frame of a (batch, frames, channels, height, width) clip."""
        frames = clip.shape[1]
        skips: list[Tensor] = []
        given = clip.flatten(0, 1).contiguous(memory_format=torch.channels_last)
        encoded = torch.unflatten(self.encoder(given, skips), 0, (-1, frames))
        features = encoded[:, :1]
        if depth >= Depth.NON_LOCAL:
            for block in self.non_local:
                context = torch.cat([features, encoded[:, 1:]], 1) if frames > 1 else features
                features = block(features, context)
        skips = [skip[::frames] for skip in skips] if self.lean else []
        features = features[:, 0].contiguous(memory_format=torch.channels_last)
        picture: Tensor = self.decoder(features, skips)
        if depth >= Depth.REFINED:
            given = given[::frames].to(picture.dtype)
            picture = self.refiner(torch.cat([picture, given], 1), []).add_(picture)
            if self.tail:
                picture = picture + self.tail(torch.cat([picture, given], 1))
        return picture

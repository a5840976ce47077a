"""The generator as an inpainter."""

from copy import deepcopy

import torch
from torch import Tensor, nn

from cleanplate.networks.vrn.generator import Depth, Generator
from cleanplate.networks.vrn.presets import COMPACT_INPAINTER, PAPER


class Inpainter(nn.Module):
    """Restores the first frame of a (batch, frames, 4, height, width) clip.

    That frame holds colour, with a draft in its holes, and visibility. The others are aligned to
    it, earlier ones and then later ones, each by distance. They hold their difference from it
    times their visibility, and that visibility.
    """

    padding = "constant"

    def __init__(self, preset: str) -> None:
        super().__init__()
        self.compact = preset == "compact"
        layout = COMPACT_INPAINTER if self.compact else PAPER
        self.size_multiple = layout.size_multiple
        self.generator = Generator(12 if self.compact else 6, layout)

    def forward(self, clip: Tensor, depth: Depth = Depth.REFINED) -> Tensor:
        if not self.compact:
            return 0.5 + self.generator.forward(_as_in_the_paper(clip), depth).float()
        return clip[:, 0, :3] + self.generator.forward(_as_differences(clip), depth) / 4

    def without_non_local(self) -> "Inpainter":
        plain = deepcopy(self)
        plain.generator.non_local = nn.ModuleList()
        return plain


def _as_in_the_paper(clip: Tensor) -> Tensor:
    """Each frame with 1 in its holes, and its mask three times. The draft is not used."""
    draft, visible = clip[:, :1, :3], clip[:, :, 3:]
    colour = draft * visible + torch.cat([torch.zeros_like(draft), clip[:, 1:, :3]], 1)
    hole = (1 - visible).expand_as(colour)
    return torch.cat([colour + hole, hole], 2)


def _as_differences(clip: Tensor) -> Tensor:
    """Bounded, so that a highlight is no stranger to the network than white is."""
    draft, visible, others = clip[:, 0, :3], clip[:, 0, 3:], clip[:, 1:]
    level = (draft * visible).mean((2, 3), keepdim=True) / (
        visible.mean((2, 3), keepdim=True) + 1e-4
    )
    cover = others[:, :, 3:].sum(1)
    discord = others[:, :, :3].abs().sum(1).mean(1, keepdim=True) / (cover + 0.1)
    shared = [
        2 * torch.tanh(2 * (draft - level)),
        visible,
        cover.clamp(max=1),
        torch.tanh(8 * discord),
    ]
    own = torch.cat([torch.zeros_like(others[:, :1]), others], 1)
    side = others.shape[1] // 2
    nearness = torch.linspace(1, 0, side + 1, device=clip.device)
    times = torch.stack(
        [torch.cat([nearness, nearness[1:]]), torch.zeros(2 * side + 1).to(clip)], 1
    )
    times[1 : side + 1, 1], times[side + 1 :, 1] = -0.5, 0.5
    batch, frames, _, height, width = clip.shape
    parts = [
        2 * torch.tanh(3 * own[:, :, :3]),
        own[:, :, 3:],
        torch.cat(shared, 1)[:, None].expand(-1, frames, -1, -1, -1),
        times[None, :, :, None, None].expand(batch, -1, -1, height, width),
    ]
    return torch.cat(parts, 2)

"""The generator as an inpainter."""

from copy import deepcopy

import torch
from torch import Tensor, nn
from torch.nn import functional

from cleanplate.networks.choices import correction, mean_level, smoother
from cleanplate.networks.movie.warping import spread
from cleanplate.networks.vrn.generator import Depth, Generator
from cleanplate.networks.vrn.presets import CHOICES, COMPACT_INPAINTER, PAPER


class Inpainter(nn.Module):
    """Restores the first frame of a (batch, frames, 4, height, width) clip.

    That frame holds colour, with a draft in its holes, and visibility. The others are aligned to
    it, earlier ones and then later ones, each by distance. They hold their difference from it
    times their visibility, and that visibility.
    """

    padding = "constant"
    allows_bfloat16 = False

    def __init__(self, preset: str) -> None:
        super().__init__()
        self.compact = preset == "compact"
        self.allows_float16 = self.compact  # On a GPU. Only then is what its layers see bounded.
        layout = COMPACT_INPAINTER if self.compact else PAPER
        self.size_multiple = layout.size_multiple
        self.generator = Generator(12 + CHOICES if self.compact else 6, layout)

    def forward(self, clip: Tensor, depth: Depth = Depth.REFINED) -> Tensor:
        if not self.compact:
            return 0.5 + self.generator.forward(_as_in_the_paper(clip), depth).float()
        choices = _choices(clip)
        found = self.generator.forward(_as_differences(clip, choices), depth)
        return clip[:, 0, :3] + correction(found, choices)

    def without_non_local(self) -> Inpainter:
        plain = deepcopy(self)
        plain.generator.non_local = nn.ModuleList()
        return plain


def _as_in_the_paper(clip: Tensor) -> Tensor:
    """Each frame with 1 in its holes, and its mask three times. The draft is not used."""
    draft, visible = clip[:, :1, :3], clip[:, :, 3:]
    colour = draft * visible + torch.cat([torch.zeros_like(draft), clip[:, 1:, :3]], 1)
    hole = (1 - visible).expand_as(colour)
    return torch.cat([colour + hole, hole], 2)


def _choices(clip: Tensor) -> Tensor:
    """Steps from the draft: to the frames that match best around the hole, to the earlier ones,
    to the later ones, to the farther ones, to no seam, and to smoother pictures."""
    draft, visible = clip[:, 0, :3], clip[:, 0, 3:]
    differences, shown = clip[:, 1:, :3], clip[:, 1:, 3:]
    side = shown.shape[1] // 2
    nearness = (0.3 ** torch.arange(side).to(clip)).repeat(2).reshape(1, -1, 1, 1, 1)
    earlier = (torch.arange(2 * side).to(clip) < side).reshape(nearness.shape)

    def mean(weight: Tensor) -> Tensor:
        return (differences * weight).sum(1) / ((shown * weight).sum(1) + 1e-4)

    errors = differences.square().mean(2) * visible
    judged = functional.avg_pool2d(shown[:, :, 0] * visible, 4)
    error = spread(functional.avg_pool2d(errors, 4) / (judged + 1e-6), judged, 2)
    match = functional.interpolate(1e-3 / (error + 2e-4), scale_factor=4, mode="bilinear")
    means = [
        mean(100 * nearness.sqrt() * match[:, :, None].square()),
        mean(nearness * earlier),
        mean(nearness * ~earlier),
        mean(1 / nearness.sqrt()),
    ]
    cover = shown.sum(1).clamp(max=1)
    seam = -spread(mean(nearness), visible * cover, 4) * cover * (1 - visible)
    return torch.stack([*means, seam, *smoother(draft, torch.ones_like(visible), visible)], 1)


def _as_differences(clip: Tensor, choices: Tensor) -> Tensor:
    """Bounded, so that a highlight is no stranger to the network than white is."""
    draft, visible, others = clip[:, 0, :3], clip[:, 0, 3:], clip[:, 1:]
    cover = others[:, :, 3:].sum(1)
    discord = others[:, :, :3].abs().sum(1).mean(1, keepdim=True) / (cover + 0.1)
    shared = [
        2 * torch.tanh(2 * (draft - mean_level(draft, visible))),
        visible,
        cover.clamp(max=1),
        torch.tanh(8 * discord),
        torch.tanh(8 * choices.abs().mean(2)),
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

"""The generator as an upscaler of single frames."""

from functools import reduce

import torch
from torch import Tensor, nn
from torch.nn import functional

from cleanplate.networks.vrn.generator import Depth, Generator
from cleanplate.networks.vrn.presets import PAPER, compact_upscaler

OVERSHOOT = 0.4
MILD_RATIO = 2.0


class Upscaler(nn.Module):
    """Adds detail to a bicubic enlargement.

    The compact preset sees only local contrast and has no biases, so a gain or an offset on its
    input comes out as the same gain or offset: highlights are no stranger to it than mid-tones.
    """

    padding = "edge"
    allows_bfloat16 = True
    """Only the added detail is rounded. The enlargement under it keeps its precision."""

    def __init__(self, preset: str, scale: int) -> None:
        super().__init__()
        self.scale = scale
        self.compact = preset == "compact"
        layout = compact_upscaler(scale) if self.compact else PAPER
        self.size_multiple = layout.size_multiple
        self.margin = 16 if self.compact else 32
        self.generator = Generator(3, layout)
        self.bicubic: Tensor
        self.register_buffer("bicubic", _bicubic_taps(scale), persistent=False)

    def forward(self, small: Tensor, depth: Depth = Depth.REFINED) -> Tensor:
        padded = functional.pad(small, (2, 2, 2, 2), "replicate")
        padded = padded.contiguous(memory_format=torch.channels_last)
        with torch.autocast(small.device.type, enabled=False):
            children = functional.conv2d(padded, self.bicubic)
        if self.compact:
            contrast = small - _mean_of_25(padded)
            children += self.generator(contrast[:, None], depth)
        else:
            enlarged = functional.pixel_shuffle(children, self.scale)
            detail = self.generator(enlarged[:, None], depth)
            children = children + functional.pixel_unshuffle(detail, self.scale)
        # In the order of the pixels in memory: batch, y, child's y, x, child's x, colour.
        large = torch.unflatten(children, 1, (3, self.scale, self.scale)).permute(0, 4, 2, 5, 3, 1)
        if not self.training:
            low, high = (
                limit.permute(0, 2, 3, 1)[:, :, None, :, None] for limit in _limits(padded)
            )
            large = large.clamp_(low, high)
        return large.flatten(1, 2).flatten(2, 3).permute(0, 3, 1, 2)


def _mean_of_25(planes: Tensor) -> Tensor:
    """Of each square of five by five, without padding. Faster than `avg_pool2d`."""
    for axis in (2, 3):
        length = planes.shape[axis] - 4
        planes = reduce(torch.add, (planes.narrow(axis, start, length) for start in range(5)))
    return planes / 25


def _limits(padded: Tensor) -> tuple[Tensor, Tensor]:
    """The range of each pixel's neighbours, widened where contrast is mild.

    Errors grow with contrast, so beside a highlight even a small one would be a dark ring.
    """
    high, low = _greatest(padded), -_greatest(-padded)
    brightest = _greatest(high.amax(1, keepdim=True))
    darkest = -_greatest(-low.amax(1, keepdim=True))
    mildness = (MILD_RATIO * darkest / brightest.clamp(min=1e-6)).clamp(0, 1)
    high, low = high[..., 1:-1, 1:-1], low[..., 1:-1, 1:-1]
    slack = mildness.square() * (high - low).minimum(OVERSHOOT * low.abs())
    return low - slack, high + slack


def _greatest(planes: Tensor) -> Tensor:
    """Of each square of three by three, without padding. Faster than `max_pool2d`."""
    rows = planes[:, :, :-2].maximum(planes[:, :, 1:-1]).maximum(planes[:, :, 2:])
    return rows[..., :-2].maximum(rows[..., 1:-1]).maximum(rows[..., 2:])


def _bicubic_taps(scale: int) -> Tensor:
    """Bicubic enlargement as a convolution, which is several times faster than `interpolate`."""
    impulses = torch.eye(75).reshape(75, 3, 5, 5)
    enlarged = functional.interpolate(impulses, scale_factor=scale, mode="bicubic")
    children = functional.pixel_unshuffle(enlarged, scale)[:, :, 2, 2]
    return children.T.reshape(-1, 3, 5, 5)

"""Channels besides RGB. They take the same sources as the colour, and are not relit."""

from collections.abc import Sequence

import numpy as np

from cleanplate.engine.values.image import Image
from cleanplate.engine.values.region import Region
from cleanplate.kernels.arrays import download
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.planes import spread
from cleanplate.kernels.proxy import Flags
from cleanplate.nodes.propagate.blend import Blend
from cleanplate.nodes.propagate.pixels import sum_sources
from cleanplate.nodes.propagate.source import read_image
from cleanplate.nodes.propagate.target import Target


def extra_channels(plate: Image, names: Sequence[str]) -> tuple[str, ...]:
    return tuple(name for name in plate.expand_channels(names) if name not in plate.colour_channels)


def render_extras(
    blend: Blend, target: Target, plate: Image, names: Sequence[str], region: Region, hidden: Flags
) -> dict[str, Floats]:
    """Each channel over `region`, with its hidden pixels filled."""
    planes: dict[str, Floats] = {}
    for start in range(0, len(names), 3):
        group = names[start : start + 3]
        sums = download(sum_sources(blend.sources, target, region, group))
        reached = sums[..., 3] > 0
        values = np.where(hidden[..., None], np.float32(0), read_image(plate, region, group))
        values[reached] = sums[reached, :3] / sums[reached, 3:]
        filled = spread(values.transpose(2, 0, 1), (reached | ~hidden).astype(np.float32))
        planes |= dict(zip(group, filled, strict=False))
    return planes

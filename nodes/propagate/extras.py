"""Channels besides RGB. They take the same sources as the colour, and are not relit."""

from collections.abc import Sequence

import numpy as np

from cleanplate.engine.values.image import Image
from cleanplate.engine.values.region import Region
from cleanplate.kernels.arrays import download
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.planes import spread
from cleanplate.kernels.proxy import Flags
from cleanplate.nodes.analysis.pieces import islands
from cleanplate.nodes.propagate.blend import Blend
from cleanplate.nodes.propagate.pixels import sum_sources
from cleanplate.nodes.propagate.source import read_region
from cleanplate.nodes.propagate.target import Target

AROUND = 8
"""Pixels round a hole from which a channel is carried in, where no source reaches."""


def extra_channels(plate: Image, names: Sequence[str]) -> tuple[str, ...]:
    return tuple(name for name in plate.expand_channels(names) if name not in plate.colour_channels)


def render_extras(
    blend: Blend,
    target: Target,
    plate: Image,
    names: Sequence[str],
    region: Region,
    hidden: Flags,
    wanted: Flags,
) -> dict[str, Floats]:
    """Each channel over `region`. It means something where it is wanted."""
    planes = {name: np.zeros(region.shape, np.float32) for name in names}
    places = [place.moved(region.left, region.top) for place in islands(wanted, AROUND)]
    for start in range(0, len(names), 3):
        group = names[start : start + 3]
        sums = download(sum_sources(blend.sources, target, region, group))
        for place in places:
            index = place.within(region)
            own, unknown = sums[index], hidden[index]
            reached = own[..., 3] > 0
            values = np.where(unknown[..., None], np.float32(0), read_region(plate, place, group))
            values[reached] = own[reached, :3] / own[reached, 3:]
            filled = spread(values.transpose(2, 0, 1), (reached | ~unknown).astype(np.float32))
            for name, plane in zip(group, filled, strict=False):
                planes[name][index] = plane
    return planes

"""Where each pixel of a fill came from, and how far it can be believed."""

from collections.abc import Sequence

import numpy as np

from cleanplate.engine.values.region import Region
from cleanplate.kernels.arrays import download
from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.proxy import Flags
from cleanplate.nodes.analysis.pieces import pieces
from cleanplate.nodes.propagate.pixels import at_full_size
from cleanplate.nodes.propagate.source import Source
from cleanplate.nodes.propagate.target import Target


def main_source(sources: Sequence[Source], frame: int, like: Floats) -> Floats:
    """The frame that gives most of each pixel of the crop, or `frame` where none gives any."""
    best, origin = np.zeros_like(like), np.full_like(like, frame)
    for source in sources:
        origin = np.where(source.weight > best, np.float32(source.donor.frame), origin)
        np.maximum(best, source.weight, out=best)
    return origin


def provenance_at_full_size(
    shares: Floats, origin: Floats, target: Target, region: Region, wanted: Flags
) -> Floats:
    """The planes of `shares`, interpolated, and then the frame numbers, which must not be."""
    shares, origin = download(shares), download(origin)
    planes = np.zeros((len(shares) + 1, *region.shape), np.float32)
    whole, factor = target.layout.in_file(target.crop), target.layout.factor
    for piece in pieces(wanted, 512):
        part = piece.moved(region.left, region.top)
        rows, columns = part.within(region)
        planes[:-1, rows, columns] = at_full_size(shares, target, part)
        y, x = (np.arange(s.start, s.stop) // factor for s in part.within(whole))
        planes[-1, rows, columns] = origin[y][:, x]
    return planes

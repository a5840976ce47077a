"""Splits work so that its cost follows the area of thin or scattered holes, not their bounds."""

import numpy as np

from cleanplate.engine.values.region import Region
from cleanplate.kernels.proxy import Flags


def pieces(active: Flags, size: int) -> list[Region]:
    """Rectangles, at most `size` tall and never overlapping, that cover the active elements."""
    found = []
    for top in range(0, len(active), size):
        band = active[top : top + size]
        (columns,) = band.any(axis=0).nonzero()
        for run in np.split(columns, np.flatnonzero(np.diff(columns) > size // 4) + 1):
            if run.size:
                found.append(Region.around(band[:, run[0] : run[-1] + 1], int(run[0]), top))
    return found

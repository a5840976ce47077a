"""Grey pyramids in which NaN marks what is hidden."""

import numpy as np
from numpy import float32, nan

from cleanplate.kernels.arrays import full, replayed
from cleanplate.kernels.kernel import Floats, Grid, kernel
from cleanplate.kernels.mesh import CELL, mesh_shape
from cleanplate.kernels.planes import blur, halve, weighted

Pyramid = tuple[Floats, ...]

LEVELS = 5
SMALLEST = 12


@kernel
def _normalise(y: int, x: int, sums: Grid, out: Grid) -> None:
    weight = sums[1, y, x]
    out[0, y, x] = sums[0, y, x] / weight if weight > 0.7 else float32(nan)


def _level(sums: Floats) -> Floats:
    """Padded to whole cells, so that the solver's loops need no bounds."""
    rows, columns = mesh_shape(sums.shape)
    out = full((1, (rows - 1) * CELL, (columns - 1) * CELL), nan, sums)
    _normalise(sums.shape[1:], sums, out)
    return out


@replayed
def build_pyramid(grey: Floats, visible: Floats, levels: int = LEVELS) -> Pyramid:
    sums = weighted(grey[None], visible)
    pyramid = [_level(blur(sums, 0.6))]
    while len(pyramid) < levels and min(sums.shape[1:]) >= 2 * SMALLEST:
        sums = halve(sums)
        pyramid.append(_level(sums))
    return tuple(pyramid)


def restricted(pyramid: Pyramid, keep: Floats) -> Pyramid:
    """The pyramid with everything hidden that is not mostly within `keep`."""
    levels = []
    for level in pyramid:
        height, width = keep.shape
        levels.append(level.copy())
        levels[-1][0, :height, :width] += np.where(keep < 0.4, float32(nan), float32(0))
        keep = halve(keep[None])[0]
    return tuple(levels)

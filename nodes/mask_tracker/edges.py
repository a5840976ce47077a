"""Turns a track's coarse logits into a matte at the plate's resolution."""

import math
from collections.abc import Sequence
from functools import reduce
from operator import or_

import numpy as np

from cleanplate.engine.values.matte import Matte
from cleanplate.engine.values.region import EMPTY, Region
from cleanplate.kernels.kernel import Floats
from cleanplate.nodes.mask_tracker.guided import GuidedFilter
from cleanplate.nodes.mask_tracker.sighting import SURE, Sighting, likely
from cleanplate.nodes.mask_tracker.view import View, fitted, moved_to, resized

Weighted = Sequence[tuple[float, Sighting]]

_FITTED_PIXELS = 256**2


def refined(view: View, tracks: Weighted) -> Matte:
    """The edge moves to the picture's, where one is near, and is about a pixel soft."""
    cell = max((seen.cell for _, seen in tracks), default=0)
    extent = reduce(or_, (seen.extent() for _, seen in tracks), EMPTY)
    if not (region := extent.grown(math.ceil(3 * cell)) & view.bounds):
        return nothing(view)
    picture, shape = view.picture(region), fitted(region, _FITTED_PIXELS)
    coarse = likely(blended(tracks, region, shape))
    radius = max(1, round(cell * shape[1] / region.width))
    alpha = GuidedFilter(resized(picture, shape), radius, 1e-3).onto(picture, coarse)
    alpha = np.clip((alpha - 0.5) * max(2, cell) + 0.5, 0, 1)
    return Matte.from_array(alpha, region, view.plate.display_window)


def nothing(view: View) -> Matte:
    return Matte(EMPTY, np.zeros((0, 0), np.float32), view.plate.display_window)


def blended(tracks: Weighted, region: Region, shape: tuple[int, int]) -> Floats:
    total = np.zeros(shape, np.float32)
    for weight, seen in tracks:
        shown = moved_to(seen.logits, seen.window, region, shape, -SURE) if seen.window else -SURE
        total += weight * shown
    return total / sum(weight for weight, _ in tracks)

"""The window that the network is shown, and what it made of it."""

from dataclasses import dataclass

import numpy as np

from cleanplate.engine.values.region import Region
from cleanplate.nodes.mask_tracker.sam2.network import SIDE, Features, Guess
from cleanplate.nodes.mask_tracker.view import centre_of, size_of, window_at

SQUARE, CELLS = (SIDE, SIDE), (SIDE // 4, SIDE // 4)
_CONTEXT = 1.6
"""The window's size over the object's."""


@dataclass(frozen=True, eq=False)
class Look:
    window: Region
    features: Features
    guess: Guess
    extent: Region
    """Empty unless the guess is believed."""


def room(extent: Region, bounds: Region) -> np.ndarray:
    """The size of a window for an object: not too narrow, and never a sliver of the frame."""
    size = _CONTEXT * size_of(extent)
    return np.asarray(np.maximum(size, max(0.7 * size.max(), min(bounds.shape) / 5)))


def around(extent: Region, bounds: Region) -> Region:
    return window_at(centre_of(extent), room(extent, bounds), bounds)

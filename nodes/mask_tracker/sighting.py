"""What a track knows of its object on one frame."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from cleanplate.engine.contract.serialiser import Arrays, Serialiser
from cleanplate.engine.values.region import EMPTY, Region
from cleanplate.kernels.kernel import Floats

SURE = 8.0
"""The logit that stands for certainty."""


@dataclass(frozen=True, eq=False)
class Sighting:
    window: Region = EMPTY
    logits: Floats = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    """A grid of any size that spans the window, and is positive on the object."""
    state: Mapping[str, np.ndarray] = field(default_factory=dict)
    """What the method needs to go on. There is none once the track has ended."""

    @property
    def ended(self) -> bool:
        return not self.state

    @property
    def cell(self) -> float:
        """The spacing of the grid, in pixels."""
        return math.sqrt(self.window.width * self.window.height / max(self.logits.size, 1))

    def holds(self, point: np.ndarray) -> bool:
        share = (point - (self.window.left, self.window.top))[::-1] / self.window.shape
        row, column = (share * self.logits.shape).astype(int)
        return bool(share.min() >= 0 and share.max() < 1 and self.logits[row, column] > 0)

    def extent(self) -> Region:
        """The pixels around all logits above 0."""
        if not (cells := Region.around(self.logits > 0)):
            return EMPTY
        window, (rows, columns) = self.window, self.logits.shape
        return Region(
            cells.left * window.width // columns,
            cells.top * window.height // rows,
            -(-cells.right * window.width // columns),
            -(-cells.bottom * window.height // rows),
        ).moved(window.left, window.top)


def _dump(seen: Sighting) -> Arrays:
    window = seen.window
    return {
        "window": np.array([window.left, window.top, window.right, window.bottom]),
        "logits": np.round(np.clip(seen.logits, -SURE, SURE) * (127 / SURE)).astype(np.int8),
        **seen.state,
    }


def _load(arrays: Arrays) -> Sighting:
    state = dict(arrays)
    window = Region(*state.pop("window").tolist())
    return Sighting(window, state.pop("logits") * np.float32(SURE / 127), state)


SIGHTING = Serialiser(1, _dump, _load)


def logits_of(alpha: Floats) -> Floats:
    return (2 * alpha - 1) * np.float32(SURE)


def likely(logits: Floats) -> Floats:
    return np.asarray(np.tanh(logits / 2) / 2 + 0.5, np.float32)

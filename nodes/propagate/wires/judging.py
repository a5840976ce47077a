"""Compares other frames' views of a wire with the plate, on the pixels beside it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cleanplate.kernels.kernel import Floats
from cleanplate.nodes.analysis.proxy import grey_of
from cleanplate.nodes.propagate.wires.finding import Wires
from cleanplate.nodes.propagate.wires.views import View

_CELLS = (8, 32)
"""The sides of the squares over which a view is compared with the plate."""
_UNTESTED = 0.01
"""The error of a view that has nothing to be compared on."""
_CLEARLY = 4
"""How many times the views' error a detail must be to count by its size alone."""


@dataclass(frozen=True, eq=False)
class Verdict:
    """By bridged pixel."""

    shares: Floats
    """Of each view. They sum to 1, or to 0 where there is none."""
    agreement: Floats
    """0..1: how much of the views' finest detail beside it is the plate's too."""
    error: Floats

    def trust(self, detail: Floats) -> Floats:
        """Plain sides have no detail to agree on, but what stands out from their error is real."""
        standing_out = 1 - _CLEARLY * self.error / (np.square(detail).mean(axis=1) + 1e-12)
        return np.maximum(self.agreement, standing_out) * self.shares.any(axis=0)


def judge(
    wires: Wires, weights: Floats, real: Floats, views: Sequence[View], seen: Sequence[Floats]
) -> Verdict:
    """`real` and `seen` are the points' colours, and `weights` those of the bridges' directions."""
    bridges, (x, y) = wires.bridges, (wires.places - wires.places.min(axis=0)).T
    cells = [y // side * (x.max() // side + 1) + x // side for side in _CELLS]

    def steps(values: Floats) -> Floats:
        return np.diff(grey_of(values.T).take(bridges.sides), axis=1)

    def nearby(one: Floats, other: Floats, counted: Floats, guess: float = 0) -> np.ndarray:
        own, count = (one * other * counted).sum(axis=(0, 1)), counted.sum(axis=(0, 1))
        means = [
            ((np.bincount(cell, own) + 1e-3 * guess) / (np.bincount(cell, count) + 1e-3))[cell]
            for cell in cells
        ]
        return np.sum(means, axis=0)

    ours = steps(real)
    shares = np.zeros((len(views), len(bridges.pixels)), np.float32)
    theirs, given = np.zeros_like(ours), np.zeros_like(ours)
    error = np.zeros(len(bridges.pixels), np.float32)
    for share, view, values in zip(shares, views, seen, strict=True):
        clear = view.clear[bridges.sides]
        both, other = clear[:, 1:] & clear[:, :-1] & view.bridged, steps(values)
        wrong = ours - other
        own_error = nearby(wrong, wrong, both * weights[:, None], _UNTESTED) + 1e-6
        share[...] = view.bridged / own_error**2
        error += share * own_error
        theirs += other * (both * share)
        given += both * share
    theirs /= np.maximum(given, 1e-20)
    total = np.maximum(shares.sum(axis=0), 1e-20)
    shares /= total
    error /= total
    counted = (given > 0) * weights[:, None]
    agreement = nearby(ours, theirs, counted) / (nearby(theirs, theirs, counted) + 1e-12)
    return Verdict(shares, agreement.clip(0, 1).astype(np.float32), error)

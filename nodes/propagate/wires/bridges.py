"""Interpolates across a thin hole, along the lines of the picture on its two sides."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cleanplate.kernels.kernel import Floats
from cleanplate.kernels.lens_blur import DIRECTIONS
from cleanplate.kernels.proxy import Flags

Indices = NDArray[np.intp]

_FURTHEST = 16
_LONGEST = 9
"""A longer bridge shows as a soft band."""
_FAR = 0.3
"""The weight of the further of two pixels on one side."""


@dataclass(frozen=True, eq=False)
class Bridges:
    """Each pixel has one in each direction. Pixels go by their flat index."""

    pixels: Indices
    sides: Indices
    """(directions, 4, pixels): the two known pixels before it and the two after it, in line."""
    shares: Floats
    """How far it lies from the second of them to the third."""
    lengths: Floats
    """Their distance, which is infinite in a direction that is no bridge."""

    @classmethod
    def over(cls, thin: Flags, known: Flags) -> Bridges:
        """For those thin pixels that have known ones near enough."""
        pixels, padded = np.flatnonzero(thin), np.pad(known, _FURTHEST + 1)
        width, stride = known.shape[1], padded.shape[1]
        rows, columns = np.divmod(pixels, width)
        start = (rows + _FURTHEST + 1) * stride + columns + _FURTHEST + 1
        steps, each = np.arange(1, _FURTHEST + 2)[:, None], np.arange(len(pixels))
        sides = np.empty((len(DIRECTIONS), 4, len(pixels)), np.intp)
        shares, lengths, mirrored = np.empty((3, len(DIRECTIONS), len(pixels)), np.float32)
        for line, (down, across) in enumerate(DIRECTIONS):
            distances, reached = [], []
            for sign, near, far in ((-1, 1, 0), (1, 2, 3)):
                seen = padded.ravel()[start + sign * (down * stride + across) * steps]
                first = seen[:-1].argmax(axis=0)
                reached.append(seen[first, each])
                distances.append(first + 1)
                step = sign * (down * width + across)
                sides[line, near] = pixels + step * (first + 1)
                sides[line, far] = sides[line, near] + step * seen[first + 1, each]
            span = distances[0] + distances[1]
            shares[line] = distances[0] / span
            gaps = np.where(reached, distances, np.inf) * np.hypot(down, across)
            lengths[line], mirrored[line] = gaps.sum(axis=0), 2 * gaps.min(axis=0)
            for lacking, side, other in (
                (~reached[0], [0, 1], [3, 2]),
                (~reached[1], [3, 2], [0, 1]),
            ):
                sides[line, side] = np.where(lacking, sides[line, other], sides[line, side])
        # In a corner of the frame, or against a holdout, one side stands for both.
        lengths = np.where(np.isinf(lengths).all(axis=0), mirrored, lengths)
        # A direction that is no bridge has no weight, but must not read what is hidden.
        shortest = sides[lengths.argmin(axis=0), :, each].T
        sides = np.where(np.isfinite(lengths)[:, None], sides, shortest)
        kept = lengths.min(axis=0) <= _LONGEST
        return cls(pixels[kept], sides[..., kept], shares[:, kept], lengths[:, kept])

    def among(self, flat: Indices) -> Bridges:
        """With each pixel known by its position in a sorted list of flat indices."""
        pixels, sides = flat.searchsorted(self.pixels), flat.searchsorted(self.sides)
        return replace(self, pixels=pixels, sides=sides)

    def weights(self, values: Floats) -> Floats:
        """Of each direction, given (directions, 4, pixels, n) values at the sides, colour first."""
        change = np.abs(values[:, 1, :, :3] - values[:, 2, :, :3]).mean(axis=2) + 0.02
        weights = np.asarray((self.lengths * change) ** -2, np.float32)
        weights /= weights.sum(axis=0)
        return weights

    def interpolate(self, values: Floats, weights: Floats) -> Floats:
        """(pixels, n). Each cubic is held within the range of its sides, so that none rings."""
        before, first, second, after = values.transpose(1, 0, 2, 3)
        share, rise = self.shares[..., None], second - first
        bend = (1 - share) * (2 * (first - before) - rise / 2)
        bend += share * (2 * (second - after) + rise / 2)
        curves = first + share * (rise + (1 - share) * bend)
        curves = np.clip(curves, values.min(axis=1), values.max(axis=1))
        mean: Floats = (curves * weights[..., None]).sum(axis=0)
        return mean

    @cached_property
    def nearness(self) -> Floats:
        """Weights, shaped as `sides`, that interpolate linearly and so add little grain."""
        before, after = 1 - self.shares, self.shares
        along = np.stack([_FAR * before, (1 - _FAR) * before, (1 - _FAR) * after, _FAR * after], 1)
        lines = self.lengths**-2
        return along * (lines / lines.sum(axis=0))[:, None]
